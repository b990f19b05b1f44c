"""The order in which examples are trained on."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence


class StorySampler:
    """Shuffles groups of at most `group_size` examples of one story, so that a batch can read the story once.

    The order depends only on the seed and the epoch, so a resumed run sees the batches of an unbroken one.
    """

    def __init__(self, clusters: Sequence[str], group_size: int, seed: int) -> None:
        self._stories: defaultdict[str, list[int]] = defaultdict(list)
        for index, cluster in enumerate(clusters):
            self._stories[cluster].append(index)
        self._group_size = group_size
        self._seed = seed
        self._epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def __len__(self) -> int:
        return sum(map(len, self._stories.values()))

    def __iter__(self) -> Iterator[int]:
        rng = random.Random(f"{self._seed}/{self._epoch}")
        groups = []
        for story in self._stories.values():
            indices = rng.sample(story, len(story))
            groups += [indices[n : n + self._group_size] for n in range(0, len(indices), self._group_size)]
        rng.shuffle(groups)
        return (index for group in groups for index in group)
