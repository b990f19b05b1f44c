import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomflow_synth import belief_basics, deduction, implicature
from tomflow_synth.one_room import Enter, Leave, Put, simulate

PEOPLE = ["a", "b", "c"]


@given(st.lists(st.tuples(st.sampled_from(PEOPLE), st.none() | st.sampled_from(["box", "jar", "bag"])), max_size=15))
def test_a_belief_is_the_last_move_that_its_whole_chain_saw(steps):
    events, moves, away = [Put("a", "start")], [("start", set())], set()
    for person, container in steps:
        if container and person not in away:
            events.append(Put(person, container))
            moves.append((container, set(away)))
        else:
            events.append(Enter(person) if person in away else Leave(person))
            away ^= {person}
    beliefs = simulate(PEOPLE, events)
    assert len(beliefs) == 1 + 3 + 6
    for chain, place in beliefs.items():
        assert place == next(container for container, absent in reversed(moves) if not absent & set(chain))


def test_belief_answers_follow_from_the_text_alone():
    for item in belief_basics.generate(300, "test"):
        before, _, after = item.context.partition(" moves ")
        first, last = re.search(r"(in the \w+) while", before)[1], "in " + re.search(r"to (the \w+)", after)[1]
        asked = re.findall(r"(?<!^)\b[A-Z]\w+", item.question)
        missed = any(before.count(f"{name} leaves") > before.count(f"{name} comes back") for name in asked)
        assert (item.answer, item.foil) == ((first, last) if missed else (last, first))
        assert item.tags == {"order": str(len(asked)), "belief": "false" if missed else "true"}
        assert f"{asked[-1]} leaves" in item.context  # So having left is no shortcut.


def test_belief_basics_are_balanced():
    items = belief_basics.generate(300, "test")
    assert set(Counter((item.tags["order"], item.tags["belief"]) for item in items).values()) == {300}
    assert sum(item.options[0] == item.answer for item in items) == len(items) / 2


def test_deductions_follow_from_the_text_alone():
    items = deduction.generate(300, "test")
    for item in items:
        facts = set(re.search(r"It is (.*)\.$", item.context)[1].split(" and "))
        rules = re.findall(r"If it is (.*?), then it is (\w+)", item.context)
        follows = [then for when, then in rules if any(set(way.split(" and ")) <= facts for way in when.split(" or "))]
        assert len(rules) == 5
        assert item.answer.split(" and ") == follows
        assert len(set(item.foil.split(" and ")) - set(follows)) == len(follows)
    assert 120 < sum(item.options[0] == item.answer for item in items) < 180


def test_implicature_is_balanced_and_its_test_questions_are_unseen():
    train, test = implicature.generate(300, "train"), implicature.generate(30, "test")
    assert Counter(item.answer for item in test) == {"yes": 30, "no": 30}
    assert len({item.cluster for item in test}) == 30
    said = [{line for item in items for line in re.findall(r'"(.*?)"', item.context)} for items in (train, test)]
    assert not said[0] & said[1]


@pytest.mark.parametrize("generator", [belief_basics, deduction, implicature])
def test_generators_are_seeded_and_their_splits_share_no_story(generator):
    train, test = generator.generate(200, "train"), generator.generate(200, "test")
    assert generator.generate(100, "train") == train[: len(train) // 2]
    assert not {item.context for item in train} & {item.context for item in test}
    assert len({(item.context, item.question) for item in train}) == len(train)
