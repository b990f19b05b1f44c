import re
from collections import Counter
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apartments import ORDINALS, WHICH, random_home, random_item, tell
from tomflow_agents.planning.parsing import parse
from tomflow_agents.planning.problem import BeliefQuestion, GoalQuestion, Place, Unreadable
from tomflow_benchmarks import mmtom_qa

GOALS = ["Ada has been trying to get a book.", "Ada has been trying to get a dishbowl."]


def read(contents="", actions="She nears the stove.", question=WHICH, options=GOALS):
    context = (
        "What's inside the apartment: The apartment consists of a bedroom, a bathroom and a kitchen. "
        "The bedroom has a cabinet with a book in it. The bathroom has a cabinet. "
        f"The kitchen has four cabinets, a fridge, a stove, and two tables. {contents} "
        f"Actions taken by Ada: Ada starts in the kitchen. {actions}"
    )
    return parse(context, question, options)


@given(st.integers(0, 2**32).map(Random))
def test_a_told_apartment_is_read_back(random):
    home = random_home(random)
    scene = parse(tell(home, random), WHICH, GOALS)
    assert scene.apartment.contents == {place: set(held) for place, held in home.contents.items()}
    assert (scene.start, scene.steps) == (home.start, home.steps)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The stove holds a plate, and a book and an apple are in the fridge.", "fridge:apple,book stove:plate"),
        ("The stove holds a plate and a book, and an apple is in the fridge.", "fridge:apple stove:book,plate"),
        ("A plate is in the stove, and the first and third cabinets are empty.", "stove:plate"),
        ("The stove and fridge each hold a plate and a book.", "fridge:book,plate stove:book,plate"),
        ("The first to fourth cabinets are empty, except for an apple in the second.", "2nd cabinet:apple"),
        ("One of the tables has two bottles of wine, and the other a wine glass.", "table:bottle of wine,wine glass"),
    ],
)
def test_objects_go_to_their_own_places(text, expected):
    contents = read(text).apartment.contents
    held = [f"{p.name}:{','.join(sorted(things))}" for p, things in contents.items() if things and p.room == "kitchen"]
    assert " ".join(sorted(held)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She goes to the bathroom and nears a cabinet.", "bathroom, bathroom cabinet"),
        ("She goes to the bedroom, preparing to open another cabinet.", "bedroom, bedroom cabinet"),
        ("She nears the bathroom cabinet, then the book.", None),
        ("She nears the bathroom cabinet and walks to the book.", "bathroom, bathroom cabinet, book"),
        (
            "She visits the fourth and first cabinets, opening and closing each.",
            "4th cabinet, open, close, 1st cabinet, open, close",
        ),
        ("She nears the stove. After opening and closing it, she nears the fridge.", "stove, open, close, fridge"),
        ("She opens and closes the stove after opening and closing the fridge.", None),
        ("Before opening and closing the stove, she nears the fridge.", None),
        ("She visits the stove and the fridge, opens it, and closes it.", None),
        ("She opens the stove and closes the fridge.", None),
        ("She is about to open the stove. She nears the fridge.", None),
    ],
)
def test_actions_are_read_in_order_or_not_at_all(text, expected):
    if expected is None:
        with pytest.raises(Unreadable):
            read(actions=text)
    else:
        steps = [str(step) if step.verb == "walk to" else step.verb for step in read(actions=text).steps]
        assert ", ".join(steps).replace("walk to the ", "") == expected


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"contents": "The stove holds no plate."}, "unknown word"),
        ({"contents": "There is a plate."}, "unattached contents"),
        ({"contents": "The first and second cabinets hold a plate and a book."}, "unattached contents"),
        ({"contents": "The stove and the fridge hold a plate, respectively."}, "unattached contents"),
        ({"contents": "A book is in the stove and the fridge and the first cabinet are empty."}, "ambiguous contents"),
        ({"contents": "The stove is empty. The stove holds a plate."}, "contradictory contents"),
        ({"contents": "The fifth cabinet holds a plate."}, "no such place"),
        ({"contents": "The cabinet holds a plate."}, "ambiguous place"),
        ({"actions": "She nears a cabinet."}, "ambiguous place"),
        ({"actions": "She nears the microwave."}, "no such place"),
        ({"actions": "She nears the apple."}, "no such object"),
        ({"actions": "She does the same with the stove."}, "inconsistent actions"),
        ({"actions": "She opens and closes the table."}, "inconsistent actions"),
        ({"actions": "In the bedroom, she nears the cabinet."}, "inconsistent actions"),
        ({"options": [GOALS[0], GOALS[0]]}, "unknown question"),
        ({"options": [GOALS[0], GOALS[1].replace("Ada", "Bob")]}, "unknown question"),
        ({"question": f"If Ada think there isn't an apple inside the stove, {WHICH}"}, "unknown question"),
    ],
)
def test_a_refusal_gives_its_reason(parts, reason):
    with pytest.raises(Unreadable) as refusal:
        read(**parts)
    assert refusal.value.reason == reason


