"""Nothing private reaches the part of results/ that DVC shares."""

import os
import shutil
from pathlib import Path

import polars as pl
import pytest

from small_studies import make, planned, write
from studies import run
from tomflow.commands.exposure import privacy_problems
from tomflow.commands.prune import prune
from tomflow.runtime import layout
from tomflow.runtime.privacy import is_in_private_folder
from tomflow.runtime.withdrawal import misplaced, withdraw
from tomflow_core.errors import TomflowError
from tomflow_core.store import MANIFEST, read_intact, read_manifest

SECRET = "Nora hides the zebrawood flute under the piano while her brother waters the garden."
OTHER = "The old clock stopped at noon and nobody in the village noticed it for many weeks."
HARMLESS = "story,question,answer\nA dog chased the red ball across a frozen pond.,What?,ball\n"
KEPT = {"kept": {"source": "private/test.csv", "private": True}}
MINE = {"mine": {"data": "train.csv"}}
DATA = ("items", "examples", "requests", "overlap")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("private/test.csv", f"story,question,answer\n{SECRET},Where?,piano\n{OTHER},When?,noon\n")
    write("train.csv", f"{HARMLESS}{SECRET},Where?,piano\n")


def holding(root="results", text="zebrawood"):
    def content(path):
        raw = path.read_bytes()
        return pl.read_parquet(raw).write_json().encode() if raw.startswith(b"PAR1") else raw

    files = (path for path in Path(root).rglob("*") if path.is_file() and not path.is_relative_to(layout.PRIVATE))
    return [path for path in files if text.encode() in content(path)]


@pytest.mark.parametrize("labels", ["gold", "permuted"])
def test_what_the_gate_rejects_is_never_shared_nor_once_the_file_is_mended(labels):
    arms = {"mine": {"data": "train.csv", "labels": labels}}
    with pytest.raises(TomflowError, match="holds 1 story of the benchmark kept") as refusal:
        make(planned(arms, KEPT), *DATA)
    assert "zebrawood" not in str(refusal.value)
    assert not holding()
    write("train.csv", HARMLESS)
    make(planned(arms, KEPT), *DATA)
    assert not holding()
    assert len(list(layout.PRIVATE.glob("data/mine.sft.examples/*/examples.parquet"))) == 2


def test_nor_is_what_the_gate_allows_or_does_not_see():
    make(planned(MINE, KEPT, {"allow_overlap": {"mine": ["kept"]}}), *DATA)
    write("train.csv", f"{HARMLESS}{SECRET},Who?,Nora\n")
    make(planned(MINE, {"kept": KEPT["kept"] | {"stories": 1}}), "examples")
    assert not holding()


def test_the_file_stays_private_when_the_test_leaves_the_study_and_after_pruning():
    make(planned(MINE, KEPT), "items", "examples")
    write("other.csv", f"{HARMLESS}{SECRET},Who?,Nora\n")
    prune(make(planned(MINE | {"new": {"data": "other.csv"}}), "examples"), lambda _: True)
    write("other.csv", f"{HARMLESS}{SECRET},What?,flute\n")
    make(planned({"renamed": {"data": "./train.csv", "examples": 2}, "new": {"data": "other.csv"}}), "examples")
    assert not holding()


def test_what_the_first_release_shared_is_withdrawn_though_the_test_has_left_the_study():
    make(planned(MINE), "examples")
    make(planned(MINE, KEPT), "items")
    assert holding()
    withdraw(plan := planned(MINE))
    assert not holding()
    assert plan.jobs["mine.sft.examples"].manifest.exists()


def test_check_names_each_file_with_a_private_story_that_git_would_commit(tmp_path):
    run(tmp_path, "git", "init", "--quiet")
    write(".gitignore", "/private/\n/results\n")
    write("good.csv", HARMLESS)
    write("sheet.csv", f"id,story,score\na{'0' * 20},{SECRET},1\n")
    grading = {"judge": {"source": "tiny-random", "format": "chat"}, "ratings": ["sheet.csv"]}
    plan = planned(MINE | {"good": {"data": "good.csv"}}, KEPT | {"metaphors": {}}, grading=grading)
    assert [problem.partition(",")[0] for problem in privacy_problems(plan)] == [
        f"{name} holds a story of the private benchmark kept" for name in ("sheet.csv", "train.csv")
    ]
    write(".gitignore", "/private/\n*.csv\n")
    assert not privacy_problems(plan)


def test_privacy_moves_only_the_examples_and_changes_no_fingerprint():
    arms = MINE | {"built": {"data": "deduction", "examples": 4}}
    public, private = (planned(arms, tests) for tests in (None, KEPT))
    for job in public.of_kind("examples", "sft"):
        assert private.jobs[job.id].fingerprint == job.fingerprint
        assert (job.private, private.jobs[job.id].private) == (False, job.id == "mine.sft.examples")


