"""The verifiable reward of reinforcement learning, after ToM-RL.

It is strict, and does not follow the readers: checkpoints that were trained before and after a change would differ.
"""

import re
from decimal import Decimal

from tomflow_grade.matching import ARTICLES
from tomflow_grade.text import plain, stated_answer

RIGHT, WRONG, BROKEN = 3.0, -1.0, -3.0

_TAG = re.compile(r"</?(?:think|answer)>", re.IGNORECASE)
_WORD = re.compile(r"(?<!\w)(-?\d++\.\d++)(?!\w)|((?<!\w)-\d++(?!\w)|\w+)")


def reward(reply: str, gold: str, cut_off: bool, *, reasoning: bool) -> float:
    """With `reasoning` the format is <think>…</think><answer>…</answer>, and without it the bare answer."""
    parts = _thought_and_answer(reply.strip()) if reasoning else (reply,)
    if cut_off or any(not part.strip() or _TAG.search(part) for part in parts):
        return BROKEN
    return RIGHT if _is_only(parts[-1].strip(), gold.strip()) else WRONG


def _thought_and_answer(reply: str) -> tuple[str, ...]:
    thought, _, answer = reply.partition("</think>")
    answer = answer.lstrip()
    if thought.startswith("<think>") and answer.startswith("<answer>") and answer.endswith("</answer>"):
        return thought.removeprefix("<think>"), answer.removeprefix("<answer>").removesuffix("</answer>")
    return ("",)


def _is_only(answer: str, gold: str) -> bool:
    """Articles are ignored, except where a model could hedge with them: around a declared answer, and as option A."""
    said, wanted = _words(answer), _words(gold)
    if stated_answer(plain(answer)) is not None or [len(word) for word in wanted] == [1]:
        return said == wanted
    if not (core := [word for word in wanted if word not in ARTICLES]):
        return answer.strip(" .").casefold() == gold.strip(" .").casefold()
    return [word for word in said if word not in ARTICLES] == core


def _words(text: str) -> list[str]:
    return [word or f"{Decimal(number).normalize():f}" for number, word in _WORD.findall(plain(text).casefold())]
