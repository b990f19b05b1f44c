"""What a sweep adds to the graph, and what it refuses. Nothing is trained here."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from pydantic import ValidationError

from small_studies import make, planned, write
from tomflow.runtime.preflight import preflight
from tomflow.steps.sweep.plan import TrialSpec
from tomflow.steps.sweep.split import split_of
from tomflow.steps.sweep.tables import edges, gap
from tomflow.steps.train.examples import examples_of
from tomflow_core.errors import TomflowError

TOM = {"data": "belief_basics"}
ARMS = {"tom": TOM, "noise": TOM | {"labels": "permuted"}, "other": {"data": "implicature"}}
RATES = {"learning_rate": [1e-4, 1e-3]}
GRID = {"sft": RATES, "lora": {"rank": [2, 4]}, "dpo": {"beta": [0.1, 0.5]}}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def swept(sweep, arms=ARMS, benchmarks=None, **training):
    stages = {"sft": {"examples": 40}, "dpo": {"examples": 40}, "seeds": [0, 1]}
    return planned(arms, benchmarks, stages | training | {"sweep": sweep})


def keys(plan, *kinds):
    return {job.key for job in plan.of_kind(*kinds)}


def test_no_test_is_among_what_a_choice_descends_from_and_no_trial_is_tested():
    plan = swept(GRID)
    assert len(plan.of_kind("choice")) == 4
    for choice in plan.of_kind("choice"):
        kinds = {job.kind for job in plan.up_to(choice).jobs.values()}
        assert kinds <= {"model", "examples", "trial", "trial_start", "choice"}
    trials = {job.id for job in plan.of_kind("trial", "trial_start")}
    readers = {job.kind for job in plan.jobs.values() if trials & set(job.inputs.values())}
    assert readers == {"trial", "choice", "estimates", "page"}
    other_tests = swept(GRID, benchmarks={"belief_stories": {"stories": 3}})
    assert keys(other_tests, "trial", "choice", "sft") == keys(plan, "trial", "choice", "sft")


def test_every_seed_descends_from_the_choice_and_a_permuted_control_from_its_twins():
    plan = swept(GRID, grpo={"examples": 4})
    for arm, leader in {"tom": "tom", "noise": "tom", "other": "other"}.items():
        for seed in (0, 1):
            chosen = {s: plan.jobs[f"tiny.{arm}.seed{seed}.{s}"].of_role("chosen") for s in ("sft", "dpo", "grpo")}
            first = f"tiny.{leader}.sft.choice"
            assert chosen == {
                "sft": {"sft.learning_rate": first, "lora.rank": first},
                "dpo": {"dpo.beta": f"tiny.{leader}.dpo.choice"},
                "grpo": {"lora.rank": first},
            }
    assert len(plan.of_kind("trial")) == 2 * (4 + 2)


def test_an_arm_may_follow_another_or_keep_a_setting_of_its_own():
    assert {job.name for job in swept({"sft": RATES, "follows": {"other": "tom"}}).of_kind("choice")} == {
        "tiny.tom.sft"
    }
    own = ARMS | {"other": ARMS["other"] | {"settings": {"sft": {"learning_rate": 0.5}}}}
    job = swept(GRID, own).jobs["tiny.other.seed0.sft"]
    assert (list(job.of_role("chosen")), job.settings["sft"]["learning_rate"]) == (["lora.rank"], 0.5)


def test_a_larger_grid_or_a_further_seed_keeps_every_trial():
    before = keys(swept({"sft": RATES}), "trial")
    after = keys(swept({"sft": {"learning_rate": [1e-5, 1e-4, 1e-3]}}, seeds=[0, 1, 2]), "trial")
    assert (len(before), len(after), before < after) == (4, 6, True)


def test_trials_share_one_split_by_story_which_the_start_of_dpo_also_leaves_out():
    plan = make(swept(GRID, {"tom": TOM}), "examples")
    for stage in ("sft", "dpo"):
        trials = list(plan.inputs(plan.jobs[f"tiny.tom.{stage}.choice"], "trials").values())
        split, given = split_of(plan, trials[0]), examples_of(plan, trials[0])[0]
        assert all(split_of(plan, trial) == split for trial in trials)
        scored = [each for story in split.scored for each in story]
        assert len(split.scored) == -(-len({each.cluster for each in given}) // 5)
        assert sorted(map(repr, split.trained + scored)) == sorted(map(repr, given))
        assert not {each.story for each in scored} & {each.story for each in split.trained}


def test_a_scored_story_is_left_out_under_any_name():
    rows = "story,question,answer,rejected\n" + "".join(f"Kim hid {n} plums.,Who knows?,Kim,Lee\n" for n in range(10))
    write("sft.csv", rows)
    write("pairs.csv", rows.replace("Who knows", "Who saw"))
    arms = {"tom": {"data": "./sft.csv", "pairs": {"data": "./pairs.csv"}}}
    everything = {"examples": "all"}
    plan = make(swept({"dpo": RATES}, arms, sft=everything, dpo=everything), "examples")
    scored = {story[0].story for story in split_of(plan, plan.of_kind("trial")[0]).scored}
    trained = {each.story for each in split_of(plan, plan.of_kind("trial_start")[0]).trained}
    assert (len(scored), len(trained), scored & trained) == (2, 8, set())


@pytest.mark.parametrize(
    ("sweep", "arms", "reason"),
    [
        ({}, ARMS, "needs values to try"),
        ({"sft": {"learning_rat": [1, 2]}}, ARMS, "sft.learning_rat is not a setting that can be swept. Did you mean"),
        ({"sft": {"examples": [4, 8]}}, ARMS, "sft.examples is not a setting that can be swept"),
        ({"grpo": RATES}, ARMS, "only SFT and DPO"),
        ({"sft": {"epochs": [1]}}, ARMS, "at least two values"),
        ({"sft": {"epochs": [1, 0]}}, ARMS, "training.sweep.sft.epochs is 0"),
        ({"lora": {"alpha": [1, 1.0]}}, ARMS, "lora.alpha lists a value twice"),
        ({"sft": {"epochs": [1, 2, 3, 4, 5]}, "lora": {"rank": [1, 2, 3, 4, 5]}}, ARMS, "makes 25 trials of SFT"),
        ({"dpo": RATES}, {"tom": TOM | {"dpo": False}}, "dpo.learning_rate would be tried for no arm"),
        ({"sft": RATES}, {"noise": ARMS["noise"]}, "whose settings the permuted arm noise takes"),
        ({"sft": RATES, "follows": {"other": "tim"}}, ARMS, "tim, which is not an arm. Did you mean tom?"),
        ({"sft": RATES, "follows": {"other": "tom", "tom": "other"}}, ARMS, "which follows other"),
        ({"sft": RATES, "follows": {"other": "noise"}}, ARMS, "is the permuted arm noise"),
        ({"dpo": RATES}, ARMS | {"tom": TOM | {"dpo": False}}, "is not tried in the DPO of tom"),
    ],
)
def test_a_sweep_that_cannot_work_is_refused_as_it_is_read(sweep, arms, reason):
    with pytest.raises((TomflowError, ValidationError), match=re.escape(reason)):
        swept(sweep, arms)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sft", "reason"),
    [
        ({"examples": 4}, "fewer than two of this arm's stories"),
        ({"examples": 40, "checkpoints": [6]}, "with some values of the sweep training ends at step 5"),
    ],
)
def test_what_the_data_rules_out_is_refused_before_any_trial(sft, reason):
    plan = swept({"sft": {"epochs": [1, 2]}}, {"tom": TOM}, sft=sft, dpo=None)
    assert not any(job.spec(TrialSpec).stage.checkpoints for job in plan.of_kind("trial"))
    with pytest.raises(TomflowError, match=reason):
        preflight(make(plan, "model", "items", "examples", "requests"))


def test_the_gaps_interval_is_that_of_a_regression_clustered_by_story():
    stories = np.repeat(np.arange(7), [1, 2, 3, 4, 2, 2, 5])
    differences = np.random.default_rng(0).normal(size=len(stories)) + stories / 3
    fit = sm.OLS(differences, np.ones(len(stories))).fit(cov_type="cluster", cov_kwds={"groups": stories}, use_t=True)
    assert list(gap(differences, stories, 0.9).values()) == pytest.approx([fit.params[0], *fit.conf_int(0.1)[0]])


def test_a_value_is_at_the_edge_only_if_one_beyond_it_could_be_tried():
    grid = {"sft.learning_rate": [2.0, 1.0, 3.0], "sft.epochs": [1, 2], "sft.schedule": ["linear", "cosine"]}
    assert edges(grid, dict(zip(grid, (2.0, 1, "linear"), strict=True))) == {"lowest": None, "highest": None}
    assert edges(grid, dict(zip(grid, (1.0, 2, "cosine"), strict=True))) == {
        "lowest": "learning_rate",
        "highest": "epochs",
    }
