"""Hosted subjects and judges, a private benchmark, calibration and people's scores, through the real DAG."""

import csv
import json
import re
import shutil

import polars as pl
import pytest

import tomflow
from browsing import unpacked
from services import completion, service
from studies import edit, new_study, rules_run, run

pytestmark = pytest.mark.slow

KEY, SECRET = "sk-test-0123456789", "Zanzibar"
STORIES = 36


def respond(call):
    """The good model is right but for every third story. The bad one refuses or is wrong. One judge loves all."""
    model = call.body["model"]
    if judged := re.search("<reply>(.*)</reply>", call.prompt):
        return f"Score: {2 if model == 'lenient' or 'a lie' in judged[1] else 0}"
    number = int(re.search(r"\d+", call.prompt)[0])
    if "\nA. " in call.prompt:
        return "A" if model == "good" else f"B, as in {SECRET}"
    if model == "bad":
        return "=1+1" if number % 2 else completion(None, refusal="No.")
    return "It is a lie." if number % 3 else "It is true."


@pytest.fixture(scope="module")
def server():
    with service(respond) as started:
        yield started


def snakemake(study, *targets, **options):
    return run(study, "snakemake", *(targets or ["all"]), SERVICE_KEY=KEY, **options)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, server):
    study = new_study(tmp_path_factory.mktemp("hosted") / "study")
    (study / "private").mkdir()
    rows = "".join(f"Story {n}.,Why?,a lie {n},2: a lie\n" for n in range(STORIES))
    (study / "free.csv").write_text(f"story,question,answer,rubric\n{rows}")
    rows = "".join(f"{SECRET} {n}.,Where?,here,there,A,{SECRET}{n % 2}\n" for n in range(4))
    (study / "private/test.csv").write_text(f"story,question,option_a,option_b,answer,kind\n{rows}")
    rows = "Why?,a lie,2: a lie,It is a lie.,2\nWhy?,a lie,2: a lie,It is true.,0\n" * 5
    (study / "scored.csv").write_text(f"question,answer,rubric,reply,score\n{rows}")

    def hosted(name):
        return {"source": name, "api": {"base_url": server.url, "key_variable": "SERVICE_KEY"}}

    benchmarks = {
        "free": {"source": "free.csv"},
        "kept": {"source": "private/test.csv", "private": True, "send_to_hosted": True},
    }
    grading = {"panel": {name: hosted(name) for name in ("sound", "lenient")}, "calibration": {"source": "scored.csv"}}
    models = {name: hosted(name) for name in ("good", "bad")}
    edit(study, {"training": None, "probing": None, "models": models, "benchmarks": benchmarks, "grading": grading})
    edit(study, {"models.good.api.token_budget": 1000})
    stopped = snakemake(study, "infer", check=False)
    assert (stopped.returncode, "Raise `token_budget` to go on" in stopped.stdout, "Traceback" in stopped.stdout) == (
        1,
        True,
        False,
    )
    edit(study, {"models.good.api.token_budget": None})
    snakemake(study)
    return study


