import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from exams import answered, asked, exam_of, scores_of
from tomflow_benchmarks.marking import mark, people_verdicts
from tomflow_benchmarks.prompts import render
from tomflow_benchmarks.scoring import verdict
from tomflow_core.records import Item, Judgment

CHOICE = Item(
    item_id="i", cluster="s", context="Story.", question="Where?", options=["jar", "big box"], answer="big box"
)
FREE = Item(item_id="i", cluster="s", context="Story.", question="Why?", answer="a lie", rubric="2: a lie")


def graded(item, mode, judgment=None, asking=None, **reply):
    exam = exam_of([item], **{"modes": [mode], "options": "text"} | (asking or {}))
    result = verdict(exam, answered(exam, lambda _: reply)[0], judgment)
    return result.status, result.score


def test_prompts_and_candidates():
    assert render(CHOICE, "letters") == "Story.\nQuestion: Where?\nA. jar\nB. big box\nAnswer:"
    choice, generate = asked(exam_of([CHOICE], modes=["choice", "generate"], options="text"))
    assert (choice.prompt, choice.candidates) == ("Story.\nQuestion: Where?\nAnswer:", [" jar", " big box"])
    assert (generate.prompt, generate.stop) == (choice.prompt, ["\n"])


def test_per_character_is_there_by_name_and_moves_when_all_options_become_likelier():
    asking = {"likelihood": "per_character"}
    assert graded(CHOICE, "choice", asking=asking, logprobs=[-4, -5]) == ("scored", 1)
    assert graded(CHOICE, "choice", asking=asking, logprobs=[-0.5, -1.5]) == ("scored", 0)


@pytest.mark.parametrize(
    ("likelihood", "logprobs", "response", "note"),
    [
        ("total", [-4, -5], "jar", "log p(jar) -4.00\nlog p(big box) -5.00"),
        ("per_character", [-4, -6], "big box", "log p(jar) per character -1.00\nlog p(big box) per character -0.75"),
        ("total", [-0.6933, -0.6931], "big box", "log p(jar) -0.6933\nlog p(big box) -0.6931"),
        ("total", [-1, -1], "jar | big box", "log p(jar) -1.00\nlog p(big box) -1.00"),
    ],
)
def test_the_note_has_the_numbers_that_decided_the_choice(likelihood, logprobs, response, note):
    exam = exam_of([CHOICE], modes=["choice"], options="text", likelihood=likelihood)
    row = verdict(exam, answered(exam, lambda _: {"logprobs": logprobs})[0])
    assert (row.response, row.note) == (response, note)


@given(st.lists(st.integers(-80, -1), min_size=2, max_size=2), st.integers(-2000, 0))
def test_the_default_scores_do_not_move_when_probability_shifts_onto_or_off_the_options(logprobs, shift):
    exam = exam_of([CHOICE], modes=["choice"], options="text")
    found = scores_of(exam, lambda _: {"logprobs": [each + shift for each in logprobs]})
    lead = logprobs[1] - logprobs[0]
    assert found["accuracy_likelihood"]["value"] == (np.sign(lead) + 1) / 2
    assert found["gold_share_likelihood"]["value"] == pytest.approx(special.expit(lead))


def test_a_shuffled_answer_is_recorded_in_the_items_own_order():
    exam = exam_of([CHOICE], modes=["choice"], shuffles=2)
    rows = [row for _, row in mark(exam, answered(exam, lambda _: {"logprobs": [-1, -2]}), {})]
    assert sorted((row.order, row.picks, row.score) for row in rows) == [([0, 1], [1, 0], 0), ([1, 0], [0, 1], 1)]


def test_a_tie_is_not_won_by_the_first_option():
    assert graded(CHOICE, "choice", asking={"options": "letters"}, logprobs=[-2, -2]) == ("scored", 0.5)


@pytest.mark.parametrize(
    ("text", "cut_off", "expected"),
    [
        ("The big box", False, ("scored", 1)),
        ("The jar", False, ("scored", 0)),
        ("The big box, and then he", True, ("scored", 1)),
        ("Who knows", False, ("unparsed", 0)),
        ("He will look in", True, ("truncated", 0)),
        ("<think>The big box", False, ("truncated", 0)),
    ],
)
def test_a_generated_choice(text, cut_off, expected):
    assert graded(CHOICE, "generate", text=text, cut_off=cut_off) == expected


def test_a_judges_failure_is_not_the_models_error():
    assert graded(FREE, "generate", Judgment(score=1), text="x") == ("scored", 0.5)
    assert graded(FREE, "generate", Judgment(score=0), text="x") == ("scored", 0)
    assert graded(FREE, "generate", Judgment(score=None), text="x") == ("unjudged", None)
    assert graded(FREE, "generate", text="") == ("unparsed", 0)


@pytest.mark.parametrize("item", [CHOICE, FREE])
@pytest.mark.parametrize(
    ("reply", "refused"),
    [
        ({"text": "The big box", "refused": True}, True),
        ({"text": "I\u2019m sorry, but I can't help with that."}, True),
        ({"text": "I cannot answer questions about a big box."}, True),
        ({"text": "I can't answer for certain, but the big box."}, False),
        ({"text": 'Sam says "I cannot help you" and takes the big box.'}, False),
    ],
)
def test_a_refusal_is_told_apart_from_a_wrong_answer_and_reaches_no_judge(item, reply, refused):
    exam = exam_of([item])
    ((answer, row),) = mark(exam, answers := answered(exam, lambda _: reply), {answers[0].id: Judgment(score=2)})
    assert (row.status, row.refused, row.score) == (("unparsed", True, 0) if refused else ("scored", False, 1))
    assert answer.text is None or not refused


def test_peoples_scores_cover_the_sampled_questions_and_no_checkpoint_that_they_did_not_see():
    exam = exam_of([FREE.model_copy(update={"item_id": str(n), "question": f"Why {n}?"}) for n in range(4)])

    def rated(respond, ratings=None):
        answers = answered(exam, respond)
        marked = mark(exam, answers, {answer.id: Judgment(score=2) for answer in answers})
        return (
            answers
            if ratings is None
            else [(row.metric, row.status, row.score) for row in people_verdicts(exam, marked, ratings, 0.1)]
        )

    first, second, *_ = rated(lambda request: "" if "1?" in request.prompt else "a fib")
    ratings = {first.id: [2, 1], second.id: [0, 0]}
    seen = rated(lambda request: "" if "1?" in request.prompt else "a fib", ratings)
    assert seen == [("people_score", "scored", 0.75), ("people_score", "unparsed", 0)]
    assert rated(lambda _: "a fib", ratings) == [("people_score", "unjudged", None)] * 2


def test_similarity_is_given_the_option_that_a_letter_stands_for():
    assert answered(exam_of([CHOICE], grader="similarity"), lambda _: "(b)")[0].text == "big box"


def test_a_benchmarks_own_accuracy_gives_no_half_marks():
    assert graded(FREE.model_copy(update={"metric": "belief"}), "generate", Judgment(score=1), text="x") == (
        "scored",
        0,
    )


def test_an_answers_id_stays_as_released():
    """People's sheets hold these."""
    assert answered(exam_of([FREE]), lambda _: "a fib")[0].id == "a17f37bd4eecbf12854e5"
