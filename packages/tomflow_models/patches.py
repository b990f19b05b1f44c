"""What a patch is: some tokens' residual stream at one layer, copied from one run into another."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


@dataclass(frozen=True)
class Text:
    """A prompt with two answers, whose log-odds are wanted: the first over the second."""

    prompt: tuple[int, ...]
    answers: tuple[tuple[int, ...], ...]

    @cached_property
    def tokens(self) -> list[int]:
        """All that the model reads: the prompt, then each answer but for its last token. Positions count in these."""
        return [*self.prompt, *(token for answer in self.answers for token in answer[:-1])]

    @cached_property
    def paths(self) -> list[list[int]]:
        """For each answer, the positions of the sequence that ends with it."""
        length, middle = len(self.prompt), len(self.prompt) + len(self.answers[0]) - 1
        return [list(range(middle)), [*range(length), *range(middle, len(self.tokens))]]


class Patch(NamedTuple):
    """The two texts have prompts of one length, and the same answers."""

    into: Text
    donor: Text
    layer: int
    """0 is the embedding, and n the output of the nth block."""
    positions: frozenset[int]


def unpatched(text: Text) -> Patch:
    return Patch(text, text, 0, frozenset())


def simplest(patch: Patch) -> Patch:
    """The patch that gives the same stream and leaves the longest beginning of a run as it is.

    Two runs are equal up to their first different token, and in the embedding wherever their tokens are. And to copy
    some positions one way is to copy all the others the other way.
    """
    pairs = enumerate(zip(patch.into.tokens, patch.donor.tokens, strict=True))
    unequal = [place for place, (ours, theirs) in pairs if ours != theirs]
    if not unequal:
        return unpatched(patch.into)
    differing = frozenset(range(unequal[0], len(patch.into.tokens)) if patch.layer else unequal)
    if unequal[0] in patch.positions:
        patch = Patch(patch.donor, patch.into, patch.layer, differing - patch.positions)
    copied = differing & patch.positions
    return patch._replace(positions=copied) if copied else unpatched(patch.into)
