"""What a reader must know of effects that rest on too few seeds."""

from typing import NamedTuple

import polars as pl


class FewSeeds(NamedTuple):
    name: str
    doubt: str


FEW_SEEDS = {
    1: FewSeeds("one seed", "the intervals leave out the variation between seeds, so a difference may be luck"),
    2: FewSeeds("two seeds", "the variation between seeds is hardly known, so the intervals may be too narrow"),
}
_FOR_READERS = {
    1: "Each training was run only once (one seed). Another run may give other results, and the intervals do not "
    "allow for that.",
    2: "Each training was run only twice (two seeds). That hardly shows how much runs differ, so the intervals may "
    "be too narrow.",
}


def seed_warning(n_seeds: int) -> str | None:
    return f"With {few.name}, {few.doubt}." if (few := FEW_SEEDS.get(n_seeds)) else None


def seed_notes(effects: pl.DataFrame) -> list[str]:
    if not (count := max(effects["n_seeds"].drop_nulls(), default=0)):
        return []
    enough = f"Each training was run {count} times ({count} seeds), and the intervals allow for how much runs differ."
    return [_FOR_READERS.get(count, enough)]
