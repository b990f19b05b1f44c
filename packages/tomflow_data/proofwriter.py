"""ProofWriter: is a statement true, false or unknown, given facts and rules?"""

import json
from pathlib import Path

from tomflow_core.hashing import digest
from tomflow_core.records import Item, ItemSet
from tomflow_data.sampling import story_id

TRAIN = "data/ProofWriter/train.json"


def load_train(folder: Path) -> ItemSet:
    items = {}
    rows = json.loads((folder / TRAIN).read_bytes())
    for row in rows:
        options = {option[0]: option[2:].strip().lower() for option in row["options"]}  # "A) True"
        answer = options[row["answer"]]
        items[row["id"]] = Item(
            item_id=row["id"],
            cluster=story_id(row["context"]),
            context=row["context"],
            question=row["question"],
            options=list(options.values()),
            answer=answer,
            # Either wrong label, so that rejecting favours none of the three.
            foil=min(set(options.values()) - {answer}, key=lambda option: digest([row["id"], option])),
        )
    return ItemSet(list(items.values()), {"the question is repeated": len(rows) - len(items)})
