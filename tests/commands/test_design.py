"""What `tomflow check` warns of, and which judges are trusted."""

import shutil

import polars as pl
import pytest

from studies import edit, load_study, new_study, run
from tomflow.commands.design import design_warnings
from tomflow.runtime import bundle
from tomflow.steps.grade.calibrate import AGREEMENT_SCHEMA
from tomflow.steps.stats.trust import trust_in
from tomflow_synth import deduction


@pytest.mark.parametrize(
    ("expect", "stories", "needed"),
    [("no_change", 58, 59), ("no_change", 59, None), ("increase", 5, 6), ("decrease", 6, None)],
)
def test_a_claim_that_no_answers_could_support_is_named(tmp_path, expect, stories, needed):
    shutil.copyfile(bundle.studies()["smoke"], tmp_path / "params.yaml")
    claim = {"says": "So.", "contrasts": [{"arm": "tom", "benchmark": "deduction", "expect": expect}]}
    edit(tmp_path, {"benchmarks.deduction": {}, "stats.claims.c": claim, "training.seeds": [0, 1, 2]})
    warnings = list(
        design_warnings(load_study(tmp_path / "params.yaml"), {"deduction": deduction.generate(stories, "test")})
    )
    ending = f"takes at least {needed} independent stories, and deduction has {stories}."
    assert [(each.startswith("The claim c cannot"), each.endswith(ending)) for each in warnings] == [
        (True, True)
    ] * bool(needed)


@pytest.mark.parametrize(("seeds", "starts"), [(1, ["With one seed"]), (2, ["With two seeds"]), (3, [])])
def test_claims_on_too_few_seeds_are_warned_of(tmp_path, seeds, starts):
    shutil.copyfile(bundle.studies()["smoke"], tmp_path / "params.yaml")
    claim = {"says": "So.", "contrasts": [{"arm": "tom", "benchmark": "deduction", "expect": "increase"}]}
    edit(tmp_path, {"benchmarks.deduction": {}, "stats.claims.c": claim, "training.seeds": list(range(seeds))})
    warnings = design_warnings(load_study(tmp_path / "params.yaml"), {"deduction": deduction.generate(6, "test")})
    assert all(each.startswith(start) for each, start in zip(warnings, starts, strict=True))


@pytest.mark.lengthy
def test_check_names_the_published_claim_that_twenty_metaphors_cannot_decide(tmp_path, mirror):
    study = new_study(tmp_path / "study", "transfer-replication")
    edit(
        study,
        {
            "models.llama.source": "tiny-random",
            "inference.engine": "transformers",
            "grading": {"judge": {"source": "tiny-random"}},
        },
    )
    warnings = [line for line in run(study, "tomflow", "check").stdout.splitlines() if "The claim" in line]
    assert [("dpo_is_selective" in line, "pmm has 20" in line) for line in warnings] == [(True, True)]


GOOD, BAD = {"own": 0.9, "swapped": 0.1}, {"own": 0.9, "swapped": 0.8}


@pytest.mark.parametrize(
    ("lowest", "controls", "withheld"),
    [
        (0.65, [GOOD], False),
        (0.55, [GOOD], True),
        (0.65, [BAD], True),
        (None, [BAD], True),
        (None, [GOOD], False),
        (None, [GOOD, GOOD, BAD], False),
        (None, [GOOD, BAD], True),
    ],
)
def test_a_judge_passes_on_its_kappas_lower_bound_and_on_its_control(lowest, controls, withheld):
    measured = [{"grader": "rubric", "decides": True, "kappa": 0.8, "ci_low": lowest, "n_answers": 50}] * bool(lowest)
    trust = trust_in(pl.DataFrame(measured, schema=AGREEMENT_SCHEMA), "b", [], 0.6, controls)
    assert bool(trust["withheld"].item()) == withheld
