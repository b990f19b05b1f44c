"""bAbI: short stories about who and what is where, and small problems of deduction and induction."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tomflow_core.records import Item, ItemSet
from tomflow_data.sampling import story_id

TRACKING = (1, 2, 6)
LOGIC = (15, 16)


def load_train(folder: Path, tasks: Sequence[int]) -> ItemSet:
    items = []
    for task in tasks:
        (path,) = (folder / "datasets/tasks_1-20_v1-2/en-10k").glob(f"qa{task}_*_train.txt")
        stories = list(_stories(path.read_text(encoding="utf-8")))
        answers = sorted({answer for story in stories for *_, answer in story})
        for number, story in enumerate(stories, start=1):
            items += [
                Item(
                    item_id=f"{task}/{number}/{turn}",
                    cluster=story_id(story[-1][0]),
                    context=told,
                    question=question,
                    answer=answer,
                    foil=max((other for other in answers if other != answer), key=told.lower().rfind),
                )
                for turn, (told, question, answer) in enumerate(story, start=1)
            ]
    return ItemSet(items)


def _stories(text: str) -> Iterator[list[tuple[str, str, str]]]:
    """Each story as its questions, with what has been told so far and the answer. Its lines count from 1."""
    told: list[str] = []
    asked: list[tuple[str, str, str]] = []
    for line in text.splitlines():
        number, _, rest = line.partition(" ")
        if number == "1" and asked:
            yield asked
            told, asked = [], []
        sentence, *answered = rest.split("\t")
        if answered:
            asked.append((" ".join(told), sentence.strip(), answered[0]))
        else:
            told.append(sentence.strip())
    yield asked
