"""IMPPRES: pairs of sentences that logic and conversation relate differently, such as "some" and "not all"."""

import json
from pathlib import Path
from typing import Literal

from tomflow_core.records import Item, ItemSet
from tomflow_data.sampling import story_id

_ANSWERS = {"entailment": "yes", "contradiction": "no", "neutral": "maybe"}
_PARADIGM = 12
"""So many consecutive rows vary one sentence."""


def load_train(folder: Path, reading: Literal["prag", "log"]) -> ItemSet:
    """The pragmatic or the logical labels of the same items. The other reading is the foil, where it differs."""
    items, controls = [], 0
    for path in sorted((folder / "dataset/implicature").glob("*.jsonl")):
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        for number, row in enumerate(rows):
            if row["item_type"] == "control":
                controls += 1
                continue
            answer = _ANSWERS[row[f"gold_label_{reading}"]]
            others = {_ANSWERS[row[f"gold_label_{each}"]] for each in ("prag", "log")} - {answer}
            items.append(
                Item(
                    item_id=f"{path.stem}/{number + 1}",
                    cluster=story_id(rows[number - number % _PARADIGM]["sentence1"]),
                    context=row["sentence1"],
                    question=f'Given that, is this true: "{row["sentence2"]}" (yes / no / maybe)',
                    answer=answer,
                    foil=min(others, default=None),
                )
            )
    return ItemSet(items, {"the row is a control, and all of those are contradictions": controls})
