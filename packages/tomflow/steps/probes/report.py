"""What the report says and shows of the probes."""

import polars as pl

from tomflow.runtime.labels import Label
from tomflow.runtime.task import Task
from tomflow.steps.probes import figures
from tomflow.steps.probes.plan import PROBES
from tomflow.steps.probes.tables import PROBE_CHANGED
from tomflow.study.schema import Study
from tomflow_benchmarks.probed import POSITION
from tomflow_data.sources import TOMSTORIES
from tomflow_report.cautions import some
from tomflow_report.content import Content, Notes, Section, Tables, how_many, split
from tomflow_report.formatting import counted, listed
from tomflow_report.names import Names


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    found = []
    if len(rows := tables["layers"]):
        works = rows.filter("found")["checkpoint"].to_list()
        said = f"A probe tries to read a label from a model's inner states. Of {counted(len(rows), 'probe')}, "
        said += f"{len(works)} clearly" if works else "none"
        found.append(
            said
            + f" {'beats' if len(works) < 2 else 'beat'} shuffled labels"
            + (f": in {some(map(names.subject, works))}." if works else ".")
        )
    if len(rows := tables["representations"]):
        clear = pl.col("reading").is_in(PROBE_CHANGED)
        found.append(
            f"Training clearly changed what a probe can read in {how_many(rows, clear)} comparisons."
            if len(rows.filter(clear))
            else "No trained model's probe differs clearly from the untrained model's."
        )
    return Notes([" ".join(found)] if found else [])


def section(task: Task, content: Content) -> Section | None:
    maps, drawings, names = task.tables(PROBES.kind, "map"), {}, content.names
    layers = names.applied(content.tables["layers"])
    for probed, rows in split(names.applied(content.tables["probes"]), "task").items():
        drawings[f"probes.{probed}"] = figures.layers(rows, layers.filter(task=probed))
        if points := {
            names.checkpoint(name): own for name, table in maps.items() if len(own := table.filter(task=probed))
        }:
            drawings[f"map.{probed}"] = figures.embedding_map(points)
    checkpoints = content.tables["scores"].join(content.tables["layers"], on="checkpoint", how="semi")
    labels = (
        Label(**row) for row in checkpoints.select("model", "arm", "stage").unique(maintain_order=True).to_dicts()
    )
    subjects = [names.subject(label.condition) for label in labels]
    values = {"paper": TOMSTORIES.citation, "position": POSITION, "probed": subjects and listed(subjects)}
    return Section(__file__, "Probes", "probes", values=values, drawings=drawings) if drawings else None
