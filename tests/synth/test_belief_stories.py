import re
from collections import Counter
from functools import cache
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replay import read, replay
from tomflow_benchmarks.baselines import baselines
from tomflow_data.overlap import Corpus, closest_matches
from tomflow_synth import belief_stories
from tomflow_synth.stories.chains import BIT, CHAINS
from tomflow_synth.stories.narration import LEXICONS
from tomflow_synth.stories.world import FACTS, Carry, Change, Enter, Leave, Put, Tell, World, belief

generate = cache(belief_stories.generate)
START = {"room": "hall", "container": "box", "state": "red"}
ANN, BEN, CAT, DAN, EVE = range(5)


def world_after(events, *, start=START, visible=True):
    world = World(start, visible=visible)
    for event in events:
        world.apply(event)
    return world


def believed(world, *chains, fact="container"):
    return [belief(world.moments, chain, fact) for chain in chains]


def is_open(world, chain, fact="container"):
    return bool(world.unclear[fact] & BIT[chain])


people, rooms = st.integers(0, 4), st.sampled_from(["hall", "attic"])
containers, states = st.sampled_from(["box", "jar", "bag"]), st.sampled_from(["red", "blue", "green"])
twists = {"watcher": st.none() | people, "distracted": st.none() | people}
claims = st.fixed_dictionaries({"state": states}) | st.fixed_dictionaries({"room": rooms, "container": containers})
any_event = st.one_of(
    st.builds(Enter, people, rooms),
    st.builds(Leave, people),
    st.builds(Carry, people, rooms, containers),
    st.builds(Put, people, containers, **twists),
    st.builds(Change, people, states, **twists),
    st.builds(Tell, people, st.none() | people, claims, **twists),
).filter(lambda event: getattr(event, "watcher", None) is None or event.watcher != event.distracted)


@settings(max_examples=100, deadline=None)
@given(st.lists(any_event, min_size=3, max_size=12), st.booleans(), st.sampled_from(FACTS))
def test_every_belief_is_a_replay_of_what_its_chain_perceived(events, visible, fact):
    world = world_after(events, visible=visible)
    for chain in CHAINS:
        expected = replay(START, events, chain, fact, visible=visible)
        assert belief(world.moments, chain, fact) == expected
        assert bool(world.holding(fact, world.facts[fact]) & BIT[chain]) == (expected == world.facts[fact])


def test_a_distracted_person_learns_nothing_at_any_order_and_is_thought_to_know():
    world = world_after([Put(ANN, "jar", distracted=BEN)])
    assert believed(world, (BEN,), (BEN, ANN), (BEN, CAT, ANN), (BEN, ANN, CAT, DAN)) == ["box"] * 4
    assert believed(world, (), (ANN, BEN), (ANN, BEN, CAT)) == ["jar"] * 3


def test_a_watcher_knows_who_saw_and_is_thought_not_to_know():
    world = world_after([Leave(BEN), Leave(CAT), Put(ANN, "jar", watcher=BEN)])
    assert believed(world, (BEN,), (BEN, ANN), (ANN, BEN), (BEN, CAT)) == ["jar", "jar", "box", "box"]


def test_a_lie_deceives_its_listener_and_not_the_liar():
    world = world_after([Leave(BEN), Put(ANN, "jar"), Tell(ANN, BEN, {"room": "hall", "container": "bag"}, lie=True)])
    assert believed(world, (BEN,), (ANN, BEN), (BEN, ANN)) == ["bag"] * 3
    assert believed(world, (), (ANN,), (CAT, ANN), (CAT, BEN)) == ["jar", "jar", "jar", "box"]


@pytest.mark.parametrize(("visible", "seen"), [(True, "blue"), (False, "red")])
def test_only_a_visible_state_shows_and_only_when_the_object_does(visible, seen):
    world = world_after([Leave(BEN), Change(ANN, "blue"), Enter(BEN, "hall")], visible=visible)
    assert believed(world, (BEN,), fact="state") == ["red"]
    world.apply(Put(ANN, "jar"))
    assert believed(world, (BEN,), (ANN, BEN), fact="state") == [seen] * 2


def test_those_left_behind_know_the_room_and_are_not_asked_the_container():
    world = world_after([Enter(BEN, "attic"), Leave(DAN), Carry(ANN, "attic", "bag")])
    assert believed(world, (CAT,), (BEN,), (DAN,), fact="room") == ["attic", "attic", "hall"]
    assert [is_open(world, chain) for chain in [(CAT,), (BEN,), (ANN, DAN)]] == [True, False, False]
    assert [is_open(world, chain, "room") for chain in [(CAT, BEN), (BEN, CAT), (CAT, EVE)]] == [True, True, False]


