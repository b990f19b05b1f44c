"""The copies of published tables that users' own rules read.

Snakemake reruns such a rule only for an input that is newer than its output. A published table's time says nothing,
since DVC links old files back in. And a result that is missing further up reruns nothing. So the rule reads a copy,
and the copy has an input that is newer than it whenever it may differ from the table of the planned study.
"""

import filecmp
import os
import uuid
from pathlib import Path

from tomflow.runtime import layout
from tomflow_core.files import write_atomically

ITEMS = layout.ITEM_SCORES.stem
"""The one table that is published only as Parquet."""


def copy_of(name: str) -> Path:
    return layout.TABLE_COPIES / (layout.ITEM_SCORES.name if name == ITEMS else f"{name}.csv")


def mark(name: str, *, finished: bool) -> None:
    copy, due = copy_of(name), copy_of(name).with_suffix(".due")
    current = finished and copy.exists() and filecmp.cmp(copy, layout.TABLES / copy.name, shallow=False)
    write_atomically(due, uuid.uuid4().hex)  # Snakemake ignores the time of a file whose content it knows.
    if current:
        os.utime(due, (0, 0))
