"""Logs as a table of per-item scores."""

import math
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tomflow_core.errors import TomflowError, suggest
from tomflow_data.eval_logs import is_log, read_log
from tomflow_data.eval_logs.samples import Log, Sample, the_one
from tomflow_data.item_forms.nesting import inside
from tomflow_data.sampling import story_id
from tomflow_data.tabular import Row, cell_text, their_names

_STORIES = ("cluster", "story_id", "story", "context", "passage", "narrative", "scenario")
_SCHEMA = dict.fromkeys(["condition", "seed", "benchmark", "cluster", "item_id"], pl.String()) | {"score": pl.Float64()}
_NAMED = re.compile(r"(?P<condition>[^=]+?)(?::(?P<seed>\d+))?=(?P<path>.+)")


@dataclass(frozen=True)
class Run:
    path: Path
    """A log, or a folder of them."""
    condition: str | None = None
    """By default its model."""
    seed: str = "0"

    @staticmethod
    def of(argument: str) -> "Run":
        """From PATH, CONDITION=PATH or CONDITION:SEED=PATH."""
        if Path(argument).exists() or not (named := _NAMED.fullmatch(argument)):
            return Run(Path(argument))
        return Run(Path(named["path"]).expanduser(), named["condition"], named["seed"] or "0")

    def files(self) -> list[Path]:
        if not self.path.exists():
            raise TomflowError(f"{self.path} does not exist.")
        if not (found := sorted(filter(is_log, self.path.rglob("*") if self.path.is_dir() else [self.path]))):
            raise TomflowError(
                f"{self.path} is no log of lm-eval (from --log_samples) or of Inspect, nor a folder with one. A table "
                "of scores is compared by itself, and names its own conditions."
            )
        return found


def logged_scores(
    runs: Sequence[Run], columns: Mapping[str, str], metric: str | None, filter_name: str | None
) -> pl.DataFrame:
    """With the columns of `read_scores`. An item's epochs are rows of their own, and so are averaged."""
    theirs = their_names("tomflow compare", columns, ("cluster", "item_id"))
    logs = [(run, read_log(path)) for run in runs for path in run.files()]
    sources: dict[tuple[str, str, str], Path] = {}
    firsts: dict[tuple[str, str], tuple[Sample, str]] = {}
    rows, storyless = [], dict[str, None]()
    for run, log in logs:
        key = (run.condition or log.model, run.seed, log.task)
        if key in sources:
            raise TomflowError(
                f"{sources[key]} and {log.path} both hold {log.task} for {key[0]}. Leave one out, or name each as "
                "CONDITION=FILE, or as CONDITION:SEED=FILE if they are seeds of one training."
            )
        sources[key] = log.path
        for sample, name, cluster, score in _scored(log, theirs, metric, filter_name):
            first, story = firsts.setdefault((log.task, name), (sample, cluster))
            if story != cluster or (first.content != sample.content and "item_id" not in theirs):
                raise TomflowError(
                    f"{sample.place} is another item than {first.place}, though both are {name}. If the items only "
                    "differ in wording or order, name the fields that identify them with --column item_id=FIELD and "
                    "--column cluster=FIELD."
                )
            storyless |= {} if cluster else {log.task: None}
            rows.append((*key, cluster or f"item {name}", name, score))
    for task in storyless:
        print(
            f"{task} has items without a story, and each counts as one of its own. If they share stories, the "
            "intervals are too narrow: name the field with --column cluster=FIELD.",
            file=sys.stderr,
        )
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def _scored(
    log: Log, theirs: Mapping[str, str], metric: str | None, filter_name: str | None
) -> Iterator[tuple[Sample, str, str, float | None]]:
    """Each sample with its item, story and score."""
    # One folder may hold tasks with filters, and others that have none.
    plain = {sample.filter for sample in log.samples} <= {"", "none"}
    samples = log.with_filter(None if plain else filter_name)
    metric = the_one(log.path, "metric", dict.fromkeys(name for sample in samples for name in sample.scores), metric)
    story = theirs.get("cluster") or next((name for name in _STORIES if name in samples[0].fields), None)
    seen = set()
    for sample in samples:
        name = _field(sample, theirs["item_id"]) if "item_id" in theirs else sample.name
        if (name, sample.epoch) in seen:
            raise TomflowError(f"{sample.place}: the item {name[:60]} has been scored before in this log.")
        seen.add((name, sample.epoch))
        told = _field(sample, story) if story else ""
        yield sample, name, "" if told in ("", "-") else story_id(told), _number(sample, metric)


def _field(sample: Sample, name: str) -> str:
    if name.partition(".")[0] not in sample.fields and name not in sample.fields:
        raise TomflowError(f"{sample.place} has no field {name}. {suggest(name, sample.fields)}")
    return cell_text(inside(Row(sample.place, sample.fields), name))


def _number(sample: Sample, metric: str) -> float | None:
    """A sample that failed has no score, which is not a score of 0."""
    if (value := sample.scores.get(metric)) is None:
        return None
    with suppress(ValueError, OverflowError):
        if isinstance(value, int | float | str) and not math.isinf(number := float(value)):
            return None if math.isnan(number) else number
    raise TomflowError(
        f"{sample.place}: its {metric} is {cell_text(value)[:40]}, and not one number. Choose another with --metric."
    )
