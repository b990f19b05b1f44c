"""What holds for every reply, whatever it says."""

import cProfile
import pstats
from string import ascii_uppercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomflow_core.records import Reply
from tomflow_grade.choices import read_choice
from tomflow_grade.matching import matches
from tomflow_grade.moves import read_move
from tomflow_grade.names import read_names
from tomflow_grade.reward import reward
from tomflow_grade.short_answers import read_short
from tomflow_grade.text import answer_and_reasons, final_text, is_refusal
from tomflow_grade.yes_no import read_yes_no

QUESTION, STORY = "Where will Ann look?", "Ann puts the key in the box. Sam moves it to the bag."
OPTIONS = ["the box", "the red box", "in the bag", "Box", "box", "5", "-5", "no", "She does not know."]
JOINTS = [
    *" |, |. |? |\n|\n\n|: | - |(|)|**|/| or | and | but | not | because | if | so | is correct| is wrong".split("|"),
    *"Answer: |the answer is |She will look in |It is now in |Wait, |I cannot tell|Ann|答案是".split("|"),
    *'<answer>|</answer>|<think>|</think>|[[|]]|\\boxed{|}|{"answer": "|"|Reasoning:'.split("|"),
]
TEXTS = st.text() | st.lists(st.sampled_from([*JOINTS, *OPTIONS, "A", "b", "İ", "\0"]), max_size=20).map("".join)


def read_every_way(text):
    read_choice(text, OPTIONS, lettered=True, question=QUESTION)
    read_short(text, ["the box"], question=QUESTION, context=STORY)
    read_yes_no(text)
    read_names(text, ["Ann", "Sam"])
    read_move(Reply(request_id="r", key="", text=text), ["A", "B"], own=True)
    matches(text, "the box")
    is_refusal(text)


@given(TEXTS, st.lists(TEXTS, min_size=1, max_size=4), TEXTS, TEXTS, st.booleans(), st.booleans())
def test_no_reply_crashes_a_reader(text, options, question, story, lettered, cut_off):
    read_every_way(text)
    chosen = read_choice(text, options, lettered=lettered, cut_off=cut_off, question=question)
    assert chosen in (None, *range(len(options)))
    right = read_short(text, options, question=question, context=story, cut_off=cut_off)
    assert right in (True, False) or (right is None and cut_off)
    assert reward(text, options[0], cut_off, reasoning=lettered) in (3, -1, -3)
    assert len(final_text(answer_and_reasons(text)[0]) or "") <= len(text)


@given(st.data(), st.lists(st.sampled_from(OPTIONS), min_size=2, max_size=5, unique=True), st.booleans())
def test_the_order_of_the_options_does_not_change_which_is_read(data, options, lettered):
    """A reply that names an option by its letter has the letter that the option has in that order."""
    forms = ["{text}", "({letter})", " {letter}. {text}"] if lettered else ["{text}"]
    named = st.tuples(st.sampled_from(forms), st.sampled_from(options))
    parts = data.draw(st.lists(st.tuples(st.sampled_from(["", *JOINTS]), named), min_size=1, max_size=4))

    def chosen(order):
        reply = " ".join(
            joint + form.format(text=option, letter=ascii_uppercase[order.index(option)])
            for joint, (form, option) in parts
        )
        index = read_choice(reply, order, lettered=lettered, question=QUESTION)
        return None if index is None else order[index]

    assert chosen(options) == chosen(data.draw(st.permutations(options)))


def calls(text):
    with cProfile.Profile() as profile:
        read_every_way(text)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    "unit", ["A or B ", "A. x\nB. y\n", "not the box, ", "Answer: x box ", "<answer>A</answer>", "[[", "Ann knows, "]
)
def test_work_grows_no_faster_than_the_reply(unit):
    """It counts calls, so it does not see a pattern that backtracks. `perf.replies` times those."""
    read_every_way(unit)
    assert calls(unit * 160) <= 4.4 * calls(unit * 40)


@pytest.mark.parametrize("unit", [" ", "*", "<think>", "</think>", "<|channel|>final", "</think><answer>"])
def test_a_megabyte_of_marks_is_searched_once(unit):
    """These functions see the whole reply. In quadratic time this would not end."""
    text = "<think>" + unit * (1_000_000 // len(unit)) + "</think>" + " " * 500_000 + "B"
    assert final_text(text) == "B"
    assert final_text(answer_and_reasons(text)[0]) == "B"
    assert reward(text, "B", False, reasoning=True) == -3
