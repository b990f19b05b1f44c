"""Which figures of scores and effects a study has."""

import polars as pl

from tomflow_core.metrics import Metric
from tomflow_report import effect_figures, figures
from tomflow_report.content import Content, split
from tomflow_report.drawing import Drawing
from tomflow_report.formatting import metric_name


def draw_all(content: Content) -> dict[str, Drawing]:
    """By the name of their files, which is their kind and then a model or a task."""
    tables, stats, drawings = content.tables, content.settings["stats"], {}
    effects = content.leading(tables["effects"]).filter(withheld=False)
    for model, rows in split(effects.filter(against="untrained"), "model").items():
        drawings[f"forest.{model}"] = effect_figures.forest(rows, stats["margin"])
        drawings[f"matrix.{model}"] = effect_figures.matrix(rows, content.alpha)
        if len(chosen := rows.drop_nulls("ability")):
            drawings[f"parts.{model}"] = effect_figures.parts(chosen)
    for model, rows in split(effects.filter(against="control"), "model").items():
        drawings[f"control.{model}"] = effect_figures.forest(rows, stats["margin"])
    for model, rows in split(
        content.leading(tables["curves"]).filter(withheld=False).drop_nulls("effect"), "model"
    ).items():
        if not rows["final"].all():
            drawings[f"curves.{model}"] = effect_figures.learning(rows)
    if boards := _boards(content):
        drawings["leaderboard"] = figures.leaderboard(boards)
    if content.training:
        drawings["losses"] = figures.losses(content.training)
    return drawings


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
                title, known = f"{benchmark}\n{metric_name(metric)}", dict(lines.select("who", "value").rows())
                boards.append(figures.Board(title, scores, known, Metric.named(metric).lower_is_better))
    return boards
