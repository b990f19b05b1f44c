import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomflow_grade.choices import read_choice
from tomflow_grade.matching import matches
from tomflow_grade.names import read_names

NAMES = ["Ann", "Anna", "Bob", "Will"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Anna knows. Bob had left, so he does not.", "Anna"),
        ("Anna knows and Bob doesn't.", "Anna"),
        ("Anna knows that Bob left.", "Anna"),
        ("Anna and Bob, not Ann", "Anna Bob"),
        ("Anna and Bob know, but Ann does not know.", "Anna Bob"),
        ("Anna and Bob, because they spoke while Ann was away.", "Anna Bob"),
        ("Since Ann had left, only **Bob** knows about Anna's dog.", "Bob"),
        ("The characters who know this are Anna and Bob. Ann joined later.", "Anna Bob"),
        ("Know:\n- Anna\n- Bob\n\nDo not know:\n- Ann", "Anna Bob"),
        ("1. Anna\n2. Bob", "Anna Bob"),
        ("1. Anna - she told the story\n2. Bob - he was listening", "Anna Bob"),
        ('{"why": "Ann knows Bob.", "answer": ["Anna", "Will"]}', "Anna Will"),
        ("Ann: no\nAnna: yes", "Anna"),
        ("Bob spoke first. Answer: ['Anna', 'Will']", "Anna Will"),
        ("Anna will know.", "Anna"),
        ("anna, bob", "Anna Bob"),
        ("Everyone", "Ann Anna Bob Will"),
        ("Everyone but Ann.", "Anna Bob Will"),
        ("All of them except Ann and Will know.", "Anna Bob"),
        ("Nobody knows.", ""),
        ("No one but Bob.", "Bob"),
        ("Ann does not know.", None),
        ("Anna knows. Anna does not know.", None),
        ("Anna and Bob talked about dogs.", None),
        ("I don't know, maybe Anna.", None),
        ("", None),
    ],
)
def test_who_knows(reply, expected):
    assert read_names(reply, NAMES) == (None if expected is None else set(expected.split()))


@given(st.permutations(NAMES), st.integers(1, 4), st.sampled_from([", ", " and ", "\n", "\n- "]), st.booleans())
def test_a_list_reads_as_itself_whoever_is_said_not_to_know(names, count, separator, denies):
    denials = "".join(f"\n{name} does not know." for name in names[count:]) if denies else ""
    assert read_names(separator.join(names[:count]) + denials, NAMES) == set(names[:count])


@given(st.text(max_size=60))
def test_any_text_names_only_known_people(text):
    assert (read_names(f"Anna{text}", NAMES) or set()) <= set(NAMES)


@pytest.mark.parametrize(
    ("reply", "gold", "expected"),
    [
        ("The Garden.", "garden", True),
        ("Let me see. The answer is **4.0**", "4", True),
        ("-4", "4", False),
        ("4.5", "45", False),
        ("not the garden", "garden", False),
        ("the", "a", False),
    ],
)
def test_an_exact_match(reply, gold, expected):
    assert matches(reply, gold) == expected


def test_options_with_underscores_and_replies_in_chinese():
    assert read_choice("In the green box.", ["red_box", "green_box"], lettered=False) == 1
    assert read_choice("答案是B。", ["背包", "手提袋"], lettered=True) == 1
