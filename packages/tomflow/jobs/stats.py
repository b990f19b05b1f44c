"""The study's tables of estimates."""

from collections import defaultdict

import polars as pl

from tomflow.analysis.inside import Measurements
from tomflow.analysis.tables import tables, without_texts
from tomflow.analysis.trust import Control
from tomflow.jobs.calibrate import AGREEMENT
from tomflow.jobs.exams import read_items
from tomflow.jobs.task import Task
from tomflow.plan.stats import EstimatesSpec
from tomflow_core.store import read_manifest
from tomflow_core.tables import read_table, write_table


def estimates(task: Task) -> None:
    spec = task.spec(EstimatesSpec)
    verdicts = pl.concat(
        without_texts(read_table(job.directory / "verdicts.parquet"), job.settings["checkpoint"])
        for job in task.plan.inputs(task.job, "verdicts").values()
    )
    agreements = [read_table(folder / "agreement.parquet") for folder in task.inputs("agreement").values()]
    found = tables(
        spec,
        verdicts,
        items={name: read_items(folder) for name, folder in task.inputs("items").items()},
        agreement=pl.concat([pl.DataFrame(schema=AGREEMENT), *agreements]),
        training={name: read_manifest(folder).facts for name, folder in task.inputs("adapters").items()},
        participants=read_table(task.input("people") / "people.parquet") if "people" in task.job.inputs else None,
        measurements=_measurements(task),
        controls=_controls(task),
    )
    for name, table in found.items():
        write_table(task.out / f"{name}.parquet", table)


def _controls(task: Task) -> dict[str, list[Control]]:
    """By benchmark, how each of its judges did on reference answers."""
    found = defaultdict(list)
    for judged in map(read_manifest, task.inputs("judgments").values()):
        for benchmark in judged.settings["exams"] if judged.facts.get("control") else ():
            found[benchmark].append(judged.facts["control"])
    return found


def _measurements(task: Task) -> Measurements:
    def each(role: str, name: str) -> dict[str, pl.DataFrame]:
        return {key: read_table(folder / f"{name}.parquet") for key, folder in task.inputs(role).items()}

    clusters = task.plan.inputs(task.job, "clusters").get("")
    return Measurements(
        outcomes=each("probes", "outcomes"),
        directions=each("strengths", "directions"),
        coherence=each("strengths", "coherence"),
        scenes=each("scenes", "scenes"),
        lexicon=each("lexicon", "lexicon").get(""),
        overlap=each("clusters", "overlap").get(""),
        asked_for_phrases=list(clusters.of_role("phrases")) if clusters else [],
        states=read_manifest(clusters.directory).facts["states"] if clusters else 0,
    )
