"""The item browser: one page that holds its replies packed, with each distinct text stored once."""

import base64
import gzip
import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import polars as pl

from tomflow_core.metric_columns import metric_as
from tomflow_report.templating import TEMPLATES, new_environment

MOST_REPLIES = 300_000
"""A larger study's browser holds a sample of its items."""
_TEXTS = [
    "checkpoint",
    "benchmark",
    "item_id",
    "trial",
    "mode",
    "verdict",
    "grader",
    "response",
    "reasoning",
    "note",
    "people",
]
_VERDICT = (
    pl.when("refused").then(pl.lit("refused"))
    .when(pl.col("status") != "scored").then("status")
    .when(score=1).then(pl.lit("right"))
    .when(score=0).then(pl.lit("wrong"))
    .otherwise(pl.lit("partly right"))
)  # fmt: skip


@dataclass(frozen=True)
class Replies:
    checkpoint: str
    verdicts: pl.DataFrame
    prompts: pl.DataFrame
    """`request_id` and `prompt`."""


def render_browser(
    name: str, replies: Iterable[Replies], golds: Mapping[str, Mapping[str, str]], total: int, *, private: bool = False
) -> str:
    """`golds` are by benchmark and item. `total` counts all the replies."""
    texts, prompts = defaultdict[str, int](count().__next__), defaultdict[str, int](count().__next__)
    rows: dict[str, list[Any]] = {column: [] for column in (*_TEXTS, "gold", "prompt", "score", "cut_off")}
    for each in replies:
        table = _shown(each, min(1, MOST_REPLIES / max(total, 1)))
        for column in _TEXTS:
            rows[column] += [texts[text] for text in table[column]]
        rows["gold"] += [
            texts[golds[benchmark][item]] for benchmark, item in table.select("benchmark", "item_id").rows()
        ]
        rows["prompt"] += [prompts[text] for text in table["prompt"]]
        rows["score"] += table["score"].to_list()
        rows["cut_off"] += table["cut_off"].cast(int).to_list()
    lines = [[texts[line] for line in prompt.split("\n")] for prompt in prompts]
    data = json.dumps({"texts": list(texts), "prompts": lines, "rows": rows}, separators=(",", ":"), ensure_ascii=False)
    script = (TEMPLATES / "browser.js").read_text(encoding="utf-8")
    return (
        new_environment()
        .get_template("browser.html.jinja")
        .render(
            name=name,
            private=private,
            shown=len(rows["score"]),
            total=total,
            data=base64.b64encode(gzip.compress(data.encode(), 6, mtime=0)).decode(),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def _shown(replies: Replies, share: float) -> pl.DataFrame:
    """The sample is by a hash of the item, so that every checkpoint has the same items."""
    table = replies.verdicts.filter(pl.col("request_id") != "")
    if share < 1:
        drawn = [name for name in table["item_id"].unique() if zlib.crc32(name.encode()) < share * 2**32]
        table = table.filter(pl.col("item_id").is_in(drawn))
    people = table.filter(grader="people").select("request_id", people="note")
    return (
        table.filter(pl.col("grader") != "people")
        .join(people, on="request_id", how="left", maintain_order="left")
        .join(replies.prompts, on="request_id", maintain_order="left")
        .with_columns(
            pl.col("people").fill_null(""),
            checkpoint=pl.lit(replies.checkpoint),
            verdict=_VERDICT,
            mode=metric_as(lambda metric: metric.mode or "generate"),
        )
    )
