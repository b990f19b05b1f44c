"""`tomflow items`, and the items that `answer` and `grade` work on."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tomflow.runtime import layout
from tomflow.runtime.storage import storage
from tomflow.study.settings_file import validated
from tomflow_benchmarks import lookup
from tomflow_benchmarks.benchmark import Benchmark, default_asking, subset
from tomflow_benchmarks.settings import Asking, Protocol, Selection
from tomflow_core.errors import TomflowError
from tomflow_core.records import Item
from tomflow_data.sources import Source, pinned_files


@dataclass(frozen=True)
class OpenBenchmark:
    selection: Selection
    benchmark: Benchmark
    items: list[Item]
    others: set[str]
    """The ids of the source's items that are left out."""
    every: list[Item]
    """All the usable items of the source, in its order."""

    def asking(self, **given: Any) -> Asking:
        """The options keep their order, since an item gets one line."""
        stated = {name: value for name, value in given.items() if value}
        return validated("The options", Asking, default_asking(self.benchmark, stated) | {"shuffles": 0} | stated)


def selection_of(
    source: str,
    file: str | None,
    protocol: Protocol,
    columns: dict[str, str],
    tags: list[str] | None,
    labels_from: int | None,
    skip_faulty: bool,
) -> Selection:
    """From the flags that `items`, `answer` and `grade` share."""
    return Selection(
        source=source,
        file=file,
        protocol=protocol,
        columns=columns,
        tags=tags or [],
        labels_from=labels_from,
        skip_faulty=skip_faulty,
    )


def open_items(selection: Selection, only: list[str] | None) -> OpenBenchmark:
    source, file = selection.source, selection.file
    if reason := lookup.objection(selection):
        raise TomflowError(reason)
    benchmark = lookup.read_benchmark(selection)
    loaded = lookup.load_items(selection, Path() if file else downloaded(benchmark.source), benchmark)
    if file and not lookup.is_pinned(selection, lookup.checksums(selection, benchmark)):
        print(f"{file} is not the pinned file of {source}, so scores may not compare with others.", file=sys.stderr)
    for reason, count in loaded.dropped.items():
        if count:
            print(f"Left out, since {reason}: {count}", file=sys.stderr)
    ids = [item.item_id for item in loaded.items]
    if unmatched := [pattern for pattern in only or [] if not any(fnmatchcase(name, pattern) for name in ids)]:
        raise TomflowError(f"No item's id matches {unmatched[0]}. The first of {source} is {ids[0]}.")
    chosen = {name for name in ids if not only or any(fnmatchcase(name, pattern) for pattern in only)}
    return OpenBenchmark(
        selection, benchmark, subset(loaded.items, chosen), set(ids) - chosen | loaded.unasked, loaded.items
    )


def print_items(opened: OpenBenchmark) -> None:
    shown = {"item_id", "cluster", "context", "question", "options", "answer", "tags"}
    print_lines(
        item.model_dump(include=shown | ({"rubric"} if item.rubric else set()))
        | {name: texts for name, texts in item.details.items() if name == "other_answers"}
        for item in opened.items
    )


def print_lines(records: Iterable[dict[str, Any]]) -> None:
    for record in records:
        print(json.dumps(record))


def kept_in(path: Path) -> Path:
    """A folder under work/ if this is a study's folder, and else its twin in the user's cache."""
    import pooch

    return path if layout.PARAMS.exists() else Path(storage() or pooch.os_cache("tomflow")) / path.name


def downloaded(source: Source) -> Path:
    if not (files := pinned_files(source)):
        return Path()
    from tomflow_data.download import fetch

    folder = kept_in(layout.FILES) / source.name
    for file in files:
        fetch(file, folder)
    return folder
