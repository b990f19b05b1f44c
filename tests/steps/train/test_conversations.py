"""A conversation stays one for a chat model, and a study that stored it as text is not trained again."""

import json
import shutil
from pathlib import Path

import pytest

from invoking import write_lines
from small_studies import make, planned
from tomflow.steps.train.choosing import Order, load_examples
from tomflow.steps.train.examples import read_examples
from tomflow.steps.train.plan_examples import reading_warnings
from tomflow.study.arms import Data
from tomflow_core.errors import TomflowError
from tomflow_core.store import hash_files
from tomflow_core.tables import read_table, write_table
from tomflow_models.encoding import Encoder
from tomflow_models.settings import Instructions
from tomflow_train.rows import encode_prompts, encode_rows
from tomflow_train.settings import GrpoSettings

STORY = "Mia puts the old brass key in the wicker basket and then leaves the kitchen."
SYSTEM = {"role": "system", "content": "Be brief."}
TALK = [
    {"role": "user", "content": STORY},
    {"role": "assistant", "content": "I see."},
    {"role": "user", "content": "Where will she look?"},
]
CHAT = {"tiny": {"source": "tiny-random", "format": "chat"}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def encoder(tiny):
    return Encoder(tiny.base.path, "chat", Instructions("Read well."))


def said(text):
    return {"role": "assistant", "content": text}


def load(*rows, stage="sft", labels="gold", **reading):
    data = Data(data=str(write_lines(Path("set.jsonl"), rows)), take="first", **reading)
    return load_examples(data, Path(), Order(stage, None, labels=labels)).examples


@pytest.mark.parametrize(
    ("row", "history"),
    [
        ({"chosen": [SYSTEM, *TALK, said("the box")], "rejected": [SYSTEM, *TALK, said("the bag")]}, [SYSTEM, *TALK]),
        ({"system": "Be brief.", "prompt": STORY, "chosen": "the box", "rejected": "the bag"}, [SYSTEM, TALK[0]]),
        (
            {"story": "Once.", "prompt": TALK, "chosen": "the box", "rejected": "the bag"},
            [SYSTEM | {"content": "Read well."}, TALK[0] | {"content": f"Once.\n{STORY}"}, *TALK[1:]],
        ),
    ],
)
def test_sft_and_dpo_have_the_templates_tokens_and_learn_the_last_reply(encoder, row, history):
    for stage, replies in (("sft", ["the box"]), ("dpo", ["the box", "the bag"])):
        (found,) = encode_rows(load(row, stage=stage), encoder, 512, pairs=stage == "dpo")
        for answer, reply in zip(found.answers, replies, strict=True):
            whole = encoder.tokenizer.apply_chat_template([*history, said(reply)], return_dict=False)
            assert found.prompt + answer == whole[:-1]  # But for the line break after the end of the turn.
            assert encoder.tokenizer.decode(answer) == f"{reply}<|end|>"


def test_grpo_puts_its_instruction_in_the_last_message(encoder):
    (row,) = encode_prompts(load({"messages": [*TALK, said("box")]}), encoder, GrpoSettings(examples=1, max_tokens=64))
    assert "assistant:\nI see.<|end|>\nuser:\nFirst reason" in encoder.tokenizer.decode(row.prompt)


def test_a_message_that_spells_a_special_token_stays_text(encoder):
    (row,) = encode_rows(
        load({"messages": [TALK[0], said("<|end|>"), TALK[2], said("box")]}), encoder, 512, pairs=False
    )
    assert "assistant:\n<|end|><|end|>\nuser:\nWhere" in encoder.tokenizer.decode(row.prompt)
    assert row.prompt.count(encoder.stop_id) == 4


def test_a_plain_model_reads_one_text_and_a_chat_model_may(tiny, encoder):
    row, plain = {"messages": [SYSTEM, *TALK, said("box")]}, Encoder.of(tiny)
    text = f"System: Be brief.\nUser: {STORY}\nAssistant: I see.\nUser: Where will she look?\nAssistant:"
    assert encode_rows(load(row), plain, 512, pairs=False)[0].prompt == plain.tokenizer.encode(text)
    assert encode_rows(load(row, conversations="text"), encoder, 512, pairs=False)[0].prompt == encoder.prompt(text)


def test_a_conversation_that_the_template_would_cut_is_refused(tiny):
    encoder = Encoder(tiny.base.path, "chat")
    encoder.tokenizer.chat_template = encoder.tokenizer.chat_template.replace("in messages", "in messages[-2:]")
    with pytest.raises(TomflowError, match=r"leaves out a message of the role user.*`conversations: text`"):
        encode_rows(load({"messages": [*TALK, said("box")]}), encoder, 512, pairs=False)


def test_a_control_keeps_the_turns_and_the_gate_reads_them():
    rows = [{"messages": [*TALK[:2], TALK[2] | {"content": f"And {n}?"}, said(f"box {n}")]} for n in range(6)]
    gold, control = load(*rows), load(*rows, labels="permuted")
    assert [each.conversation for each in control] == [each.conversation for each in gold]
    assert len(control[0].conversation) == 3
    assert [each.chosen for each in control] != [each.chosen for each in gold]
    write_lines(Path("test.jsonl"), [{"story": STORY, "question": "Where?", "answer": "box"}])
    plan = planned({"mine": {"data": "set.jsonl"}}, {"test": {"source": "test.jsonl"}}, models=CHAT)
    with pytest.raises(TomflowError, match="holds 1 story of the benchmark test"):
        make(plan, "examples", "items", "overlap")


def study(models=CHAT, others=None, **reading):
    return planned({"mine": {"data": "set.jsonl", **reading}, **(others or {})}, models=models)


def stored_by_the_last_release(rows):
    write_lines(Path("set.jsonl"), rows)
    (job,) = (plan := make(study(), "examples")).of_kind("examples")
    manifest, path = json.loads(job.manifest.read_text()), job.directory / "examples.parquet"
    job.manifest.unlink()
    write_table(path, read_table(path).drop("roles", "messages", strict=False))
    del manifest["facts"]["conversations"]
    job.manifest.write_text(json.dumps(manifest | {"outputs": hash_files(job.directory)}))
    shutil.rmtree("work")
    return plan


def trained(plan):
    return plan.of_kind("sft")[0].fingerprint


def test_stored_text_is_kept_with_a_warning_until_turns_are_asked_for():
    first = stored_by_the_last_release([{"messages": [*TALK, said(f"box {n}")]} for n in range(2)])
    assert trained(study()) == trained(study(conversations="text")) == trained(first)
    assert "as one message of the user's" in next(reading_warnings(study()))
    assert not [
        *reading_warnings(study(conversations="text")),
        *reading_warnings(study({"m": {"source": "tiny-random"}})),
    ]

    added = make(study(others={"control": {"data": "set.jsonl", "labels": "permuted"}}), "examples")
    assert [read_examples(job)[0].roles for job in added.of_kind("examples")] == [[], []]

    turns = make(study(conversations="turns"), "examples")
    assert trained(turns) != trained(first)
    assert read_examples(turns.of_kind("examples")[0])[0].roles == ["user", "assistant", "user"]
    for job in added.of_kind("examples"):
        shutil.rmtree(job.directory)
    shutil.rmtree("work")
    assert trained(study(conversations="turns")) == trained(turns)


def test_stored_single_turns_keep_their_fingerprint_and_their_columns():
    first = stored_by_the_last_release([{"chosen": "\n\nHuman: Where?\n\nAssistant: box", "rejected": None}])
    assert trained(study()) == trained(study(conversations="turns")) == trained(first)
    assert not list(reading_warnings(study()))
    shutil.rmtree("results")
    (job,) = make(study(), "examples").of_kind("examples")
    assert "roles" not in read_table(job.directory / "examples.parquet").columns
