"""How well and how fast the readers read: `python -m perf.replies`.

docs/findings/agreement-of-graders.md has the method.
"""

import csv
import hashlib
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import ascii_uppercase
from timeit import repeat

import typer

from tomflow_core.languages import shipped
from tomflow_core.spacing import count_unspaced
from tomflow_grade.choices import read_choice
from tomflow_grade.matching import matches
from tomflow_grade.names import read_names
from tomflow_grade.other_languages import read_choice_in
from tomflow_grade.reward import reward
from tomflow_grade.short_answers import read_short
from tomflow_grade.text import answer_and_reasons, final_text, is_refusal

_LABELS = Path(__file__).with_name("replies_labels.csv")
"""Model-labelled: the letter that a reply gives, none, or two if it contradicts itself."""
_QUESTION, _STORY = "Where will Sam look?", "Sam puts the key in the box and leaves. Ann moves it to the bag."
_ORDINARY = ["B", "the box", "In the box.", "Sam will look in the box, because he did not see it moved to the bag."]
_HOSTILE = (
    " |\n|*|a|A |A\n|(A) |A or B |not the box |the box, |1|1.|1 |1 = |one |[[|<answer>|<answer>A</answer>|\\boxed{"
    '|\\text{|</b><i>|<think>|</think>|Answer: |Answer: x box |{"answer": |Reasoning|wait, |if |?|Ann knows, |答案是'
).split("|")
_CHINESE_SHARE = 0.15
"""Of a reply's characters. The rest is mostly mathematics."""
_SIZES = (4_000, 16_000, 100_000, 1_000_000)

app = typer.Typer()


@app.command()
def accuracy(folder: Path, chinese: bool = False) -> None:
    """On the reported half of the JSON lines in FOLDER, each with `id`, `options`, `response` and `publisher_read`.

    --chinese takes all the replies that are in Chinese instead, and reads them by that language's rules.
    """
    with _LABELS.open(encoding="utf-8") as file:
        labels = {row["id"]: row["gives"] for row in csv.DictReader(file)}
    rows = [json.loads(line) for path in sorted(folder.glob("*.jsonl")) for line in path.read_bytes().splitlines()]
    if chinese:
        rows = [row for row in rows if count_unspaced(row["response"]) > _CHINESE_SHARE * len(row["response"])]
    else:  # By their options, so that all the replies to one question are in one half.
        rows = [row for row in rows if hashlib.sha256(json.dumps(row["options"]).encode()).digest()[0] % 2]
    read = partial(read_choice_in, shipped("zh")) if chinese else read_choice
    clear = unread = invented = 0
    for row in rows:
        ours = _letter(read(final_text(row["response"]) or "", row["options"], lettered=True))
        gives = labels.get(row["id"], _letter(row["publisher_read"]))
        if ours != gives and row["id"] not in labels:
            print(f"{row['id']} is a new disagreement, which counts as an error until {_LABELS.name} labels it.")
        clear += len(gives) == 1
        unread += len(gives) == 1 and not ours
        invented += ours not in gives
    print(f"{len(rows)} replies, {clear} with one clear answer: {unread} unread, {invented} given another answer")


@app.command()
def speed() -> None:
    """Replies a second, on one core."""
    for reply in _ORDINARY:
        choice, short = (2000 / _seconds(partial(read, reply), 2000, tries=3) for read in (_choice, _short))
        print(f"{choice:9,.0f} as a choice, {short:9,.0f} as a short answer: {reply}")


@app.command()
def scaling() -> None:
    """The seconds that all the readers together take for one unit repeated to each length."""
    print(*(f"{size:>9,}" for size in _SIZES))
    for unit in _HOSTILE:
        texts = (f"x{unit * (size // len(unit))} box" for size in _SIZES)
        print(*(f"{_seconds(partial(_every_way, text), 1):9.3f}" for text in texts), repr(unit), flush=True)


def _letter(index: int | None) -> str:
    return "" if index is None else ascii_uppercase[index]


def _seconds(call: Callable[[], None], times: int, tries: int = 1) -> float:
    return min(repeat(call, timer=time.process_time, number=times, repeat=tries))


def _choice(reply: str) -> None:
    if not is_refusal(final_text(reply) or ""):
        read_choice(final_text(reply) or "", ["the bag", "the box", "the jar"], lettered=True, question=_QUESTION)


def _short(reply: str) -> None:
    if not is_refusal(final_text(reply) or ""):
        read_short(final_text(reply) or "", ["the box"], question=_QUESTION, context=_STORY)


def _every_way(reply: str) -> None:
    _choice(reply)
    _short(reply)
    read_choice(reply, ["1", "5"], lettered=True, cut_off=True)
    read_names(reply, ["Ann", "Sam"])
    matches(reply, "the box")
    reward(reply, "the box", False, reasoning=True)
    answer_and_reasons(reply)


if __name__ == "__main__":
    app()
