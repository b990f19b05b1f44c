"""A service's filter, from the blocked prompt to the verdict."""

from pathlib import Path

import pytest

from invoking import write_lines
from services import failure, service, without_message
from small_studies import make
from tomflow.runtime.planning import make_plan
from tomflow.study.schema import Study
from tomflow_core.errors import TomflowError
from tomflow_core.records import Verdict
from tomflow_core.tables import read_records

CHOICE = {"options": ["box", "bag"], "answer": "box"}
FREE = {"answer": "a lie", "rubric": "2: a lie"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def verdicts(server, item, entry=None, **grading):
    """Of four stories with two questions each."""
    rows = [{"story": f"Story {n}.", "question": question, **item} for n in range(4) for question in ("Why?", "How?")]
    write_lines(Path("test.jsonl"), rows)
    models = {name: {"source": name, "api": {"base_url": server.url}} for name in ("subject", "judge")}
    grading |= {"judge": models["judge"]} if "rubric" in item else {}
    study = {"name": "s", "models": {"subject": models["subject"]}, "grading": grading}
    plan = make_plan(Study.model_validate(study | {"benchmarks": {"test": {"source": "test.jsonl", **(entry or {})}}}))
    (job,) = make(plan, "model", "items", "requests", "replies", "judgments", "verdicts").of_kind("verdicts")
    return read_records(job.directory / "verdicts.parquet", Verdict)


def blocking(model, *stories):
    def respond(call):
        if call.body["model"] == model and any(f"Story {n}." in call.prompt for n in stories):
            return (
                failure(400, "Content Exists Risk") if "Why?" in call.prompt else without_message("content_filter: X")
            )
        return "Score: 2" if call.body["model"] == "judge" else "A"

    return service(respond)


@pytest.mark.parametrize(
    ("model", "item", "expected", "setting"),
    [
        ("subject", CHOICE, ("unparsed", True, 0, ""), "max_blocked"),
        ("subject", FREE, ("unparsed", True, 0, ""), "max_blocked"),
        ("judge", FREE, ("unjudged", False, None, "the judge's service blocked the prompt"), "max_unjudged"),
    ],
)
def test_one_blocked_story_is_counted_and_a_high_rate_stops_the_study(model, item, expected, setting):
    with blocking(model, 0) as server:
        rows = verdicts(server, item)
        assert [(row.status, row.refused, row.score, row.note) for row in rows[:2]] == [expected] * 2
        assert [row.score for row in rows[2:]] == [1] * 6
        with pytest.raises(TomflowError, match=f"2 of subject.base's 8 .*grading.{setting}"):
            verdicts(server, item, **{setting: 0.0})
    with blocking(model, 0, 1) as server:
        with pytest.raises(TomflowError, match=f"4 of subject.base's 8 .*grading.{setting}"):
            verdicts(server, item)
        calls = len(server.calls)
        assert sum(row.status == expected[0] for row in verdicts(server, item, **{setting: 0.5})) == 4
        assert len(server.calls) == calls


def test_a_judge_that_gives_junk_on_one_story_of_four_still_stops_the_study():
    def respond(call):
        return "A" if call.body["model"] == "subject" else "No idea." if "Story 0." in call.prompt else "2"

    with service(respond) as server, pytest.raises(TomflowError, match=r"2 of .* did not give a label"):
        verdicts(server, FREE)


def test_an_answer_whose_reasoning_was_blocked_is_a_refusal():
    def respond(call):
        reasons = call.body["max_tokens"] > 100
        return without_message("content_filter") if reasons and "Story 0." in call.prompt else "A"

    with service(respond) as server:
        rows = verdicts(server, CHOICE, {"reasoning": "before"})
    assert [(row.refused, row.score) for row in rows] == [(True, 0)] * 2 + [(False, 1)] * 6


def test_a_users_scorer_is_not_given_a_blocked_reply():
    Path("mine.py").write_text(
        "from tomflow import Item\n"
        "def items():\n"
        "    return [Item(item_id=n, cluster=n, context=f'Story {n}.', question='Why?', answer='x') for n in '01']\n"
        "def score(item, reply):\n"
        "    return 0.5\n"
    )
    with blocking("subject", 0) as server:
        rows = verdicts(server, CHOICE, {"source": "mine.py"})
    assert [(row.status, row.refused, row.score) for row in rows] == [("unparsed", True, 0), ("scored", False, 0.5)]
