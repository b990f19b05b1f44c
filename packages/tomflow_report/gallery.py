"""Which figures of scores and effects a study has."""

import polars as pl

from tomflow_core.metrics import Metric
from tomflow_report import effect_figures, figures
from tomflow_report.content import Content, split
from tomflow_report.contrasts import MODELS
from tomflow_report.drawing import Drawing
from tomflow_report.formatting import metric_name
from tomflow_report.names import Names


def draw_all(content: Content) -> dict[str, Drawing]:
    """By the name of their files, which is their kind and then a model or a task."""
    tables, margin, names, drawings = content.tables, content.settings["stats"]["margin"], content.names, {}
    effects = content.leading(tables["effects"]).filter(withheld=False)
    for model, rows in split(effects.filter(against="untrained"), "model").items():
        named = _named(rows, names)
        drawings[f"forest.{model}"] = effect_figures.forest(named, margin)
        drawings[f"matrix.{model}"] = effect_figures.matrix(named, content.alpha)
        if len(chosen := named.drop_nulls("ability")):
            drawings[f"parts.{model}"] = effect_figures.parts(chosen)
    for model, rows in split(effects.filter(against="control"), "model").items():
        drawings[f"control.{model}"] = effect_figures.forest(_named(rows, names), margin, "Difference from the control")
    if len(rows := effects.filter(against=MODELS)):
        pairs = [" minus ".join(map(names.model, pair)) for pair in rows.select("model", "baseline_model").rows()]
        named = names.applied(rows).with_columns(arm=pl.Series(pairs), stage=pl.lit(""))
        drawings["models"] = effect_figures.forest(named, margin, "Difference in score")
    curves = content.leading(tables["curves"]).filter(withheld=False).drop_nulls("effect")
    for model, rows in split(curves, "model").items():
        if not rows["final"].all():
            drawings[f"curves.{model}"] = effect_figures.learning(names.applied(rows))
    if boards := _boards(content):
        drawings["leaderboard"] = figures.leaderboard(boards)
    if content.training:
        drawings["losses"] = figures.losses(content.training, _arms(content))
    return drawings


def _named(effects: pl.DataFrame, names: Names) -> pl.DataFrame:
    stages = {id_: standing.stage for id_, standing in names.standings.items()}
    worded = effects.with_columns(stage=pl.col("condition").replace_strict(stages, default=pl.col("stage")))
    return names.applied(worded)


def _arms(content: Content) -> dict[str, str]:
    """By trained checkpoint, its arm's name, and its model's if several are trained."""
    rows = content.tables["scores"].drop_nulls("arm").select("checkpoint", "model", "arm").unique(maintain_order=True)
    several, names = rows["model"].n_unique() > 1, content.names
    return {id_: f"{names.model(model)}, " * several + names.arm(arm) for id_, model, arm in rows.rows()}


def _boards(content: Content) -> list[figures.Board]:
    boards = []
    for benchmark, metrics in content.headlines.items():
        for metric in metrics:
            scores = (
                content.final("scores")
                .filter(pl.col("steering").is_null(), benchmark=benchmark, metric=metric, withheld=False)
                .drop_nulls("value")
            )
            lines = content.tables["references"].filter(pl.col("items").is_null(), benchmark=benchmark, metric=metric)
            if len(scores):
                title, named = (
                    f"{content.names.benchmark(benchmark)}\n{metric_name(metric)}",
                    content.names.applied(scores),
                )
                known = dict(lines.select("who", "value").rows())
                boards.append(figures.Board(title, named, known, Metric.named(metric).lower_is_better))
    return boards
