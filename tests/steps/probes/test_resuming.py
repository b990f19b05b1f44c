import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from every_step import scripted_models
from studies import CHECKOUT, edit
from tomflow.runtime import layout
from tomflow.runtime.planning import load_plan
from tomflow.runtime.runner import run_job
from tomflow_core.store import read_manifest
from tomflow_probe.linear import probe
from tomflow_probe.settings import ProbeSettings


def test_an_interrupted_job_fits_only_the_other_layers_and_writes_the_same_files(tmp_path):
    shutil.copy(CHECKOUT / "studies/smoke.yaml", tmp_path / "params.yaml")
    tasks = {name: {"benchmark": "belief_basics", "label": "belief"} for name in ("first", "second")}
    edit(tmp_path, {"training": None, "probing.stages": ["base"], "probing.tasks": tasks})
    fitted = []

    def interrupting(done, total, note):
        if (done, note) == (2, "layers of second"):
            raise KeyboardInterrupt

    with chdir(tmp_path), scripted_models():
        plan = load_plan()
        (job,) = plan.of_kind("probes")
        for each in plan.up_to(job).jobs.values():
            run_job(plan, each, lambda *_: None)
        unbroken = read_manifest(job.directory).outputs
        job.manifest.unlink()
        with pytest.raises(KeyboardInterrupt):
            run_job(plan, job, interrupting)
        (half_written,) = Path().glob("work/train/*/*/2.parquet")
        half_written.write_bytes(half_written.read_bytes()[:-100])
        run_job(plan, job, lambda done, total, note: fitted.append(note))
        assert fitted == ["layers of first", "layers of second"]
        assert read_manifest(job.directory).outputs == unbroken
        assert not list(layout.TRAINER_STATE.iterdir())


@pytest.mark.lengthy
def test_layers_that_are_fitted_in_several_processes_give_the_same_rows():
    states = np.random.default_rng(0).normal(size=(5, 80, 32)).astype(np.float32)
    given = (states, list("ab" * 40), [str(item // 4) for item in range(80)], ProbeSettings(folds=2))
    assert_frame_equal(probe(*given, cpus=2), probe(*given), check_exact=True)
