"""Searches, retellings, GRPO, inverse planning and games in a study: with the tiny model, and with planted ones."""

import json
import re
import zlib
from pathlib import Path

import polars as pl
import pytest
from mlflow import MlflowClient

import tomflow
from browsing import unpacked
from pages import Page
from services import service
from studies import edit, manifest, new_study, one, rules_run, run, run_here
from tomflow.steps.data.jobs import read_items
from tomflow_benchmarks.catalog import BENCHMARKS

pytestmark = pytest.mark.slow

TINY = {"source": "tiny-random"}


def value(table, metric, **where):
    return table.filter(metric=metric, **where)["value"].item()


@pytest.fixture(scope="module")
def tiny_study(tmp_path_factory, mirror):
    study = new_study(tmp_path_factory.mktemp("beyond") / "study", "beyond")
    edit(
        study,
        {
            "models": {"smol": TINY},
            "training.lora.rank": 4,
            "training.sft": {"examples": 48, "epochs": 6, "learning_rate": 2e-2},
            "training.grpo": {"examples": 8, "format": "answer", "max_tokens": 24, "learning_rate": 1e-3},
            "training.arms": {
                "tuned": {"data": "belief_basics"},
                "pure": {"data": "false_belief", "grpo": "from_base"},
            },
            "benchmarks.belief_stories.stories": 4,
            "benchmarks.false_belief.stories": 2,
            "benchmarks.belief_dialogues.stories": 3,
            "benchmarks.searched.search": {"against": "smol.tuned.sft.seed0", "stories": 3, "nodes": 4},
            "benchmarks.prose.stories": 2,
            "benchmarks.prose.retold_by": {"model": {"source": "./writer"}, "attempts": 1, "max_tokens": 8},
            "benchmarks.mmtom_qa": {"stories": 3, "per_story": 1, "inverse_planning": True},
            "benchmarks.worded": {"source": "mmtom_qa", "stories": 2, "per_story": 1, "inverse_planning": True},
            "benchmarks.worded.modes": ["generate"],
            "benchmarks.worded.templates": {name: f"{{story}} {{question}} {{options}} {name}" for name in "ab"},
            "benchmarks.repeated_games": {"sets": 6, "rounds": 3},
        },
    )
    run(
        study, "python", "-c", "import pathlib, tomflow_models.tiny as t; t.build_tiny_model(pathlib.Path('writer'), 1)"
    )
    assert "grpo" in run(study, "tomflow", "check", TOMFLOW_MIRROR=mirror).stdout
    done = run(study, "snakemake", "all", TOMFLOW_MIRROR=mirror)
    assert {"grpo", "search", "searched_requests", "retelling"} <= set(rules_run(done))
    return study


def test_every_part_is_scored_for_every_checkpoint_and_shown(tiny_study):
    results = tomflow.load_results(tiny_study)
    for benchmark, metric in [
        ("false_belief", "scenario"),
        ("belief_dialogues", "all"),
        ("searched", "search_gap"),
        ("prose", "template_accuracy"),
        ("mmtom_qa", "planned_accuracy"),
        ("mmtom_qa", "planning_gap"),
        ("repeated_games", "knowing_doing_gap"),
    ]:
        rows = results.scores.filter(benchmark=benchmark, metric=f"{metric}_likelihood").drop_nulls("ci_low")
        assert len(rows) == 4, (benchmark, metric)
    own = results.scores.filter(checkpoint="smol.base", benchmark="mmtom_qa")
    planned, direct, gap = (value(own, f"{m}_likelihood") for m in ("planned_accuracy", "accuracy", "planning_gap"))
    assert gap == pytest.approx(planned - direct)
    who = set(results.references.filter(benchmark="belief_stories")["who"])
    assert {"Reality", "First place", "Last place", "Most frequent answer"} <= who
    text = Page(results.report.read_text()).text
    assert all(each in text for each in ("A* minus random", "By inverse planning", "Tabular learner", "or GRPO"))
    assert "repeated_games" in unpacked(results.report.with_name("items.html").read_text())["texts"]
    assert not rules_run(run(tiny_study, "snakemake", "all"))


def test_grpo_is_compared_with_what_it_started_from_and_tracked(tiny_study):
    effects = tomflow.load_results(tiny_study).effects.filter(stage="grpo")
    assert set(effects.select("arm", "baseline").rows()) == {
        ("pure", "smol.base"),
        ("tuned", "smol.base"),
        ("tuned", "smol.tuned.sft"),
    }
    training = tomflow.load_results(tiny_study).training.drop_nulls("reward_verdict")
    assert set(training["checkpoint"]) == {"smol.tuned.grpo.seed0", "smol.pure.grpo.seed0"}
    rewards = pl.read_parquet(one(tiny_study, "results/train/smol.pure.seed0.grpo/*/curves.parquet"))["reward"]
    assert training.filter(checkpoint="smol.pure.grpo.seed0")["first_reward"].item() == pytest.approx(rewards[0])
    assert "adapter" in manifest(tiny_study, "smol.tuned.seed0.grpo")["inputs"]
    assert "adapter" not in manifest(tiny_study, "smol.pure.seed0.grpo")["inputs"]
    client = MlflowClient(f"sqlite:///{tiny_study}/mlflow.db")
    runs = {
        r.info.run_name: r.data for r in client.search_runs([client.get_experiment_by_name("beyond").experiment_id])
    }
    assert runs["smol.tuned.grpo.seed0"].tags["parent_checkpoint"] == "smol.tuned.sft.seed0"
    assert runs["smol.pure.grpo.seed0"].tags["parent_checkpoint"] == "smol.base"
    assert {"reward", "repeated_games/regret_likelihood"} <= runs["smol.pure.grpo.seed0"].metrics.keys()


