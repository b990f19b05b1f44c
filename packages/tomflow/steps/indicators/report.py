"""What the report says and shows of indicator phrases."""

from itertools import cycle

import polars as pl

from tomflow.runtime.task import Task
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.indicators.plan import CUES, CuesSpec
from tomflow.study.schema import Study
from tomflow_core.store import read_manifest
from tomflow_data.sources import SUBTEXT, TOMSTORIES, TOMSTORIES_PHRASES
from tomflow_report.content import Content, DataUse, Notes, Section, Tables, split
from tomflow_report.drawing import COLOURS, DASHES, GREY, MARKERS, Drawing, panels, styled, with_key
from tomflow_report.formatting import estimate
from tomflow_report.names import Names


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    found = []
    for row in names.applied(tables["regression"]).filter(pl.col("threshold").is_null()).to_dicts():
        found.append(f"There is no regression on shared phrases for {row['benchmark']}. {row['note']}")
    for row in _main_fits(names.applied(tables["regression"])).filter(predictor="overlap").to_dicts():
        beta = estimate(row["beta"], row["ci_low"], row["ci_high"])
        found.append(
            f"Across {row['n_models']} models, one standard deviation more of shared phrases goes with {beta} "
            f"standard deviations in the score on {row['benchmark']}."
        )
    return Notes(list(dict.fromkeys(found)))


def section(task: Task, content: Content) -> Section | None:
    if not len(table := content.tables["indicators"]):
        return None
    drawings, data = {}, []
    if len(shares := content.names.applied(table).drop_nulls("overlap")):
        drawings["indicators"] = _figure(shares, content.settings["probing"]["indicators"]["threshold"])
    for job in task.sources(CUES.kind).values():
        if name := job.spec(CuesSpec).source:
            source, dropped = SUBTEXT if name == "subtext" else TOMSTORIES_PHRASES, read_manifest(job.directory).dropped
            rows = job.facts(DataFacts).rows
            data.append(DataUse("indicator phrases", "reference", source.credit, source.terms, rows, None, dropped))
    values = {"main_fits": _main_fits(content.tables["regression"]), "paper": TOMSTORIES.citation}
    return Section(__file__, "Indicator phrases", "indicators", values=values, drawings=drawings, data=data)


def _main_fits(regression: pl.DataFrame) -> pl.DataFrame:
    """Families are left out only at the main threshold."""
    main = regression.drop_nulls("left_out")["threshold"].to_list()
    return regression.filter(pl.col("left_out").is_null(), pl.col("threshold").is_in(main))


@styled
def _figure(table: pl.DataFrame, threshold: float) -> Drawing:
    main = table.filter(threshold=threshold).sort("overlap", descending=True, maintain_order=True)
    figure, (ranked, varied) = panels(2, height=max(2.7, 0.9 + 0.22 * len(main)), share=False, margin=0.3)
    places = pl.Series(range(len(main)))
    ranked.hlines(places, main["ci_low"], main["ci_high"], color="black", linewidth=1.2)
    ranked.plot(main["overlap"], places, "ko", markersize=4.5, clip_on=False, label="With the same state")
    ranked.plot(main["control"], places, "x", color=GREY, clip_on=False, label="With other states")
    ranked.set_yticks(places, main["checkpoint"].to_list())
    ranked.set(
        title=f"At the distance {threshold:g}", xlabel="Shared phrases", xlim=(0, 1), ylim=(len(main) - 0.4, -0.6)
    )
    styles = zip(split(table, "checkpoint").items(), cycle(COLOURS), cycle(DASHES), cycle(MARKERS[1:]))
    for (checkpoint, rows), colour, dash, marker in styles:
        varied.plot(
            rows["threshold"],
            rows["overlap"],
            color=colour,
            linestyle=dash,
            marker=marker,
            markersize=4,
            label=checkpoint,
        )
    varied.set(
        title="At each distance",
        xlabel="Cosine distance at which clusters are cut",
        ylabel="Shared phrases",
        ylim=(0, 1.02),
    )
    return with_key(figure, [ranked, varied])
