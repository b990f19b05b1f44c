from collections import defaultdict
from random import Random
from statistics import mean

import pytest

from apartments import TYPES, WHICH, Heedless, Planner, credit, random_item, request_for, solve
from tomflow_agents import planning
from tomflow_benchmarks import mmtom_qa
from tomflow_core.records import Reply

CONTEXT = (
    "What's inside the apartment: The apartment consists of a kitchen and a bedroom. "
    "The kitchen has a fridge, a stove, a microwave, and a table. The stove holds an apple. "
    "The bedroom has a desk with a book on it. "
    "Actions taken by Ada: Ada starts in the kitchen. She opens and closes the stove, and nears the fridge."
)
GOALS = (WHICH, ["Ada has been trying to get an apple.", "Ada has been trying to get a book."])


def belief(goal="a book", place="fridge"):
    options = [f"Ada thinks that the {goal.split()[1]} is {word}inside the {place}." for word in ("", "not ")]
    return f"If Ada has been trying to get {goal}, {WHICH}", options


def shown(question):
    calls = planning.calls(request_for(CONTEXT, *question))
    return [" | ".join([*call.prompt.splitlines()[2:4], call.candidates[0].strip()]) for call in calls]


def scores(question, values):
    request = request_for(CONTEXT, *question)
    ids = [call.request_id for call in planning.calls(request)]
    replies = {i: Reply(request_id=i, key="k", logprobs=[value]) for i, value in zip(ids, values, strict=True)}
    return planning.conclude(request, replies).logprobs


@pytest.mark.parametrize("kind", TYPES)
def test_a_rational_policy_solves_each_type_and_a_heedless_one_only_ties(kind):
    items = [random_item(kind, Random(seed)) for seed in range(25)]
    assert {item.options.index(item.answer) for item in items} == {0, 1}
    assert {credit(Planner(), item) for item in items} == {1}
    assert {credit(Heedless(), item) for item in items} == {0.5}


def test_a_belief_narrows_with_what_has_been_seen_and_no_sooner():
    before = "Belief (it may be in): bedroom: desk; kitchen: fridge, microwave, stove | State: in the kitchen"
    found = "Belief (has seen it in): kitchen: stove | State: in the kitchen"
    missed = "Belief (it may be in): bedroom: desk; kitchen: fridge, microwave | State: in the kitchen"
    assert shown(GOALS) == [
        line
        for after in (found, missed)
        for line in (
            f"{before} | walk to the stove",
            f"{before}, at the stove | open the stove",
            f"{after}, at the open stove | close the stove",
            f"{after}, at the stove | walk to the fridge",
        )
    ]


def test_a_condition_changes_the_belief_about_its_own_object_only():
    lines = shown((f"If Ada think there isn't a book inside the microwave, {WHICH}", GOALS[1]))
    assert lines[:4] == shown(GOALS)[:4]
    assert lines[4:] == [line.replace(", microwave", "") for line in shown(GOALS)[4:]]


def test_a_goal_scores_the_sum_of_its_steps():
    assert scores(GOALS, [-1, -2, -4, -8, -0.5, -0.25, -1, -1]) == [-15, -2.75]
    first, second = scores(GOALS, [-0.1, -0.2, -0.3, 0, -0.3, -0.2, -0.1, 0])
    assert first == second


@pytest.mark.parametrize(
    ("desk", "microwave", "fridge", "expected"),
    [(-1, -2, -3, [-2, -3]), (-1, -3, -2, [-3, -2]), (-1, -3, -3, [-3, -3])],
)
def test_a_place_is_believed_in_if_removing_it_costs_most(desk, microwave, fridge, expected):
    for line, removed in zip(shown(belief()), ("desk", "microwave", "fridge"), strict=True):
        assert removed not in line.split(" | ")[0]
    assert scores(belief(), [desk, microwave, fridge]) == expected


def test_the_only_place_left_is_compared_with_removing_nothing():
    assert [line.split(" | ")[0].split("): ")[1] for line in shown(belief("an apple", "stove"))] == [
        "kitchen: stove",
        "nowhere",
    ]


def test_calls_ask_for_mean_log_probabilities_under_the_request_s_id():
    calls = planning.calls(request_for(CONTEXT, *GOALS))
    assert [call.request_id for call in calls] == [f"q#{number}" for number in range(8)]
    assert {(call.mode, call.per_token, call.method, call.candidates[0][0]) for call in calls} == {
        ("choice", True, "", " ")
    }
    reply = solve(Planner(), CONTEXT, *GOALS)
    assert (reply.request_id, reply.key) == ("q", "")
    assert "close the stove, walk to the fridge" in reply.reasoning


def test_an_unread_question_has_no_calls_and_no_scores():
    request = request_for(CONTEXT.replace("apple", "anvil"), *GOALS)
    reply = planning.conclude(request, {})
    assert planning.calls(request) == reply.logprobs == []
    assert 'unknown word: "an anvil"' in reply.reasoning


def test_a_score_that_is_not_finite_is_an_error():
    with pytest.raises(ValueError, match="q#1: the policy must give one finite score"):
        scores(belief(), [-1, float("nan"), -1])


@pytest.mark.lengthy
def test_a_rational_policy_answers_the_real_questions(mirror):
    credits = defaultdict(list)
    for item in mmtom_qa.load(mirror / "mmtom_qa").items:
        credits[item.tags["type"]].append(credit(Planner(), item))
    # A quarter of type 1.3 ends with closing a container, which says nothing about any other place.
    assert {kind: mean(credits[kind]) > (0.78 if kind == "1.3" else 0.9) for kind in TYPES} == dict.fromkeys(
        TYPES, True
    )
