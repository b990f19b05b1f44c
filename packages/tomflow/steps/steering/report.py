"""What the report says and shows of steering."""

from pathlib import Path

import polars as pl

from tomflow.runtime.labels import Label
from tomflow.runtime.task import Task
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.steering import figures
from tomflow.steps.steering.plan import LEXICON, SCENES, LexiconSpec
from tomflow.steps.steering.tables import MEASURES
from tomflow.study.probing import PUSHES
from tomflow.study.schema import Study
from tomflow_data.sources import SUBTEXT, TOMSTORIES
from tomflow_report.cautions import some
from tomflow_report.content import Content, DataUse, Notes, Section, Tables, how_many, split
from tomflow_report.names import Names

_SAMPLES = 2
_CAUTIONS = {
    "blind_judge": "the judge did not rate text with shuffled words over a point below the original, or gave too few "
    "scores. The coherence search says nothing there, and the fallback coefficient is used.",
    "none_coherent": "even the smallest coefficient loses coherence. It is used all the same: try smaller ones.",
    "all_coherent": "every coefficient stayed coherent, so larger ones may too.",
}


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    if not (steering := study.probing and study.probing.steering):
        return Notes()
    found, clear = [], pl.col("p_adjusted") < study.stats.alpha
    for measure in ("emotion_words", "valence", "arousal", "names_state"):
        if counts := _differences(tables["doses"].filter(pl.col("direction") != "random", measure=measure), clear):
            found.append(f"In the scenes that steered models wrote, “{MEASURES[measure]}” clearly differs {counts}.")
    controls = [name for name, push in PUSHES.items() if push.direction == "random"]
    labels = tables["scores"].filter(pl.col("steering").is_in(controls)).select("model", "arm", "stage", "steering")
    random = [Label(**row).condition for row in labels.unique().to_dicts()]
    steered = tables["steered"].filter(~pl.col("condition").is_in(random), withheld=False)
    if counts := _differences(steered, clear):
        found.append(f"A steered model's score clearly differs {counts}.")
    return Notes(found, _cautions(tables, study.stats.alpha, names) + _unfounded_layers(tables, steering.layer, names))


def section(task: Task, content: Content) -> Section | None:
    tables, drawings = content.tables, {}
    if not len(tables["directions"]):
        return None
    if len(tables["coherence"]):
        drawings["coherence"] = figures.coherence(
            *(content.names.applied(tables[name]) for name in ("coherence", "directions"))
        )
    for condition, rows in split(tables["doses"].filter(against="unsteered").drop_nulls("effect"), "condition").items():
        drawings[f"doses.{condition}"] = figures.dose_response(rows)
    scenes = task.tables(SCENES.kind, "scenes")
    (lexicon,) = task.sources(LEXICON.kind).values()
    file = lexicon.spec(LexiconSpec).file
    credit, terms = (f"your file {file}", "yours") if file else (SUBTEXT.credit, SUBTEXT.terms)
    words = DataUse("lexicon", "affect", credit, terms, lexicon.facts(DataFacts).rows, None, {})
    origin = f"from the file {Path(file).name}" if file else "that a model wrote, and that people have not rated"
    values = {
        "samples": {name: _samples(own) for name, own in scenes.items()},
        "paper": TOMSTORIES.citation,
        "n_stories": max(own["cluster"].n_unique() for own in scenes.values()),
        "lexicon": f"a lexicon of {words.rows} words {origin}",
    }
    requests = [f"Say where the lexicon in {Path(file).name} comes from, and cite its source."] if file else []
    return Section(__file__, "Steering", "steering", "scores", values, drawings, [words], requests)


def _cautions(tables: Tables, alpha: float, names: Names) -> list[str]:
    rows = tables["directions"].filter(direction="contrast")
    said = [
        f"Steering {some(map(names.subject, ids))}: {caution}"
        for basis, caution in _CAUTIONS.items()
        if (ids := rows.filter(basis=basis)["checkpoint"].to_list())
    ]
    degraded = tables["doses"].filter(
        pl.col("measure").is_in(["repetition", "words"]), pl.col("p_adjusted") < alpha, against="unsteered"
    )
    if ids := degraded["condition"].unique(maintain_order=True).to_list():
        said.append(
            f"Steering {some(map(names.subject, ids))} changes the scenes' length or repetition, which moves "
            "other measures too."
        )
    if len(rows) and (masked := rows["n_masked"][0]) < (pairs := rows["n_pairs"][0]):
        said.append(f"The state's name was found, and masked, in {masked} of the {pairs} explicit vignettes.")
    return said


def _unfounded_layers(tables: Tables, layer: int | str, names: Names) -> list[str]:
    """`layer` is the study's setting."""
    lost = tables["layers"].filter(pl.col("level").is_null(), ~pl.col("beats_control"), task=str(layer))
    ids = [name for name in lost["checkpoint"] if isinstance(layer, str) and name in tables["directions"]["checkpoint"]]
    note = "the probe that chose the layer is not shown to beat its control, so that choice may be chance."
    return [f"Steering {some(map(names.subject, ids))}: {note}"] if ids else []


def _differences(effects: pl.DataFrame, clear: pl.Expr) -> str:
    return ", and ".join(
        f"from {name} in {how_many(rows, clear)} comparisons"
        for against, name in (("unsteered", "that without steering"), ("random", "that with a random direction"))
        if len(rows := effects.filter(against=against).drop_nulls("p_value"))
    )


def _samples(scenes: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """By prompt, for the first stories, which are not chosen for what was written: no dose and the largest."""
    largest = pl.col("dose").abs() == pl.col("dose").max()
    first = pl.col("cluster").is_in(scenes["cluster"].unique(maintain_order=True)[:_SAMPLES].to_list())
    return split(
        scenes.filter(first, largest | (pl.col("dose") == 0)).unique(
            ["prompt", "direction", "dose"], keep="first", maintain_order=True
        ),
        "prompt",
    )
