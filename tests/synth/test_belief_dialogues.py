import random
import re
from collections import Counter
from itertools import groupby, permutations
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tomflow_benchmarks.baselines import baselines
from tomflow_data.overlap import Corpus, closest_matches
from tomflow_synth.belief_dialogues import SETTINGS, generate
from tomflow_synth.dialogues.utterances import TOPICS, VALUES, tell
from tomflow_synth.dialogues.world import Conversation, Turn, belief, statements
from tomflow_synth.splits import NAMES

SPLITS = ("train", "test")
NAME = re.compile(rf"\b(?:{'|'.join(NAMES['train'] + NAMES['test'])})\b")
PEOPLE = NAMES["train"][:4]


class Line(NamedTuple):
    where: str
    who: str = ""
    words: str = ""
    roster: set | None = None
    """Who is seen to be there."""


def parse(text):
    """The lines, everyone's names, and the participant's."""
    opening, _, body = text.partition("\n\n")
    first, rest = opening.split(". ", 1)
    you = "".join(re.findall(r"(?:You are|Your name is) (\w+)", rest))
    start = re.search(r"(?:At first|begins with) (.*?)\.", opening)[1]
    rosters = zip(re.findall(r"#\w+", opening) or [""], re.split(r"#main,|;", start), strict=True)
    lines = [Line(where, roster=set(NAME.findall(names))) for where, names in rosters]
    for row in body.splitlines():
        where, who, words = re.fullmatch(r"(?:\[(.*?)\] )?(\w+): (.*)", row).groups("")
        roster = {you, *NAME.findall(words)} if "(you " in words else None
        lines.append(Line(where, you if who == "You" else who, words, roster))
    return lines, sorted(set(NAME.findall(first))), you


def is_in(lines, where, person):
    for line in reversed([line for line in lines if line.where == where]):
        if line.roster is not None:
            return person in line.roster
        if line.who == person and "(" in line.words:
            return not re.search(r"\((leaves|drops|quits)", line.words)
    return False


def seen_by(lines, people, person):
    """The transcript that a person could write. On arriving they note who is there."""
    kept = []
    for number, line in enumerate(lines):
        if recipient := NAME.findall(line.where):
            kept += [line] * (person in (line.who, *recipient))
        elif is_in(lines[:number], line.where, person):
            kept.append(line)
        elif is_in(lines[: number + 1], line.where, person):
            kept.append(line._replace(roster={each for each in people if is_in(lines[: number + 1], line.where, each)}))
    return kept


def heard(lines, people, chain, topic):
    for person in chain:
        lines = seen_by(lines, people, person)
    pattern = rf"{topic} (?:is|takes place) (.*?)(?: instead)?\."
    return [(found[1], line.words) for line in lines if (found := re.search(pattern, line.words))]


def reader(lines, people, chain, topic):
    return next((value for value, _ in reversed(heard(lines, people, chain, topic))), "")


@st.composite
def conversations(draw):
    setting, person = draw(st.sampled_from(SETTINGS)), st.sampled_from(PEOPLE)
    count = 1 + (setting == "channels")
    start = [sorted(draw(st.sets(person)) | {PEOPLE[group]}) for group in range(count)]
    kinds = ["leave", "leave", "chat", "aside", "state", "change", "relay"]
    step = st.tuples(st.sampled_from(kinds), person, st.integers(0, count - 1), st.just("") | person)
    inside, turns = [set(members) for members in start], []
    for number, (kind, speaker, group, to) in enumerate(draw(st.lists(step, min_size=6, max_size=16))):
        if kind == "leave" or speaker not in inside[group]:
            turns.append(Turn("leave" if speaker in inside[group] else "join", speaker, group=group))
            inside[group] ^= {speaker}
        else:
            to = to if count > 1 and to != speaker else ""
            turns.append(Turn(kind, speaker, f"in room {number}", "ball" * (kind == "aside"), group, to))
    return Conversation(PEOPLE, start, turns), PEOPLE[0] * (setting == "participant")


