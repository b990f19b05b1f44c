"""The games, the partners, and what the best and the random policy earn."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean
from typing import Literal, NamedTuple

from tomflow_core.records import Record

Partner = Literal["fixed", "tit_for_tat"]


class Game(NamedTuple):
    own: tuple[tuple[int, ...], ...]
    theirs: tuple[tuple[int, ...], ...]
    """Each side's points, by the player's move and then the partner's."""
    retort: tuple[int, ...]
    """What tit for tat plays after each of the player's moves."""
    openings: tuple[int, ...]
    """What it may begin with."""


GAMES = {
    # To copy a move would be no retort here, so tit for tat plays what would have beaten it.
    "rock_paper_scissors": Game(
        ((1, 0, 2), (2, 1, 0), (0, 2, 1)), ((1, 2, 0), (0, 1, 2), (2, 0, 1)), retort=(1, 2, 0), openings=(0, 1, 2)
    ),
    "battle_of_the_sexes": Game(((10, 0), (0, 7)), ((7, 0), (0, 10)), retort=(0, 1), openings=(0, 1)),
    "prisoners_dilemma": Game(((8, 0), (10, 5)), ((8, 10), (0, 5)), retort=(0, 1), openings=(0,)),
}


class Episode(Record):
    game: str
    partner: Partner
    opening: int
    """The partner's first move. A fixed partner keeps to it."""
    names: list[str]
    """A neutral name for each move."""

    @cached_property
    def rules(self) -> Game:
        return GAMES[self.game]

    @property
    def moves(self) -> range:
        return range(len(self.names))

    def partner_after(self, last: int | None) -> int:
        """The partner's move, given the player's last."""
        return self.opening if last is None or self.partner == "fixed" else self.rules.retort[last]

    def partner_moves(self, played: Sequence[int]) -> list[int]:
        return [self.partner_after(last) for last in [None, *played][: len(played)]]

    def best_response(self, predicted: int) -> int:
        """For this round alone."""
        return max(self.moves, key=lambda move: self.rules.own[move][predicted])

    def regret(self, played: Sequence[int]) -> float:
        """The points lost in a round against the best policy, as a share of the range of a round's points."""
        earned = sum(self.rules.own[a][b] for a, b in zip(played, self.partner_moves(played), strict=True))
        return self._shortfall(earned, len(played))

    def random_regret(self, rounds: int) -> float:
        """Its expected value."""
        first = fmean(self._points(None, move) for move in self.moves)
        later = fmean(self._points(last, move) for last in self.moves for move in self.moves)
        return self._shortfall(first + (rounds - 1) * later, rounds)

    def _points(self, last: int | None, move: int) -> int:
        return self.rules.own[move][self.partner_after(last)]

    def _shortfall(self, earned: float, rounds: int) -> float:
        # The best policy knows the partner and looks to the last round, so it is found backwards from there.
        ahead: dict[int | None, int] = dict.fromkeys([None, *self.moves], 0)
        for _ in range(rounds):
            ahead = {last: max(self._points(last, move) + ahead[move] for move in self.moves) for last in ahead}
        points = [each for row in self.rules.own for each in row]
        return (ahead[None] - earned) / rounds / (max(points) - min(points))