@pytest.mark.parametrize("news", [Tell(ANN, BEN, {"room": "hall", "container": "jar"}), Put(ANN, "bag")])
def test_who_learns_of_a_missed_move_is_not_asked_about_those_who_may_have_seen_it(news):
    world = world_after([Leave(BEN), Put(ANN, "jar"), Leave(CAT), Enter(BEN, "hall"), news])
    assert [is_open(world, chain) for chain in [(BEN, CAT), (BEN, ANN), (ANN, CAT)]] == [True, False, False]
    world.apply(Enter(CAT, "hall"))
    world.apply(Put(ANN, "box"))
    assert not is_open(world, (BEN, CAT))


@pytest.mark.parametrize(("split", "stories"), [("train", 2000), ("test", 1000)])
@pytest.mark.lengthy
def test_answers_and_tags_follow_from_the_text_alone(split, stories):
    for item in generate(stories, split)[:1800]:
        names, start, visible, events = read(item.context, LEXICONS[split])
        chain = [names.index(word) for word in item.question.split() if word in names]
        fact = next((fact for fact in ("room", "container") if fact in item.question), "state")
        remembered = bool(re.search(r"(first|begin with)\?", item.question))
        gold = replay(start, [] if remembered else events, chain, fact, visible=visible)
        real = replay(start, events, [], fact, visible=visible)
        assert item.answer.split()[-1] == gold
        assert not is_open(world_after(events, start=start, visible=visible), tuple(chain), fact)
        assert item.details["reality"][0].split()[-1] == real
        assert item.tags["order"] == str(len(chain))
        assert item.tags["belief"] == ("none" if not chain else "true" if gold == real else "false")
        assert sorted(item.options) == sorted({item.answer, item.foil})
        honest = [event for event in events if not getattr(event, "lie", False)]
        deceived = not remembered and replay(start, honest, chain, fact, visible=visible) != gold
        assert item.tags["lie"] == ("absent" if honest == events else "decisive" if deceived else "incidental")
        mentions = re.findall(rf"\b(?:{gold}|{item.foil.split()[-1]})\b", item.context)
        assert len(set(mentions)) == 2
        assert [item.details[key][0].split()[-1] for key in ("first place", "last place")] == [
            mentions[0],
            mentions[-1],
        ]


def test_every_kind_of_event_occurs_and_makes_sense():
    kinds = Counter()
    for item in generate(1000, "test")[::6]:
        assert item.context.count(".") <= 15
        _, start, visible, events = read(item.context, LEXICONS["test"])
        for done, event in enumerate(events):
            if isinstance(event, Tell):
                held = {
                    fact: replay(start, events[:done], [event.person], fact, visible=visible) for fact in event.claim
                }
                assert event.lie == (held != event.claim)
                kinds["room" if event.listener is None else "one", event.lie] += 1
            else:
                kinds[type(event)] += 1
    assert len(kinds) == 9
    assert min(kinds.values()) > 50


def test_every_order_is_balanced_and_every_twist_decides_answers():
    items = generate(1000, "test")
    cells = Counter((item.tags["order"], item.tags["belief"]) for item in items)
    assert cells == {("0", "none"): 2000} | {(order, truth): 500 for order in "1234" for truth in ("true", "false")}
    assert len({(item.tags["order"], item.tags["about"]) for item in items}) == 5 * 4
    for twist in ("watching", "distraction", "lie"):
        assert {item.tags["order"] for item in items if item.tags[twist] == "decisive"} == set("1234")


def test_no_blind_heuristic_is_far_from_chance():
    items = generate(1000, "test")
    scores = baselines(items)["accuracy"]
    for name in ("reality", "first place", "last place"):
        scores[name] = fmean(item.details[name] == [item.answer] for item in items)
    assert scores == pytest.approx(dict.fromkeys(scores, 0.5), abs=0.02)


def test_more_stories_begin_with_the_same_ones():
    items = generate(1000, "test")
    assert belief_stories.generate(50, "test") == items[:300]
    assert len({item.context for item in items}) == 1000
    assert len({item.item_id for item in items}) == len({(item.context, item.question) for item in items}) == 6000


def test_the_splits_share_no_vocabulary_no_wording_and_no_story():
    splits = {"train": generate(2000, "train"), "test": generate(1000, "test")}
    runs = []
    for (split, items), other in zip(splits.items(), ("test", "train"), strict=True):
        texts = {text for item in items[:1800] for text in (item.context, item.question)}
        words = [re.findall(r"\w+", text) for text in texts]
        assert {word for text in words for word in text}.isdisjoint(LEXICONS[other].nouns)
        slots = re.compile(rf"\b(?:[A-Z]\w+|{'|'.join(LEXICONS[split].nouns)})\b")
        runs.append({part for text in texts for part in re.split(r"[.;?] ?", slots.sub("_", text)) if part})
    assert not runs[0] & runs[1]
    train, test = (Corpus((i.cluster, i.context, i.cluster) for i in items) for items in splits.values())
    assert not any(match.is_copy for match in closest_matches(test, train))
