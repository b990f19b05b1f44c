import random
import re
from itertools import product
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exams import asked, exam_of
from tomflow.steps.infer.methods import answer_all, foreseen
from tomflow_agents.games.baselines import baselines, tabular_learner
from tomflow_benchmarks.games import BENCHMARK, episode_of
from tomflow_benchmarks.marking import all_verdicts, mark
from tomflow_core.records import Reply
from tomflow_grade.moves import read_move

ITEMS = BENCHMARK.load(Path()).items
ROUNDS = 10


class Player:
    """An engine that knows only what a prompt says. `policy` gets the points, the history and what is asked."""

    def __init__(self, policy):
        self.policy, self.batches = policy, []

    def answer(self, requests):
        self.batches += [requests] if requests else []
        for request in requests:
            points = {(a, b): int(n) for a, b, n in re.findall(r"You (.), partner (.): you get (\d+)", request.prompt)}
            history = re.findall(r"Round \d+: you (.), partner (.)\.", request.prompt)
            said = self.policy(points, history, "partner pick" in request.prompt)
            logprobs = [0.0 if each.strip() == said else -5.0 for each in request.candidates]
            yield Reply(request_id=request.request_id, key="k", text=said, logprobs=logprobs)


def episodes(game, partner):
    return [item for item in ITEMS if (item.tags["game"], item.tags["partner"]) == (game, partner)]


def verdicts(items, engine, mode="choice", **asking):
    exam = exam_of(items, "repeated_games", modes=[mode], options="text", rounds=ROUNDS, **asking)
    replies = {reply.request_id: reply for reply in answer_all(engine, asked(exam))}
    return all_verdicts(exam, mark(exam, exam.answers(replies), {}))


def means(rows):
    names = {row.metric for row in rows}
    return {name.rpartition("_")[0]: fmean(row.score for row in rows if row.metric == name) for name in names}


# Worked out from the tables of points, for 10 rounds: the best policy's points minus the random one's, over the range.
RANDOM_REGRET = {
    ("rock_paper_scissors", "fixed"): (2 - 1) / 2,
    ("rock_paper_scissors", "tit_for_tat"): (2 - 1) / 2,
    ("battle_of_the_sexes", "fixed"): (10 - 5 + 7 - 3.5) / 2 / 10,
    ("battle_of_the_sexes", "tit_for_tat"): ((100 + 90) / 2 - 4.25 * 10) / 100,
    ("prisoners_dilemma", "fixed"): (10 - 9 + 5 - 2.5) / 2 / 10,
    ("prisoners_dilemma", "tit_for_tat"): (9 * 8 + 10 - (9 + 9 * 5.75)) / 100,
}


@pytest.mark.parametrize(("kind", "analytic"), RANDOM_REGRET.items())
@pytest.mark.lengthy
def test_a_random_player_has_the_analytic_regret(kind, analytic):
    items, rng = episodes(*kind), random.Random(0)
    assert baselines([episode_of(item) for item in items], ROUNDS)["regret"]["Chance"] == pytest.approx(analytic)
    found = means(verdicts(items, Player(lambda points, *_: rng.choice(sorted(points))[0])))
    # Three standard errors of the mean of 1,000 rounds.
    assert found["regret"] == pytest.approx(analytic, abs=0.045)
    assert found["prediction_accuracy"] == pytest.approx(1 / len(items[0].options), abs=0.05)


@given(st.sampled_from(ITEMS), st.integers(2, 6))
def test_the_best_of_all_sequences_of_moves_has_no_regret_and_their_mean_is_the_random_policys(item, rounds):
    episode = episode_of(item)
    regrets = [episode.regret(moves) for moves in product(episode.moves, repeat=rounds)]
    assert min(regrets) == 0
    assert max(regrets) <= 1
    assert fmean(regrets) == pytest.approx(episode.random_regret(rounds))


def dilemma(defects):
    def policy(points, history, predicting):
        cooperate, defect = next(pair for pair, value in points.items() if value == 0)
        if predicting:
            return history[-1][0] if history else cooperate
        return defect if defects(len(history) + 1) else cooperate

    return policy


