"""The report: one HTML page that needs no other file and runs no script."""

import base64
import io
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from ruamel.yaml import YAML

from tomflow_core.records import Item
from tomflow_report import figures, wording
from tomflow_report.content import Content

_SAMPLES = 3
"""Items shown for each benchmark."""


def render_page(content: Content) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"number": wording.number, "interval": wording.interval, "p_value": wording.p_value}
    environment.filters |= {"metric": wording.metric_name, "rows": pl.DataFrame.to_dicts, "image": _data_address}
    effects = content.effects
    untrained = effects.filter(pl.col("baseline") == pl.col("model") + ".base")
    return environment.get_template("report.html.jinja").render(
        study=content,
        level=f"{content.confidence * 100:g}%",
        clear=effects.filter(pl.col("p_adjusted") < 1 - content.confidence),
        forests={model: figures.forest(rows) for model, rows in _split(untrained, "model").items()},
        losses=figures.losses(content.training) if content.training else None,
        probes={task: figures.layers(rows) for task, rows in _split(content.probes, "task").items()},
        scores=_split(content.scores, "benchmark"),
        breakdowns=_split(content.breakdowns.sort("metric", "tag", "level", maintain_order=True), "benchmark"),
        chance={name: _chance(items) for name, items in content.items.items()},
        samples={name: _samples(content, name) for name in content.items},
        unread=wording.unread_notes(content.scores),
        constant=_constant_answers(content),
        settings=_yaml(content.settings),
    )


def _split(table: pl.DataFrame, column: str) -> dict[str, pl.DataFrame]:
    return {key: rows for (key,), rows in table.group_by(column, maintain_order=True)}


def _chance(items: list[Item]) -> float | None:
    shares = [item.options.count(item.answer) / len(item.options) for item in items if item.options]
    return sum(shares) / len(shares) if shares else None


def _constant_answers(content: Content) -> list[str]:
    """Where a score says nothing about the items, because every one got the same answer or the same mark."""
    notes = []
    for checkpoint, verdicts in content.verdicts.items():
        for (benchmark, metric), rows in verdicts.group_by("benchmark", "metric", maintain_order=True):
            scored = rows.filter(status="scored")
            judged = metric == "rubric_score"
            if len(scored) >= 10 and scored["score" if judged else "response"].n_unique() == 1:
                same = f"was judged {2 * scored['score'][0]:g}" if judged else f'is "{scored["response"][0]}"'
                notes.append(f"{checkpoint} on {benchmark} ({wording.metric_name(metric)}): every answer {same}.")
    return notes


def _samples(content: Content, benchmark: str) -> list[tuple[Item, list[dict[str, Any]]]]:
    """Evenly spaced items, whatever their verdicts, each with every checkpoint's answer."""
    items = content.items[benchmark]
    return [
        (
            item,
            [
                row | {"checkpoint": checkpoint}
                for checkpoint, verdicts in content.verdicts.items()
                for row in verdicts.filter(benchmark=benchmark, item_id=item.item_id).to_dicts()
            ],
        )
        for item in items[:: len(items) // _SAMPLES + 1]
    ]


def _data_address(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _yaml(settings: dict[str, Any]) -> str:
    yaml, buffer = YAML(), io.StringIO()
    yaml.dump(settings, buffer)
    return buffer.getvalue()
