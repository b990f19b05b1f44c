import sys

import pytest

from studies import new_study, run

pytestmark = pytest.mark.lengthy
UNSET = ("env", "--unset=OMP_WAIT_POLICY")


def test_the_jobs_of_a_run_wait_without_spinning_unless_the_user_says_otherwise(tmp_path):
    study = new_study(tmp_path / "study")
    with (study / "Snakefile").open("a") as file:
        file.write('rule say:\n    shell: "echo policy=$OMP_WAIT_POLICY"\n')
    assert "policy=PASSIVE" in run(study, *UNSET, "snakemake", "say").stdout
    assert "policy=ACTIVE" in run(study, "snakemake", "say", OMP_WAIT_POLICY="ACTIVE").stdout


def test_a_command_sets_the_policy_before_torch_reads_it(tmp_path):
    code = "from tomflow import cli; cli.app = lambda: __import__('torch'); cli.main()"
    assert "GOMP_SPINCOUNT = '0'" in run(tmp_path, *UNSET, sys.executable, "-c", code, OMP_DISPLAY_ENV="verbose").stdout
