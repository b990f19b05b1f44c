import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from invoking import write_lines
from studies import SMALL, edit, manifest, new_study, one, run
from tomflow.steps.train.choosing import Order, load_examples
from tomflow.study.arms import Data
from tomflow_core.errors import TomflowError
from tomflow_core.tables import read_table
from tomflow_data.conversations import Turn, turns_of


def said(*texts, roles=("user", "assistant"), keys=("role", "content")):
    return [dict(zip(keys, (roles[n % 2], text), strict=True)) for n, text in enumerate(texts)]


def examples(path, stage="dpo", **settings):
    (example,) = load_examples(Data(data=str(path), **settings), Path(), Order(stage, 1)).examples
    return tuple(example.model_dump(include={"prompt", "chosen", "rejected"}).values())


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize(
    "row",
    [
        {"Prompt": "Why?", "Chosen": "So.", "Rejected": "No."},
        {"question": "Why?", "chosen": " So.", "rejected": "No."},
        {"chosen": said("Why?", "So."), "rejected": said("Why?", "No.")},
        {
            "prompt": "Why?",
            "chosen": said("Why?", "So."),
            "rejected": said("Why?", "No."),
            "messages": said("Why?", "So."),
        },
        {"prompt": said("Why?"), "chosen": said("", "So.")[1:], "rejected": said("", "No.")[1:]},
        {
            "messages": said("Why?", "So.", roles=("human", "gpt"), keys=("from", "value")),
            "rejected": "No.",
            "prompt": "Why?",
        },
    ],
)
def test_every_layout_gives_the_same_pair(tmp_path, row, suffix):
    path = write_lines(tmp_path / f"pairs.{suffix}", [row])
    if suffix == "parquet":
        pl.DataFrame([row]).write_parquet(path)
    if suffix == "csv":
        pl.DataFrame([{name: str(value) for name, value in row.items()}]).write_csv(
            path, separator=";", include_bom=True
        )
    assert examples(path) == ("Why?", " So.", " No.")


@pytest.mark.parametrize(
    ("row", "columns", "expected"),
    [
        ({"user": "Why?", "target": 42}, {"prompt": "user", "completion": "Target"}, ("Why?", " 42", None)),
        (
            {"messages": said("Hi", "Yes?", "Why?", "So."), "system": "Be brief."},
            {},
            ("System: Be brief.\nUser: Hi\nAssistant: Yes?\nUser: Why?\nAssistant:", " So.", None),
        ),
        (
            {"chosen": "Human: Why?\n\nAssistant: So.", "rejected": "Human: Why?\n\nAssistant: No."},
            {},
            ("Human: Why?\n\nAssistant:", " So.", " No."),
        ),
        (
            {"story": "{question}", "question": "Who?", "options": ["Al", "Bo"], "answer": "b"},
            {},
            ("{question}\nQuestion: Who?\nAnswer:", " Bo", " Al"),
        ),
    ],
)
def test_other_shapes(tmp_path, row, columns, expected):
    assert examples(write_lines(tmp_path / "set.jsonl", [row]), "sft", columns=columns) == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"text": "Why? So."}, "line 1 needs prompt and completion, or"),
        ({"prompt": "Why?", "completion": ""}, "line 1: the reply to learn is empty"),
        ({"question": "Why?", "answer": " "}, "line 1: the reply to learn is empty"),
        ({"prompt": "", "completion": "So."}, "line 1: the prompt is empty"),
        ({"prompt": "Why?", "completion": "So.", "answer": "B"}, "has both completion and answer"),
        ({"messages": said("Why?")}, "the last message is not the assistant's"),
        ({"messages": said("Why?", "So.", roles=("user", "tool"))}, "each message needs a role"),
        ({"chosen": said("Why?", "So."), "rejected": said("How?", "No.")}, "differ before their last reply"),
        ({"prompt": "Why?", "completion": "So."}, "no rejected answers for DPO"),
    ],
)
def test_a_row_that_cannot_be_learned_is_named(tmp_path, row, message):
    with pytest.raises(TomflowError, match=message):
        examples(write_lines(tmp_path / "set.jsonl", [row]))


