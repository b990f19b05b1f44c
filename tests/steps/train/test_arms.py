"""What an arm is given to train on."""

from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from invoking import write_lines
from tomflow.steps.train.choosing import Order, choose, load_examples
from tomflow.steps.train.plan_examples import shares
from tomflow.study.arms import Data
from tomflow_core.errors import TomflowError
from tomflow_data import babi, imppres
from tomflow_synth import belief_stories


def load(order, data="belief_basics", **settings):
    return load_examples(Data(data=str(data), **settings), Path(), order)


@pytest.fixture
def stories(tmp_path):
    """Ten stories of three questions, which take turns."""
    rows = [{"story": f"Story {n % 10}.", "question": f"Why {n}?", "answer": str(n)} for n in range(30)]
    return write_lines(tmp_path / "set.jsonl", rows)


@pytest.mark.parametrize(
    ("order", "settings"),
    [
        (Order("sft", 25), {}),
        (Order("dpo", 24, 7, labels="permuted"), {"options": "letters"}),
        (Order("sft", 25, 0.1), {"per_story": 4}),
        (Order("grpo", 25, 0.8), {"per_story": 9}),
        (Order("sft", 10, 3), {"per_story": 1}),
        (Order("sft", 25, 5), {"take": "first", "per_story": 2}),
    ],
)
def test_only_the_stories_that_are_used_are_written_and_the_examples_are_the_same(monkeypatch, order, settings):
    every = belief_stories.generate(order.size + int(order.held_out), "train")
    written, write = [], belief_stories.write
    monkeypatch.setattr(belief_stories, "write", lambda *given: written.append(given[3]) or write(*given))
    found = load(order, "belief_stories", **settings)
    assert (found.examples, found.held_out) == choose(Data(data="belief_stories", **settings), every, order)
    assert sorted(written) == sorted({each.cluster for each in found.examples + found.held_out})


def test_the_controls_keep_an_arms_stories_and_answers():
    asked, bare, copied = (load(Order("dpo", 12), question=way).examples for way in ("ask", "omit", "copy"))
    for usual, without, stated in zip(asked, bare, copied, strict=True):
        assert len({(each.story, each.chosen, each.rejected) for each in (usual, without, stated)}) == 1
        assert without.prompt == f"{usual.story}\nAnswer:"
        assert (
            stated.prompt
            == f'{usual.story}\nQuestion: A note reads "{usual.chosen[1:]}". What does the note read?\nAnswer:'
        )


def test_a_question_cannot_be_left_out_where_it_is_all_there_is(tmp_path):
    with pytest.raises(TomflowError, match="no stories apart from its questions"):
        load(
            Order("sft", 1),
            write_lines(tmp_path / "set.jsonl", [{"prompt": "Why?", "completion": "So."}]),
            question="omit",
        )


def test_the_first_rows_are_the_files_own(stories):
    assert [each.example_id for each in load(Order("sft", 12), stories, take="first").examples] == list(
        map(str, range(1, 13))
    )


@pytest.mark.parametrize(("size", "held_out", "expected"), [(12, 4, (12, 4)), (None, 4, (24, 4)), (None, 0.1, (27, 3))])
def test_held_out_stories_are_not_trained_on(stories, size, held_out, expected):
    chosen = load(Order("sft", size, held_out), stories)
    assert (len(chosen.examples), len(chosen.held_out)) == expected
    assert not {each.story for each in chosen.examples} & {each.story for each in chosen.held_out}
    assert chosen.examples == load(Order("sft", len(chosen.examples)), stories).examples


@pytest.mark.parametrize("data", ["belief_basics", "deduction"])
def test_a_size_in_tokens_is_filled_to_within_an_example(data):
    lengths = [
        len(each.prompt) for each in load(Order("sft", 50_000, tokens_of=lambda e: len(e.prompt)), data).examples
    ]
    assert 0 <= 50_000 - sum(lengths) < 1.2 * max(lengths)


def test_a_generator_gives_up_if_no_example_fits():
    with pytest.raises(TomflowError, match="no example of belief_basics fits in"):
        load(Order("sft", 100, tokens_of=lambda _: 0))


def test_an_arm_larger_than_its_source_is_an_error(stories):
    with pytest.raises(TomflowError, match="SFT wants 100 examples of implicature, which has only 60 at 2 per story"):
        load(Order("sft", 100), "implicature", per_story=2)
    with pytest.raises(TomflowError, match=r"wants 31 tokens of .*, which has only 27 beside those held out"):
        load(Order("sft", 31, 3, lambda _: 1), stories)


@given(st.integers(0, 10**7), st.lists(st.floats(1e-3, 1e3), min_size=1, max_size=8))
def test_the_parts_of_a_mix_add_up_and_keep_their_proportions(total, weights):
    counts = shares(total, weights)
    assert sum(counts) == total
    assert all(abs(count - total * weight / sum(weights)) <= 1 for count, weight in zip(counts, weights, strict=True))


def test_imppres_has_the_same_items_under_both_readings(mirror):
    pragmatic, literal = (imppres.load_train(mirror / "imppres", reading).items for reading in ("prag", "log"))
    assert [item.question for item in pragmatic] == [item.question for item in literal]
    assert Counter(item.answer for item in pragmatic) == {"no": 2400, "yes": 1200, "maybe": 600}
    assert all(
        ours.foil == (other.answer if other.answer != ours.answer else None)
        for ours, other in zip(pragmatic, literal, strict=True)
    )
    some = next(item for item in pragmatic if item.context.startswith("Some") and '"Not all' in item.question)
    assert (some.answer, some.foil) == ("yes", "maybe")


def test_a_babi_question_sees_only_what_came_before_it(mirror):
    items = babi.load_train(mirror / "babi", [1]).items
    assert len(items) == 10_000
    for item in items:
        person = item.question.split()[-1].strip("?")
        assert [each for each in item.context.split(".") if person in each][-1].endswith(item.answer)
        assert item.foil != item.answer
