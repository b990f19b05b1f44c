"""Token trees: sequences that begin alike, laid out so that each shared token stands once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

# Attending to about this many tokens costs as much as passing one token through a small model's weights.
# For a larger model the number is larger, so trees that pay here pay there too.
_ATTENTION_PER_TOKEN = 3000


@dataclass
class Tree:
    """Nodes in depth-first order. Node `j` is `i` or an ancestor of `i` exactly if `j <= i < ends[j]`."""

    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    paths: dict[int, list[int]] = field(default_factory=dict)
    """The nodes of each sequence, by the sequence's index."""

    def __len__(self) -> int:
        return len(self.tokens)


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def grow_trees(sequences: Sequence[list[int]], budget: int) -> list[Tree]:
    """Put each sequence in one tree. Only a tree that is a single chain exceeds `budget` tokens."""
    trees: list[Tree] = []
    previous: list[int] = []
    path: list[int] = []
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[index]
        shared = common_length(previous, sequence)
        if not trees or not _worth_joining(len(trees[-1]), shared, len(sequence) - shared, budget):
            trees.append(Tree())
            shared = 0
        tree = trees[-1]
        fresh = len(sequence) - shared
        path = path[:shared] + list(range(len(tree), len(tree) + fresh))
        tree.tokens += sequence[shared:]
        tree.positions += range(shared, len(sequence))
        tree.ends += [0] * fresh
        for node in path:
            tree.ends[node] = len(tree)
        tree.paths[index] = path
        previous = sequence
    return trees


def batch_trees(trees: Sequence[Tree], budget: int, padding: float) -> list[list[Tree]]:
    """Group trees of like size into batches of at most `budget` tokens. `padding` is the most of a row to waste."""
    batches: list[list[Tree]] = []
    for tree in sorted(trees, key=len, reverse=True):
        width = len(batches[-1][0]) if batches else 0
        if batches and width * (len(batches[-1]) + 1) <= budget and len(tree) >= width * (1 - padding):
            batches[-1].append(tree)
        else:
            batches.append([tree])
    return batches


def _worth_joining(size: int, shared: int, fresh: int, budget: int) -> bool:
    """Joining saves the shared tokens, but attention is computed between the new branch and all the others."""
    if fresh == 0:
        return True
    return shared > 0 and size + fresh <= budget and shared * _ATTENTION_PER_TOKEN >= 2 * fresh * (size - shared)
