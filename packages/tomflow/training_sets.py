"""Every built-in training set, and the choice of an arm's examples from one."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tomflow_core.errors import TomflowError
from tomflow_core.records import Item, ItemSet
from tomflow_data import exploretom, figqa, proofwriter, sources
from tomflow_data.sampling import shuffled_stories
from tomflow_synth import belief_stories, deduction, implicature
from tomflow_synth.splits import Split


@dataclass(frozen=True)
class TrainingSet:
    source: sources.Source
    version: int
    """Raise it when the items change."""
    load: Callable[[Path, int], ItemSet]
    """Takes the folder that holds the source's files, and how many examples are wanted."""


def _generated(name: str, version: int, generate: Callable[[int, Split], list[Item]]) -> TrainingSet:
    return TrainingSet(sources.generated(name), version, lambda _, wanted: ItemSet(generate(wanted, "train")))


TRAINING_SETS = {
    training_set.source.name: training_set
    for training_set in (
        TrainingSet(sources.EXPLORETOM, 1, lambda folder, _: exploretom.load(folder, "train")),
        TrainingSet(sources.FIGQA, 1, lambda folder, _: figqa.load_train(folder)),
        TrainingSet(sources.PROOFWRITER, 1, lambda folder, _: proofwriter.load_train(folder)),
        _generated("belief_stories", 1, belief_stories.generate),
        _generated("deduction", 1, deduction.generate),
        _generated("implicature", 1, implicature.generate),
    )
}


def choose(name: str, items: list[Item], stage: str, count: int, per_story: int | None) -> list[Item]:
    """Exactly `count` items, story by story. SFT and DPO draw their stories independently."""
    usable = [item for item in items if stage == "sft" or item.foil is not None]
    chosen = [item for story in shuffled_stories(usable, stage, per_story) for item in story]
    if len(chosen) < count:
        limit = f" at {per_story} per story" if per_story else ""
        raise TomflowError(
            f"params.yaml: training.{stage}.examples is {count}, but {name} has only {len(chosen)}{limit}. "
            "Arms are matched in size, so lower it."
        )
    return chosen[:count]
