"""The report: one HTML page that needs no other file and runs no script."""

import base64
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from markupsafe import Markup
from ruamel.yaml import YAML

from tomflow_core.metric_columns import metric_as
from tomflow_core.metrics import Metric
from tomflow_report import findings
from tomflow_report.cautions import judge_notes, unread_notes
from tomflow_report.content import Content, Notes, Section, split
from tomflow_report.drawing import Drawing
from tomflow_report.formatting import interval, metric_name, number
from tomflow_report.people import correction_notes, without_superseded
from tomflow_report.seeds import seed_notes
from tomflow_report.side_by_side import AGENTS, side_by_side
from tomflow_report.tables import VIEWS, shown
from tomflow_report.templating import new_environment
from tomflow_report.verdicts import claim_findings


def render_page(
    content: Content, drawings: Mapping[str, Drawing], sections: Sequence[Section], notes: Sequence[Notes]
) -> str:
    environment, layouts = new_environment(), {**content.layouts, **VIEWS}
    environment.globals |= {"number": number, "interval": interval}
    environment.globals["shown"] = lambda name, rows: shown(layouts[name], rows)
    environment.filters |= {"metric": metric_name, "rows": pl.DataFrame.to_dicts, "image": _data_address}
    environment.filters |= {"number": number, "by_metric": _by_metric, "short": _short}
    environment.filters["metrics"] = lambda table: list(map(Metric.named, table["metric"]))
    environment.filters["column"] = lambda name, row: row[name]
    tables, scores = content.tables, content.final("scores")
    references = split(tables["references"], "benchmark")
    counted = without_superseded(tables["effects"])
    environment.globals |= {"study": content, "tables": tables, "level": content.level, "drawings": drawings}
    environment.globals["stats"] = content.settings["stats"]
    placed = defaultdict[str, Markup](Markup)
    for each in sections:
        heading = Markup('<h2 id="{}">{}</h2>\n').format(each.anchor, each.title) if each.title else Markup()
        template = environment.from_string(Path(each.module).with_suffix(".html.jinja").read_text(encoding="utf-8"))
        placed[each.after] += heading + Markup(template.render(each.values))
    return environment.get_template("report.html.jinja").render(
        sections=sections,
        placed=placed,
        found=[finding for each in notes for finding in each.findings],
        cautions=[caution for each in notes for caution in each.cautions],
        claims=claim_findings(tables),
        styles=findings.style_findings(tables["formats"]),
        explored=findings.exploratory_findings(tables, content.alpha, content.settings["stats"]["margin"]),
        counted=counted,
        clear=counted.filter(pl.min_horizontal("p_adjusted", "p_moved_adjusted") < content.alpha),
        pairs=tables["beliefs"].filter(pl.col("note").is_null()),
        agents={name: side_by_side(content, headings) for name, headings in AGENTS.items()},
        scores=split(scores, "benchmark"),
        breakdowns=split(content.final("breakdowns").sort("metric", "tag", "level", maintain_order=True), "benchmark"),
        leads={name: _leads(rows, content.headlines[name]) for name, rows in split(scores, "benchmark").items()},
        unread_calls=tables["scores"].filter(metric=str(Metric("unread_calls", "generate")))["value"].sum(),
        references=references,
        guesses={name: _guesses(rows) for name, rows in references.items()},
        official={
            name: rows.pivot("checkpoint", index="key", values="value")
            for name, rows in split(content.final("official"), "benchmark").items()
        },
        seed_notes=seed_notes(tables["effects"]),
        judge_notes=judge_notes(scores),
        corrections=correction_notes(scores),
        unread=unread_notes(scores),
        constant=_constant_answers(content),
        settings=_yaml(content.settings),
    )


def _leads(scores: pl.DataFrame, headlines: list[str]) -> pl.Series:
    """Whether each row is on one of them, with or without the story."""
    return scores.select(metric_as(lambda metric: metric.but(no_story=False)).is_in(headlines)).to_series()


def _by_metric(scores: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(split(scores, "metric").values())


def _guesses(references: pl.DataFrame) -> pl.DataFrame:
    return references.filter(pl.col("source").is_null()).pivot("who", index="metric", values="value")


def _constant_answers(content: Content) -> list[str]:
    """Where a score says nothing about the items, because every one got the same answer or the same mark."""
    notes = []
    for checkpoint, verdicts in content.verdicts:
        replies = verdicts.lazy().filter(pl.col("request_id") != "", status="scored")
        tests = replies.group_by("benchmark", "metric", maintain_order=True).agg(
            pl.col("grader", "score", "response").first(),
            pl.col("item_id", "score", "response").n_unique().name.prefix("n_"),
        )
        for benchmark, metric, judged, score, response, items, scores, responses in tests.collect().rows():
            if items >= 10 and (scores if judged else responses) == 1:
                same = f"was judged {2 * score:g}" if judged else f'is "{response[:200]}"'
                notes.append(f"{checkpoint} on {benchmark} ({metric_name(metric)}): every answer {same}.")
    return notes


def _short(value: float | None) -> str:
    return "" if value is None else f"{value:g}"


def _data_address(drawing: Drawing) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.svg).decode()}"


def _yaml(settings: dict[str, Any]) -> str:
    yaml, buffer = YAML(), io.StringIO()
    yaml.dump(settings, buffer)
    return buffer.getvalue()
