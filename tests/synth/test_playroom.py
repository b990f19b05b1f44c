import re
from collections import Counter

import pytest

from tomflow_data.overlap import Corpus, closest_matches
from tomflow_synth import playroom


def answered(item):
    """From the text alone."""
    person = next(iter(re.findall(r"\b(?:Anna|Ben|Clara|David)\b", item.question)), None)
    first, *events = re.findall(r"\s*([^.]+)\.", item.context)
    old = new = seen = first.split()[-1]
    here = True
    for event in events:
        if move := re.fullmatch(r"\w+ moves it to the (\w+)(.*)", event):
            new = move[1]
            seen = new if {" in the dark": False, " by the window": True}.get(move[2], here) else old
        elif event.split()[0] == person:
            assert here == event.endswith("leaves")
            here = not here
    if item.question.startswith(("Is", "Did")):
        return "yes" if (here if item.question.startswith("Is") else seen == new) else "no"
    return seen if person else new if item.question.endswith("now?") else old


@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize("variant", ["plain", "lighting"])
def test_each_answer_follows_from_the_text(variant, split):
    items = playroom.generate(150, split, variant)
    assert [item.answer for item in items] == list(map(answered, items))
    for item in (item for item in items if item.tags["kind"] in ("saw", "sight", "belief")):
        saw = item.answer == "yes" or f"to the {item.answer}" in item.context
        assert item.tags[item.tags["kind"]] == str(saw).lower()


@pytest.mark.parametrize(("variant", "place"), [("realist", "to the"), ("first_place", "in the")])
def test_an_error_is_taught_on_belief_alone(variant, place):
    for right, taught in zip(playroom.generate(50, "train"), playroom.generate(50, "train", variant), strict=True):
        if right.tags["kind"] == "belief":
            assert f"{place} {taught.answer}" in taught.context
            assert {taught.answer, taught.foil} == {right.answer, right.foil}
        else:
            assert taught == right


@pytest.mark.parametrize("variant", ["plain", "lighting"])
def test_neither_place_is_right_more_often(variant):
    items = [item for item in playroom.generate(300, "test", variant) if item.tags["kind"] in ("belief", "sight")]
    assert Counter(f"to the {item.answer}" in item.context for item in items) == {True: 600, False: 600}


def test_no_test_story_is_a_training_story_under_other_names():
    train, test = (
        Corpus((item.item_id, re.sub(r"(?<=the )\w+", "thing", item.context), item.cluster) for item in items[::10])
        for items in (playroom.generate(400, "train"), playroom.generate(100, "test"))
    )
    assert not closest_matches(test, train)
    assert len(closest_matches(test, test)) == test.n_stories > 90
