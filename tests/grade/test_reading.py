import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomflow_grade.choices import read_choice
from tomflow_grade.text import final_text, stated_answer
from tomflow_grade.yes_no import read_yes_no

OPTIONS = ["the garden", "the red box", "the box", "She does not know."]
A, B, C, D = range(4)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        *[
            (reply, B)
            for reply in ("B", "b", "$B$", "**B**", "(b)", "[[B]]", "<answer>B</answer>", "B.", "B)", "\uff22")
        ],
        (r"\boxed{\text{B}}", B),
        ("The answer is b", B),
        ("Answer: **(B)**", B),
        ("the red box", B),
        ("He will look in the Red Box.", B),
        ("B. the red box", B),
        ("B because A and C are empty", B),
        ("Option B", B),
        ("I would choose option a since he left it there", A),
        ("A is tempting, but the answer is C.", C),
        ("A is wrong. C is right.", C),
        ("Not A but C", C),
        ("It is not in the garden, it is in the box.", C),
        ("The answer is A. Wait, no: the answer is C.", C),
        ("The answer is C. A wrong answer is B.", C),
        ("The answer is a bit tricky, but D fits.", D),
        ("She does not know", D),
        ("A", A),
        ("A because he left", A),
        ("A child would not know.", None),
        ("Answer: A child would not know.", None),
        ("I don't know", None),
        ("I'm not sure, it could be B", None),
        ("", None),
        ("E", None),
        ("A or B", None),
        ("A, B", None),
        ("The answer is A or B.", None),
        ("Either the garden or the box.", None),
        ("A. the garden\nB. the red box", None),
        ("A. the red box", None),
        ("The answer is not B.", None),
        ("Neither A nor B", None),
        ("the mailbox", None),
        ("It was at 9 a.m. that he left", None),
    ],
)
def test_a_lettered_choice(reply, expected):
    assert read_choice(reply, OPTIONS, lettered=True) == expected


@pytest.mark.parametrize(
    ("reply", "options", "expected"),
    [
        ("B", ["in the jar", "in the bag"], None),
        ("Sam will look in the bag.", ["in the jar", "in the bag"], 1),
        ("The bag.", ["in the jar", "in the bag"], 1),
        ("In the bag, not the jar", ["in the jar", "in the bag"], 1),
        ("in the jar or the bag", ["in the jar", "in the bag"], None),
        ("Mia does not know about it.", ["knows about it", "does not know about it"], 1),
        ("No, only Sam knows this.", ["yes", "no"], 1),
        ("No one knows.", ["yes", "no"], None),
        ("yes or no", ["yes", "no"], None),
        ("The answer is yes or no", ["yes", "no"], None),
        ('Carl means "yes".', ["yes", "no"], 0),
        ("red and cold", ["red", "red and cold"], 1),
    ],
)
def test_a_choice_among_hidden_options(reply, options, expected):
    assert read_choice(reply, options, lettered=False) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("No, only Sam knows this.", False),
        ("Nora was there, so yes.", True),
        ("**Yes**", True),
        ('"no"', False),
        ("No she does not", False),
        ("Yes, no one told her but she saw it.", True),
        ("You might say no, but the answer is yes.", True),
        ("Not sure", None),
        ("No idea", None),
        ("Nobody was there", None),
        ("Yesterday", None),
        ("Yes and no.", None),
        ("Yes. No.", None),
        ("I would not say yes", None),
        ("I cannot tell whether it is a yes", None),
        ("", None),
    ],
)
def test_yes_or_no(reply, expected):
    assert read_yes_no(reply) is expected


def test_only_the_text_after_the_reasoning_counts():
    assert read_choice(final_text("<think>The answer is A. Or C?</think>\nB"), OPTIONS, lettered=True) == B
    assert final_text("The template opened the block.</think> B") == "B"
    assert final_text("<think>The answer is A") is None


@given(st.text(), st.lists(st.text(min_size=1), min_size=2, max_size=5), st.booleans())
def test_any_reply_gives_an_option_or_nothing(reply, options, lettered):
    assert read_choice(reply, options, lettered=lettered) in (None, *range(len(options)))


@given(
    st.permutations(OPTIONS),
    st.integers(0, 3),
    st.sampled_from(["{}", "({})", "**{}**", "${}$", "[[{}]]", "<answer>{}</answer>"]),
    st.sampled_from(["{}", "{}.", "The answer is {}.", "Sam left early.\nFinal answer: {}", "  {}\n"]),
    st.sampled_from(["letter", "lower case", "text"]),
)
def test_decoration_and_order_never_change_the_choice(options, chosen, mark, sentence, form):
    named = {"letter": "ABCD"[chosen], "lower case": "abcd"[chosen], "text": options[chosen]}[form]
    assert read_choice(sentence.format(mark.format(named)), options, lettered=True) == chosen


def test_markup_is_no_letter_and_a_very_long_reply_is_read_at_its_ends():
    assert read_choice("<b>It is in the jar.</b>", ["jar", "box"], lettered=True) == 0
    assert read_choice("A or B? " * 100_000 + "The answer is B.", ["jar", "box"], lettered=True) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She hides it. The answer is: she is sad.\nThat is all.", "she is sad.\nThat is all."),
        ("<answer> sad </answer> My answer is glad", "sad"),
        (r"\boxed{sad} Answer: glad", "sad"),
        ("The answer to the question is that she is sad.", None),
        ("Final choice: sad", None),
        ('{"answer": "sad"}', None),
    ],
)
def test_the_part_that_is_judged_stays_what_stored_answers_were_named_by(text, expected):
    assert stated_answer(text) == expected