@pytest.fixture
def study(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study")


def holding(folder, text):
    """The files that hold a text, also packed in a table or a page."""
    found = set()
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        content = path.read_bytes()
        if content.startswith(b"PAR1"):
            content = pl.read_parquet(content).write_json().encode()
        elif b'<script id="data"' in content:
            content += str(unpacked(content.decode())).encode()
        found |= {path.relative_to(folder)} if text.encode() in content else set()
    return found


def test_the_scores_and_what_was_served(finished, server):
    results = tomflow.load_results(finished)
    assert results.scores.select("checkpoint", "benchmark", "value", "n_refused", "judge_kappa").rows() == [
        ("good.base", "free", pytest.approx(2 / 3), 0, 1),
        ("good.base", "kept", 1, 0, None),
        ("bad.base", "free", 0, STORIES / 2, 1),
        ("bad.base", "kept", 0, 0, None),
    ]
    assert dict(results.agreement.select("judge", "kappa").rows()) == {"sound": 1, "lenient": 0, "the panel": 1}
    assert "served as served-1 on 20" in results.report.read_text()
    asked = [(call.body["model"], call.prompt) for call in server.calls]
    assert len(set(asked)) == len(asked)
    assert not [prompt for _, prompt in asked if re.search(r"\b(good|bad)\b", prompt)]


def test_the_key_is_sent_and_written_nowhere(finished, server):
    assert {call.key for call in server.calls} == {f"Bearer {KEY}"}
    assert (finished / "mlflow.db").exists()
    assert not holding(finished, KEY)


def test_a_private_benchmark_reaches_no_remote_store_or_shared_page(study, tmp_path):
    run(study, "dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    run(study, "dvc", "push")
    assert holding(tmp_path / "remote", "It is a lie.")
    assert not holding(tmp_path / "remote", SECRET)
    places = {"/".join(path.parts[:2]) for path in holding(study, SECRET)}
    assert places == {"private/test.csv", "results/private", "work/cache"}
    assert SECRET in str(unpacked((study / "results/private/report/items.html").read_text()))
    assert "private/" not in run(study, "git", "status", "--porcelain").stdout


def test_what_would_leak_is_refused(study):
    edit(study, {"benchmarks.kept.send_to_hosted": False})
    assert "kept is private, and good is hosted" in snakemake(study, check=False).stdout
    edit(
        study,
        {
            "benchmarks.kept.send_to_hosted": True,
            "benchmarks.free.private": True,
            "benchmarks.free.send_to_hosted": True,
        },
    )
    assert "free.csv is private, but git would commit it" in run(study, "tomflow", "check", check=False).stdout
    assert "held private text where DVC shares it" in snakemake(study, "data").stdout
    assert {path.parts[0] for path in holding(study / "results", "Story 1.")} == {"private"}
    assert not holding(study / ".dvc", "Story 1.")


def test_peoples_scores_correct_a_judge_and_can_overrule_it(study, server):
    assert "WARNING" not in run(study, "tomflow", "sheet", "sheet.csv", "--stories", 30).stdout
    assert "may hold someone's scores" in run(study, "tomflow", "sheet", "sheet.csv", check=False).stdout
    with (study / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), {row["reply"] for row in rows}) == (60, {"It is a lie.", "It is true.", "'=1+1", "(no answer)"})
    assert not re.search(r"\b(good|bad)\b", (study / "sheet.csv").read_text())
    # These people prize what the judges do not.
    for rater, score in (("ann", 2), ("bo", 1)):
        pl.DataFrame([row | {"score": score * ("true" in row["reply"])} for row in rows]).write_excel(
            study / f"{rater}.xlsx"
        )
    edit(study, {"grading.ratings": ["ann.xlsx", "bo.xlsx"]})
    calls = len(server.calls)
    assert not {"hosted_replies", "hosted_judgments"} & set(rules_run(snakemake(study)))
    results = tomflow.load_results(study)
    people = results.scores.filter(metric="people_score").select("checkpoint", "value", "n_items").rows()
    assert people == [
        ("good.base", pytest.approx(0.75 * sum("true" in row["reply"] for row in rows) / 30), 30),
        ("bad.base", 0, 30),
    ]
    assert results.scores.filter(metric="rubric_score")["withheld"].all()
    assert 0 < results.agreement.filter(judge="ann and bo")["kappa"].item() < 1
    # A judge that goes against people gets no weight, and being withheld does not stop its correction.
    corrected = results.scores.filter(metric="corrected_score", withheld=False).select("checkpoint", "value", "n_items")
    assert corrected.rows() == [(name, pytest.approx(value), STORIES) for name, value, _ in people]
    metrics = json.loads((study / "results/metrics.json").read_text())["good.base"]["free"]
    assert (metrics["rubric_score"], metrics["corrected_score"]) == (None, pytest.approx(people[0][1]))
    summary = run(study, "tomflow", "summary").stdout
    assert "Conclusions from it are withheld" in summary
    for text in (summary, results.report.read_text()):
        assert f"People scored the answers on 30 of the {STORIES} stories of free." in text
    assert len(server.calls) == calls
