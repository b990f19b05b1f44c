"""The sets that people scored, with their stories split into those that settings are chosen on and the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tomflow_core.hashing import digest
from tomflow_data.download import fetch
from tomflow_data.ratings import Scored
from tomflow_data.scored_sets import SCORED_SETS
from tomflow_data.sources import pinned_files

_FOR_CHOOSING: dict[str, Callable[[str], bool]] = {
    "mindca": lambda story: story in ("Brian", "Burglar"),
    "tomchallenges": lambda story: int(story.partition("/")[2]) <= 10,
    # Story 11 is the control of story 1, and so on.
    "fauxpas_eai": lambda story: int(story) % 10 in (1, 2, 3),
}


@dataclass(frozen=True)
class Split:
    """Both parts are shuffled, so that the beginning of either is a sample."""

    name: str
    choosing: list[Scored]
    reported: list[Scored]


def splits(folder: Path) -> list[Split]:
    found = []
    for name, scored_set in SCORED_SETS.items():
        for file in pinned_files(scored_set.source):
            fetch(file, folder / name)
        shuffled = sorted(scored_set.load(folder / name), key=lambda pair: digest(pair[0].answer_id))
        parts = ([pair for pair in shuffled if _FOR_CHOOSING[name](pair[0].story) == side] for side in (True, False))
        found.append(Split(name, *parts))
    return found
