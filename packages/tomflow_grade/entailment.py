"""A judge that asks a classifier whether a reply entails the gold answer."""

import math
from collections.abc import Sequence

from tomflow_core.protocols import Engine
from tomflow_core.records import Item, Judgment, Reply, Request
from tomflow_grade.settings import JudgeSettings


class EntailmentJudge:
    def __init__(self, classifier: Engine, settings: JudgeSettings) -> None:
        self._classifier = classifier
        self._settings = settings

    def judge(self, answers: Sequence[tuple[Item, str]]) -> list[Judgment]:
        # "No" or "the box" asserts nothing without its question.
        requests = [
            Request(
                request_id=str(number),
                mode="choice",
                prompt=f"{item.question} {text}",
                candidates=[f"{item.question} {gold}" for gold in item.golds],
            )
            for number, (item, text) in enumerate(answers)
        ]
        replies = {reply.request_id: reply for reply in self._classifier.answer(requests)}
        return [self._read(replies[request.request_id]) for request in requests]

    def _read(self, reply: Reply) -> Judgment:
        if not reply.logprobs:
            return Judgment(score=None, note="the reply is too long for the classifier")
        chance = math.exp(max(reply.logprobs))
        right = chance >= self._settings.min_entailment
        return Judgment(score=2 * right, probabilities=[chance], note=f"p(entails the gold) {chance:.2f}")
