"""What the report says and shows of the probes."""

from collections.abc import Iterator

import polars as pl

from tomflow.runtime.labels import Label
from tomflow.runtime.task import Task
from tomflow.steps.probes import figures
from tomflow.steps.probes.plan import PROBES
from tomflow.steps.probes.tables import NOT_RUN
from tomflow.study.claims import MODEL, UNTRAINED
from tomflow.study.schema import Study
from tomflow_benchmarks.probed import POSITION
from tomflow_data.sources import TOMSTORIES
from tomflow_probe.words import LEAST_SHARE
from tomflow_report.cautions import some
from tomflow_report.content import Content, Notes, Section, Tables, how_many, split
from tomflow_report.formatting import counted, listed
from tomflow_report.names import Names


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    if not (study.probing and len(rows := tables["layers"])):
        return Notes()
    is_shuffled = pl.col("task").is_in([name for name, task in study.probing.tasks.items() if task.shuffled])
    real, shuffled, compared = rows.filter(~is_shuffled), rows.filter(is_shuffled), tables["representations"]
    said = ["A probe tries to read a label from a model's inner states.", *_found(real, names)]
    said += _trained(compared.filter(against=UNTRAINED), study.stats.alpha)
    said += _models(compared.filter(against=MODEL), names)
    cautions = []
    if len(wrong := shuffled.filter("beats_control")):
        cautions.append(
            f"A probe seems to read labels that were dealt out at random, in {_subjects(wrong, names)}. "
            "That can only be chance or a fault, so doubt the other probes too."
        )
    elif len(shuffled):
        said.append("Where the labels were dealt out at random as a check, no probe reads them.")
    if len(real.filter(verdict=NOT_RUN)):
        cautions.append(
            "The probes were not compared with the prompts' words alone, or with a model of random weights. "
            "So what they read may need nothing that the model has learned."
        )
    return Notes([" ".join(said)], cautions)


def _subjects(rows: pl.DataFrame, names: Names) -> str:
    return some(map(names.subject, rows["checkpoint"]))


def _places(rows: pl.DataFrame, names: Names) -> str:
    return "; ".join(f"“{task}” in {_subjects(own, names)}" for task, own in split(rows, "task").items())


def _found(rows: pl.DataFrame, names: Names) -> Iterator[str]:
    if not len(rows):
        return
    above, found, opening = (
        rows.filter("beats_control"),
        rows.filter(verdict="found"),
        f"Of {counted(len(rows), 'probe')},",
    )
    if not len(above):
        yield f"{opening} none clearly beats shuffled labels."
    elif len(found):
        rivals = "shuffled labels, the words alone and a model with random weights"
        yield f"{opening} {len(found)} clearly {_beat(found)} {rivals}: {_places(found, names)}."
        if len(rest := above.filter(pl.col("verdict") != "found")):
            yield f"A further {len(rest)} {_beat(rest)} shuffled labels, but not clearly both of the others."
    else:
        yield f"{opening} {len(above)} clearly {_beat(above)} shuffled labels: in {_subjects(above, names)}."
        if not len(above.filter(verdict=NOT_RUN)):
            yield "But none also clearly beats both the words alone and a model with random weights."


def _beat(rows: pl.DataFrame) -> str:
    return "beats" if len(rows) == 1 else "beat"


def _differs() -> pl.Expr:
    return pl.col("probe_verdict").is_in(["higher", "lower"])


def _trained(rows: pl.DataFrame, alpha: float) -> Iterator[str]:
    moved = pl.col("probe_p_adjusted") < alpha
    if len(rows.filter(_differs())):
        yield f"Training clearly changed what a probe can read in {how_many(rows, _differs())} comparisons."
    elif len(rows.filter(moved)):
        yield (
            f"Training moved a probe's accuracy in {how_many(rows, moved)} comparisons, "
            "but the better probe is not shown to beat all its baselines."
        )
    elif len(rows):
        yield "No trained model's probe differs clearly from the untrained model's."


def _models(rows: pl.DataFrame, names: Names) -> Iterator[str]:
    for pair, own in rows.group_by("condition", "baseline", maintain_order=True):
        one, other = map(names.subject, pair)
        for verdict, better, worse in (("higher", one, other), ("lower", other, one)):
            if len(own.filter(clear := pl.col("probe_verdict") == verdict)):
                count = f", in {how_many(own, clear)} comparisons" if len(own) > 1 else ""
                yield f"A probe reads clearly more from {better} than from {worse}{count}."
        if not len(own.filter(_differs())):
            yield f"No probe shows that {one} and {other} differ in what they represent."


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
    values: dict[str, object] = {
        "paper": TOMSTORIES.citation,
        "position": POSITION,
        "probed": subjects and listed(subjects),
    }
    values |= {"has_baselines": not layers["words_accuracy"].has_nulls(), "common": f"{LEAST_SHARE:.0%}"}
    return Section(__file__, "Probes", "probes", values=values, drawings=drawings) if drawings else None
