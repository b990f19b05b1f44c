"""Models against each other, in a study without training. Each model's answers are planted."""

import json
import random

import numpy as np
import polars as pl
import pytest
from scipy import stats

import tomflow
from invoking import write_lines
from reporting import reported, settings
from services import service
from studies import run_here
from tomflow.commands.design import design_warnings
from tomflow.runtime.planning import make_plan, warnings_of
from tomflow.study.model_pairs import manner_of
from tomflow.study.schema import Study
from tomflow.study.settings_file import validated
from tomflow_core.errors import TomflowError
from tomflow_core.manners import differing

STORIES = 60
BELIEFS = ("false", "true")


def is_right(model, story, belief):
    """`naive` always names the new place, and `contrary` the old one."""
    chance = {"able": 0.9, "naive": belief == "true", "contrary": belief == "false"}[model]
    return random.Random(f"{model}{story}{belief}").random() < chance


def respond(call):
    story, belief = call.prompt.partition("Story ")[2].partition(".")[0].split()
    return "A" if is_right(call.body["model"], story, belief) == (belief == "false") else "B"


def claim(*contrasts):
    return {"says": "So.", "contrasts": [{"benchmark": "minds", "expect": "increase"} | each for each in contrasts]}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    rows = [
        {"pair": n, "story": f"Story {n} {belief}.", "question": "Where?", "options": ["attic", "garden"]}
        | {"answer": "attic" if belief == "false" else "garden", "belief": belief}
        for n in range(STORIES)
        for belief in BELIEFS
    ]
    write_lines(folder / "minds.jsonl", rows)
    with service(respond) as server:
        models = {name: {"source": name, "api": {"base_url": server.url}} for name in ("able", "naive", "contrary")}
        models["able"]["against"] = "naive"
        models["contrary"]["api"]["options"] = {"top_p": 0.5}
        claims = {
            "leads": claim({"model": "able"}),
            "both": claim({"model": "able"}, {"model": "contrary", "against": "able"}),
        }
        study = {"name": "models", "models": models, "benchmarks": {"minds": {"source": "minds.jsonl"}}}
        (folder / "params.yaml").write_text(json.dumps(study | {"stats": {"claims": claims}}))
        run_here(folder)
    return tomflow.load_results(folder)


@pytest.mark.lengthy
def test_the_effect_is_the_paired_t_test_over_stories(results):
    means = {
        model: [np.mean([is_right(model, n, belief) for belief in BELIEFS]) for n in range(STORIES)]
        for model in ("able", "naive")
    }
    test = stats.ttest_rel(means["able"], means["naive"])
    row = results.effects.filter(condition="able.base", metric="accuracy_generation").row(0, named=True)
    assert [row[name] for name in ("effect", "ci_low", "ci_high")] == pytest.approx(
        [np.mean(means["able"]) - 0.5, *test.confidence_interval()]
    )
    names = ("against", "baseline", "baseline_model", "arm", "n_seeds", "n_clusters", "declared", "asked_differently")
    assert [row[name] for name in names] == ["model", "naive.base", "naive", None, None, STORIES, True, None]
    assert row["ability"] + row["habit"] == pytest.approx(row["effect"])
    assert row["ability_ci_low"] > 0.25 > row["detectable"] > 0


@pytest.mark.lengthy
def test_matched_pairs_are_compared_too(results):
    pairs = results.effects.filter(condition="able.base", metric="both_right_generation")
    both = np.mean([all(is_right("able", n, belief) for belief in BELIEFS) for n in range(STORIES)])
    assert pairs["effect"].item() == pytest.approx(both)
    beliefs = {row["condition"]: row for row in results.beliefs.to_dicts()}
    able, naive = beliefs["able.base"], beliefs["naive.base"]
    assert (able["baseline"], naive["baseline"]) == ("naive.base", None)
    assert able["d_prime_change"] == pytest.approx(able["d_prime"] - naive["d_prime"])


@pytest.mark.lengthy
def test_a_claim_about_several_models_has_one_verdict_and_no_word_of_seeds(results):
    assert results.claims.select("claim", "model", "condition_model", "outcome", "verdict").rows() == [
        ("leads", "able", "able", "supported", "supported"),
        ("both", "able, contrary", "able", "supported", "contradicted"),
        ("both", "able, contrary", "contrary", "contradicted", "contradicted"),
    ]
    assert results.claims["asked_differently"].to_list() == [None, None, "api.options"]
    assert set(results.effects.filter(pl.col("asked_differently").is_not_null())["condition"]) == {"contrary.base"}
    assert not results.claims["statement"].str.contains("one seed").any()