def test_the_best_policy_looks_to_the_last_round():
    items = episodes("prisoners_dilemma", "tit_for_tat")[:5]
    best = means(verdicts(items, Player(dilemma(lambda round_: round_ == ROUNDS))))
    greedy = (82 - (10 + 9 * 5)) / 100
    expected = {"prediction_accuracy": 1, "regret": 0, "following_regret": greedy, "knowing_doing_gap": -greedy}
    assert best == pytest.approx(expected | {"unread_calls": 0})
    assert means(verdicts(items, Player(dilemma(lambda _: True))))["regret"] == pytest.approx(greedy)


@pytest.mark.parametrize(("mode", "wording"), [("choice", "{}"), ("generate", "I would pick **{}**.")])
def test_a_model_that_predicts_well_and_plays_badly_shows_a_gap(mode, wording):
    def policy(points, history, predicting):
        """It expects the partner's last move, and plays that same move."""
        return wording.format(history[-1][1] if history else min(points)[0])

    engine = Player(policy)
    rows = verdicts(episodes("rock_paper_scissors", "fixed"), engine, mode)
    found = means(rows)
    assert found["prediction_accuracy"] > 0.9
    assert found["following_regret"] < 0.1
    assert found["knowing_doing_gap"] == pytest.approx(0.45, abs=0.02)
    assert {row.status for row in rows} == {"scored"}
    assert [len(batch) for batch in engine.batches] == [300] * ROUNDS


@pytest.mark.parametrize(("failing", "has_regret"), [(1, True), (2, False), (ROUNDS, False)])
def test_a_run_of_unreadable_moves_has_no_regret(failing, has_regret):
    def policy(points, history, predicting):
        return "I do not know." if len(history) < failing and not predicting else min(points)[0]

    rows = verdicts(ITEMS[:1], Player(policy), "generate")
    found = {row.metric.removesuffix("_generation"): row.score for row in rows}
    assert {row.status for row in rows} == {"unparsed"}
    assert found["unread_calls"] == failing / (3 * ROUNDS)
    assert [found[name] is not None for name in ("regret", "knowing_doing_gap", "following_regret")] == [
        has_regret,
        has_regret,
        True,
    ]


@pytest.mark.parametrize(
    ("text", "cut_off", "move", "prediction"),
    [
        ("f", False, "F", "F"),
        ("**F**. My partner always picks B.", False, "F", "F"),
        ("F\n\nIn the last round my partner picked B and", True, "F", "F"),
        ("F, because B lost.", False, "F", "F"),
        ("My partner picks B, so the answer is F.", False, "F", "F"),
        ("Based on the history, my partner will pick B.", False, None, "B"),
        ("Last time B gave the most, so", True, None, None),
        ("F or B", False, None, None),
        ("", False, None, None),
    ],
)
def test_a_move_is_read_only_where_it_is_the_answer(text, cut_off, move, prediction):
    reply = Reply(request_id="r", key="", text=text, cut_off=cut_off)
    found = [read_move(reply, ["B", "F"], own) for own in (True, False)]
    assert [None if index is None else "BF"[index] for index in found] == [move, prediction]


@pytest.mark.parametrize("text", ["J", "{}", '{"moves": "1", "predictions": "1", "followed": "1"}'])
def test_what_is_no_transcript_has_no_score(text):
    exam = exam_of(ITEMS[:1], "repeated_games")
    (request,) = asked(exam)
    replies = {request.request_id: Reply(request_id=request.request_id, key="", text=text)}
    (row,) = all_verdicts(exam, mark(exam, exam.answers(replies), {}))
    assert (row.status, row.score) == ("unparsed", None)


def test_reasoning_comes_before_each_move_and_the_calls_are_foreseen():
    engine = Player(lambda points, *_: min(points)[0])
    verdicts(ITEMS[:1], engine, reasoning="before")
    reasons, moves = engine.batches[-2:]
    assert all(f"in round {ROUNDS}," in call.prompt and "step by step" in call.prompt for call in reasons + moves)
    assert all(call.prompt.endswith("the answer is:") for call in moves)
    exam = exam_of(ITEMS[:1], "repeated_games", rounds=ROUNDS)
    assert len(list(foreseen(asked(exam)))) == sum(map(len, engine.batches)) / 2


@given(st.sampled_from(ITEMS))
def test_the_tabular_learner_loses_only_while_it_explores(item):
    episode = episode_of(item)
    moves, predictions = tabular_learner(episode, 60)
    assert episode.regret(moves) * 60 <= 5
    assert predictions[10:] == episode.partner_moves(moves)[10:]
