"""A study whose arms are trained in different ways."""

import math
from contextlib import chdir

import pytest

import references
import tomflow
from studies import edit, new_study, run_here
from tomflow.steps.infer.engines import checkpoint_of
from tomflow.steps.train.plan import weights_folder
from tomflow_core.records import Reply, Request
from tomflow_core.tables import read_records, read_table
from tomflow_models.encoding import Encoder
from tomflow_models.settings import Checkpoint, Weights

FULL = {"method": "full", "sft": {"learning_rate": 1e-3, "checkpoints": [1]}, "dpo": {"learning_rate": 1e-3}}


@pytest.mark.slow
def test_each_checkpoint_is_tested_with_its_own_weights_and_against_its_own_start(tmp_path):
    study = new_study(tmp_path / "study")
    arms = {"whole": {"data": "implicature", "settings": FULL}, "direct": {"data": "implicature", "dpo": "from_base"}}
    sizes = {"training.sft.examples": 8, "training.dpo.examples": 8, "stats.control": "whole"}
    tests = {"probing": None, "grading": None, "benchmarks": {"deduction": {"stories": 2}}}
    edit(study, {"training.arms": arms} | sizes | tests)
    plan = run_here(study)

    assert set(tomflow.load_results(study).effects.select("condition", "baseline").rows()) == {
        ("tiny.whole.sft", "tiny.base"),
        ("tiny.whole.dpo", "tiny.base"),
        ("tiny.whole.dpo", "tiny.whole.sft"),
        ("tiny.direct.dpo", "tiny.base"),
        ("tiny.direct.dpo", "tiny.whole.dpo"),
    }
    assert "only whole begins with SFT" in (study / "results/report/index.html").read_text()
    with chdir(study):
        sft, dpo = (plan.jobs[f"tiny.whole.seed0.{stage}"] for stage in ("sft", "dpo"))
        assert checkpoint_of(plan, dpo).base.path == weights_folder(sft).absolute()
        assert read_table(dpo.directory / "curves.parquet")["loss"][0] == pytest.approx(math.log(2), abs=1e-4)
        request = read_records(plan.of_kind("requests")[0].directory / "requests.parquet", Request)[0]
        folders = {"sft.step1": weights_folder(sft, 1), "sft": weights_folder(sft), "dpo": weights_folder(dpo)}
        found = set()
        for name, folder in folders.items():
            stored = read_records(plan.jobs[f"tiny.whole.{name}.seed0.replies"].directory / "replies.parquet", Reply)
            (reply,) = (each for each in stored if each.request_id == request.request_id)
            model, spans = (
                references.load(Checkpoint(Weights(folder, ""))),
                Encoder(folder, "plain").candidates(request),
            )
            expected = [references.logprob(model, span.ids, span.start) for span in spans]
            assert reply.logprobs == pytest.approx(expected, abs=1e-3)
            found.add(round(expected[0], 2))
        assert len(found) == len(folders)
