"""Choosing a judge, joining several, and checking one without people."""

from collections.abc import Mapping, Sequence
from statistics import median_low

from tomflow_core.languages import Language
from tomflow_core.protocols import Engine, Judge
from tomflow_core.records import Grader, Item, Judgment
from tomflow_grade.entailment import EntailmentJudge
from tomflow_grade.model_judge import ModelJudge
from tomflow_grade.settings import JudgeSettings
from tomflow_grade.similarity import SimilarityJudge

_CONTROL_ITEMS = 60


def make_judge(
    grader: Grader, engine: Engine, settings: JudgeSettings, *, hosted: bool, language: Language | None = None
) -> Judge:
    """Any but the learned judge, which has no engine."""
    if grader == "similarity":
        return SimilarityJudge(engine, settings)
    if grader == "entailment":
        return EntailmentJudge(engine, settings)
    return ModelJudge(engine, settings, grader, written=hosted, language=language)


def panel_judgment(members: Mapping[str, Judgment]) -> Judgment:
    """The median, or the lower of two middle scores. More than half of the members must have given one."""
    if len(members) == 1:
        return next(iter(members.values()))
    scores = [judgment.score for judgment in members.values() if judgment.score is not None]
    if 2 * len(scores) <= len(members):
        return Judgment(score=None, note=next(each.note for each in members.values() if each.score is None))
    notes = (f"{name}: {'no score' if j.score is None else j.score} ({j.note})" for name, j in members.items())
    ratings = [judgment.rating for judgment in members.values() if judgment.rating is not None]
    return Judgment(score=median_low(scores), note="\n".join(notes), rating=median_low(ratings) if ratings else None)


def on_scale(score: int, top_score: int) -> int:
    """A judge's 0, 1 or 2 on people's scale. Where they marked only right or wrong, half right is wrong."""
    return score * top_score // 2


def control_scores(judge: Judge, items: Sequence[Item]) -> dict[str, float]:
    """The share of reference answers that get full marks on their own item, and on an item that they do not answer."""
    distinct = list({item.answer: item for item in items}.values())
    spread = distinct[:: len(distinct) // _CONTROL_ITEMS + 1]
    if len(spread) < 2:
        return {}
    swapped = [*spread[len(spread) // 2 :], *spread[: len(spread) // 2]]
    given = judge.judge(
        [(item, source.answer) for each in (spread, swapped) for item, source in zip(spread, each, strict=True)]
    )
    full = [judgment.score == 2 for judgment in given]
    return {"own": sum(full[: len(spread)]) / len(spread), "swapped": sum(full[len(spread) :]) / len(spread)}
