"""A judge that learns, question by question, from the scores that people gave to other answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.records import Item, Judgment, ScoredAnswer
from tomflow_grade.matching import words

FEWEST_ANSWERS = 10
_FOLDS = 10
_STRENGTH = 0.3
"""scikit-learn's C. It and the features were chosen on two of MIND-CA's five stories."""
_TAG = "scored_as"
"""Names the story of a published set that an item tells in other words."""


@dataclass(frozen=True)
class _Question:
    texts: list[str]
    scores: list[int]

    @property
    def is_learnable(self) -> bool:
        return len(self.texts) >= FEWEST_ANSWERS and len(set(self.scores)) > 1

    def score(self, texts: list[str]) -> list[int]:
        """A text that it was taught is scored as if its fold had not been, so no agreement rests on memory."""
        folds = defaultdict(list)
        for text in dict.fromkeys(texts):
            folds[self._folds.get(text)].append(text)
        given: dict[str, int] = {}
        for fold, own in folds.items():
            kept = [pair for pair in zip(self.texts, self.scores, strict=True) if self._folds[pair[0]] != fold]
            given.update(zip(own, _predicted(kept, own), strict=True))
        return [given[text] for text in texts]

    @cached_property
    def _folds(self) -> dict[str, int]:
        return {text: place % _FOLDS for place, text in enumerate(sorted(set(self.texts), key=digest))}


class LearnedJudge:
    """Logistic regressions on the character n-grams of a reply. It knows only the questions that it was taught."""

    def __init__(self, lessons: Sequence[tuple[ScoredAnswer, int]]) -> None:
        taught, self._stories = defaultdict(list), defaultdict(set)
        for answer, score in lessons:
            self._stories[answer.story.casefold()].add(_name(answer.item))
            taught[_name(answer.item)].append((_normal(answer.text), score * 2 // answer.top_score))
        questions = {name: _Question(*map(list, zip(*own, strict=True))) for name, own in taught.items()}
        self._questions = {name: question for name, question in questions.items() if question.is_learnable}

    def require_learned(self, benchmark: str, items: Sequence[Item]) -> None:
        if unknown := [item for item in items if not self._known_as(item)]:
            raise TomflowError(
                f"The learned judge has not learned {len(unknown)} of the {len(items)} questions of {benchmark}, such "
                f"as {unknown[0].item_id}. It needs {FEWEST_ANSWERS} or more scored answers to the same story and "
                "question, not all with one score. If the item retells a story of a published set, name that in a "
                f"column `{_TAG}`. Or use another `grader`."
            )

    def judge(self, answers: Sequence[tuple[Item, str]]) -> list[Judgment]:
        places = defaultdict(list)
        for place, (item, _) in enumerate(answers):
            places[self._known_as(item)].append(place)
        judgments = [Judgment(score=None, note="the judge has not learned this question")] * len(answers)
        for name, own in places.items():
            if name:
                question = self._questions[name]
                note = f"learned from {len(question.texts)} answers that people scored"
                for place, score in zip(own, question.score([_normal(answers[n][1]) for n in own]), strict=True):
                    judgments[place] = Judgment(score=score, note=note)
        return judgments

    def _known_as(self, item: Item) -> tuple[str, ...] | None:
        names = [_name(item), _name(item.model_copy(update={"context": ""}))]
        if (story := item.tags.get(_TAG, "").casefold()) and (asked := self._stories.get(story)):
            names += asked if len(asked) == 1 else [name for name in asked if name[1] == _normal(item.question)]
        return next((name for name in names if name in self._questions), None)


def _name(item: Item) -> tuple[str, ...]:
    """Many stories ask "Why did he say this?". Where the story is left out, the gold answer tells them apart."""
    return _normal(item.context), _normal(item.question), "" if item.context else _normal(item.answer)


def _normal(text: str) -> str:
    return " ".join(words(text))


def _predicted(taught: list[tuple[str, int]], texts: list[str]) -> list[int]:
    """The scale is ordered, so one regression decides on each step up it."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    levels = sorted({score for _, score in taught}) or [0]
    if len(levels) == 1:
        return levels * len(texts)
    grams = CountVectorizer(analyzer="char", ngram_range=(1, 4), binary=True)
    known, new = grams.fit_transform(f" {text} " for text, _ in taught), grams.transform(f" {text} " for text in texts)
    model = LogisticRegression(C=_STRENGTH, class_weight="balanced", max_iter=1000)
    steps = [model.fit(known, [score >= level for _, score in taught]).predict(new) for level in levels[1:]]
    return [levels[sum(map(int, passed))] for passed in zip(*steps, strict=True)]
