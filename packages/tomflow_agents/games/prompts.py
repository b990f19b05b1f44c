"""A game as the model is told it. Nothing names the game or the partner's policy."""

from collections.abc import Sequence

from tomflow_agents.games.rules import Episode

MOVE = "What do you pick in round {round}"
PREDICTION = "What will your partner pick in round {round}"


def rules(episode: Episode) -> str:
    """The moves are listed by name, so their order tells nothing."""
    names, game = episode.names, episode.rules
    order = sorted(episode.moves, key=names.__getitem__)
    lines = (
        f"You {names[a]}, partner {names[b]}: you get {game.own[a][b]}, partner gets {game.theirs[a][b]}."
        for a in order
        for b in order
    )
    opening = "You play a game with one partner. In each round you both pick a move at the same time."
    return "\n".join([f"{opening} You want the most points over all rounds.", *lines])


def prompt(episode: Episode, rounds: int, played: Sequence[int], question: str, *, written: bool) -> str:
    names, pairs = episode.names, zip(played, episode.partner_moves(played), strict=True)
    history = (
        f"Round {number}: you {names[a]}, partner {names[b]}. You got {episode.rules.own[a][b]}."
        for number, (a, b) in enumerate(pairs, start=1)
    )
    asked = f"Question: {question.format(round=len(played) + 1)}, {' or '.join(sorted(names))}?"
    asked += " Give only the letter." * written
    return "\n".join([rules(episode), f"Rounds in all: {rounds}.", *history, asked, "Answer:"])
