"""The report: one HTML page that needs no other file and runs no script."""

import base64
import io
from collections.abc import Mapping
from typing import Any

import polars as pl
from ruamel.yaml import YAML

from tomflow_report import findings, probe_findings, wording
from tomflow_report.beyond import cautions, side_by_side
from tomflow_report.content import Content, split
from tomflow_report.drawing import Drawing
from tomflow_report.people import correction_notes, without_superseded
from tomflow_report.seeds import seed_notes
from tomflow_report.tables import shown
from tomflow_report.templating import new_environment
from tomflow_report.verdicts import claim_findings

_SAMPLES = 2


def render_page(content: Content, drawings: Mapping[str, Drawing]) -> str:
    environment = new_environment()
    environment.globals |= {"number": wording.number, "interval": wording.interval, "shown": shown}
    environment.filters |= {"metric": wording.metric_name, "rows": pl.DataFrame.to_dicts, "image": _data_address}
    environment.filters |= {"number": wording.number, "by_metric": _by_metric, "short": _short}
    environment.filters["column"] = lambda name, row: row[name]
    tables, scores = content.tables, content.final("scores")
    references = split(tables["references"], "benchmark")
    counted = without_superseded(tables["effects"])
    steering = (content.settings.get("probing") or {}).get("steering")
    return environment.get_template("report.html.jinja").render(
        study=content,
        tables=tables,
        level=content.level,
        stats=content.settings["stats"],
        drawings=drawings,
        claims=claim_findings(tables),
        styles=findings.style_findings(tables["formats"]),
        explored=findings.exploratory_findings(tables, content.alpha, content.settings["stats"]["margin"]),
        probed=probe_findings.probe_findings(tables, content.alpha),
        main_fits=probe_findings.main_fits(tables["regression"]),
        steering=steering,
        steering_cautions=[
            *probe_findings.steering_cautions(tables, content.alpha),
            *probe_findings.unfounded_layers(tables, steering["layer"]),
        ]
        if steering
        else [],
        samples={name: _samples(scenes) for name, scenes in content.scenes.items()},
        counted=counted,
        clear=counted.filter(pl.min_horizontal("p_adjusted", "p_moved_adjusted") < content.alpha),
        pairs=tables["beliefs"].filter(pl.col("note").is_null()),
        beyond=side_by_side(scores, tables["references"]),
        method_cautions=cautions(scores, content.settings),
        scores=split(scores, "benchmark"),
        breakdowns=split(content.final("breakdowns").sort("metric", "tag", "level", maintain_order=True), "benchmark"),
        references=references,
        guesses={name: _guesses(rows) for name, rows in references.items()},
        official={
            name: rows.pivot("checkpoint", index="key", values="value")
            for name, rows in split(content.final("official"), "benchmark").items()
        },
        seed_notes=seed_notes(tables["effects"]),
        judge_notes=wording.judge_notes(scores),
        corrections=correction_notes(scores),
        unread=wording.unread_notes(scores),
        constant=_constant_answers(content),
        settings=_yaml(content.settings),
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


def _by_metric(scores: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(split(scores, "metric").values())


def _guesses(references: pl.DataFrame) -> pl.DataFrame:
    return references.filter(pl.col("source").is_null()).pivot("who", index="metric", values="value")


def _constant_answers(content: Content) -> list[str]:
    """Where a score says nothing about the items, because every one got the same answer or the same mark."""
    notes = []
    for checkpoint, verdicts in content.verdicts:
        replies = verdicts.filter(pl.col("request_id") != "", status="scored")
        for (benchmark, metric), rows in replies.group_by("benchmark", "metric", maintain_order=True):
            judged = rows["grader"][0]
            if rows["item_id"].n_unique() >= 10 and rows["score" if judged else "response"].n_unique() == 1:
                same = f"was judged {2 * rows['score'][0]:g}" if judged else f'is "{rows["response"][0][:200]}"'
                notes.append(f"{checkpoint} on {benchmark} ({wording.metric_name(metric)}): every answer {same}.")
    return notes


def _short(value: float | None) -> str:
    return "" if value is None else f"{value:g}"


def _data_address(drawing: Drawing) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.svg).decode()}"


def _yaml(settings: dict[str, Any]) -> str:
    yaml, buffer = YAML(), io.StringIO()
    yaml.dump(settings, buffer)
    return buffer.getvalue()
