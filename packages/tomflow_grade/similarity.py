"""A judge that compares meanings by their embeddings."""

from collections.abc import Sequence

from tomflow_core.protocols import Engine
from tomflow_core.records import Item, Judgment, Request
from tomflow_grade.settings import JudgeSettings


class SimilarityJudge:
    """A reply is right if it is nearer to the gold answer than to any known wrong one. A tie is wrong.

    Where no wrong answer is known, it must reach `min_similarity`.
    """

    def __init__(self, embedder: Engine, settings: JudgeSettings) -> None:
        self._embedder = embedder
        self._settings = settings

    def judge(self, answers: Sequence[tuple[Item, str]]) -> list[Judgment]:
        requests = [
            Request(request_id=str(number), mode="choice", prompt=text, candidates=[*item.golds, *item.wrong_answers])
            for number, (item, text) in enumerate(answers)
        ]
        cosines = {reply.request_id: reply.logprobs for reply in self._embedder.answer(requests)}
        return [self._read(item, cosines[str(number)]) for number, (item, _) in enumerate(answers)]

    def _read(self, item: Item, cosines: list[float]) -> Judgment:
        gold, wrong = max(cosines[: len(item.golds)]), cosines[len(item.golds) :]
        right = gold > max(wrong) if wrong else gold >= self._settings.min_similarity
        note = f"cosine {gold:.2f} with the gold" + (f", {max(wrong):.2f} with a wrong answer" if wrong else "")
        return Judgment(score=2 * right, note=note)