def test_hypotheses_keep_the_order_of_the_options():
    scene = read(question=f"If Ada think there isn't a dish bowl inside the refrigerator, {WHICH}")
    assert scene.question == GoalQuestion(("book", "dish bowl"), ("dish bowl", Place("kitchen", "fridge")))
    options = [f"Ada thinks that the book is {word}inside the cabinet." for word in ("not ", "")]
    scene = read(question=f"If Ada has been trying to get a book, {WHICH}", options=options)
    assert scene.question == BeliefQuestion("book", Place("bedroom", "cabinet"), (False, True))


@given(st.integers(0, 2**32).map(Random), st.text(max_size=20))
def test_junk_is_read_or_refused_but_breaks_nothing(random, junk):
    item = random_item(random.choice(["1.3", "2.1"]), random)
    for _ in range(10):
        texts = [item.context, item.question, *item.options]
        words = texts[which := random.choice([0, 0, 0, 0, 1, 2])].split(" ")
        at = random.randrange(len(words))
        words[at : at + random.randint(0, 3)] = random.sample([junk, *words], random.randint(0, 2))
        texts[which] = " ".join(words)
        with suppress(Unreadable):
            assert parse(texts[0], texts[1], texts[2:]).steps
    with pytest.raises(Unreadable):
        parse(junk, junk, [junk])


@pytest.fixture(scope="module")
def real(mirror):
    scenes, refusals = [], Counter()
    for item in mmtom_qa.load(mirror / "mmtom_qa").items:
        try:
            scenes.append((item, parse(item.context, item.question, item.options)))
        except Unreadable as refusal:
            refusals[refusal.reason] += 1
    return scenes, refusals


def test_nearly_all_real_questions_are_read(real):
    scenes, refusals = real
    assert len(scenes) >= 570
    assert refusals == {
        "contradictory contents": 18,
        "no such object": 2,
        "unattached contents": 2,
        "unclear actions": 1,
        "unknown word": 1,
    }


def test_each_real_room_holds_what_its_paragraph_names(real):
    nouns = r"apple|book|chips|condiment|cupcake|bowl|plate|remote|salmon|water glass|wine glass|wine"
    for item, scene in real[0]:
        opening = r"(?=In the (?:\w+ ?room|kitchen),|(?:The|, the) (?:\w+ ?room|kitchen) (?!cabinet|table|sofa))"
        lines = re.split(opening, item.context.split("Actions taken")[0])[1:]
        assert len(lines) == 4, item.item_id
        for line in lines:
            room = re.search("bedroom|bathroom|kitchen|living room", line)[0]
            held = [thing for p, things in scene.apartment.contents.items() if p.room == room for thing in things]
            assert set(re.findall(nouns, ", ".join(held))) == set(re.findall(nouns, line)), item.item_id


def test_real_steps_go_to_the_named_containers_in_order(real):
    names = "|".join([*ORDINALS, "fridge|stove|microwave|dishwasher"])
    for item, scene in real[0]:
        named = re.findall(names, item.context.split("Actions taken")[1].replace("refrigerator", "fridge"))
        places = [step.target for step in scene.steps if isinstance(step.target, Place)]
        visited = re.findall(names, " ".join(ORDINALS[p.number - 1] if p.number else p.kind for p in places))
        assert list(dict.fromkeys(visited)) == list(dict.fromkeys(named)), item.item_id
        passed = [step.target for step in scene.steps[:-1] if isinstance(step.target, Place)]
        assert set(passed) == {step.target for step in scene.steps if step.verb == "open"}, item.item_id


def test_real_scenes_fit_their_types_which_the_parser_never_sees(real):
    misfits = []
    for item, scene in real[0]:
        question, contents, last = scene.question, scene.apartment.contents, scene.steps[-1]
        gold = item.options.index(item.answer)
        if isinstance(question, BeliefQuestion):
            facts = (last.target == question.place, question.goal in contents[question.place])
            fits = facts == {"1.1": (True, True), "1.2": (True, False), "1.3": (False, True)}[item.tags["type"]]
        else:
            goal, other = question.goals[gold], question.goals[1 - gold]
            fits = (
                not any(goal in contents[step.target] for step in scene.steps if step.verb == "open")
                and {
                    "2.1": question.ruled_out == (other, last.target) and other in contents[last.target],
                    "2.2": goal in contents[last.target],
                    "2.3": last.verb == "close" and other in contents[last.target],
                    "2.4": last.verb == "walk to",
                }[item.tags["type"]]
            )
        misfits += [item.item_id] * (not fits)
    # In these three the text itself departs from the type.
    assert misfits == ["31", "49", "504"]
