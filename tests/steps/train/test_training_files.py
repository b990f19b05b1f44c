"""No story, input or option of a training file is dropped unasked, and what was misread is trained again."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from invoking import write_lines
from small_studies import make, planned, write
from tomflow.steps.train.choosing import Order, load_examples
from tomflow.steps.train.examples import read_examples
from tomflow.steps.train.plan_examples import reading_warnings
from tomflow.study.arms import Data
from tomflow_benchmarks.prompts import render
from tomflow_core.errors import TomflowError
from tomflow_core.records import Example
from tomflow_core.store import hash_files
from tomflow_core.tables import write_records
from tomflow_data import example_rows
from tomflow_data.item_file import read_items
from tomflow_data.tabular import Row
from tomflow_grade.reward import RIGHT, WRONG, reward

STORY = "Mia puts the key in the basket and leaves."
ALPACA = [
    {"instruction": "Say where she will look.", "input": STORY, "output": "In the basket."},
    {"instruction": "Name a white lie.", "input": "", "output": "Praising a dull gift."},
]
NAMED = {"prompt": "instruction", "completion": "output"}
ASKED, SAID = {"question": "Where?", "answer": "box"}, {"prompt": "Where?", "completion": "box"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(rows, stage="sft", labels="gold", **reading):
    data = Data(data=str(write_lines(Path("set.jsonl"), rows)), take="first", **reading)
    return load_examples(data, Path(), Order(stage, None, labels=labels))


def chat(asked, said):
    return [{"role": "user", "content": asked}, {"role": "assistant", "content": said}]


@pytest.mark.parametrize("columns", [NAMED, {}])
def test_an_input_follows_its_instruction(columns):
    assert [(each.prompt, each.chosen) for each in load(ALPACA, columns=columns).examples] == [
        (f"Say where she will look.\n\n{STORY}", " In the basket."),
        ("Name a white lie.", " Praising a dull gift."),
    ]


@pytest.mark.parametrize(
    ("row", "columns", "column"),
    [
        (ASKED | {"passage": "Sam hides it."}, {}, "passage"),
        (ASKED | {"what_happened": "Sam hides it."}, {}, "what_happened"),
        (ASKED | {"故事": "小明把钥匙藏在盒子里。"}, {}, "故事"),
        (ASKED | {"input": "Paris"}, {}, "input"),
        (ASKED | {"system": "Be brief"}, {}, "system"),
        (ASKED | {"story": "A box and a bag.", "distractors": ["bag"]}, {}, "distractors"),
        (ASKED | {"ans0": "box"}, {}, "ans0"),
        (SAID | {"options": ["box", "bag"]}, {}, "options"),
        (SAID | {"history": [["Hello there", "Good day"]]}, {}, "history"),
        ({"q": "Where?", "a": "box", "text": STORY}, {"question": "q", "answer": "a"}, "text"),
        (ASKED | {"story": STORY, "gist": "Key."}, {"story": "gist"}, "story"),
        ({"messages": chat("Where?", "box"), "input": STORY}, {}, "input"),
    ],
)
def test_a_column_that_the_model_would_not_see_is_refused_until_it_is_ignored(row, columns, column):
    with pytest.raises(TomflowError, match=rf"line 1: the column {column} holds .* `ignore: \[{column}\]`"):
        load([row], columns=columns)
    assert (
        load([row], columns=columns, ignore=[column]).examples == load([row], columns=columns, ignore="others").examples
    )


def test_a_hub_set_is_refused_too_though_its_faulty_rows_are_only_counted():
    rows = [Row(f"row {n}", SAID | {"passage": STORY if n == 5 else None}) for n in range(9)]
    with pytest.raises(TomflowError, match="row 5: the column passage"):
        example_rows.read_examples(rows, {}, mendable=False)


def test_the_remedies_bring_the_story_and_the_options():
    row = {"passage": STORY, "question": "Where?", "choices": '["box", "bag"]', "answer": "A"}
    (example,) = load([row], "dpo", columns={"story": "passage", "options": "choices"}).examples
    assert (example.prompt, example.chosen, example.rejected) == (f"{STORY}\nQuestion: Where?\nAnswer:", " box", " bag")


@pytest.mark.parametrize(
    "extra",
    [
        {"id": 7, "source": "a book", "tags": ["easy", "short"], "scenario": "false_belief", "label": "place"},
        {"explanation": "She did not see that the key was moved."},
        {"question": "Where is it, the box or the bag?"},
        {"input": "the box or the bag?"},
        {"choices": ["box", "bag"]},
        {"text": "Below is a task for you to do. ### Where is it, the box or the bag? ### box</s>"},
    ],
)
def test_a_column_that_adds_nothing_for_the_model_changes_nothing(extra):
    row = {"prompt": "Where is it, the box or the bag?", "completion": "box"}
    assert load([row | extra]) == load([row])


def test_a_preference_set_may_have_its_prompt_twice():
    row = {"prompt": "Why?", "question": "Why?", "chosen": "So.", "rejected": "No."}
    assert [(e.prompt, e.chosen, e.rejected) for e in load([row], "dpo").examples] == [("Why?", " So.", " No.")]
    with pytest.raises(TomflowError, match="has both prompt and question"):
        load([row | {"question": "How?"}])


@pytest.mark.parametrize(
    ("good", "bad", "columns"), [(True, False, {}), ("TRUE", "False", {}), (1, 0, {"label": "label"})]
)
def test_replies_that_are_labelled_false_are_left_out_and_counted(good, bad, columns):
    rows = [{"messages": chat("Where?", place), "label": label} for place, label in (("Here.", good), ("There.", bad))]
    chosen = load(rows, columns=columns)
    assert ([each.chosen for each in chosen.examples], chosen.dropped) == (
        [" Here."],
        {"the reply is labelled false": 1},
    )


@pytest.mark.parametrize(
    "row", [SAID | {"label": 0}, ASKED | {"label": False}, SAID | {"completion": "No.", "label": False}]
)
def test_a_label_that_may_be_a_class_is_refused(row):
    with pytest.raises(TomflowError, match=r"line 1: the label .* `ignore: \[label\]`"):
        load([row])
    assert len(load([row], ignore=["label"]).examples) == 1


@pytest.mark.parametrize("messages", [chat(None, "box"), chat(" ", "box"), [*chat("Hi", "Yes?"), *chat("", "box")]])
def test_an_empty_prompt_is_refused(messages):
    with pytest.raises(TomflowError, match="line 1: the prompt is empty"):
        load([{"messages": messages}])


def test_a_merged_story_cell_is_refused_and_a_dash_is_no_story():
    data, sheet = Data(data="set.csv", take="first"), f"story,question,answer\n{STORY},Where?,box\n{{}},Who?,Mia\n"
    write("set.csv", sheet.format(""))
    with pytest.raises(TomflowError, match="row 3: the story is empty"):
        load_examples(data, Path(), Order("sft", None))
    write("set.csv", sheet.format("-"))
    assert load_examples(data, Path(), Order("sft", None)).examples[1].prompt == "Question: Who?\nAnswer:"


def test_a_row_whose_cells_have_slid_is_refused():
    write(
        "set.csv", "question,answer,option_a,option_b,option_c,kind\nWhere?,A,box,bag,jar,belief\nWho?,A,Mia,Leo,fact\n"
    )
    with pytest.raises(TomflowError, match="row 3: the row ends before the column kind"):
        load_examples(Data(data="set.csv"), Path(), Order("sft", None))


def test_columns_may_be_named_by_position_but_not_under_headings():
    data = Data(data="set.csv", take="first", columns={"prompt": 2, "completion": 1})
    write("set.csv", "box,Where is it?\nMia,Who is it?\n")
    examples = load_examples(data, Path(), Order("sft", None)).examples
    assert [(each.prompt, each.chosen) for each in examples] == [("Where is it?", " box"), ("Who is it?", " Mia")]
    write("set.csv", "reply,asked\nbox,Where is it?\n")
    with pytest.raises(TomflowError, match='row 1: "asked" looks like a heading'):
        load_examples(data, Path(), Order("sft", None))


@pytest.mark.parametrize(("first", "chosen", "rejected"), [(0, " bag", " jar"), (1, " box", " bag")])
def test_a_numbered_answer_counts_from_where_the_arm_says(first, chosen, rejected):
    row = ASKED | {"options": ["box", "bag", "jar"], "answer": 1, "rejected": 2}
    with pytest.raises(TomflowError, match="labels_from"):
        load([row])
    assert [(e.chosen, e.rejected) for e in load([row], "dpo", labels_from=first).examples] == [(chosen, rejected)]


@pytest.mark.parametrize("answer", ['["box", "bag"]', '{"text": "box"}', '{"place": "box"}'])
def test_a_free_answer_that_spells_json_is_learned_as_it_is(answer):
    assert load([ASKED | {"answer": answer}]).examples[0].chosen == f" {answer}"


def test_a_story_may_be_a_list_of_sentences_and_no_raw_json_reaches_a_prompt():
    assert load([ASKED | {"story": ["Mia leaves.", "Leo stays."]}]).examples[0].story == "Mia leaves.\nLeo stays."
    for name, nested in (("story", {"text": STORY}), ("question", '{"stem": "Where?"}'), ("answer", ["box"])):
        with pytest.raises(TomflowError, match=f"line 1: the {name} is a list or an object"):
            load([ASKED | {name: nested}])


_CELLS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=12) | st.sampled_from(["user", "assistant", "A"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["role", "content", "text"]), inner),
    max_leaves=5,
)


@settings(max_examples=60)
@given(
    st.sampled_from([ASKED, SAID]),
    st.dictionaries(st.sampled_from([*example_rows.COLUMNS[:15], "x"]), _CELLS, max_size=3),
)
def test_any_row_is_read_or_refused(usual, changes):
    try:
        items = example_rows.read_examples([Row("row 1", usual | changes)], {}, mendable=True).items
    except TomflowError:
        return
    assert all(item.question and item.answer for item in items)


SHEET = [
    {"story": f"Ann {n} sees the cup, then the pot and the jar.", "question": "Where?", "answer": "A"}
    | {"options": ["cup", "pot", "jar"] if n % 2 else ["pot", "cup", "jar"]}
    for n in range(60)
]


def option(example, letter):
    (line,) = [line for line in example.prompt.splitlines() if line.startswith(f"{letter.strip()}. ")]
    return line[3:]


def test_with_letters_an_example_is_worded_as_the_test_and_the_gold_moves():
    examples = load(SHEET, "dpo", options="letters").examples
    for example, item in zip(examples, read_items(Path("set.jsonl"), {}), strict=True):
        shown = [option(example, letter) for letter in "ABC"]
        assert example.prompt == render(item.model_copy(update={"options": shown}), "letters")
        assert option(example, example.chosen) == item.answer != option(example, example.rejected)
        assert (reward(example.chosen, example.chosen, False, reasoning=False), example.story) == (RIGHT, item.context)
        assert reward(example.rejected, example.chosen, False, reasoning=False) == WRONG
    assert min(Counter(example.chosen for example in examples)[f" {letter}"] for letter in "ABC") >= 12


def test_a_permuted_arm_with_letters_has_the_same_prompts_and_shares_of_answers():
    gold, control = (load(SHEET, "dpo", labels, options="letters").examples for labels in ("gold", "permuted"))
    assert [each.prompt for each in gold] == [each.prompt for each in control]
    assert Counter(option(each, each.chosen) for each in control) == {"cup": 30, "pot": 30}
    assert 20 <= sum(ours.chosen != theirs.chosen for ours, theirs in zip(gold, control, strict=True)) <= 40
    assert all(each.chosen != each.rejected for each in control)


def test_options_that_name_each_other_keep_their_order_and_a_rejected_letter_is_an_option():
    rows = [row | {"options": ["cup", "pot", "Both A and B"], "rejected": "B"} for row in SHEET]
    assert {(each.chosen, each.rejected) for each in load(rows, "dpo", options="letters").examples} == {(" A", " B")}
    assert {each.rejected for each in load(rows, "dpo").examples} == {" pot"}
    with pytest.raises(TomflowError, match="example 1: the rejected answer is none of the options"):
        load([SHEET[0] | {"rejected": "I cannot say."}], options="letters")


def test_an_arms_letters_reach_every_part_and_stage_and_the_gate_still_sees_the_stories():
    write_lines(Path("free.jsonl"), [{"prompt": f"Why {n}?", "completion": "So."} for n in range(4)])
    mix = [{"data": "who_saw"}, {"data": "free.jsonl", "options": "text"}]
    arms = {"both": {"mix": mix, "options": "letters", "problems": {"data": "implicature"}}}
    stages = {"sft": {"examples": 8}, "grpo": {"examples": 4}}
    plan = make(planned(arms, training=stages), "examples")
    first, free, problems = ({each.chosen for each in read_examples(job)} for job in plan.of_kind("examples"))
    assert (first | problems, free) == ({" A", " B"}, {" So."})
    story = read_examples(plan.of_kind("examples")[0])[0].story
    write_lines(Path("test.jsonl"), [ASKED | {"story": story}])
    with pytest.raises(TomflowError, match="holds 1 story of the benchmark test"):
        make(planned(arms, {"test": {"source": "test.jsonl"}}, stages), "items", "overlap")
    with pytest.raises(TomflowError, match="has no options to show as letters"):
        load([SAID], options="letters")


def as_first_stored(plan, examples=None, **facts):
    """Makes the plan's examples look as the first reader left them."""
    (job,) = plan.of_kind("examples")
    manifest = json.loads(job.manifest.read_text())
    job.manifest.unlink()
    if examples:
        write_records(job.directory / "examples.parquet", Example, examples)
    del manifest["facts"]["reader"]
    manifest["facts"] |= facts
    job.manifest.write_text(json.dumps(manifest | {"outputs": hash_files(job.directory)}))
    shutil.rmtree("work")


