"""The methods find what is planted in trained weights."""

import pytest

import tomflow
from studies import new_study, run

BY_LUCK = {"permuted", "asymmetry", "grpo"}
"""Whether training plants these varies most with the seed, and another processor's rounding acts as another seed."""


@pytest.mark.slow
def test_the_planted_truths_are_found(tmp_path):
    study = new_study(tmp_path / "study", "validation")
    run(study, "snakemake", "report")
    found = tomflow.load_results(study).validation
    missed = set(found.filter(holds=False)["check"])
    assert found["check"].n_unique() == 13
    assert not missed - BY_LUCK
    assert len(missed) <= 1
