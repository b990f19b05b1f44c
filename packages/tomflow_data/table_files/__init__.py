"""The one reader of a user's table. Each kind of file has a module here, which gives its rows in blocks."""

from collections.abc import Iterator
from pathlib import Path

from tomflow_core.errors import TomflowError
from tomflow_data.table_files import delimited, json_records, parquet, workbooks
from tomflow_data.table_files.blocks import Block, Layouts, require_readable
from tomflow_data.table_files.headings import below_headings

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet")
BINARY = (".xlsx", ".parquet")


def read_blocks(path: Path, required: Layouts, most_rows: int, *, shown: bool) -> Iterator[Block]:
    """The table must have all the columns of one of `required`. By them its headings are found, below any title.

    With `shown`, a workbook's times, dates, percentages and amounts are the text that the sheet shows.
    """
    suffix = require_readable(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise TomflowError(f"{path} is of no kind that tomflow reads. Save it as one of: {', '.join(SUFFIXES)}.")
    if suffix == ".parquet":
        blocks = parquet.blocks(path, required)
    elif "json" in suffix:
        blocks = json_records.blocks(path, required)
    else:
        lines = workbooks.lines(path, required, shown=shown) if suffix == ".xlsx" else delimited.lines(path, required)
        blocks = below_headings(path, lines, required)
    rows = 0
    for block in blocks:
        if (rows := rows + len(block.numbers)) > most_rows:
            raise TomflowError(f"{path} is over the limit of {most_rows:,} rows.")
        yield block