def trained(plan):
    return plan.of_kind("sft")[0].fingerprint


def test_a_file_that_was_read_rightly_keeps_its_fingerprint_and_a_misread_one_gets_another():
    write_lines(Path("set.jsonl"), ALPACA)
    arms = {"mine": {"data": "set.jsonl", "columns": NAMED}}
    first = make(planned(arms), "examples")
    assert trained(first) == "e55c72209ac27911"  # As released.
    right = read_examples(first.of_kind("examples")[0])
    as_first_stored(first)
    assert trained(planned(arms)) == trained(planned({"mine": arms["mine"] | {"ignore": ["x"]}})) == trained(first)

    shutil.rmtree("results")
    as_first_stored(
        make(first, "examples"), [e.model_copy(update={"prompt": e.prompt.partition("\n")[0]}) for e in right]
    )
    assert "misread set.jsonl, so the arms that use it are trained again" in next(reading_warnings(planned(arms)))
    corrected = make(planned(arms), "examples")
    assert not list(reading_warnings(corrected))
    assert trained(corrected) != trained(first)
    assert read_examples(corrected.of_kind("examples")[0]) == right
    shutil.rmtree(first.of_kind("examples")[0].directory)
    assert trained(planned(arms)) == trained(corrected)


def test_a_misread_rejected_answer_does_not_train_sft_again():
    write_lines(Path("set.jsonl"), [SHEET[0] | {"rejected": "B"}])
    arms = {"mine": {"data": "set.jsonl"}}
    first = make(planned(arms), "examples")
    (right,) = read_examples(first.of_kind("examples")[0])
    as_first_stored(first, [right.model_copy(update={"rejected": " B"})])
    assert trained(planned(arms)) == trained(first)


def test_a_misread_hub_set_is_corrected_once_it_is_at_hand(tmp_path, monkeypatch):
    commit = "c0ffee" + "0" * 34
    snapshot = tmp_path / "mirror/datasets/datasets--lab--set/snapshots" / commit
    snapshot.mkdir(parents=True)
    write_lines(snapshot / "train.jsonl", ALPACA)
    monkeypatch.setenv("TOMFLOW_MIRROR", str(tmp_path / "mirror"))
    arms = {"mine": {"data": "lab/set", "revision": commit, "columns": NAMED}}
    first = make(planned(arms), "examples")
    as_first_stored(first, read_examples(first.of_kind("examples")[0])[:1])
    monkeypatch.setenv("TOMFLOW_MIRROR", str(tmp_path / "none"))
    assert trained(planned(arms)) == trained(first)
    assert "read lab/set, and may have left out" in next(reading_warnings(first))
    monkeypatch.setenv("TOMFLOW_MIRROR", str(tmp_path / "mirror"))
    assert trained(planned(arms)) != trained(first)