@settings(max_examples=150)
@given(conversations(), st.sampled_from(SPLITS))
def test_the_solver_agrees_with_nested_replays_of_any_conversation(drawn, split):
    conversation, you = drawn
    lines, people, _ = parse(tell(random.Random(0), conversation, split, "gala", you))
    said = statements(conversation)
    for order in (0, 1, 2):
        for chain in permutations(PEOPLE, order):
            assert belief(said, [you, *chain] if you else chain) == reader(lines, people, chain, "gala")


@pytest.mark.parametrize("split", SPLITS)
def test_answers_tags_and_guesses_follow_from_the_text(split):
    for item in generate(90, split):
        lines, people, you = parse(item.context)
        (topic,) = set(TOPICS[split]) & set(re.findall(r"\w+", item.question))
        chain, kind = NAME.findall(item.question), item.tags["type"]
        fact, thought = (reader(lines, people, each, topic) for each in ([], chain))
        assert item.tags["setting"] == ("participant" if you else "channels" if "#" in item.context else "observer")
        assert item.foil in set(item.options) - {item.answer}
        assert len(set(item.options)) == len(item.options)
        assert kind.startswith("access") == (fact in item.question)
        if chain:
            assert item.tags["access"] == ("accessible" if thought == fact else "inaccessible")
            assert item.tags["order"] == str(len(chain))
        if kind.endswith("list"):
            aware = [each for each in people if each != you and reader(lines, people, [each], topic) == fact]
            assert NAME.findall(item.answer) == aware
            assert bool(re.search("apart from you|other than yourself", item.question)) == bool(you)
            assert not item.details
        elif kind.endswith("binary"):
            assert item.answer == ("yes" if thought == fact else "no")
            assert item.details == {"reality": ["yes"]}
        else:
            assert item.answer in ([thought] if thought else [f"{chain[-1]} has no idea", f"{chain[-1]} could not say"])
            named = re.findall("|".join(item.options), item.context)
            reality = {"reality": [fact]} if chain else {}
            assert item.details == {"first place": named[:1], "last place": named[-1:], **reality}


def test_nobody_with_no_idea_or_mere_hearsay_is_asked_about_what_another_missed():
    cases = Counter()
    for item in generate(240, "test"):
        if (item.tags["order"], item.tags["access"]) == ("2", "inaccessible"):
            lines, people, _ = parse(item.context)
            (topic,) = set(TOPICS["test"]) & set(re.findall(r"\w+", item.question))
            told = heard(lines, people, NAME.findall(item.question)[:1], topic)
            assert any(value == told[-1][0] and "Passing on" not in words for value, words in told)
            cases[told[-1][0] == item.foil] += 1
    assert min(cases[True], cases[False]) > 10


def test_a_conversation_asks_each_type_and_groups_all_but_the_fact():
    for cluster, group in groupby(generate(6, "test"), lambda item: item.cluster):
        items = list(group)
        assert len({tuple(item.tags.values()) for item in items}) == len(items) == 11
        assert [(item.metric, item.units) for item in items] == [("fact", {})] + [("accuracy", {"all": cluster})] * 10


@pytest.mark.lengthy
def test_no_blind_strategy_beats_chance():
    scores = baselines(generate(1000, "test"))
    assert set(scores) == {"accuracy", "fact", "all"}
    assert {"Reality", "First place", "Last place"} < set(scores["accuracy"])
    for found in scores.values():
        assert all(abs(score - found["Chance"]) < 0.05 for score in found.values())


def test_it_is_seeded_and_repeats_nothing():
    items = generate(300, "train")
    assert generate(30, "train") == items[:330]
    assert len({item.item_id for item in items}) == len({(item.context, item.question) for item in items}) == len(items)


def test_the_splits_share_no_thing_no_wording_and_no_story():
    train, test = (generate(150, split) for split in SPLITS)
    things = [{*TOPICS[split], *VALUES[split]["when"], *VALUES[split]["where"]} for split in SPLITS]
    assert not things[0] & things[1]
    assert not runs(train) & runs(test)
    corpora = [Corpus((item.item_id, item.context, item.context) for item in items) for items in (test, train)]
    assert not [match for match in closest_matches(*corpora) if match.is_copy]


def runs(items):
    texts = {text for item in items for text in (item.context, item.question)}
    split = [re.findall(r"\w+", text.lower()) for text in texts]
    return {tuple(words[start : start + 4]) for words in split for start in range(len(words) - 3)}