def test_a_claim_on_an_arm_and_on_a_model_has_a_verdict_for_each_trained_model_and_counts_each_test_once(tmp_path):
    models = {"a": {"source": "tiny-random", "against": "b"}, "b": {"source": "tiny-random"}}
    both = claim({"arm": "tom", "benchmark": "deduction"}, {"model": "a", "benchmark": "deduction"})
    given = settings({"tom": {"data": "belief_basics"}}, ["deduction"], models, stats={"claims": {"c": both}})
    skills = {"a.base": 0.7, "a.tom.sft": 0.94, "b.base": 0.5, "b.tom.sft": 0.2}
    claims = reported(tmp_path, given, lambda label, _: skills[label.condition])[0].tables["claims"]
    assert claims.select("model", "condition", "baseline", "verdict").rows() == [
        ("a", "a.tom.sft", "a.base", "supported"),
        ("a", "a.base", "b.base", "supported"),
        ("b", "b.tom.sft", "b.base", "contradicted"),
        ("b", "a.base", "b.base", "contradicted"),
    ]
    assert claims["p_adjusted"].min() == pytest.approx(3 * claims["p_value"].min(), abs=0)


def planned(models, *contrasts, **entry):
    models = {name: {"source": "tiny-random"} | own for name, own in models.items()}
    given = {"name": "s", "models": models, "benchmarks": {"minds": {"source": "deduction", **entry}}}
    given["stats"] = {"claims": {"c": claim(*contrasts)} if contrasts else {}}
    return make_plan(validated("params.yaml", Study, given))


HOSTED = {"api": {"base_url": "http://127.0.0.1:1/v1"}, "against": "b"}


@pytest.mark.parametrize(
    ("own", "contrast", "message"),
    [
        ({"against": "a"}, None, "models.a is against itself"),
        ({"against": "bb"}, None, "models.a.against has bb, which is none of the study's models. Did you mean b?"),
        ({}, {"model": "a"}, "does not say which model a is compared with"),
        ({}, {"model": "a", "against": "a"}, "compares a thing with itself"),
        ({}, {"model": "c", "against": "a"}, "has c, which is none of the study's models"),
        ({}, {"model": "a", "against": "untrained"}, "has untrained, which is none of the study's models"),
        ({}, {"model": "a", "arm": "tom"}, "must name either an `arm`"),
        ({}, {}, "must name either an `arm`"),
        ({"against": "b"}, {"model": "a", "stage": "dpo"}, "`stage` and `same_source` are for an arm"),
        (HOSTED, {"model": "a"}, "Add `generate` to benchmarks.minds.modes"),
        (HOSTED, {"model": "a", "metric": "accuracy_likelihood"}, "a is hosted and gives no likelihoods"),
    ],
)
def test_what_cannot_be_compared_is_refused_before_anything_runs(own, contrast, message):
    with pytest.raises(TomflowError) as error:
        planned({"a": own, "b": {}}, *([] if contrast is None else [contrast]), modes=["choice"])
    assert message in str(error.value)


def test_a_model_may_be_named_as_a_stage_is():
    plan = planned({"sft": {}, "untrained": {}}, {"model": "untrained", "against": "sft"})
    assert plan.of_kind("estimates")[0].settings["models"]["untrained"]["rivals"] == ["sft"]


def test_check_warns_of_models_that_are_asked_differently_or_never_alike():
    assert warnings_of(planned({"a": {"against": "b"}, "b": {}})) == []
    (warning,) = warnings_of(planned({"a": {"against": "b", "format": "chat"}, "b": {}}))
    assert warning.startswith("a and b are asked in different ways on minds (format).")
    (warning,) = warnings_of(planned({"a": {"against": "b"}, "b": {"system_prompt": "Be brief."}}))
    assert "(system_prompt)" in warning
    (warning,) = warnings_of(
        planned({"a": HOSTED, "b": {"format": "chat"}}, modes=["choice", "generate"], options="text")
    )
    assert "(options)" in warning
    (warning,) = warnings_of(planned({"a": HOSTED, "b": {}}, modes=["choice"]))
    assert warning.startswith("a and b will not be compared on minds")


def test_a_language_is_part_of_how_a_model_is_asked():
    given = {"name": "s", "models": {"a": {"source": "tiny-random"}}, "benchmarks": {"b": {"source": "mine.csv"}}}
    usual, english, italian = (
        manner_of(Study.model_validate(given | {"language": code}), "a", "b") for code in (None, "en", "it")
    )
    assert (differing(usual, english), differing(usual, italian)) == ([], ["language"])
    assert len(italian["language"]) < 20


def test_check_names_a_claim_about_models_that_the_test_is_too_small_for():
    study = planned({"a": {"against": "b"}, "b": {}}, {"model": "a", "expect": "no_change"}, stories=20).study
    (warning,) = design_warnings(study, {})
    assert "takes at least 59 independent stories, and minds has 20" in warning


def test_comparing_two_models_asks_neither_again():
    before, after = (planned({"a": own, "b": {}}) for own in ({}, {"against": "b"}))
    changed = {job.kind for job in after.jobs.values() if job.fingerprint != before.jobs[job.id].fingerprint}
    assert {"estimates"} <= changed <= {"estimates", "item_scores", "page"}
