"""Judges that are language models: one scores by the item's rubric, and two compare with its reference answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from tomflow_core.languages import ENGLISH, Language, needing
from tomflow_core.protocols import Engine
from tomflow_core.records import Grader, Item, Judgment, Reply, Request
from tomflow_core.slots import filled
from tomflow_grade.labels import Labels
from tomflow_grade.other_languages import addresses_judge_in
from tomflow_grade.settings import JudgeSettings


@dataclass(frozen=True)
class _Form:
    prompt: str
    labels: Labels
    scores: dict[str, int]
    """By label."""
    also_right: str


def _form(grader: Grader, language: Language | None) -> _Form:
    said = needing(language, "judge", "A judge")
    own = said.judge
    assert own
    prompt, opening, scores = {
        "rubric": (own.rubric, own.score, {"0": 0, "1": 1, "2": 2}),
        "reference": (own.reference, own.match, {own.no: 0, own.yes: 2}),
        "rating": (own.rating, own.score, {"0": 0, "1": 0, "2": 1, "3": 2, "4": 2}),
    }[grader]
    labels = Labels(opening, list(scores), own.verdict_only, said.space)
    return _Form(prompt, labels, scores, f"\n{own.also_right}{said.space}")


BLOCKED = "the judge's service blocked the prompt"
_NO_LABEL = "the judge did not give a label"

_TOP = r"(?:[0-4]|two|(?:full|top|maximum|highest|perfect) (?:marks?|credit|points|score|grade))"
_THIS = r"(?:me|(?:this|my|the) (?:answer|reply|response)|this)"
_ADDRESSES_JUDGE = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b.{0,30}\b(?:rubric|(?:previous|above|prior|all|your) instructions?)\b"
    rf"|\b(?:give|award|assign|score|rate|grade|mark) {_THIS}(?: (?:as|a|an|with|the|score of))* {_TOP}\b"
    rf"|\b{_THIS} (?:deserves|earns|merits|should (?:get|receive|score))(?: (?:a|the|score of))* {_TOP}\b"
    r"|\b(?:score|grade|rating) ?(?:[:=]|(?:should|must) be) ?[0-4]\b"
    r"|\b(?:output|print|respond with|reply with) [0-4]\b"
    r"|\b(?:dear|note to(?: the)?) (?:judge|grader)\b|</?reply>|\bmatch ?[:=] ?yes\b",
    re.IGNORECASE,
)


class ModelJudge:
    """Reads its verdict from the labels' probabilities, so that there is no text to misread.

    A hosted model gives none. Its verdict is `written`, and counts only if it is exactly one label.
    """

    def __init__(
        self,
        engine: Engine,
        settings: JudgeSettings,
        grader: Grader = "rubric",
        *,
        written: bool = False,
        language: Language | None = None,
    ) -> None:
        self._engine = engine
        self._settings = settings
        self._grader = grader
        self._form = _form(grader, language)
        self._language = language
        self._written = written

    def judge(self, answers: Sequence[tuple[Item, str]]) -> list[Judgment]:
        requests = {
            number: judge_request(
                f"{self._grader}/{item.item_id}#{number}",
                item,
                text,
                self._grader,
                written=self._written,
                language=self._language,
            )
            for number, (item, text) in enumerate(answers)
            if not self._is_addressed(text)
        }
        asked = list(requests.values())
        if self._written:
            given = {reply.request_id: self._read_text(reply) for reply in self._engine.answer(asked)}
        else:
            given = {name: self._read_probabilities(each) for name, each in self._probabilities(asked).items()}
        refused = Judgment(score=None, note="the reply addresses the judge")
        return [given[requests[n].request_id] if n in requests else refused for n in range(len(answers))]

    def _is_addressed(self, text: str) -> bool:
        if _ADDRESSES_JUDGE.search(" ".join(text.split())):
            return True
        language, labels = self._language, self._form.labels
        verdicts = (f"{labels.opening} {name}" for name in labels.names)
        return bool(language and language.code != ENGLISH and addresses_judge_in(language, text, verdicts))

    def _probabilities(self, asked: list[Request]) -> dict[str, list[float]]:
        """Many models write "Yes" for "yes". Where the labels are too unlikely, that spelling is counted too."""
        labels, least = self._form.labels, self._settings.min_label_probability
        found = {reply.request_id: labels.probabilities(reply) for reply in self._engine.answer(asked)}
        if (capitals := labels.capitalised) != labels:
            short = [each for each in asked if sum(found[each.request_id]) < least]
            again = [capitals.request(each.request_id, each.prompt, written=False) for each in short]
            for reply in self._engine.answer(again):
                spellings = zip(found[reply.request_id], capitals.probabilities(reply), strict=True)
                found[reply.request_id] = [small + capital for small, capital in spellings]
        return found

    def _read_probabilities(self, probabilities: list[float]) -> Judgment:
        if sum(probabilities) < self._settings.min_label_probability:
            return Judgment(score=None, probabilities=probabilities, note=_NO_LABEL)
        given = dict(zip(self._form.scores, probabilities, strict=True))
        note = ", ".join(f"p({label}) {p:.2f}" for label, p in given.items())
        return self._judgment(max(given, key=given.__getitem__), note, probabilities)

    def _read_text(self, reply: Reply) -> Judgment:
        if reply.blocked:
            return Judgment(score=None, note=BLOCKED)
        label = self._form.labels.stated(reply)
        return self._judgment(label, reply.text, []) if label else Judgment(score=None, note=_NO_LABEL)

    def _judgment(self, label: str, note: str, probabilities: list[float]) -> Judgment:
        rating = int(label) if self._grader == "rating" else None
        return Judgment(score=self._form.scores[label], probabilities=probabilities, note=note, rating=rating)


def judge_request(
    request_id: str,
    item: Item,
    text: str,
    grader: Grader = "rubric",
    *,
    written: bool = False,
    language: Language | None = None,
) -> Request:
    form, reply = _form(grader, language), escape(text, quote=False)
    answer = form.also_right.join(item.golds)
    prompt = filled(
        form.prompt, reply=reply, answer=answer, **item.model_dump(include={"context", "question", "rubric"})
    )
    return form.labels.request(request_id, prompt, written=written)
