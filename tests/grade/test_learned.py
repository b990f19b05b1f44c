import random

import pytest

from tomflow.steps.grade.samples import draw
from tomflow.steps.grade.specs import SampleSpec
from tomflow_core.errors import TomflowError
from tomflow_core.records import ScoredAnswer
from tomflow_data import mindca
from tomflow_grade.learned import LearnedJudge
from tomflow_stats.agreement import agreement

STORY = ScoredAnswer(
    answer_id="",
    story="Cake",
    context="Jo praises a dry cake.",
    question="Why?",
    reference="kind",
    rubric=None,
    text="",
)
KINDS = ["she likes cake", "she is lying", "she wants him to feel proud"]
ENDINGS = ["", " I guess", " today", " a bit", " of course", " really"]
LESSONS = [
    (STORY.model_copy(update={"text": kind + ending}), score) for score, kind in enumerate(KINDS) for ending in ENDINGS
]


def scores(judge, item, *texts):
    return [judgment.score for judgment in judge.judge([(item, text) for text in texts])]


def test_it_scores_new_wordings_as_people_scored_the_old():
    texts = "Jo wants Al to feel proud.", "Because she LIKES cakes!", "She was lying."
    assert scores(LearnedJudge(LESSONS), STORY.item, *texts) == [2, 0, 1]


def test_right_on_a_scale_of_right_and_wrong_is_full_marks():
    lessons = [(answer.model_copy(update={"top_score": 1}), score // 2) for answer, score in LESSONS]
    assert scores(LearnedJudge(lessons), STORY.item, "Jo wants Al to feel proud.", "she was lying") == [2, 0]


def test_it_cannot_agree_with_people_by_remembering_their_scores():
    """The scores are noise, and each text is there twice. A judge that recalled its lessons would agree perfectly."""
    rng = random.Random(0)
    noise = [("".join(rng.choices("abcdefghijklmnop", k=12)), rng.randrange(3)) for _ in range(150)]
    lessons = [(STORY.model_copy(update={"text": form(t)}), s) for t, s in noise for form in (str, str.upper)]
    given = scores(LearnedJudge(lessons), STORY.item, *(answer.text for answer, _ in lessons))
    assert abs(agreement(given, [score for _, score in lessons], 0.95)["kappa"]) < 0.2


@pytest.mark.parametrize(
    ("lessons", "changes"),
    [
        (LESSONS, {"context": "Jo praises a dull book."}),
        (LESSONS, {"question": "Is it true?"}),
        (LESSONS, {"context": "Jo praises a dull book.", "tags": {"scored_as": "Book"}}),
        (LESSONS[:9], {}),
        ([(answer, 2) for answer, _ in LESSONS], {}),
    ],
)
def test_it_refuses_a_question_that_it_has_not_learned(lessons, changes):
    judge, item = LearnedJudge(lessons), STORY.item.model_copy(update={"item_id": "q7", **changes})
    assert scores(judge, item, "she is lying") == [None]
    with pytest.raises(TomflowError, match="has not learned 1 of the 1 questions of mine, such as q7"):
        judge.require_learned("mine", [item])


@pytest.mark.parametrize(
    "changes",
    [
        {"context": "jo  praises a dry cake"},
        {"context": "Jo says: lovely!", "question": "Why so?", "tags": {"scored_as": "cake"}},
    ],
)
def test_it_knows_a_question_that_is_typed_otherwise_or_named(changes):
    assert scores(LearnedJudge(LESSONS), STORY.item.model_copy(update=changes), "she is lying now") == [1]


def test_lessons_without_a_story_go_by_question_and_gold():
    judge = LearnedJudge([(answer.model_copy(update={"context": ""}), score) for answer, score in LESSONS])
    other = STORY.item.model_copy(update={"answer": "greedy"})
    assert [scores(judge, item, "she is lying now") for item in (STORY.item, other)] == [[1], [None]]


@pytest.mark.lengthy
def test_200_answers_a_question_reach_a_kappa_of_08_on_other_answers(mirror):
    lessons = draw(SampleSpec(per_question=200, checksums={}, private=False), mirror / "mindca")
    taught = {answer.answer_id for answer, _ in lessons}
    rest = [(answer, score) for answer, score in mindca.load(mirror / "mindca") if answer.answer_id not in taught]
    given = LearnedJudge(lessons).judge([(answer.item, answer.text) for answer, _ in rest])
    assert (len(lessons), len(rest)) == (1000, 4515)
    assert agreement([each.score for each in given], [score for _, score in rest], 0.95)["kappa"] >= 0.8
