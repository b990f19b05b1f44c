"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from tomflow_core.errors import TomflowError
from tomflow_data.decoding import read_text
from tomflow_data.table_files.blocks import (
    Block,
    Layouts,
    batches,
    by_position,
    column_name,
    distinct,
    fits,
    record_names,
)

_VALUE = re.compile(r"[^\s\ufeff]")


def blocks(path: Path, required: Layouts) -> Iterator[Block]:
    unit, records = _records(path, required)
    if by_position(required):
        records = ((n, {str(k): v for k, v in enumerate(r, 1)} if isinstance(r, list) else r) for n, r in records)
    known: dict[tuple[str, ...], list[str]] = {}
    for batch in batches(records):
        for keys, alike in groupby(batch, lambda record: tuple(record[1]) if type(record[1]) is dict else ()):
            numbers, objects = zip(*alike, strict=True)
            if keys not in known:
                known[keys] = record_names(f"{path}, {unit} {numbers[0]}", keys, required)
            columns = zip(*map(dict.values, objects), strict=True)
            yield Block(unit, numbers, dict(zip(known[keys], columns, strict=True)))


def json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """One value after another, each with the line on which it starts."""

    def keyed(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(found := dict(pairs)) < len(pairs):
            distinct(f"{path}, line {line}", [key for key, _ in pairs])
        return found

    text, decoder = read_text(path).replace("\r\n", "\n").replace("\r", "\n"), json.JSONDecoder(object_pairs_hook=keyed)
    line, last, end = 1, 0, 0
    while found := _VALUE.search(text, end):
        start = found.start()
        line, last = line + text.count("\n", last, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            where, reason = getattr(error, "lineno", line), getattr(error, "msg", "it is too large or too deep")
            raise TomflowError(f"{path}, line {where}: this is not valid JSON ({reason}).") from None
        yield line, value


def _records(path: Path, required: Layouts) -> tuple[str, Iterator[tuple[int, Any]]]:
    """One object after another, or one list of them, which may be the only list in an outer object."""
    values = json_values(path)
    top = list(islice(values, 2))
    only = top[0][1] if len(top) == 1 else None
    if isinstance(only, dict) and not fits(map(column_name, only), required):
        tables = [v for v in only.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        only = tables[0] if len(tables) == 1 else None
    return ("entry", enumerate(only, 1)) if isinstance(only, list) else ("line", chain(top, values))
