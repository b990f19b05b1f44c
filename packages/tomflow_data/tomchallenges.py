"""ToMChallenges: two models' free replies on Sally-Anne and Smarties stories, which people marked right or wrong."""

from itertools import product
from pathlib import Path

import polars as pl

from tomflow_data.ratings import Scored, right_or_wrong

_FILES = {"Sally-Anne": "story", "Smarties": "prompt"}
"""With the column that holds the story."""


def load(folder: Path) -> list[Scored]:
    scored = []
    for test, story in _FILES.items():
        table = pl.read_csv((folder / f"Results/{test}_all.csv").read_bytes(), infer_schema=False)
        table = table.rename(lambda name: f"{name}e" if name.endswith("_grad") else name)
        for row, form, model in product(table.iter_rows(named=True), ("qa", "comp"), ("turbo", "davinci")):
            # The prompt has the question as it was asked, or the sentence to complete. The column `question` may not.
            asked = row[f"{form}_prompt"].rpartition("Question:\n" if form == "qa" else ". ")[2].strip()
            answer = right_or_wrong(
                answer_id=f"{test}/{row['story_index']}/{row['question_type']}/{form}/{model}",
                story=f"{test}/{row['story_index']}",
                context=row[story],
                question=asked if form == "qa" else f"{asked} ...",
                reference=row["short_answer"].strip(" ."),
                text=row[f"{form}_{model}_pred"].strip(),
            )
            scored.append((answer, int(row[f"{form}_{model}_grade"])))
    return scored
