"""Inspect's logs: one JSON object, or as .eval a zip file with a member for each sample."""

import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_data.eval_logs.samples import Log, Sample, Written, by_column_name
from tomflow_data.table_files.blocks import require_readable, require_size
from tomflow_data.table_files.json_records import json_values

_MARKS = {"C": 1, "I": 0, "P": 0.5, "N": 0, "yes": 1, "no": 0, "true": 1, "false": 0}
"""As Inspect's `value_to_float` has them."""


def is_log(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return path.suffix.lower() == ".eval"
    with path.open("rb") as file:
        return bool(re.search(rb'"eval"\s*:\s*\{.*"task"\s*:', file.read(10_000), re.DOTALL))


def read(path: Path) -> Log:
    records: Iterable[Any]
    if require_readable(path).suffix.lower() == ".eval":
        parts = _members(path)
        header, records = next(parts), parts
    else:
        ((_, header),) = json_values(path)
        records = header.get("samples") or []
    samples = [_sample(path, record) for record in records]
    if (status := header.get("status", "started")) != "success":
        print(f"{path} is the log of a run that did not finish ({status}).", file=sys.stderr)
    return Log(path, header["eval"]["model"], header["eval"]["task"], samples)


def _members(path: Path) -> Iterator[Any]:
    """The header, and then each sample."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            names = dict.fromkeys(archive.namelist())  # A sample that was tried again is there twice, the last valid.
            header = "header.json" if "header.json" in names else "_journal/start.json"
            for name in (header, *(name for name in names if re.fullmatch(r"samples/.+\.json", name))):
                require_size(path, archive.getinfo(name).file_size)
                yield json.loads(archive.read(name))
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError) as error:
        raise TomflowError(f"{path} cannot be read as a log of Inspect ({error}). Copy it again.") from None


def _sample(path: Path, record: dict[str, Any]) -> Sample:
    def text(content: Any) -> str:
        """Of a message. Its reasoning and images are other parts, and long texts may be kept apart."""
        parts = [content] if isinstance(content, str) else [part["text"] for part in content if part["type"] == "text"]
        kept = record.get("attachments") or {}
        return "\n".join(kept.get(p.partition("://")[2], p) if p.startswith("attachment://") else p for p in parts)

    def said(messages: Iterable[dict[str, Any]]) -> str:
        return "\n".join(text(message["content"]) for message in messages if message["role"] != "assistant")

    name, given, output = record["id"], record["input"], record.get("output") or {}
    asked, replies = text(given) if isinstance(given, str) else said(given), []
    if output.get("choices") and not record.get("error"):
        first = output["choices"][0]
        reply, ending = text(output.get("completion") or first["message"]["content"]), first.get("stop_reason")
        replies = [Written(reply, ending in ("max_tokens", "model_length"), ending == "content_filter")]
    own = {"id": name, "input": asked, "choices": record.get("choices") or []}
    return Sample(
        place=f"{path}, sample {name}",
        name=str(name),
        position=name - 1 if isinstance(name, int) and name > 0 else None,
        fields=own | by_column_name(record.get("metadata") or {}),
        content=digest([asked, sorted(own["choices"])]),
        prompt=said(record.get("messages") or []) or asked,
        replies=replies,
        scores=dict(_scores(record.get("scores") or {})),
        epoch=int(record["epoch"]),
    )


def _scores(scores: dict[str, Any]) -> Iterator[tuple[str, object]]:
    """A scorer with several values has each as SCORER/KEY."""
    for scorer, score in scores.items():
        value = score["value"]
        named = {f"{scorer}/{key}": part for key, part in value.items()} if isinstance(value, dict) else {scorer: value}
        for name, part in named.items():
            yield name, _MARKS.get(part, _MARKS.get(part.lower(), part)) if isinstance(part, str) else part
