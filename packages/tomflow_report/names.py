"""What readers call a study's models, arms, checkpoints and tests. The files for programs keep the ids."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from tomflow_report.formatting import metric_name


@dataclass(frozen=True)
class Standing:
    """Where a condition stands in its study. `model` and `arm` are ids."""

    model: str
    arm: str | None
    stage: str
    """Its stages of training in words, such as "SFT + DPO"."""
    within_model: str
    """Its name among the conditions of its own model."""
    is_final: bool


@dataclass(frozen=True)
class Names:
    """Each lookup takes an id. No two things of one kind have one name, and an id that is not known stays as it is."""

    models: Mapping[str, str] = field(default_factory=dict)
    arms: Mapping[str, str] = field(default_factory=dict)
    benchmarks: Mapping[str, str] = field(default_factory=dict)
    conditions: Mapping[str, str] = field(default_factory=dict)
    """These and the checkpoints' leave out the model where the study trains its only one."""
    checkpoints: Mapping[str, str] = field(default_factory=dict)
    standings: Mapping[str, Standing] = field(default_factory=dict)
    """By condition and by checkpoint."""
    subjects: Mapping[str, str] = field(default_factory=dict)
    """Likewise. Each names its model, and can stand anywhere in a sentence."""
    training_data: Mapping[str, str] = field(default_factory=dict)

    def model(self, id_: str) -> str:
        return self.models.get(id_, id_)

    def arm(self, id_: str) -> str:
        return self.arms.get(id_, id_)

    def benchmark(self, id_: str) -> str:
        return self.benchmarks.get(id_, id_)

    def condition(self, id_: str) -> str:
        return self.conditions.get(id_, id_)

    def checkpoint(self, id_: str) -> str:
        return self.checkpoints.get(id_, id_)

    def subject(self, id_: str) -> str:
        return self.subjects.get(id_, id_)

    def data(self, id_: str) -> str:
        return self.training_data.get(id_, id_)

    def within_model(self, condition: str) -> str:
        """For a table or a figure that names the model elsewhere."""
        return self.standings[condition].within_model if condition in self.standings else condition

    def metric(self, id_: str) -> str:
        return metric_name(id_)

    def test(self, benchmark: str, metric: str) -> str:
        return f"{self.benchmark(benchmark)} ({metric_name(metric)})"

    def applied(self, table: pl.DataFrame) -> pl.DataFrame:
        """The table with names in the place of ids. Metrics keep theirs, by which code knows them."""
        by_column = {"model": self.models, "arm": self.arms, "checkpoint": self.checkpoints}
        by_column |= dict.fromkeys(["condition", "baseline"], self.conditions)
        by_column |= dict.fromkeys(["benchmark", "minus", "original", "habit_on"], self.benchmarks)
        return table.with_columns(
            pl.col(column).replace(dict(names))
            for column, names in by_column.items()
            if names and table.schema.get(column) == pl.String
        )


IDS = Names()
"""Calls everything by its id."""