@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "Zs"]), min_size=1).map("x{}x".format), min_size=1))
def test_messages_read_the_same_however_a_cell_spells_them(texts):
    expected = turns_of("", said(*texts), "User")
    assert [turn.role for turn in expected] == (["User", "Assistant"] * len(texts))[: len(texts)]
    assert turns_of("", json.dumps(said(*texts)), "User") == turns_of("", repr(said(*texts)), "User") == expected
    assert turns_of("", texts[0], "User") == [Turn("User", expected[0].text)]


COMMIT = "c0ffee" + "0" * 34
FILES = {
    "README.md": b"---\nconfigs:\n- {config_name: easy, data_files: easy.jsonl}\n"
    b"- {config_name: hard, data_files: hard.jsonl}\n---\n",
    "easy.jsonl": b'{"user": "Easy?", "chosen": []}\n',
    "hard.jsonl": "".join(
        json.dumps({"user": f"Why {n}?", "chosen": said("", "So." * n)[1:]}) + "\n" for n in range(33)
    ).encode(),
}


class Hub(BaseHTTPRequestHandler):
    """As much of the Hub as its client needs to download one data set."""

    def do_GET(self):
        path = self.path.partition("?")[0]
        if "/resolve/" in path:
            body = FILES[path.rpartition("/")[2]]
        elif "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                for name, data in FILES.items()
            ]
            body = json.dumps(listed).encode()
        else:
            body = json.dumps(
                {"id": "lab/set", "sha": COMMIT, "siblings": [{"rfilename": name} for name in FILES]}
            ).encode()
        self.send_response(200 if "lab/set" in path else 404)
        for name, value in {
            "X-Repo-Commit": COMMIT,
            "ETag": hashlib.sha1(body).hexdigest(),
            "Content-Length": len(body),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.mark.lengthy
def test_a_hub_data_set_is_fetched_and_then_serves_without_a_network(tmp_path):
    study = new_study(tmp_path / "study")
    edit(study, SMALL | {"training.arms.tom": {"data": "lab/set", "config": "hard", "columns": {"prompt": "user"}}})
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        online = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HUB_OFFLINE": "0",
            "HF_HOME": tmp_path / "hub",
        }
        run(study, "tomflow", "fetch", "--to", tmp_path / "carried", **online)
        hub.shutdown()
    run(study, "snakemake", "data", TOMFLOW_MIRROR=tmp_path / "carried", HF_HOME=tmp_path / "empty")
    made = manifest(study, "tom.sft.examples")
    assert (made["facts"]["resolved"], made["dropped"]) == (f"lab/set@{COMMIT}", {"the row is empty or malformed": 1})
    assert ("Why 2?", " So.So.") in read_table(one(study, "results/data/*.examples/*/*.parquet")).select(
        "prompt", "chosen"
    ).rows()


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ({"where": {"belief": False}}, {"belief-absent"}),
        ({"where": {"kind": ["memory", "saw"]}, "without": {"saw": True}}, {"memory", "saw-absent"}),
        ({"where": {"kind": "memory", "events": 2}}, {"memory"}),  # So rare that more stories must be written.
    ],
)
def test_an_arm_takes_only_the_questions_with_its_tags(filters, ids):
    chosen = load_examples(Data(data="playroom", **filters), Path(), Order("sft", 60)).examples
    assert len(chosen) == 60
    assert {each.example_id.rpartition("/")[2] for each in chosen} == ids


def test_tags_that_leave_nothing_are_refused():
    with pytest.raises(TomflowError, match="leave no item of playroom"):
        load_examples(Data(data="playroom", where={"kind": "saw", "belief": True}), Path(), Order("sft", 4))
    with pytest.raises(TomflowError, match=r"an arm trains on playroom without knd saw\. .* Did you mean kind\?"):
        load_examples(Data(data="playroom", without={"knd": "saw"}), Path(), Order("sft", 4))
    with pytest.raises(ValueError, match="for a built-in set"):
        Data(data="./mine.csv", where={"kind": "saw"})