def test_no_effect_is_tested_on_stories_that_were_chosen_for_failure(tiny_study):
    results = tomflow.load_results(tiny_study)
    assert set(results.effects.filter(benchmark="searched")["metric"]) == {
        f"{name}_likelihood" for name in ("accuracy", "both_right", "gold_share")
    }
    assert "prose" not in results.effects["benchmark"]
    assert "2 stories were not retold" in Page(results.report.read_text()).text


def test_planning_is_neither_a_template_nor_the_models_own_choice(tiny_study):
    results = tomflow.load_results(tiny_study)
    assert set(results.templates.select("metric", "template").rows()) == {("accuracy_generation", t) for t in "ab"}
    assert results.formats.filter(benchmark="worded")["likelihood"].to_list() == [None] * 4


def test_shards_give_the_same_games_and_plans(tmp_path, mirror, monkeypatch):
    monkeypatch.setenv("TOMFLOW_MIRROR", str(mirror))
    benchmarks = {
        "mmtom_qa": {"stories": 2, "per_story": 1, "inverse_planning": True},
        "repeated_games": {"sets": 6, "rounds": 2, "reasoning": "before", "reasoning_tokens": 2},
    }
    tables = []
    for jobs in (1, 2):
        study = new_study(tmp_path / str(jobs))
        changes = {"models.tiny.inference.jobs": jobs, "benchmarks": benchmarks}
        edit(study, changes | dict.fromkeys(["training", "probing", "grading"]))
        run_here(study)
        tables.append(tomflow.load_results(study).scores)
    assert tables[0].equals(tables[1])


def test_planted_hosted_models(tmp_path):
    """The reteller keeps each sentence but breaks up its words, and knows the answers to every other story."""
    golds = {}
    for item in BENCHMARKS["belief_stories"].load(Path()).items:
        golds[item.context, item.question] = item.answer, int(item.cluster.rpartition("/")[2]) % 2

    def respond(call):
        if "Retell this story" in call.prompt:
            return call.prompt.rpartition("Story: ")[2].replace(" the ", " that same ")
        if "Rounds in all" in call.prompt:
            return re.search(r", (\w) or", call.prompt)[1]
        story, question, *options = call.prompt.removesuffix("\nAnswer:").split("\n")
        if call.body["model"] != "reteller":
            return "AB"[zlib.crc32(call.prompt.encode()) // 8 % 2]
        gold, knows = golds[story.replace(" that same ", " the "), question.removeprefix("Question: ")]
        return next(line[0] for line in options if (line[3:] == gold) == bool(knows))

    study = new_study(tmp_path / "study")
    with service(respond) as server:
        subject, reteller = ({"source": name, "api": {"base_url": server.url}} for name in ("first", "reteller"))
        benchmarks = {
            "belief_stories": {"stories": 10},
            "prose": {"source": "belief_stories", "stories": 10, "rewrites": "belief_stories"},
            "searched": {"source": "belief_stories", "search": {"against": "first.base", "stories": 8, "nodes": 16}},
            "repeated_games": {"sets": 6, "rounds": 4},
        }
        benchmarks["prose"]["retold_by"] = {"model": reteller, "attempts": 1}
        edit(study, {"models": {"first": subject}, "benchmarks": benchmarks})
        edit(study, dict.fromkeys(["training", "probing", "grading"]))
        assert {"hosted_search", "hosted_retelling"} <= set(rules_run(run(study, "snakemake", "all")))
        hosted = ("--engine", "openai", "--base-url", server.url, "--model", "first")
        played = run(study, "sh", "-c", f"tomflow answer repeated_games --only '*/0' {' '.join(hosted)} > played.jsonl")
    results = tomflow.load_results(study)

    prose = read_items(one(study, "results/data/prose.retelling/*"))
    assert {item.tags["retold"] for item in prose} == {"yes", "no"}
    for item in prose:
        assert (item.tags["retold"] == "yes") == (" that same " in item.context) == bool(int(item.cluster[5:]) % 2)
    compared = results.rewrites.filter(metric="accuracy_generation")
    assert compared["n_items"].item() == sum(item.tags["retold"] == "yes" for item in prose)

    # A model that answers by chance fails some stories, which both searches find.
    own = results.scores.filter(benchmark="searched")
    assert value(own, "searched_accuracy_generation") < 0.3 > value(own, "random_search_accuracy_generation")
    assert value(own, "accuracy_generation") > 0.35
    calls = manifest(study, "searched.search")["facts"]["calls"]
    assert calls == {"search": 8 * 16 * 6, "random": 8 * 16 * 6}

    games = results.scores.filter(pl.col("metric").str.starts_with("regret"), benchmark="repeated_games")
    assert games.select("n_items", "n_unparsed").rows() == [(6, 0)]
    assert not played.stdout
    graded = run(study, "tomflow", "grade", "repeated_games", "--only", "*/0", "--responses", "played.jsonl")
    assert 0 < json.loads(graded.stdout)["regret"] < 1
