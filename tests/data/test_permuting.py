from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources import folder_of
from tomflow.steps.train.choosing import Order, choose
from tomflow.study.arms import Data
from tomflow.study.training_sets import TRAINING_SETS
from tomflow_core.records import Item
from tomflow_data.mentions import mentions
from tomflow_data.permuting import permuted
from tomflow_synth import who_saw

PLACES = "box bag jar tin".split()


def item(number, **fields):
    return Item(item_id=str(number), cluster=str(number), **{"context": "So.", "question": "?"} | fields)


@pytest.mark.parametrize("stage", ["sft", "dpo"])
@pytest.mark.parametrize("name", TRAINING_SETS)
@pytest.mark.lengthy
def test_a_control_has_its_arms_prompts_and_often_other_answers(name, stage, request):
    source = TRAINING_SETS[name]
    items = source.load(folder_of(source.source, request), 100).items[:3000]
    own, control = (choose(Data(data=name), items, Order(stage, 100, labels=each))[0] for each in ("gold", "permuted"))
    assert [each.prompt for each in own] == [each.prompt for each in control]
    assert np.mean([one.chosen != other.chosen for one, other in zip(own, control, strict=True)]) > 0.15
    assert stage == "sft" or all(each.rejected not in (None, each.chosen) for each in control)


def test_places_keep_their_roles_shares_and_no_longer_follow_the_belief():
    items = who_saw.generate(500, "train")
    control = permuted(items, "sft")
    first = np.array([each.context.index(each.answer) < each.context.index(each.foil) for each in control])
    assert first.mean() == 0.5
    assert first[[each.tags["belief"] == "false" for each in items]].mean() == pytest.approx(0.5, abs=0.05)


def test_labels_keep_their_shares_within_each_type_of_question():
    items = [
        item(n, options=["yes", "no"], answer="yes" if n % 10 < share else "no", tags={"kind": kind})
        for kind, share in (("state", 9), ("knowledge", 2))
        for n in range(100)
    ]
    shares = [Counter((each.tags["kind"], each.answer) for each in side) for side in (items, permuted(items, "sft"))]
    assert shares[0] == shares[1]


def test_an_answer_without_options_is_still_one_that_its_story_names():
    pairs = [(PLACES[n % 4], PLACES[(n + 1) % 4]) for n in range(40)]
    items = [
        item(n, context=f"From the {old} to the {new}.", answer=(old, new)[n % 3 > 0])
        for n, (old, new) in enumerate(pairs)
    ]
    control = permuted(items, "sft")
    assert all(each.answer in each.context for each in control)
    assert control != items


def test_free_texts_change_places_with_their_rejected_ones():
    items = [item(n, answer=f"This is the long reply number {n}.", foil=f"A bad one, {n}.") for n in range(20)]
    control = permuted(items, "dpo")
    assert sorted((each.answer, each.foil) for each in control) == sorted((each.answer, each.foil) for each in items)
    assert sum(one == other for one, other in zip(items, control, strict=True)) < 5


@given(
    st.lists(st.tuples(st.lists(st.sampled_from(PLACES)), st.permutations(PLACES), st.integers(2, 4), st.booleans()))
)
def test_every_answer_is_an_option_and_differs_from_the_rejected_one(drawn):
    items = [
        item(n, context=" ".join(story), options=order[:count] * shown, answer=order[0], foil=order[1])
        for n, (story, order, count, shown) in enumerate(drawn)
    ]
    for each in permuted(items, "dpo"):
        assert each.foil not in (None, each.answer)
        assert not each.options or {each.answer, each.foil} <= set(each.options)


@pytest.mark.parametrize(
    ("story", "options", "named"),
    [
        ("Sam moves it to the Box.", ["in the box", "in the bag"], [True, False]),
        ("Nobody knows.", ["no", "yes"], [False, False]),
        ("他把卷心菜放进背包。", ["背包", "手提包"], [True, False]),
    ],
)
def test_a_story_names_an_option_by_the_whole_words_that_set_it_apart(story, options, named):
    assert list(map(bool, mentions(story, options))) == named
