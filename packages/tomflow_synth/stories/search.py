"""A* for stories that a model gets wrong, against the hardest of as many random stories.

Every scored node has the same six kinds of question, so accuracies compare, and so do budgets. Both strategies report
the score on which they selected: that flatters both, and only another model's score on them is free of it.
"""

import heapq
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import Field

from tomflow_core.errors import TomflowError
from tomflow_core.records import Item
from tomflow_core.settings import Settings
from tomflow_synth.stories.narration import draw_cast
from tomflow_synth.stories.plots import MOST_EVENTS, grow
from tomflow_synth.stories.questions import choose, write
from tomflow_synth.stories.world import Tell, World

Score = Callable[[Sequence[Sequence[Item]]], list[float]]
"""The target model's accuracy on each story's questions."""

METRICS = {"search": "searched_accuracy", "random": "random_search_accuracy", "none": "accuracy"}
_MISS_WEIGHT = 0.1
_ROUNDS, _STEP = 3, 4
"""Each round expands one node by so many events. With many narrow rounds, 50 nodes lose to random stories."""
_TRIES = 20
"""For a child of one node. Some nodes have none."""


class SearchSettings(Settings):
    stories: int = Field(100, ge=1, le=100_000)
    """Slots, each with its own people and things."""
    nodes: int = Field(50, ge=1, le=10_000)
    """The most stories that each strategy puts to the model for one slot."""
    completions: int = Field(8, ge=1, le=1000)
    """Random ones of a partial story, to tell how likely it is to miss the required structure. They cost no call."""
    seed: int = Field(0, ge=0)


@dataclass(frozen=True)
class Searched:
    items: list[Item]
    calls: dict[str, int]
    """The questions that each strategy put to the model."""


@dataclass(frozen=True)
class _Node:
    world: World
    items: list[Item]


def search(score: Score, settings: SearchSettings) -> Searched:
    slots = [_Slot(number, settings) for number in range(settings.stories)]
    calls = {"search": 0, "random": 0}
    rounds = min(_ROUNDS, settings.nodes)
    for done in range(rounds):
        count = (settings.nodes + done) // rounds
        for strategy in calls:
            nodes = [(slot, node) for slot in slots for node in slot.propose(strategy, count, last=done == rounds - 1)]
            for (slot, node), accuracy in zip(nodes, score([node.items for _, node in nodes]), strict=True):
                slot.record(strategy, node, accuracy)
                calls[strategy] += len(node.items)
    return Searched([item for slot in slots for item in slot.items()], calls)


def _is_whole(world: World) -> bool:
    """With its six questions, the required structure. One length for all, or the search could win by length alone."""
    return len(world.events) == MOST_EVENTS and any(isinstance(event, Tell) for event in world.events)


class _Slot:
    def __init__(self, number: int, settings: SearchSettings) -> None:
        self.number, self.completions = number, settings.completions
        name = f"story_search/{settings.seed}/{number}"
        self.cast = draw_cast("test", random.Random(name))
        self.rngs = {strategy: random.Random(f"{name}/{strategy}") for strategy in METRICS}
        self.seen = {strategy: set[str]() for strategy in METRICS}
        self.frontier: list[tuple[float, float, World]] = []
        self.hardest: dict[str, tuple[float, _Node]] = {}

    def propose(self, strategy: str, count: int, *, last: bool) -> list[_Node]:
        """The last round's children are whole, so that a budget of any size ends with a story."""
        if strategy != "search":
            return [self._fresh(strategy) for _ in range(count)]
        nodes: list[_Node] = []
        while len(nodes) < count:
            parent = self.frontier[0][2] if self.frontier else self.cast.world()
            while len(nodes) < count and (child := self._child(strategy, parent, whole=last)):
                nodes.append(child)
            if self.frontier:
                heapq.heappop(self.frontier)
        return nodes

    def record(self, strategy: str, node: _Node, accuracy: float) -> None:
        if not 0 <= accuracy <= 1:
            raise TomflowError(f"The search got {accuracy} for {node.items[0].cluster}. An accuracy is from 0 to 1.")
        if _is_whole(node.world):
            if strategy not in self.hardest or accuracy < self.hardest[strategy][0]:
                self.hardest[strategy] = accuracy, node
        elif len(node.world.events) < MOST_EVENTS:
            priority = accuracy + _MISS_WEIGHT * self._missing(node.world)
            heapq.heappush(self.frontier, (priority, self.rngs[strategy].random(), node.world))

    def items(self) -> list[Item]:
        nodes = {strategy: node for strategy, (_, node) in self.hardest.items()} | {"none": self._fresh("none")}
        slot = f"slot{self.number}"
        return [
            item.model_copy(
                update={
                    "item_id": f"{slot}/{strategy}/{item.item_id.rpartition('/')[2]}",
                    "cluster": slot,
                    "metric": metric,
                    "tags": item.tags | {"found_by": strategy},
                }
            )
            for strategy, metric in METRICS.items()
            for item in nodes[strategy].items
        ]

    def _fresh(self, strategy: str) -> _Node:
        while not (node := self._child(strategy, self.cast.world(), whole=True)):
            pass
        return node

    def _child(self, strategy: str, parent: World, *, whole: bool) -> _Node | None:
        """Unless whole, it takes a step, and goes on only until it can be asked its questions."""
        rng, seen = self.rngs[strategy], self.seen[strategy]
        least = MOST_EVENTS if whole else min(len(parent.events) + _STEP, MOST_EVENTS)
        for _ in range(_TRIES):
            world, questions = parent.branch(), []
            for length in range(least, MOST_EVENTS + 1):
                if questions := choose(grow(world, self.cast, rng, length), self.number, rng):
                    break
            if questions and (len(world.events) < MOST_EVENTS or _is_whole(world)):
                items = write(self.cast, world, questions, f"slot{self.number}/{strategy}/{len(seen)}", rng)
                if items[0].context not in seen:
                    seen.add(items[0].context)
                    return _Node(world, items)
        return None

    def _missing(self, world: World) -> float:
        rng = self.rngs["search"]
        completions = (grow(world.branch(), self.cast, rng, MOST_EVENTS) for _ in range(self.completions))
        return sum(not (_is_whole(done) and choose(done, self.number, rng)) for done in completions) / self.completions
