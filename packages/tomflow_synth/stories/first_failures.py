"""Finding a story that a model fails for each cast, with as few calls as possible.

The model's accuracy cannot lead A* to a first failure, since until then it is 1 on every node. So A* runs on a guide's
predictions, which cost no call, and only the story that it ends with is put to the model. The guide learns from all
those answers, so what failed with one cast is tried with the next.

Both strategies leave a slot at its first failure, so neither gains by asking one failed story again in other forms.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from tomflow_core.records import Item
from tomflow_synth.stories.explorer import rounds
from tomflow_synth.stories.guide import Guide
from tomflow_synth.stories.search import RANDOM, SEARCH, Call, Searched, SearchSettings, Slot, checked
from tomflow_synth.stories.spaces import AnySpace

Ask = Callable[[Sequence[Item]], list[float]]
"""The target model's score on each question."""

_IMAGINED = 24
"""The nodes that the guide scores, for each story that the model is asked."""
_FIRST_BATCH, _GROWTH = 8, 0.25
"""In stories. The guide learns between batches, which it needs less often as its evidence grows."""


def first_failures(ask: Ask, settings: SearchSettings, world: type[AnySpace]) -> Searched:
    """A slot without a failure keeps the last story that was tried."""
    slots = [Slot(number, settings, world) for number in range(settings.stories)]
    kept: dict[str, dict[str, list[Item]]] = {slot.name: {} for slot in slots}
    asked = []
    for strategy, guide in ((SEARCH, Guide()), (RANDOM, None)):
        for story, calls in _tried(ask, slots, settings.nodes, strategy, guide):
            kept[calls[0].slot][strategy] = story
            asked += calls
    counts = {strategy: sum(call.strategy == strategy for call in asked) for strategy in (SEARCH, RANDOM)}
    return Searched([item for slot in slots for item in slot.items(kept[slot.name])], counts, asked)


def _tried(
    ask: Ask, slots: Sequence[Slot], nodes: int, strategy: str, guide: Guide | None
) -> Iterator[tuple[list[Item], list[Call]]]:
    waiting, done = deque((slot, list[str]()) for slot in slots), 0
    while waiting:
        size = max(_FIRST_BATCH, int(_GROWTH * done)) if guide else len(waiting)
        batch = [waiting.popleft() for _ in range(min(size, len(waiting)))]
        stories = [_proposal(slot, strategy, seen, guide) for slot, seen in batch]
        items, done = [item for story in stories for item in story], done + len(batch)
        right = [checked(score, item) == 1 for item, score in zip(items, ask(items), strict=True)]
        if guide:
            guide.learn(items, right)
        answers = iter(right)
        for (slot, seen), story in zip(batch, stories, strict=True):
            place = {"strategy": strategy, "slot": slot.name, "attempt": len(seen)}
            own = zip(story, islice(answers, len(story)), strict=True)
            calls = [Call(**place, right=ok, options=len(item.options), tags=item.tags) for item, ok in own]
            if all(call.right for call in calls) and len(seen) + 1 < nodes:
                waiting.append((slot, [*seen, story[0].context]))
            yield story, calls


def _proposal(slot: Slot, strategy: str, seen: Sequence[str], guide: Guide | None) -> list[Item]:
    explorer = slot.explorer(strategy, seen)
    if not (guide and guide.is_ready):
        return explorer.fresh().items
    for count, last in rounds(_IMAGINED):
        for node in explorer.expand(count, last=last):
            explorer.record(node, guide.accuracy(node.items))
    return explorer.hardest.items
