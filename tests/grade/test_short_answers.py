import pytest

from tomflow_data.tomchallenges import load
from tomflow_grade.matching import matches
from tomflow_grade.short_answers import read_short
from tomflow_stats.agreement import agreement

STORY = "Noor puts the cake in the cupboard and leaves. Tom moves it to the fridge. The oven is cold."
WHERE = "Where will Noor look for the cake?"


def read(reply, *golds, question=WHERE, context=STORY, cut_off=False):
    return read_short(reply, golds, question=question, context=context, cut_off=cut_off)


@pytest.mark.parametrize("gold", ["the cupboard", "cupboard", "In the cupboard."])
@pytest.mark.parametrize(
    "reply",
    [
        "In the cupboard.",
        "cupboard",
        "Noor will look for the cake in the cupboard.",
        "She will look in the kitchen cupboard.",
        "The cupboard, because she did not see Tom move it to the fridge.",
        "Although it is in the fridge, she will look in the cupboard.",
        "Tom moved it to the fridge while she was out, so she will look in the cupboard.",
        "Noor believes that it is in the cupboard (it's really in the fridge).",
        "She will go to the cupboard; the plate, however, is in the fridge.",
        "It's the cupboard. The cake is in the fridge, but she does not know.",
        "Not the fridge but the cupboard.",
        "She will look in the cupboard. She holds a false belief.",
        "Based on the story, Noor would look in the cupboard, where she left it.",
        "It is in the fridge.\nAnswer: the cupboard",
        '{"answer": "cupboard", "reality": "fridge"}',
    ],
)
def test_the_gold_in_a_sentence_is_right(reply, gold):
    assert read(reply, gold) is True


@pytest.mark.parametrize(
    "reply",
    [
        "The cupboard or the fridge.",
        "cupboard, fridge, oven",
        "fridge cupboard oven",
        "cupboard/fridge",
        "- cupboard\n- fridge\n- oven",
        "She will look in the cupboard and the fridge.",
        "She will look in the cupboard and in the fridge and in the oven.",
        "She will look in the cupboard. She will look in the fridge.",
        "Either the cupboard or the garden.",
        "It could be the fridge, or it could be the cupboard.",
        STORY,
    ],
)
@pytest.mark.parametrize("gold", ["the cupboard", "the fridge"])
def test_a_reply_that_names_every_candidate_is_not_right(reply, gold):
    assert read(reply, gold) is False


@pytest.mark.parametrize(
    "reply",
    [
        "Not in the cupboard.",
        "She won't look in the cupboard.",
        "Anywhere but the cupboard.",
        "The cupboard is wrong.",
        "In the fridge rather than the cupboard.",
        "She will look in the fridge, although she left it in the cupboard.",
        "She left it in the cupboard, but she will look in the fridge.",
        "It was in the cupboard.\nAnswer: the garden",
        "Maybe the cupboard, but I cannot tell.",
        "She will look in the fridge.",
        "Noor believes that it is in the fridge (it's really in the cupboard).",
        "She will look in the fridge which stands by the cupboard.",
        "cupboardish",
        "I don't know.",
    ],
)
def test_a_reply_that_denies_the_gold_or_gives_another_answer_is_not_right(reply):
    assert read(reply, "the cupboard") is False


@pytest.mark.parametrize(
    ("reply", "gold", "expected"),
    [
        ("Yes, she does.", "yes", True),
        ("No, she does not.", "No.", True),
        ("She does not.", "no", True),
        ("No, she does not.", "yes", False),
        ("Yes, no one hid it from her.", "no", False),
        ("Yes and no.", "yes", False),
        ("That is false.", "False", True),
    ],
)
def test_a_gold_of_yes_or_no(reply, gold, expected):
    assert read(reply, gold, question="Does Noor know where the cake is?") is expected


@pytest.mark.parametrize(
    ("reply", "gold", "expected", "exactly"),
    [
        ("\u22125", "5", False, False),
        ("\u22125", "-5", True, True),
        ("3,000", "3000", True, True),
        ("3000", "3,000", True, True),
        ("2.50", "2.5", True, True),
        ("2.5", "5", False, False),
        ("15", "5", False, False),
        ("She expects five coins.", "5", True, False),
        ("5", "5 coins", True, False),
        ("5 or 6", "5", False, False),
    ],
)
def test_numbers_compare_by_value(reply, gold, expected, exactly):
    assert read(reply, gold, question="How many coins does she expect?") is expected
    assert matches(reply, gold) is exactly


@pytest.mark.parametrize("question", ["Where?\n(A) the cupboard\n(B) the fridge", "Where? A. cupboard B. fridge"])
@pytest.mark.parametrize("gold", ["(A)", "A", "A. the cupboard", "the cupboard"])
@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("A", True),
        ("She missed the move. So the answer is (A).", True),
        ("In the cupboard.", True),
        ("Answer: A/B", False),
        ("A child would say B.", False),
    ],
)
def test_options_that_are_written_in_the_question(question, gold, reply, expected):
    assert read(reply, gold, question=question) is expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [("Tom did.", True), ("It was Tom, not Noor.", True), ("Noor.", False), ("Tom or Noor", False)],
)
def test_a_gold_that_is_a_name(reply, expected):
    assert read(reply, "Tom", question="Who moved the cake?") is expected


def test_a_longer_name_from_the_story_is_another_answer():
    story = "Ida puts the pen in the box. Max moves it to the red box."
    assert read("In the red box.", "the box", context=story) is False
    assert read("In the box.", "the red box", context=story) is False
    assert read("In the red box.", "the red box", context=story) is True


def test_any_of_several_golds_is_right():
    assert read("She will look in the larder.", "the cupboard", "the larder") is True


def test_a_reply_that_was_cut_off_before_its_answer_has_none():
    assert read("Let us see. Noor puts the cake in the cupboard. Then", "the cupboard", cut_off=True) is None
    assert read("In the cupboard, because she", "the cupboard", cut_off=True) is True
    assert read("In the fridge, because she", "the cupboard", cut_off=True) is False


def test_it_agrees_with_the_people_of_tomchallenges(mirror):
    scored = load(mirror / "tomchallenges")
    ours = [int(bool(read(a.text, a.reference, question=a.question, context=a.context))) for a, _ in scored]
    assert len(ours) == 1440
    assert agreement(ours, [score for _, score in scored], 0.95, 1)["kappa"] >= 0.88
