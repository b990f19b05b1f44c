"""What the report says and shows of the probes."""

from tomflow.runtime.task import Task
from tomflow.steps.probes import figures
from tomflow.steps.probes.plan import PROBES
from tomflow.study.schema import Study
from tomflow_report.content import Content, Notes, Section, Tables, how_many, split


def notes(tables: Tables, study: Study) -> Notes:
    found = []
    if len(rows := tables["layers"]):
        count = how_many(rows, "found")
        found.append(f"Probes that beat their shuffled-label control after Holm's correction: {count}.")
    if len(rows := tables["representations"]):
        readings = rows.group_by("reading", maintain_order=True).len().rows()
        found.append(f"What training changed, by probe: {', '.join(f'{name} ({n})' for name, n in readings)}.")
    return Notes(found)


def section(task: Task, content: Content) -> Section | None:
    maps, drawings = task.tables(PROBES.kind, "map"), {}
    for probed, rows in split(content.tables["probes"], "task").items():
        drawings[f"probes.{probed}"] = figures.layers(rows, content.tables["layers"].filter(task=probed))
        if points := {name: own for name, table in maps.items() if len(own := table.filter(task=probed))}:
            drawings[f"map.{probed}"] = figures.embedding_map(points)
    return Section(__file__, "Probes", "probes", drawings=drawings) if drawings else None
