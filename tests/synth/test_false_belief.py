import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tomflow_benchmarks.baselines import baselines
from tomflow_data.overlap import Corpus, closest_matches
from tomflow_synth.false_belief import generate
from tomflow_synth.scenarios.sentences import WORDS, tell
from tomflow_synth.scenarios.world import Event, Story, solve

PEOPLE = ("Ann", "Bob", "Cy")
SPLITS = ("train", "test")


def reader(text, person, values):
    """Keeps what one person perceived, each piece dated by when it arose, and goes by the newest."""
    sentences = re.split(r'(?:(?<=\.)|(?<=\.")) ', text)
    clear = re.search(r"They are made of clear glass|storage is transparent", text)
    reads = not re.search(rf"{person} (cannot read|is illiterate)", text)
    evidence, inside, fact, label = {}, True, None, None
    for date, sentence in enumerate(sentences):
        value = next((word for word in re.findall(r"\w+", sentence) if word in values), None)
        mine = re.search(rf"\b{person}\b", sentence)
        if re.search(r"(leaves|steps outside|comes back|returns)\.", sentence):
            inside ^= bool(mine)
        elif re.search(r"sticks a label|a note to", sentence):
            label = None if mine else {date: value}
        elif "whispers" in sentence:
            if sentences[date + 1].startswith(f"Only {person} "):
                evidence[date] = value
        elif "ears alone" in sentence:
            if f"{person}'s ears" in sentence:
                evidence[date] = value
        elif value:
            fact = value
            if inside:
                evidence[date] = fact
        elif mine and re.search("peeks|checks inside" + ("|looks closely|inspects" if clear else ""), sentence):
            evidence[date] = fact
        elif mine and reads and label and re.search("the label too|including the note", sentence):
            evidence |= label
    return fact, evidence[max(evidence)] if evidence else None


@st.composite
def stories(draw):
    person, value = st.sampled_from(PEOPLE), st.sampled_from(["tin", "sack", "vase"])
    kind = st.sampled_from(["leave", "put", "label", "look", "look", "open", "tell"])
    away = draw(st.sets(st.sampled_from(PEOPLE[1:])))
    events = [*(Event("leave", name) for name in sorted(away)), Event("put", "Ann", "tin")]
    for what, who, which, listener in draw(st.lists(st.tuples(kind, person, value, person), min_size=4, max_size=14)):
        if who in away or what == "leave":
            events.append(Event("enter" if who in away else "leave", who))
            away = away ^ {who}
        elif what != "tell" or listener not in {who, *away}:
            events.append(Event(what, who, which, listener))
    glass, illiterate = draw(st.sampled_from(["", "table", "containers"])), draw(st.sampled_from(["", *PEOPLE]))
    return Story(PEOPLE, tuple(events), glass, illiterate)


@settings(max_examples=300)
@given(stories(), st.sampled_from(SPLITS), st.sampled_from(["transfer", "contents"]))
def test_the_solver_agrees_with_a_reader_of_any_story(story, split, task):
    fact, beliefs = solve(story)
    for person in PEOPLE:
        assert reader(tell(story, split, task), person, {"tin", "sack", "vase"}) == (fact, beliefs.get(person))


@pytest.mark.parametrize("split", SPLITS)
def test_answers_tags_and_guesses_follow_from_the_text(split):
    for item in generate(20, split):
        options = {option.split()[-1]: option for option in item.options}
        fact, belief = reader(item.context, re.search(r" ([A-Z]\w+)", item.question)[1], options)
        named = [options[word] for word in re.findall(r"\w+", item.context) if word in options]
        assert item.answer == options[belief]
        assert {item.foil} == set(item.options) - {item.answer}
        assert item.tags["belief"] == ("true" if belief == fact else "false")
        assert item.details == {"reality": [options[fact]], "first place": named[:1], "last place": named[-1:]}


def test_a_scenario_has_each_variant_with_both_beliefs_and_both_roles():
    items = generate(2, "test")
    cells = Counter((item.units["scenario"], item.tags["task"], item.tags["variant"], item.answer) for item in items)
    assert len(cells) == 2 * 5 * 2
    assert set(cells.values()) == {2}
    assert len({tuple(item.tags.values()) for item in items}) == len(items) == 40
    assert all(item.units == {"scenario": item.cluster} for item in items)


@pytest.mark.lengthy
def test_no_blind_strategy_beats_chance():
    scores = baselines(generate(1000, "test"))
    assert set(scores) == {"accuracy", "scenario"}
    assert {"Reality", "First place", "Last place"} < set(scores["accuracy"])
    assert all(abs(score - 0.5) < 0.02 for score in scores["accuracy"].values())
    assert max(scores["scenario"].values()) < 0.01


def test_it_is_seeded_and_repeats_nothing():
    items = generate(300, "train")
    assert generate(30, "train") == items[:600]
    assert len({item.item_id for item in items}) == len({item.context for item in items}) == len(items)


def test_the_splits_share_no_thing_no_wording_and_no_story():
    train, test = (generate(60, split) for split in SPLITS)
    things = [{word for words in WORDS[split].values() for word in words} for split in SPLITS]
    assert not things[0] & things[1]
    assert not runs(train) & runs(test)
    corpora = [Corpus((item.item_id, item.context, item.context) for item in items) for items in (test, train)]
    assert not [match for match in closest_matches(*corpora) if match.is_copy]


def runs(items):
    texts = [re.findall(r"\w+", f"{item.context} {item.question}".lower()) for item in items]
    return {tuple(words[start : start + 3]) for words in texts for start in range(len(words) - 2)}
