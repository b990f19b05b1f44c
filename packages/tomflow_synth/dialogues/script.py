"""Random conversations in which a plan is announced or changed while some are away."""

import random
from collections.abc import Sequence
from operator import itemgetter

from tomflow_synth.dialogues.world import Conversation, Turn

_NEWS = 0.5
"""When the news is told. The middle of a conversation runs from 0 to 1."""


def write(
    rng: random.Random, people: Sequence[str], values: Sequence[str], asides: Sequence[str], *, channels: bool
) -> Conversation:
    """The first person tells the news, which is the first value. `asides` are two other topics.

    The second person is there at the start, for the news and at the end, and so can be the participant.
    """
    teller, listener, *rest = people
    changed = rng.random() < 0.5
    start, moves = _moves(rng, listener, rest, latecomers=not changed)
    groups = [{teller, *start}]
    if channels:
        groups.append(set(rng.sample(people, 3)))
    venue = rng.randrange(len(groups)) if teller in groups[-1] else 0
    timeline: list[tuple[float, Turn | str]] = [
        *moves,
        (_NEWS, Turn("change" if changed else "state", teller, values[0], group=venue)),
        *((rng.uniform(_NEWS, 1), "relay") for _ in range(rng.randint(channels, 1 + channels))),
        # Idle direct messages keep having received one from being a sign of knowing.
        *((rng.random(), "chat") for _ in range(rng.randint(2, 4) + channels)),
    ]
    # Both values are mentioned for other topics, before and after the rest, so the order of mention tells nothing.
    first, last = rng.sample(values, 2)
    turns = [Turn("aside", rng.choice(sorted(groups[0])), first, asides[0])]
    if changed:
        turns.append(Turn("state", teller, values[1]))
    conversation = Conversation(sorted(people), [sorted(members) for members in groups], turns)

    informed: set[str] = set()
    for _, step in sorted(timeline, key=itemgetter(0)):
        turn: Turn | None
        if isinstance(step, Turn):
            turn = step
        elif step == "relay":
            turn = _addressed(rng, Turn("relay", "", values[0]), informed, people, groups)
        else:
            turn = _addressed(rng, Turn("chat", ""), set(people), people, groups)
        if turn is None:
            continue
        turns.append(turn)
        if turn.kind in ("leave", "join"):
            groups[0] ^= {turn.speaker}
        elif turn.value:
            informed |= {turn.to} if turn.to else groups[turn.group]
    turns.append(Turn("aside", rng.choice(sorted(groups[0])), last, asides[1]))
    return conversation


def _moves(
    rng: random.Random, listener: str, rest: Sequence[str], *, latecomers: bool
) -> tuple[list[str], list[tuple[float, Turn]]]:
    """Who is there at the start, and the timed moves. All are away once, so that only the order tells who heard."""
    start, moves = [], []
    for person in (listener, *rest):
        leaves, joins = rng.uniform(0, _NEWS), rng.uniform(_NEWS, 1)
        if person == listener or rng.random() < 0.35:
            half = rng.choice((0, _NEWS))
            leaves, joins = sorted((half + rng.uniform(0, _NEWS), half + rng.uniform(0, _NEWS)))
        late = latecomers and person != listener and leaves < _NEWS and rng.random() < 0.3
        if not late:
            start.append(person)
            moves.append((leaves, Turn("leave", person)))
        if late or person == listener or joins < _NEWS or rng.random() < 0.7:
            moves.append((joins, Turn("join", person)))
    return start, moves


def _addressed(
    rng: random.Random, turn: Turn, speakers: set[str], people: Sequence[str], groups: Sequence[set[str]]
) -> Turn | None:
    """With a speaker and an audience, or None if there is nobody to talk to."""
    if len(groups) > 1 and rng.random() < 0.5:
        speaker = rng.choice(sorted(speakers))
        return turn._replace(speaker=speaker, to=rng.choice([person for person in people if person != speaker]))
    group = rng.randrange(len(groups))
    if len(groups[group]) > 1 and (able := speakers & groups[group]):
        return turn._replace(speaker=rng.choice(sorted(able)), group=group)
    return None
