"""A model that says which option a reply chose, where the rules cannot. It sees neither the story nor the gold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from string import ascii_uppercase

from tomflow_core.languages import Language, ReaderPhrases, needing, or_english
from tomflow_core.protocols import Engine
from tomflow_core.records import Reply, Request
from tomflow_core.slots import filled
from tomflow_grade.labels import Labels

_END = 1500
"""Of a long reply, the model sees so many characters from each end."""
_LEAST_PROBABILITY = 0.5

_CONTROL_QUESTIONS = 20


@dataclass(frozen=True)
class Unread:
    """All that the model is told. It has no field for the gold."""

    question: str
    options: tuple[str, ...]
    """In the order in which they were shown."""
    lettered: bool
    reply: str


class ModelReader:
    def __init__(self, engine: Engine, *, written: bool, language: Language | None = None) -> None:
        self._engine = engine
        self._written = written
        self._language = language

    def read(self, unread: Sequence[Unread]) -> list[int | None]:
        ask = partial(reading_request, written=self._written, language=self._language)
        requests = [ask(f"reading#{n}", each) for n, each in enumerate(unread)]
        replies = {reply.request_id: reply for reply in self._engine.answer(requests)}
        return [self._chosen(each, replies[asked.request_id]) for each, asked in zip(unread, requests, strict=True)]

    def control(self, unread: Sequence[Unread]) -> dict[str, float]:
        """The share that it reads rightly of made-up replies to the same questions, which choose and which do not."""
        questions = list(dict.fromkeys(replace(each, reply="") for each in unread if len(each.options) > 1))
        cases = [(questions[n % len(questions)], n) for n in range(_CONTROL_QUESTIONS if questions else 0)]
        shares, own = {}, _phrases(self._language)
        for name, wording in (("choosing", own.choosing), ("undecided", own.undecided)):
            # A reader that answers the question itself, or favours a letter, fails since the choice rotates.
            picks = [n % len(each.options) for each, n in cases]
            made = [
                replace(each, reply=filled(wording, chosen=each.options[pick], other=each.options[pick - 1]))
                for (each, _), pick in zip(cases, picks, strict=True)
            ]
            wanted = picks if name == "choosing" else [None] * len(picks)
            if made:
                shares[name] = sum(a == b for a, b in zip(self.read(made), wanted, strict=True)) / len(made)
        return shares

    def _chosen(self, unread: Unread, reply: Reply) -> int | None:
        labels = _labels(unread, self._language)
        if self._written:
            label = labels.stated(reply)
        else:
            given = zip(labels.names, labels.probabilities(reply), strict=True)
            label = next((name for name, chance in given if chance > _LEAST_PROBABILITY), None)
        return None if label in (None, labels.names[-1]) else labels.names.index(label)


def reading_request(
    request_id: str, unread: Unread, *, written: bool = False, language: Language | None = None
) -> Request:
    labels, text, own = _labels(unread, language), unread.reply, _phrases(language)
    options = [f"{name}. {option}" for name, option in zip(labels.names, unread.options, strict=False)]
    prompt = filled(
        own.prompt,
        question=unread.question,
        options="\n".join(options if unread.lettered else [*options, own.unseen]),
        reply=escape(text if len(text) <= 2 * _END else f"{text[:_END]} [...] {text[-_END:]}", quote=False),
        letters=", ".join(labels.names[:-1]),
    )
    return labels.request(request_id, prompt, written=written)


def _labels(unread: Unread, language: Language | None) -> Labels:
    """The last is that of no choice."""
    own = _phrases(language)
    names = [*ascii_uppercase[: len(unread.options)], own.none]
    return Labels(own.choice, names, own.verdict_only, or_english(language).space)


def _phrases(language: Language | None) -> ReaderPhrases:
    own = needing(language, "reader", "A model that reads replies").reader
    assert own
    return own
