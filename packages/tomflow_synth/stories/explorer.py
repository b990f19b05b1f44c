"""Drawing the stories of one cast, at random or by A*, and remembering the hardest."""

import heapq
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tomflow_core.records import Item
from tomflow_synth.stories.spaces import AnySpace

_MISS_WEIGHT = 0.1
_ROUNDS = 3
"""Each round expands one node. With many narrow rounds, 50 nodes lose to random stories."""
_TRIES = 20
"""For a child of one node. Some nodes have none."""


@dataclass(frozen=True)
class Node:
    story: Any
    items: list[Item]


def rounds(nodes: int) -> Iterator[tuple[int, bool]]:
    """The nodes of each, and whether it is the last."""
    count = min(_ROUNDS, nodes)
    return (((nodes + done) // count, done == count - 1) for done in range(count))


class Explorer:
    """It never draws a story that is among those `seen`, to which it adds its own."""

    def __init__(self, space: AnySpace, name: str, rng: random.Random, completions: int, seen: set[str]) -> None:
        self._space, self._name, self._rng, self._completions, self._seen = space, name, rng, completions, seen
        self._frontier: list[tuple[float, float, Any]] = []
        self._hardest: tuple[float, Node] | None = None

    @property
    def hardest(self) -> Node:
        """Of the whole stories that were recorded."""
        assert self._hardest
        return self._hardest[1]

    def fresh(self) -> Node:
        """A whole random story."""
        while not (node := self._child(self._space.start(), whole=True)):
            pass
        return node

    def expand(self, count: int, *, last: bool) -> list[Node]:
        """The last round's children are whole, so that a budget of any size ends with a story."""
        nodes: list[Node] = []
        while len(nodes) < count:
            parent = self._frontier[0][2] if self._frontier else self._space.start()
            while len(nodes) < count and (child := self._child(parent, whole=last)):
                nodes.append(child)
            if self._frontier:
                heapq.heappop(self._frontier)
        return nodes

    def record(self, node: Node, accuracy: float) -> None:
        if self._space.length(node.story) < self._space.events:
            priority = accuracy + _MISS_WEIGHT * self._missing(node.story)
            heapq.heappush(self._frontier, (priority, self._rng.random(), node.story))
        elif not self._hardest or accuracy < self._hardest[0]:
            self._hardest = accuracy, node

    def _child(self, parent: Any, *, whole: bool) -> Node | None:
        """Unless whole, it takes a step, and goes on only until it can be asked its questions."""
        space, rng = self._space, self._rng
        least = space.events if whole else min(space.length(parent) + space.step, space.events)
        for _ in range(_TRIES):
            story = parent
            for length in range(least, space.events + 1):
                if questions := space.choose(story := space.grown(story, rng, length), rng):
                    break
            if questions and (space.length(story) < space.events or space.is_whole(story)):
                items = space.write(story, questions, f"{self._name}/{len(self._seen)}", rng)
                if items[0].context not in self._seen:
                    self._seen.add(items[0].context)
                    return Node(story, items)
        return None

    def _missing(self, story: Any) -> float:
        space, rng = self._space, self._rng
        endings = (space.grown(story, rng, space.events) for _ in range(self._completions))
        return sum(not (space.is_whole(done) and space.choose(done, rng)) for done in endings) / self._completions
