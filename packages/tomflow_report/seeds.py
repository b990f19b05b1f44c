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


def seed_warning(n_seeds: int) -> str | None:
    return f"With {few.name}, {few.doubt}." if (few := FEW_SEEDS.get(n_seeds)) else None


def seed_notes(effects: pl.DataFrame) -> list[str]:
    counts = effects["n_seeds"].drop_nulls().to_list()
    return list(filter(None, [seed_warning(max(counts, default=0))]))
