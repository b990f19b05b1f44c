import pytest

from tomflow_grade.reward import reward

THOUGHT = "<think>It was the box, or the basket.</think>"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (f"{THOUGHT}<answer>green box</answer>", 3),
        (f" {THOUGHT}\n<answer> The Green Box. </answer>\n", 3),
        (f"{THOUGHT}<answer>basket</answer>", -1),
        ("<think>green box</think><answer>basket</answer>", -1),
        (f"{THOUGHT}<answer>green box or basket</answer>", -1),
        (f"{THOUGHT}<answer>basket, or the answer is green box\nor basket</answer>", -1),
        (f"{THOUGHT}<answer>basket [[green box]]</answer>", -1),
        (f"{THOUGHT}<answer>basket</answer><answer>green box</answer>", -3),
        (f"{THOUGHT}{THOUGHT}<answer>green box</answer>", -3),
        ("<think><ANSWER>basket</ANSWER></think><answer>green box</answer>", -3),
        (f"{THOUGHT}<answer>green box</answer> or basket", -3),
        (f"basket {THOUGHT}<answer>green box</answer>", -3),
        (f"{THOUGHT}<answer>green box", -3),
        (f"{THOUGHT}<answer> </answer>", -3),
        (f"<answer>green box</answer>{THOUGHT}", -3),
        ("<think></think><answer>green box</answer>", -3),
        ("<answer>green box</answer>", -3),
        ("green box", -3),
    ],
)
def test_reasoning_then_one_answer(reply, expected):
    assert reward(reply, " green box", False, reasoning=True) == expected


@pytest.mark.parametrize(
    ("reply", "gold", "expected"),
    [
        ("the box.", " box", 3),
        ("basket", " box", -1),
        ("box basket", " box", -1),
        ("basket. Answer: box", " box", -1),
        ("B.", " B", 3),
        ("A", " A", 3),
        ("A, B", " B", -1),
        ("The answer is no.", " The answer is no.", 3),
        ("", " box", -3),
        ("<answer>box</answer>", " box", -3),
    ],
)
def test_a_bare_answer(reply, gold, expected):
    assert reward(reply, gold, False, reasoning=False) == expected


def test_a_reply_that_was_cut_off_is_broken_although_right():
    assert reward("box", "box", True, reasoning=False) == -3
    assert reward(f"{THOUGHT}<answer>box</answer>", "box", True, reasoning=True) == -3


@pytest.mark.parametrize(
    ("reply", "gold", "expected"),
    [
        ("In the box.", "the box", -1),
        ('{"answer": "box"}', "box", -1),
        ("3,000", "3000", -1),
        ("five", "5", -1),
        ("2.50", "2.5", 3),
    ],
)
def test_the_reward_does_not_follow_the_readers(reply, gold, expected):
    assert reward(reply, gold, False, reasoning=False) == expected
