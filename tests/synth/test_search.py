from collections import Counter, defaultdict
from statistics import fmean

import pytest

from replay import read, replay
from tomflow_core.errors import TomflowError
from tomflow_synth import playroom_told
from tomflow_synth.stories.narration import LEXICONS
from tomflow_synth.stories.search import SearchSettings, search
from tomflow_synth.stories.spaces import Playroom


def accuracy(story):
    """Of a model that loses track of who is daydreaming."""
    return max(0, 1 - story[0].context.count("daydreaming") / 8)


def score(stories):
    return [accuracy(story) for story in stories]


def by_story(items):
    stories = defaultdict(list)
    for item in items:
        stories[item.cluster, item.tags["found_by"]].append(item)
    return stories


@pytest.fixture(scope="module")
def searched():
    batches = []
    found = search(lambda stories: batches.append(stories) or score(stories), SearchSettings(stories=24))
    return found, batches


@pytest.mark.lengthy
def test_the_search_finds_a_planted_weakness_better_than_random_stories_do(searched):
    stories = by_story(searched[0].items)
    means = {by: fmean(accuracy(stories[f"slot{n}", by]) for n in range(24)) for by in ("search", "random", "none")}
    assert means["search"] + 0.05 < means["random"] < means["none"] - 0.2


def test_both_strategies_spend_the_same_on_each_slot_and_keep_their_hardest_whole_story(searched):
    found, batches = searched
    scored = defaultdict(list)
    for batch in batches:
        assert len({item.item_id for story in batch for item in story}) == 6 * len(batch)
        for story in batch:
            scored[tuple(story[0].item_id.split("/")[:2])].append(story)
    assert len(batches) == 2 * 3
    assert found.calls == {"search": 24 * 50 * 6, "random": 24 * 50 * 6}
    for key, stories in scored.items():
        assert len({story[0].context for story in stories}) == len(stories) == 50
        kept = by_story(found.items)[key]
        hardest = min((story for story in stories if story[0].context.count(".") == 15), key=accuracy)
        assert [(i.context, i.question, i.options) for i in kept] == [
            (i.context, i.question, i.options) for i in hardest
        ]


def test_the_stories_of_a_slot_have_one_structure_and_right_answers(searched):
    items = searched[0].items
    assert len({item.item_id for item in items}) == 24 * 3 * 6
    assert {(item.tags["found_by"], item.metric) for item in items} == {
        ("search", "searched_accuracy"),
        ("random", "random_search_accuracy"),
        ("none", "accuracy"),
    }
    assert set(Counter((i.cluster, i.tags["kind"], i.tags["order"], i.tags["belief"]) for i in items).values()) == {3}
    for item in items:
        names, start, visible, events = read(item.context, LEXICONS["test"])
        assert len(events) == 12
        assert " tell" in item.context
        chain = [names.index(word) for word in item.question.split() if word in names]
        events, fact = [] if item.tags["kind"] == "memory" else events, item.tags["about"].split()[-1]
        assert item.answer.split()[-1] == replay(start, events, chain, fact, visible=visible)


@pytest.mark.parametrize("nodes", [1, 6])
def test_a_search_of_any_budget_depends_only_on_its_seed(nodes):
    found = [search(score, SearchSettings(stories=2, nodes=nodes, seed=seed)) for seed in (0, 0, 1)]
    assert found[0] == found[1] != found[2]
    assert found[0].calls == {"search": 12 * nodes, "random": 12 * nodes}


def test_a_score_that_is_no_accuracy_is_refused():
    with pytest.raises(TomflowError, match="nan for slot0"):
        search(lambda stories: [float("nan")] * len(stories), SearchSettings(stories=1))


def looks_in(item, *, listening):
    """Read from the text alone."""
    name, here, (first, *sentences) = item.question.split()[2], True, item.context[:-1].split(". ")
    old = new = believed = first.split()[-1]
    for words in map(str.split, sentences):
        if words[1] == "moves":
            new = words[-1]
            believed = new if here else old
        elif words[0] == name and "told" not in words:
            here = words[1] == "returns"
        elif words[0] == name and listening:
            believed = new if words[-1] == "truth" else old
    return believed


def test_playroom_stories_with_telling_have_right_answers_and_held_out_plots():
    settings = SearchSettings(stories=2, nodes=Playroom.most_nodes)
    found = search(lambda stories: [1 - story[0].context.count("told") / 7 for story in stories], settings, Playroom)
    tests, training = [*found.items, *playroom_told.generate(300, "test")], playroom_told.generate(600, "train")
    for item in tests + training:
        assert item.answer == looks_in(item, listening=True)
        decisive = item.answer != looks_in(item, listening=False)
        assert item.tags["told"] == ("decisive" if decisive else "incidental" if "told" in item.context else "absent")
        assert item.tags["events"] == "7"
    assert {item.tags["told"] for item in tests} == {"decisive", "incidental", "absent"}
    assert 2 * sum(item.tags["belief"] == "true" for item in tests) == len(tests)
    assert not {item.tags["skeleton"] for item in tests} & {item.tags["skeleton"] for item in training}
