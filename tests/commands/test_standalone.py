import pytest

import references
from invoking import read_lines, tomflow, write_lines
from services import service
from tomflow_core.errors import TomflowError

ITEMS = """id,story,question,option_a,option_b,answer
q1,Sam puts it in the box.,Where is it?,the box,the basket,A
q2,Sam puts it in the box.,Who put it there?,Ann,Sam,Sam
q3,Ann leaves the room.,Is she there?,yes,no,no
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "items.csv").write_text(ITEMS)
    return "items.csv"


def responses(tmp_path, **replies):
    return write_lines(tmp_path / "r.jsonl", [{"item_id": name, "response": text} for name, text in replies.items()])


def test_items_are_answered_and_the_answers_graded(file, tiny, encoder, tmp_path):
    items = tomflow("items", file)
    assert [(item["item_id"], item["answer"]) for item in items] == [("q1", "the box"), ("q2", "Sam"), ("q3", "no")]
    lines, model, right = tomflow("answer", file, "--model", tiny.base.path), references.load(tiny), 0
    for item, line in zip(items, lines, strict=True):
        expected = [references.logprob(model, s.ids, s.start) for s in encoder.spans(line["prompt"], [" A", " B"])]
        assert line["logprobs"] == pytest.approx(expected, abs=1e-4)
        right += item["options"][expected.index(max(expected))] == item["answer"]
    (metrics,) = tomflow("grade", file, "--responses", write_lines(tmp_path / "r.jsonl", lines))
    assert (metrics["accuracy"], metrics["n_unparsed"]) == (pytest.approx(right / 3), 0)
    (line,) = tomflow("answer", file, "--model", "tiny-random", "--mode", "generate", "--max-tokens", 3, "--only", "*2")
    assert line["response"] == encoder.decode(references.greedy(model, encoder.prompt(line["prompt"]), 3)).strip()


def test_replies_from_another_tool(file, tmp_path):
    replies = responses(tmp_path, q3=None, q2="**A**", q1="It is in the box.")
    (metrics,) = tomflow("grade", file, "--responses", replies, "--verdicts", "out.jsonl")
    verdicts = [tuple(line.values()) for line in read_lines(tmp_path / "out.jsonl")]
    assert verdicts == [("q1", "scored", 1), ("q2", "scored", 0), ("q3", "unparsed", 0)]
    assert metrics["accuracy_ci_low"] < metrics["accuracy"] == pytest.approx(1 / 3)
    assert tomflow("grade", file, "--responses", replies, "--only", "q1")[0]["accuracy"] == 1


@pytest.mark.parametrize(
    ("replies", "more", "message"),
    [
        ({"q1": "A"}, [], 'no response to 2 of the 3 items, such as "q2"'),
        ({"q1": "A", "q9": "B"}, [], 'r.jsonl, line 2: items.csv has no item "q9"'),
        ({"q1": "A", "q1 ": "B"}, [], 'line 2: this is the second response to "q1"'),
        ({"q1": ["A"]}, [], "the response must be text"),
        ({"q1": "A"}, ["--only", "z*"], "No item's id matches"),
        ({"q1": "A"}, ["--verdicts", "r.jsonl"], "is one of the files to read"),
        ({"q1": "A"}, ["--protocol", "official"], "is a file of your own"),
    ],
)
def test_responses_that_do_not_fit_are_refused(file, tmp_path, replies, more, message):
    with pytest.raises(TomflowError, match=message):
        tomflow("grade", file, "--responses", responses(tmp_path, **replies), *more)


def test_a_local_copy_in_another_layout_is_refused(file):
    with pytest.raises(TomflowError, match=r"items\.csv is not laid out as hitom is"):
        tomflow("items", "hitom", "--file", file)


def test_a_judges_failure_is_not_the_replys_error(file, tmp_path):
    replies = responses(
        tmp_path, **{i["item_id"]: "It is soft." * bool(n) for n, i in enumerate(tomflow("items", "metaphors"))}
    )
    for judge in ([], ["--judge", "tiny-random"]):
        (metrics,) = tomflow("grade", "metaphors", "--responses", replies, *judge)
        assert (metrics["rubric_score"], metrics["n_unjudged"]) == (None, 23)


def test_a_hosted_model_answers_and_judges_and_is_not_paid_twice(file, tmp_path):
    with service(lambda call: "Match: yes" if "<reply>" in call.prompt else "The first one.") as server:
        for _ in range(2):
            lines = tomflow("answer", file, "--model", "far", "--engine", "openai", "--base-url", server.url)
        judging = ["--grader", "reference", "--judge", "far", "--base-url", server.url]
        (metrics,) = tomflow("grade", file, "--responses", write_lines(tmp_path / "r.jsonl", lines), *judging)
    assert (lines[0]["served"], metrics["reference_score"], len(server.calls)) == ("served-1", 1, 6)
    assert any("B. Sam\nReference answer: B. Sam" in call.prompt for call in server.calls)


def test_the_tiny_embedder_writes_nothing_into_the_working_folder(file, tmp_path):
    replies = responses(tmp_path, q1="A", q2="A", q3="no")
    (metrics,) = tomflow("grade", file, "--responses", replies, "--grader", "similarity", "--embedder", "tiny-random")
    assert metrics["similarity_score"] == pytest.approx(2 / 3)
    assert {path.name for path in tmp_path.iterdir()} == {"items.csv", "r.jsonl"}