@pytest.fixture
def spellings(tmp_path):
    write("elsewhere/set.csv", Path("private/test.csv").read_text())
    Path("private/out.csv").symlink_to(tmp_path / "elsewhere/set.csv")
    Path("link.csv").symlink_to("private/test.csv")
    Path("chain.csv").symlink_to("private/out.csv")
    Path("shelf").symlink_to("private")
    direct = ["private/test.csv", "./private/test.csv", f"{tmp_path}/private/test.csv", "elsewhere/../private/test.csv"]
    return [*direct, "link.csv", "shelf/test.csv", "private/out.csv", "chain.csv"]


def test_a_file_under_private_is_private_however_it_is_named(spellings):
    for name in spellings:
        plan = planned({"mine": {"data": name}})
        assert [job.id for job in plan.jobs.values() if job.private] == ["mine.sft.examples"]
        with pytest.raises(TomflowError, match=r"Set `private: true` for benchmarks\.open"):
            planned(MINE, {"open": {"source": name}})
    assert not any(map(is_in_private_folder, ["train.csv", "private/../train.csv", "private.csv", "a/private/b.csv"]))


def test_a_calibration_sample_under_private_is_private_with_its_judgments():
    grading = {"judge": {"source": "tiny-random", "format": "chat"}, "calibration": {"source": "private/test.csv"}}
    plan = planned(MINE, {"metaphors": {}}, grading=grading)
    assert {job.id for job in plan.jobs.values() if job.private} == {"calibration.sample", "calibration.judgments"}


def test_a_public_test_may_not_hold_a_private_story():
    write("open.csv", f"{HARMLESS}{SECRET.lower()},Who?,Nora\n")
    with pytest.raises(TomflowError, match=r"the item 2 of benchmarks\.open holds a story of kept"):
        planned(MINE, KEPT | {"open": {"source": "open.csv"}})


@pytest.mark.lengthy
def test_earlier_examples_are_moved_and_not_made_again_and_dvc_cannot_push_them(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)  # As when the environment is not activated.
    write("good.csv", HARMLESS)
    arms = MINE | {"good": {"data": "good.csv"}}
    make(planned(arms), "examples")
    write("dvc.yaml", "stages: {data: {cmd: 'true', outs: [results/data]}}")
    run(tmp_path, "dvc", "init", "--no-scm")
    run(tmp_path, "dvc", "commit", "--force")
    assert holding(".dvc/cache")

    plan = planned(arms, KEPT)
    assert {path.parent.name: holds for path, holds in misplaced(plan).items()} == {
        "good.sft.examples": False,
        "mine.sft.examples": True,
    }
    withdraw(plan)
    assert (holding(), holding(".dvc/cache"), misplaced(plan)) == ([], [], {})
    assert all(job.manifest.exists() for job in plan.of_kind("examples"))
    assert len(holding(".dvc/cache", "frozen pond")) == 1  # So that an earlier commit can still be checked out.


def test_so_are_those_of_a_killed_run_and_of_an_arm_that_is_gone():
    (job,) = make(planned(MINE), "examples").of_kind("examples")
    for name in (".0123.tmp", "4567"):
        shutil.copytree(job.directory, job.directory.with_name(name), ignore=shutil.ignore_patterns("manifest.json"))
    assert len(holding()) == 3
    withdraw(planned({"other": {"data": "deduction", "examples": 4}}, KEPT))
    assert not holding()


def test_the_empty_folder_of_a_failed_job_is_no_alarm():
    (layout.RESULTS / "data/tomi.items/0123").mkdir(parents=True)
    assert not misplaced(planned(MINE, KEPT))


def test_an_earlier_report_stays_and_no_file_is_lost():
    (job,) = make(planned(MINE), "examples").of_kind("examples")
    made, page = read_manifest(job.directory), layout.RESULTS / "report/study.page/0123"
    page.mkdir(parents=True)
    counting = made.model_copy(update={"kind": "page", "inputs": {"examples/mine.sft": made.content}, "outputs": {}})
    (page / MANIFEST).write_text(counting.model_dump_json())
    (moved,) = make(plan := planned(MINE, KEPT), "examples").of_kind("examples")
    (job.directory / "notes.txt").write_text("mine")
    withdraw(plan)
    assert (page.exists(), holding(), (moved.directory / "notes.txt").read_text()) == (True, [], "mine")
    assert read_intact(moved.directory).content == made.content


def test_a_test_that_was_public_is_withdrawn_with_all_that_quotes_it():
    shutil.copyfile("private/test.csv", "open.csv")
    arms, others = {"built": {"data": "deduction", "examples": 4}}, {"implicature": {"stories": 2}}
    make(planned(arms, others | {"open": {"source": "open.csv"}}), *DATA)
    assert {path.name for path in holding()} == {"items.parquet", "requests.parquet"}
    layout.BROWSER.parent.mkdir()
    shutil.copyfile(holding()[0], layout.BROWSER)
    plan = planned(arms, others | KEPT)
    withdraw(plan)
    assert not holding()
    assert not {"implicature.items", "built.sft.examples"} & {job.id for job in plan.pending()}
