"""The two studies for Llama-3-8B, with a tiny model and small local data in the place of theirs."""

import re

import polars as pl
import pytest
from ruamel.yaml import YAML

import tomflow
from invoking import write_lines
from pages import Page
from studies import edit, new_study, run, run_here
from tomflow.runtime.planning import make_plan
from tomflow.study.schema import Study
from tomflow.study.settings_file import load_settings
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest

pytestmark = pytest.mark.lengthy


def words(*seed):
    return " ".join(re.findall("...", digest(seed)[:12]))


def shrink(study, keep):
    """Only the models, the engine, the data and its sizes change. `keep` names the files that stay."""
    yaml = YAML(typ="safe")
    params = yaml.load(study / "params.yaml")
    params["models"]["llama"] = {"source": "tiny-random"}
    params["inference"]["engine"] = "transformers"
    params["grading"] = {"judge": {"source": "tiny-random", "format": "chat"}, "min_label_probability": 0}
    training, files = params["training"], {}
    for arm in training["arms"].values():
        for materials in (arm, arm.get("pairs", {})):
            for part in (part for part in materials.get("mix", [materials]) if "data" in part):
                names = {"story": "story", "question": "question", "answer": "answer"}
                if "story" not in part.get("columns", {"story": ""}):
                    names = {"prompt": "prompt", "completion": "chosen"}
                names |= part.get("columns", {})
                rows = [
                    {
                        theirs: words(part["data"], ours, n // 2 if ours == "story" else n)
                        for ours, theirs in names.items()
                    }
                    | {"rejected": "no"}
                    for n in range(20)
                ]
                path = files.setdefault(part["data"], write_lines(study / f"{len(files)}.jsonl", rows))
                part.update(data=path.name, config=None, revision="main")
        if "examples" in arm:
            arm["examples"] = 12
    for name, entry in params["benchmarks"].items():
        entry = params["benchmarks"][name] = dict(entry)
        own = entry["stand_in"] = dict(entry["stand_in"]) if "stand_in" in entry else None
        for each in filter(None, (entry, own)):
            each["max_tokens"] = 2
            if each.get("source", name) in keep:
                each["stories"] = 2
            elif not each.get("private"):
                tags = {
                    tag: values if isinstance(values, str) else values[0]
                    for tag, values in each.get("where", {}).items()
                }
                rows = [
                    {"story": words(name, n), "question": "Why?", "options": ["hot", "cold"], "answer": "hot", **tags}
                    | {"dimension": ["belief", "non-literal communication"][n // 2]}
                    for n in range(3)
                ]
                each.update(source=write_lines(study / f"{name}.jsonl", rows).name, where=tags, stories=None)
                each.setdefault("options", "letters")
        if not own:
            del entry["stand_in"]
    return params, lambda: yaml.dump(params, study / "params.yaml")


@pytest.mark.parametrize(("name", "trainings"), [("transfer-replication", (2, 2)), ("transfer-controlled", (40, 35))])
def test_as_shipped_it_plans_on_the_stand_ins(tmp_path, name, trainings):
    study = new_study(tmp_path / "study", name)
    assert sorted(path.name for path in (study / "private").iterdir()) == [
        "participants.csv",
        "pmm.csv",
        "strange_stories.csv",
    ]
    planned = run(study, "snakemake", "--dry-run", "all").stdout
    assert all(
        re.search(rf"^{rule} +{count}$", planned, re.MULTILINE)
        for rule, count in zip(("sft", "dpo"), trainings, strict=True)
    )


@pytest.mark.slow
def test_the_replication_runs_on_a_researchers_own_test_and_lists_its_deviations(tmp_path):
    study = new_study(tmp_path / "study", "transfer-replication")
    params, save = shrink(study, keep=("social_stories", "metaphors"))
    for stage in ("sft", "dpo"):
        params["training"][stage]["epochs"] = 1
    save()
    with (study / "private/strange_stories.csv").open("a") as file:
        file.writelines(
            f"{n},Secret story {n}.,Why?,To be kind.,2 for kindness and 0 for all else.\n" for n in range(3)
        )
    plan = run_here(study)
    results = tomflow.load_results(study)
    page = Page(results.report.read_text()).text
    assert plan.stand_ins == {"pmm": "private/pmm.csv"}
    assert set(results.claims.select("benchmark", "metric").rows()) == {
        ("strange_stories", "rubric_score"),
        ("pmm", "accuracy_generation"),
    }
    assert sorted(results.training.select("n_trained", "n_held_out").rows()) == [(12, 1), (37, 2), (54, 6), (54, 6)]
    assert "Secret story" not in page
    for sentence in (
        "pmm is not your own test: private/pmm.csv is missing or empty",
        *plan.study.stats.published.deviations,
        "models.llama.source is tiny-random, where the recipe has meta-llama/Meta-Llama-3-8B.",
        "training.sft.epochs is 1, where the recipe has 3.",
        "training.arms.tom.examples is 12, where the recipe has 6000.",
        "benchmarks.pmm.max_tokens is 2, where the recipe has 32.",
        "grading.judge.source is tiny-random, where",
        "NEFTune's alpha was 5.",
    ):
        assert sentence in page


@pytest.mark.slow
def test_the_controlled_study_runs_on_the_stand_ins(tmp_path):
    study = new_study(tmp_path / "study", "transfer-controlled")
    params, save = shrink(study, keep=("social_stories", "metaphors"))
    params["training"]["seeds"] = [0, 1]
    params["training"]["sft"].update(examples=16, epochs=1, checkpoints=[1])
    params["training"]["dpo"].update(examples=4, epochs=1)
    save()
    run_here(study)
    results = tomflow.load_results(study)
    assert results.claims["claim"].n_unique() == 5
    assert results.training.filter(pl.col("checkpoint").str.contains("sft")).select(
        "n_trained", "n_steps"
    ).unique().rows() == [(16, 2)]
    assert results.effects.filter(benchmark="pmm", metric="accuracy_likelihood")["against"].value_counts(
        sort=True
    ).rows() == [("untrained", 15), ("control", 13), ("sft", 7), ("permuted", 2)]
    assert results.scores.filter(benchmark="strange_story_literal")["n_items"].max() == 2
    assert set(results.templates["template"]) == {"plain", "short", "told"}
    assert set(results.curves["benchmark"]) == {"strange_stories", "pmm", "false_belief"}
    assert results.people["published"].all()
    assert "Deviations" not in results.report.read_text()


def test_arms_of_equal_tokens_and_a_weighted_mix(study):
    yaml = YAML(typ="safe")
    params = yaml.load(study / "params.yaml")
    mix = [{"data": "deduction", "weight": 3}, {"data": "belief_basics"}]
    params["training"].update(
        sft={"tokens": 8000, "epochs": 1}, arms={"tom": {"data": "belief_basics"}, "both": {"mix": mix}}
    )
    yaml.dump(params, study / "params.yaml")
    plan = make_plan(load_settings(study / "params.yaml", Study))
    assert [job.settings["count"] for job in plan.of_kind("examples")] == [6000, 2000, 8000]
    run_here(study)
    training = tomflow.load_results(study).training
    assert training["n_tokens"].is_between(7500, 8000).all()
    assert training["n_trained"].n_unique() == 2


def test_an_evaluation_only_set_cannot_be_trained_on_as_a_file_of_ones_own(study):
    rows = [
        {"prompt": f"{item.context.upper()}\n{item.question}", "completion": item.answer}
        for item in BENCHMARKS["social_stories"].load(study).items
    ]
    edit(study, {"training.arms.tom.data": write_lines(study / "mine.jsonl", rows).name, "training.sft.examples": 4})
    with pytest.raises(TomflowError, match="holds stories of social_stories, which is for evaluation only"):
        run_here(study)
