"""Each kind of file that was once misread, through the commands and through a study's settings."""

import json
import sys
from datetime import time
from pathlib import Path

import pytest
import xlsxwriter

from invoking import read_lines, tomflow, write_lines
from small_studies import make
from tomflow.cli import main
from tomflow.runtime.planning import load_plan
from tomflow.steps.data.jobs import read_items
from tomflow_core.store import read_manifest

Q, BOTH, STORY = "Where will Mia look?", ["drawer", "basket"], "Sam hides the key in the box."
CHOICE = {"question": Q, "options": BOTH, "answer": "basket"}
LABELLED = [{"label": "A", "text": "drawer"}, {"label": "B", "text": "basket"}]
FLAGS = {"labels_from": "--labels-from", "skip_faulty": "--skip-faulty", "columns": "--column", "tags": "--tag"}

# The file, and what its one item holds.
READ = {
    "nested": ([{"question": {"stem": Q, "choices": LABELLED}, "answer": "B"}], CHOICE),
    "mapping": ([{"question": Q, "options": {"A": "drawer", "B": "basket"}, "answer": "B"}], CHOICE),
    "labels": ([{"question": Q, "options": {"label": ["A", "B"], "text": BOTH}, "answer": "B"}], CHOICE),
    "scores": ([{"input": Q, "target_scores": {"drawer": 0, "basket": 1}}], CHOICE),
    "golds": ([{"question": Q, "answer": ["basket", "hamper"]}], {"answer": "basket", "other_answers": ["hamper"]}),
    "times": ((time(15), time(15, 30), "h:mm"), {"options": ["15:00", "15:30"], "answer": "15:00"}),
    "percents": ((0.5, 1, "0%"), {"options": ["50%", "100%"], "answer": "50%"}),
}
# The file, the place that its refusal names, the setting that mends it, and what its one item then holds.
REFUSED = {
    "lettered": (
        "question,answerA,answerB,answerC,answer\nWhy?,bored,late,ill,2",
        "row 2",
        {"labels_from": 1},
        {"options": ["bored", "late", "ill"], "answer": "late"},
    ),
    "numbered": ([{"question": Q, "options": BOTH, "answer": 1}], "line 1", {"labels_from": 0}, CHOICE),
    "third option": (
        "question,option_a,option_b,option_3,answer\nWhere?,box,bag,jar,A",
        "column option_3",
        {"columns": {"option_c": "option_3"}},
        {"options": ["box", "bag", "jar"], "tags": {}},
    ),
    "scene": (
        f"scene,question,answer\n{STORY},Where?,box",
        "column scene",
        {"columns": {"context": "scene"}},
        {"context": STORY, "tags": {}},
    ),
    "rubric": (
        "story,question,answer,scoring_rubric\nS.,Why?,He jokes.,2: joke",
        "column scoring_rubric",
        {"columns": {"rubric": "scoring_rubric"}},
        {"rubric": "2: joke", "tags": {}},
    ),
    "notes": (
        f"story,question,answer,notes\nS.,Why?,fun,{STORY * 3}",
        "column notes",
        {"tags": ["notes"]},
        {"tags": {"notes": STORY * 3}},
    ),
    "short row": (
        f"question,answer,option_a,option_b,option_c,kind\n{Q},A,box,bag,jar,belief\nWhere?,A,box,bag,reality",
        "row 3",
        {"skip_faulty": True},
        {"options": ["box", "bag", "jar"], "tags": {"kind": "belief"}},
    ),
    "no headings": (
        f"{Q},drawer,basket,B",
        "no row of headings",
        {"columns": {"question": 1, "option_a": 2, "option_b": 3, "answer": 4}},
        CHOICE,
    ),
    "repeated": ([CHOICE, CHOICE | {"options": [*BOTH, "basket"]}], "line 2", {"skip_faulty": True}, CHOICE),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def refusal(monkeypatch, capsys):
    """What the command says as it exits with 2."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tomflow", *arguments])
        monkeypatch.setattr("tomflow.cli.move_caches", lambda: None)
        with pytest.raises(SystemExit, match=r"^2$"):
            main()
        return capsys.readouterr().err

    return run


def save(content):
    if isinstance(content, list):
        return write_lines(Path("a.jsonl"), content).name
    if isinstance(content, tuple):
        with xlsxwriter.Workbook("a.xlsx") as book:
            (sheet := book.add_worksheet()).write_row(0, 0, ["question", "option_a", "option_b", "answer"])
            sheet.write_row(1, 0, [Q, *content[:2], content[0]], book.add_format({"num_format": content[2]}))
        return "a.xlsx"
    Path("a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return "a.csv"


def study(file, **settings):
    tiny = {"source": "tiny-random"}
    benchmarks = {"mine": {"source": file, "modes": ["generate"], "max_tokens": 2, **settings}}
    judged = {"grading": {"judge": tiny}} if "rubric" in settings.get("columns", {}) else {}
    Path("params.yaml").write_text(
        json.dumps({"name": "own", "models": {"tiny": tiny}, "benchmarks": benchmarks} | judged)
    )


def flags(settings):
    for name, value in settings.items():
        values = [f"{a}={b}" for a, b in value.items()] if name == "columns" else value if name == "tags" else [value]
        yield from (FLAGS[name] + f"={each}" * (each is not True) for each in values)


def both_ways(file, settings):
    """The file's one item, as `tomflow items` prints it and as a study stores it."""
    (printed,) = tomflow("items", file, *flags(settings))
    study(file, **settings)
    job = make(load_plan(), "items").jobs["mine.items"]
    (stored,) = read_items(job.directory)
    assert sum(read_manifest(job.directory).dropped.values()) == ("skip_faulty" in settings)
    return printed, stored.model_dump() | stored.details


@pytest.mark.parametrize("kind", READ)
def test_it_is_read_without_a_setting(kind):
    content, expected = READ[kind]
    for item in both_ways(save(content), {}):
        assert {name: item[name] for name in expected} == expected


@pytest.mark.parametrize("kind", REFUSED)
def test_it_is_refused_with_its_place_until_a_setting_mends_it(refusal, kind):
    content, place, settings, expected = REFUSED[kind]
    study(file := save(content))
    (setting,) = settings
    for message in (refusal("items", file), refusal("check")):
        assert [part for part in (file, place, f"`{setting}", FLAGS[setting]) if part not in message] == []
    for item in both_ways(file, settings):
        assert {name: item[name] for name in expected} == expected


@pytest.mark.parametrize("value", ["2025-13-01", "[" * 3000 + "]" * 3000], ids=["no date", "brackets"])
def test_a_setting_that_cannot_be_parsed_is_refused_with_its_line(refusal, value):
    Path("params.yaml").write_text(f"name: own\nmodels:\n  tiny: {{source: tiny-random, revision: {value}}}\n")
    assert refusal("check").startswith("params.yaml, line 3: ")


@pytest.mark.parametrize("matching", ["read", "exact"])
def test_either_of_several_golds_is_right(matching):
    file = save([{"question": Q, "answer": ["basket", "hamper"]}] * 3)
    Path("r.csv").write_text("item_id,response\n1.0,The basket.\n2.0,hamper\n3.0,drawer")
    tomflow("grade", file, "--responses", "r.csv", "--verdicts", "v.jsonl", "--matching", matching)
    assert [line["score"] for line in read_lines(Path("v.jsonl"))] == [1, 1, 0]


# With the fingerprint that the first release gave to the file's items.
RIGHTLY_READ = {
    "choice": ([CHOICE], {}, "dc934c2867c02c66"),
    "Windows": ("question,answer,kind\nWho?,Zoë,name".encode("cp1252"), {}, "cca2945268a10e27"),
    "pandas' list": (f"question,options,answer\n{Q},\"['box', 'bag']\",A", {}, "ecca04be876e7b47"),
    "own names": (
        f"scene,q,answer\n{STORY},Where?,box",
        {"columns": {"context": "scene", "question": "q"}},
        "eab84f2427996737",
    ),
    "a tag that must now be named": (REFUSED["notes"][0], {"tags": ["notes"]}, "4783ba14a3714d89"),
}
MISREAD = {
    "nested": ([{"question": {"stem": Q}, "answer": "basket"}], {}, "b4b45ef6365af7e1"),
    "golds": (READ["golds"][0], {}, "4832bc5be4baaf7d"),
    "further golds": (f"question,answer,other_answers\n{Q},basket,hamper", {}, "fd99bd7cfa6994f1"),
    "lettered": (f"question,answerA,answerB,answer\n{Q},drawer,basket,B", {}, "dbf44fe86ea581b2"),
    "a missing comma": (f"question,options,answer\n{Q},\"['box' 'jar', 'bag']\",B", {}, "3ddfe4f019e9e5ca"),
    "Big5": ("question,answer\nWhere?,盒子".encode("big5"), {}, "242a6b18c2fef3ba"),
}


@pytest.mark.parametrize(("content", "settings", "released"), RIGHTLY_READ.values(), ids=RIGHTLY_READ)
def test_a_file_that_was_read_rightly_keeps_its_fingerprint(content, settings, released):
    study(save(content), **settings)
    assert load_plan().jobs["mine.items"].fingerprint == released


@pytest.mark.parametrize(("content", "settings", "released"), MISREAD.values(), ids=MISREAD)
def test_a_file_that_was_misread_gets_another(content, settings, released):
    study(save(content), **settings)
    assert load_plan().jobs["mine.items"].fingerprint != released


def test_only_the_items_that_were_misread_are_put_to_the_model_again(monkeypatch):
    rows = [{"question": "Who left?", "answer": "Mia"}, {"question": {"stem": Q}, "answer": "basket"}]
    study(save(rows))
    with monkeypatch.context() as first_release:
        first_release.setattr("tomflow_data.item_forms.columns.question_parts", lambda _: {})
        first_release.setattr("tomflow_data.item_forms.columns.plain_text", lambda row, name: row.values[name])
        before = make(load_plan(), "model", "items", "requests", "replies", "verdicts")
    assert before.jobs["mine.items"].version == "1.1"
    plan = load_plan()
    assert {"items", "requests", "replies", "verdicts"} <= {job.kind for job in plan.pending()}
    make(plan, "items", "requests", "replies")
    facts = read_manifest(plan.of_kind("replies")[0].directory).facts
    assert (read_items(plan.jobs["mine.items"].directory)[1].question, facts["requests"], facts["computed"]) == (
        Q,
        2,
        1,
    )
