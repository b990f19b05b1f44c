from collections import Counter

import polars as pl

from tomflow_data import exploretom, figqa, proofwriter


def test_exploretom_is_split_by_story_and_every_row_is_accounted_for(mirror):
    train, test = (exploretom.load(mirror / "exploretom", split) for split in ("train", "test"))
    dropped = Counter(train.dropped) + Counter(test.dropped)
    assert len(train.items) + len(test.items) + dropped.total() == 13309
    assert dropped["the prose does not name the gold place"] == 181
    assert dropped["the question has two gold answers"] == 2
    assert not any("witnessed this action" in item.question for item in (*train.items, *test.items))
    for field in ("cluster", "context"):
        assert not {getattr(item, field) for item in train.items} & {getattr(item, field) for item in test.items}
    assert 100 < len({item.cluster for item in test.items}) < 150
    assert all(item.foil in item.options and item.foil != item.answer for item in test.items)


def test_exploretoms_places_come_from_the_story(tmp_path):
    story = (
        "Al entered the shed. Al moved the pen to the red tin, which is also located in the shed. "
        "Al moved the pen to the sack, which is also located in the shed. "
        "Al moved the pen to the yard, leaving the sack in its original location."
    )
    path = tmp_path / exploretom.PATH
    path.parent.mkdir(parents=True)
    columns = {
        "story_structure": story,
        "infilled_story": story,
        "question": ["In which container will Bo search for the pen?", "In which room is the pen now?"],
        "expected_answer": ["red tin", "yard"],
        "qprop=params": "location",
        "qprop=nth_order": [1, -1],
    }
    pl.DataFrame(columns).write_excel(path)
    container, room = (item for split in ("train", "test") for item in exploretom.load(tmp_path, split).items)
    assert (sorted(container.options), container.foil) == (["red tin", "sack"], "sack")
    assert (sorted(room.options), room.foil, room.tags["order"]) == (["shed", "yard"], "shed", "0")


def test_no_figqa_dev_phrase_is_trained_on(mirror):
    dev, train = figqa.load_dev(mirror / "figqa"), figqa.load_train(mirror / "figqa")
    assert (len(dev.items), len(train.items) + sum(train.dropped.values())) == (1094, 8016)
    assert set(Counter(item.cluster for item in dev.items).values()) == {2}
    assert not {item.context for item in dev.items} & {item.context for item in train.items}
    assert all(item.foil != item.answer for item in train.items)


def test_proofwriter_has_three_balanced_labels(mirror):
    loaded = proofwriter.load_train(mirror / "proofwriter")
    assert len(loaded.items) + sum(loaded.dropped.values()) == 3000
    for field in ("answer", "foil"):
        counts = Counter(getattr(item, field) for item in loaded.items)
        assert set(counts) == {"true", "false", "unknown"}
        assert min(counts.values()) > 900
