"""A feature is one folder, one rule file and one line."""

import json
import re
import shutil
import sys

import pytest

from every_step import write_study
from studies import CHECKOUT, SMALL, edit, new_study, run
from tomflow.runtime import serving
from tomflow.runtime.features import all_steps, all_tables, function_named, modules
from tomflow.runtime.fingerprints import _files_of, source_version
from tomflow.runtime.planning import load_plan
from tomflow.runtime.runner import run_job
from tomflow.runtime.saved import saved_plan
from tomflow.steps import FEATURES
from tomflow_core.store import NewerFormatError

RULES = CHECKOUT / "workflow" / "rules"


@pytest.fixture
def source(tmp_path):
    """A copy of tomflow to change."""
    for name in ("packages", "workflow", "envs", "studies"):
        shutil.copytree(CHECKOUT / name, tmp_path / "source" / name)
    shutil.copy(CHECKOUT / "Snakefile", tmp_path / "source")
    return tmp_path / "source"


def test_each_folder_is_listed_and_has_its_rule_file_with_a_rule_for_each_step():
    folders = {path.parent.name for path in CHECKOUT.glob("packages/tomflow/steps/*/plan.py")}
    assert folders == set(FEATURES) == {path.stem for path in RULES.iterdir()}
    for feature, module in zip(FEATURES, modules("plan"), strict=True):
        wired = re.findall(r'^rule (\w+):\n.*\n.*\n.*plan.inputs\("\1"\)', (RULES / f"{feature}.smk").read_text(), re.M)
        assert sorted(set(wired) - {serving.RULE}) == sorted(step.kind for step in module.STEPS)


def test_a_rule_that_is_made_from_a_local_one_says_so_again_since_snakemake_does_not_pass_that_on():
    text = "".join(path.read_text() for path in RULES.iterdir())
    blocks = re.findall(r"^(use )?rule (\w+).*:\n((?:    .*\n)+)", text, re.M)
    local = {name for used, name, body in blocks if not used and "localrule: True" in body}
    heirs = ["localrule: True" in body for used, name, body in blocks if used and name in local]
    assert heirs
    assert all(heirs)


def test_no_step_or_table_is_declared_twice_and_every_function_exists():
    assert len(all_steps()) == sum(len(module.STEPS) for module in modules("plan"))
    assert len(all_tables()) == sum(len(module.TABLES) for module in modules("tables"))
    assert all(callable(function_named(name)) for s in all_steps().values() for name in (s.run, s.check) if name)
    assert all(hasattr(module, "notes") or hasattr(module, "section") for module in modules("report"))


def test_a_job_is_shown_nothing_that_its_fingerprint_lacks(tmp_path, monkeypatch):
    monkeypatch.chdir(write_study(tmp_path))
    plan, seen = load_plan(), []
    monkeypatch.setattr("tomflow.steps.infer.jobs.requests", seen.append)
    for name in ("worded.items", "worded.plain.requests"):
        run_job(plan, plan.jobs[name], lambda *_: None)
    assert list(seen[0].graph.jobs) == ["worded.items", "worded.plain.requests"]
    assert not hasattr(seen[0].graph, "study")


def test_a_newer_saved_plan_is_refused(tmp_path, monkeypatch):
    (tmp_path / "plan.json").write_text('{"format": 3}')
    monkeypatch.setenv("TOMFLOW_PLAN", str(tmp_path / "plan.json"))
    with pytest.raises(NewerFormatError, match="has format 3"):
        saved_plan()


def test_a_module_that_does_not_exist_has_no_version():
    with pytest.raises(Exception, match=r"tomflow\.steps\.gone"):
        source_version("tomflow.steps.gone")


def test_every_data_file_counts_as_part_of_some_package():
    root = CHECKOUT / "packages"
    packages = [".".join(path.parent.relative_to(root).parts) for path in root.glob("**/__init__.py")]
    listed = run(root, "git", "ls-files", "--cached", "--others", "--exclude-standard").stdout.splitlines()
    data = {root / name for name in listed if not name.endswith((".py", "py.typed"))}
    assert data
    assert data - {file for package in packages for file in _files_of(package)} == set()


@pytest.mark.lengthy
def test_an_edit_reruns_the_cheap_steps_that_import_it_and_no_other(source, tmp_path):
    study = write_study(tmp_path / "study")
    script = "import json; from tomflow.runtime.planning import load_plan as p; "
    script += "print(json.dumps({job.key: job.kind for job in p().jobs.values()}))"

    def planned():
        return json.loads(run(study, sys.executable, "-c", script, PYTHONPATH=source / "packages").stdout)

    def rerun_after(*paths):
        before = planned()
        for path in paths:
            path.write_text(path.read_text() + "\n# A comment.\n")
        return {kind for key, kind in planned().items() if key not in before}

    assert rerun_after(source / "packages/tomflow_core/spreadsheets.py") == {"page"}
    assert rerun_after(source / "packages/tomflow/steps/steering/report.html.jinja") >= {"page"}
    assert rerun_after(source / "packages/tomflow_stats/reliability.py") == {"estimates", "item_scores", "page"}
    cheap = {"lexicon", "overlap", "people", "verdicts", "agreement", "estimates", "item_scores", "browser", "page"}
    assert rerun_after(*source.glob("packages/**/*.py")) == cheap


@pytest.mark.slow
def test_without_its_folder_its_rule_file_and_its_line_a_feature_is_gone(source, tmp_path):
    shutil.rmtree(source / "packages/tomflow/steps/overlap")
    (source / "workflow/rules/overlap.smk").unlink()
    listing = source / "packages/tomflow/steps/__init__.py"
    listing.write_text(listing.read_text().replace('    "overlap",\n', ""))
    study = new_study(tmp_path / "study")
    edit(study, SMALL | {"tracking.mlflow": False})
    run(study, "snakemake", "all", PYTHONPATH=source / "packages")
    assert {path.stem for path in study.glob("results/tables/*.csv")} == {*all_tables(), "paper"} - {"overlap"}
    assert "Copies found" not in (study / "results/report/index.html").read_text()
