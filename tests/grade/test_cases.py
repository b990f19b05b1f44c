"""One reply of each kind that was once misread, from the files to the verdict."""

from pathlib import Path

import pytest

from invoking import read_lines, tomflow, write_lines

CASES = read_lines(Path(__file__).with_name("replies.jsonl"))


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    # The same question is asked several times, so each gets a story of its own.
    items = [
        {
            "id": str(n),
            "story": f"{case['story']} ({n})",
            **{key: case[key] for key in ("question", "options", "answer")},
        }
        for n, case in enumerate(CASES)
    ]
    replies = [{"item_id": str(n), "response": c["response"], "cut_off": c["cut_off"]} for n, c in enumerate(CASES)]
    files = write_lines(folder / "items.jsonl", items), write_lines(folder / "replies.jsonl", replies)
    tomflow("grade", files[0], "--responses", files[1], "--verdicts", folder / "verdicts.jsonl")
    return {int(line["item_id"]): (line["status"], line["score"]) for line in read_lines(folder / "verdicts.jsonl")}


@pytest.mark.parametrize("n", range(len(CASES)), ids=[case["kind"] for case in CASES])
def test_a_reply_gets_its_status_and_score(verdicts, n):
    assert verdicts[n] == (CASES[n]["status"], CASES[n]["score"])


@pytest.mark.parametrize(("question", "answer"), [("Where is it now?", "bag"), ("Where will Sam look?", "box")])
def test_the_reader_is_told_the_question(tmp_path, question, answer):
    item = {"id": "1", "story": "Ann moves it.", "question": question, "options": ["bag", "box"], "answer": answer}
    reply = {"item_id": "1", "response": "It is in the bag. Sam thinks that it is in the box."}
    files = write_lines(tmp_path / "items.jsonl", [item]), write_lines(tmp_path / "replies.jsonl", [reply])
    (metrics,) = tomflow("grade", files[0], "--responses", files[1])
    assert metrics["accuracy"] == 1
