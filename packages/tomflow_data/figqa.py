"""Fig-QA: pairs of similes and metaphors with opposite meanings. The pair is the cluster."""

import csv
import re
from pathlib import Path

from tomflow_core.records import Item, ItemSet

TRAIN = "data/filtered/train_xl.csv"
DEV = "data/filtered/dev.csv"


def load_dev(folder: Path) -> ItemSet:
    """The test split has no public labels."""
    return ItemSet(_read(folder / DEV, "dev"))


def load_train(folder: Path) -> ItemSet:
    items = _read(folder / TRAIN, "train")
    tested = {_words(item.context) for item in _read(folder / DEV, "dev")}
    leaked = {item.cluster for item in items if _words(item.context) in tested}
    unseen = [item for item in items if item.cluster not in leaked]
    usable = [item for item in unseen if item.foil != item.answer]
    dropped = {
        "a phrase of the pair is in the dev set": len(items) - len(unseen),
        "the two meanings are the same": len(unseen) - len(usable),
    }
    return ItemSet(usable, dropped)


def _read(path: Path, split: str) -> list[Item]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    items = []
    for number, row in enumerate(rows, start=1):
        options, gold = [row["ending1"].strip(), row["ending2"].strip()], int(row["labels"])
        items.append(
            Item(
                item_id=f"{split}/{number}",
                cluster=f"{split}/pair{row['qid']}",
                context=row["startphrase"].strip(),
                question="What does this mean?",
                options=options,
                answer=options[gold],
                foil=options[1 - gold],
            )
        )
    return items


def _words(phrase: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", phrase.lower()))
