"""The files samples_TASK_DATE.jsonl that lm-evaluation-harness writes with --log_samples."""

import re
from pathlib import Path
from typing import Any

from tomflow_core.hashing import digest
from tomflow_data.eval_logs.samples import Log, Sample, Written, by_column_name, texts_in
from tomflow_data.table_files.blocks import require_readable
from tomflow_data.table_files.json_records import json_values

_NAME = re.compile(r"(?:samples_)?(.+?)(?:_\d{4}-\d\d-\d\dT[\d.-]+)?")


def is_log(path: Path) -> bool:
    if path.suffix.lower() != ".jsonl":
        return False
    with path.open("rb") as file:
        first = file.readline(10_000_000)
    return all(key in first for key in (b'"doc_id"', b'"doc"', b'"filtered_resps"'))


def read(path: Path) -> Log:
    """It does not name its model, but lm-eval puts it in a folder of that name."""
    samples = [_sample(f"{path}, line {line}", record) for line, record in json_values(require_readable(path))]
    return Log(path, path.resolve().parent.name, _task(path), samples)


def _task(path: Path) -> str:
    return name[1] if (name := _NAME.fullmatch(path.stem)) else path.stem


def _sample(place: str, record: dict[str, Any]) -> Sample:
    # Before it listed its metrics, they were all the numbers but the id.
    numbers = [key for key, value in record.items() if isinstance(value, int | float) and key != "doc_id"]
    # A request for a likelihood gets a pair of it and a flag, and a request for text gets each repeat's text.
    written = len(record["resps"]) == 1 and all(isinstance(text, str) for text in record["resps"][0])
    return Sample(
        place=place,
        name=str(record["doc_id"]),
        position=int(record["doc_id"]),
        fields=by_column_name(record["doc"]),
        content=digest(sorted(texts_in(record["doc"]))),
        prompt=next(texts_in(record.get("arguments")), ""),
        replies=list(map(Written, record["resps"][0])) if written else [],
        scores={name: record[name] for name in record.get("metrics", numbers)},
        filter=record.get("filter", ""),
        filtered=list(map(Written, texts_in(record["filtered_resps"]))) if written else [],
    )
