"""Cross-validation folds that keep each story whole."""

from collections.abc import Sequence

from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_probe.settings import ProbeSettings


def assign_folds(labels: Sequence[str], clusters: Sequence[str], settings: ProbeSettings) -> list[int]:
    """Each item's fold. Stories with the same labels are dealt out in turn, which keeps the folds balanced."""
    stories: dict[str, list[str]] = {}
    for label, cluster in zip(labels, clusters, strict=True):
        stories.setdefault(cluster, []).append(label)
    if len(stories) < settings.folds:
        raise TomflowError(f"{settings.folds} folds need as many stories, not {len(stories)}. Lower `probing.folds`.")
    order = sorted(stories, key=lambda story: (sorted(stories[story]), digest([settings.seed, story])))
    fold_of = {story: number % settings.folds for number, story in enumerate(order)}
    folds = [fold_of[cluster] for cluster in clusters]
    for held_out in range(settings.folds):
        if len({label for label, fold in zip(labels, folds, strict=True) if fold != held_out}) < 2:
            raise TomflowError("A probe needs at least two labels, each in several stories. Use more stories.")
    return folds
