import pytest

from tomflow_benchmarks.prompts import render, requests
from tomflow_benchmarks.scoring import verdict
from tomflow_benchmarks.settings import Asking
from tomflow_core.records import Item, Judgment, Reply

CHOICE = Item(
    item_id="i", cluster="s", context="Story.", question="Where?", options=["jar", "big box"], answer="big box"
)
FREE = Item(item_id="i", cluster="s", context="Story.", question="Why?", answer="a lie", rubric="2: a lie")


def graded(item, mode, judgment=None, asking=None, **reply):
    asking = Asking(**{"modes": [mode], "options": "text"} | (asking or {}))
    result = verdict("b", item, asking, mode, Reply(request_id="r", key="k", **reply), judgment)
    return result.status, result.score


def test_prompts_and_candidates():
    assert render(CHOICE, "letters") == "Story.\nQuestion: Where?\nA. jar\nB. big box\nAnswer:"
    choice, generate = requests("b", CHOICE, Asking(modes=["choice", "generate"], options="text"), plain=True)
    assert (choice.prompt, choice.candidates) == ("Story.\nQuestion: Where?\nAnswer:", [" jar", " big box"])
    assert (generate.prompt, generate.stop) == (choice.prompt, ["\n"])


def test_likelihood_is_per_character_unless_the_total_is_asked_for():
    assert graded(CHOICE, "choice", logprobs=[-2, -3]) == ("scored", 1)
    assert graded(CHOICE, "choice", asking={"likelihood": "total"}, logprobs=[-2, -3]) == ("scored", 0)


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
