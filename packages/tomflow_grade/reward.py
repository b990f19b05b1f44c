"""The verifiable reward of reinforcement learning, after ToM-RL."""

import re

from tomflow_grade.matching import matches, words
from tomflow_grade.text import declarations, plain

RIGHT, WRONG, BROKEN = 3.0, -1.0, -3.0

_TAG = re.compile(r"</?(?:think|answer)>", re.IGNORECASE)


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
    """`matches` skips what surrounds a declared answer, and the option A as an article. A model would hedge there."""
    wanted = words(gold)
    if declarations(plain(answer)) or [len(word) for word in wanted] == [1]:
        return words(answer) == wanted
    return matches(answer, gold)
