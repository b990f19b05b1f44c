"""Replies as verdicts."""

import math

from tomflow_benchmarks.prompts import candidates
from tomflow_benchmarks.settings import Asking
from tomflow_core.records import Item, Judgment, Mode, Reply, Status, Verdict
from tomflow_grade.choices import read_choice
from tomflow_grade.text import final_text

LIKELIHOOD = "accuracy_likelihood"
GENERATION = "accuracy_generation"
RUBRIC = "rubric_score"


def verdict(benchmark: str, item: Item, asking: Asking, mode: Mode, reply: Reply, judgment: Judgment | None) -> Verdict:
    """`judgment` is the judge's, for a free answer that is not blank."""
    status: Status = "scored"
    score: float | None
    response = reply.text
    if mode == "choice":
        metric = LIKELIHOOD
        likeliest = _likeliest(item, asking, reply.logprobs)
        # A tie earns what a random pick among the tied would, so that the order of the options does not matter.
        score, response = likeliest.count(item.answer) / len(likeliest), " | ".join(likeliest)
    elif item.options:
        metric = GENERATION
        chosen = read_choice(final_text(reply.text) or "", item.options, lettered=asking.options == "letters")
        status, score = (
            (_unread(reply), 0.0) if chosen is None else (status, float(item.options[chosen] == item.answer))
        )
    else:
        metric = RUBRIC
        if judgment is None:
            status, score = _unread(reply), 0.0
        else:
            status, score = ("unjudged", None) if judgment.score is None else (status, judgment.score / 2)
    return Verdict(
        benchmark=benchmark,
        metric=metric,
        item_id=item.item_id,
        cluster=item.cluster,
        status=status,
        score=score,
        response=response,
        cut_off=reply.cut_off,
    )


def _likeliest(item: Item, asking: Asking, logprobs: list[float]) -> list[str]:
    if asking.likelihood == "per_character":
        logprobs = [total / len(text) for total, text in zip(logprobs, candidates(item, asking.options), strict=True)]
    best = max(logprobs)
    return [option for option, value in zip(item.options, logprobs, strict=True) if math.isclose(value, best)]


def _unread(reply: Reply) -> Status:
    return "truncated" if reply.cut_off or final_text(reply.text) is None else "unparsed"
