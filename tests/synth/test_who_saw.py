import re

import pytest

from tomflow_synth import belief_basics, who_saw
from tomflow_synth.splits import NAMES

PLACE = r"(?:in|to|inside) (?:the|a) (\w+)\.$"


def believed(item):
    """From the text alone: the last place that the thing was put in while the person was there."""
    (person,) = set(re.findall(r"\w+", item.question)) & {*NAMES["train"], *NAMES["test"]}
    present, place = True, None
    for sentence in re.findall(r"[^.]+\.", item.context):
        if put := re.search(PLACE, sentence):
            place = put[1] if present else place
        elif sentence.split()[0] == person:
            present = sentence.split()[1] in ("returns.", "came")
    return place


@pytest.mark.parametrize(("split", "wording"), [("train", "plain"), ("test", "plain"), ("test", "reworded")])
def test_each_answer_follows_from_the_text_and_the_two_of_a_story_differ(split, wording):
    items = who_saw.generate(200, split, wording)
    assert [item.answer for item in items] == list(map(believed, items))
    assert all(true.answer == false.foil != false.answer for true, false in zip(items[::2], items[1::2], strict=True))


def test_the_splits_share_no_name_and_no_thing():
    train, test = (
        {word for item in who_saw.generate(200, split) for word in re.findall(r"(?:sees|hide the) (\w+)", item.context)}
        for split in ("train", "test")
    )
    assert len(train) > 20
    assert not train & test


@pytest.mark.parametrize(("split", "easy"), [("train", 18), ("test", 0)])
def test_only_training_has_stories_in_which_the_witness_stays(split, easy):
    stories = {item.context for item in who_saw.generate(57, split)}
    assert sum(len(set(re.findall(r"(\w+) leaves", story))) == 1 for story in stories) == easy


def test_the_skeletons_are_few():
    assert len({item.tags["skeleton"] for item in who_saw.generate(200, "test")}) == 25
    assert len(set(map(belief_basics.skeleton, belief_basics.generate(1000, "test")))) == 27
