"""What a few stories leave open. Where few of them changed, the next might change far more, or the other way."""

from dataclasses import dataclass

from scipy.special import bdtrc

_LEAST_REVERSAL = 0.6
"""As a share of the largest change that a story could make. With less, intervals cover under 91% in simulation."""


@dataclass(frozen=True)
class Unseen:
    """How far stories that were not seen could pull an effect back from one side (Clopper and Pearson, 1934).

    Such a story may change wholly. But once a sign test shows that stories move to this side, one that goes against
    them is taken to go part of the way, or as far as any story went. Guarding against more would cost most power.
    """

    n_stories: float
    weight: float
    """The share of stories that did not change."""
    effect: float
    """Towards the side."""
    reach: float
    largest: float
    """The largest change of any story."""
    p_sign: float

    def distance(self, tail: float) -> float:
        return self._room(shown=self.p_sign <= tail) * float(1 - tail ** (1 / self.n_stories))

    def p_value(self, distance: float) -> float:
        """The smallest `tail` at which they could not pull it back so far."""
        whole, part = (
            float((1 - distance / room) ** self.n_stories) if 0 < distance < room else 0.0
            for room in (self._room(shown=False), self._room(shown=True))
        )
        return min(whole, max(part, self.p_sign))

    def _room(self, *, shown: bool) -> float:
        reversal = min(self.reach, max(self.largest, _LEAST_REVERSAL * self.reach)) if shown else self.reach
        return self.weight * (reversal + self.effect)


def sign_test(towards: int, away: int) -> float:
    """One-sided."""
    return float(bdtrc(towards - 1, towards + away, 0.5)) if towards else 1.0
