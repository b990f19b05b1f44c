"""Cross-validation folds that keep each story whole."""

from collections.abc import Sequence

from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_probe.settings import ProbeSettings


def assign_folds(labels: Sequence[str], clusters: Sequence[str], settings: ProbeSettings) -> list[int]:
    if (count := len(set(clusters))) < settings.folds:
        raise TomflowError(f"{settings.folds} folds need as many stories, not {count}. Lower `probing.folds`.")
    folds = deal(labels, clusters, settings.folds, settings.seed)
    for held_out in range(settings.folds):
        if len({label for label, fold in zip(labels, folds, strict=True) if fold != held_out}) < 2:
            raise TomflowError("A probe needs at least two labels, each in several stories. Use more stories.")
    return folds


def deal(labels: Sequence[str], clusters: Sequence[str], count: int, seed: int) -> list[int]:
    """Each item's fold. Stories with the same labels are dealt out in turn, which keeps the folds balanced."""
    stories: dict[str, list[str]] = {}
    for label, cluster in zip(labels, clusters, strict=True):
        stories.setdefault(cluster, []).append(label)
    order = sorted(stories, key=lambda story: (sorted(stories[story]), digest([seed, story])))
    fold_of = {story: number % count for number, story in enumerate(order)}
    return [fold_of[cluster] for cluster in clusters]
