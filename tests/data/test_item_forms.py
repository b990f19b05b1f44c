"""Tests in the forms that public data sets and people's sheets have."""

import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from invoking import tomflow, write_lines
from tomflow.study.settings_file import validated
from tomflow_benchmarks.lookup import read_benchmark
from tomflow_benchmarks.settings import Selection
from tomflow_core.errors import TomflowError
from tomflow_data.item_file import is_unfilled, read_file

Q, BOTH = "Where will Mia look?", ["drawer", "basket"]
LABELLED = [{"label": "A", "text": "drawer"}, {"label": "B", "text": "basket"}]
STORY = "Mia puts the key in the basket."


def save(tmp_path, content, kind="jsonl"):
    if isinstance(content, str):
        (path := tmp_path / "a.csv").write_text(content)
        return path
    path, records = tmp_path / f"a.{kind}", content if isinstance(content, list) else [content]
    if kind == "parquet":
        pl.DataFrame(records).write_parquet(path)
    elif kind == "csv":  # As pandas writes what is nested.
        pl.DataFrame([{key: str(value) for key, value in record.items()} for record in records]).write_csv(path)
    else:
        write_lines(path, records)
    return path


def read(tmp_path, content, kind="jsonl", columns=None, **more):
    return read_file(save(tmp_path, content, kind), columns or {}, **more).loaded.items


CHOICES = {
    "nested": ({"question": {"stem": Q, "choices": LABELLED}, "answer": "B"}, {}),
    "CommonsenseQA": ({"question": {"stem": Q, "choices": LABELLED[::-1]}, "answerKey": "B"}, {}),
    "ARC": ({"question": Q, "choices": {"text": BOTH, "label": ["1", "2"]}, "answerKey": "2"}, {}),
    "mapping": ({"question": Q, "options": {"A": "drawer", "B": "basket"}, "answer": "B"}, {}),
    "other letters": ({"question": Q, "options": {"F": "drawer", "G": "basket"}, "answer": "g"}, {}),
    "BIG-bench": ({"input": Q, "target_scores": {"drawer": 0, "basket": 1}}, {}),
    "scores": ({"question": Q, "s": {"drawer": 0.0, "basket": 1.0}}, {"columns": {"options": "s"}}),
    "TruthfulQA": ({"question": Q, "mc1": {"choices": BOTH, "labels": [0, 1]}}, {"columns": {"options": "mc1"}}),
    "MMLU": ({"question": Q, "choices": BOTH, "answer": 1}, {"labels_from": 0}),
    "SocialIQA": ({"question": Q, "answerA": "drawer", "answerB": "basket", "label": "2"}, {"labels_from": 1}),
    "COPA": ({"question": Q, "choice1": "drawer", "choice2": "basket", "label": 1}, {"labels_from": 0}),
    "SWAG": ({"question": Q, "ending0": "drawer", "ending1": "basket", "label": 1.0}, {"labels_from": 0}),
    "PIQA": (
        {"goal": Q, "sol1": "drawer", "sol2": "basket", "label": 1},
        {"labels_from": 0, "columns": {"question": "goal"}},
    ),
    "numbered": ({"question": Q, "Option 1": "drawer", "Option 2": "basket", "answer": "basket"}, {}),
    "bare": ({"question": Q, "A": "drawer", "B": "basket", "answer": "B"}, {}),
    "keys": ({"x": {"q": Q, "o": BOTH}, "answer": "B"}, {"columns": {"question": "x.q", "options": "x.o"}}),
    "numpy": ({"question": Q, "options": "['drawer'\n 'basket']", "answer": "B"}, {}),
    "arrays": ({"question": Q, "choices": "{'text': array(['drawer', 'basket'], dtype=object)}", "answer": "B"}, {}),
}


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize("form", CHOICES)
def test_each_form_of_a_choice_is_the_same_item(tmp_path, form, kind):
    record, given = CHOICES[form]
    assert read(tmp_path, record, kind, **given) == read(tmp_path, {"question": Q, "options": BOTH, "answer": "B"})


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize(
    "golds",
    [
        {"answer": ["basket", "wicker basket"]},
        {"answers": {"text": ["basket", "basket", "wicker basket"], "answer_start": [4, 4, 0]}},
        {"answers": [{"text": "basket", "answer_start": 4}, {"text": "wicker basket", "answer_start": 0}]},
        {"answer": {"value": "basket", "aliases": ["wicker basket"]}},
        {"answer": "basket", "other_answers": "wicker basket"},
    ],
)
def test_several_golds(tmp_path, golds, kind):
    (item,) = read(tmp_path, {"question": Q, **golds}, kind)
    assert (item.answer, item.details, item.tags) == ("basket", {"other_answers": ["wicker basket"]}, {})


@pytest.mark.parametrize("answer", ["[1, 2]", "[laughs]", '{"place": "box"}'])
def test_an_answer_in_brackets_may_be_just_that(tmp_path, answer):
    assert read(tmp_path, {"question": Q, "answer": answer})[0].answer == answer


def test_a_story_may_be_a_list_of_sentences(tmp_path):
    assert (
        read(tmp_path, {"story": [STORY, "She goes."], "question": Q, "answer": "x"})[0].context
        == f"{STORY}\nShe goes."
    )


def test_a_label_is_a_position_even_where_the_options_are_numbers(tmp_path):
    assert read(tmp_path, {"question": Q, "options": [1, 2, 3], "answer": 1}, labels_from=0)[0].answer == "2"


@pytest.mark.parametrize("top", ["", "1;2;3;4\n"])
def test_columns_by_position(tmp_path, top):
    text = f"{top}Well, then, Mia, where?;drawer;basket;B\nHow many?;2;3;A\n"
    columns = {"question": 1, "option_a": 2, "option_b": 3, "answer": 4}
    selection = validated("params.yaml", Selection, {"source": str(save(tmp_path, text)), "columns": columns})
    assert [item.answer for item in read_benchmark(selection).load(tmp_path).items] == ["basket", "2"]


POSITIONS = {"columns": {"question": "1", "answer": "2"}}
SHORT = f"question,answer,option_a,option_b,option_c,condition\n{Q},basket,drawer,basket,shelf,false belief\n"
FREE = {"question": Q, "answer": "basket"}


@pytest.mark.parametrize(
    ("content", "given", "message"),
    [
        ("question,answerA,answerB,answerC,answer\nWhy?,bored,late,ill,2", {}, r"row 2: .* `labels_from` \(--labels"),
        ({"question": Q, "options": BOTH, "answer": 1}, {"skip_faulty": True}, "line 1: .* `labels_from`"),
        ({"question": Q, "options": BOTH, "answer": 0}, {"labels_from": 1, "skip_faulty": True}, "counted from 1"),
        (FREE, {"labels_from": 1}, "no options for `labels_from`"),
        ("question,option_a,option_b,option_3,answer\nWhere?,box,bag,jar,A", {}, "--column option_c=option_3"),
        ("question,option_a,option_b,C,answer\nWhere?,box,bag,jar,A", {}, "--column option_c=c"),
        ("question,option_1,option_2,option_4,answer\nWhere?,box,bag,jar,A", {}, "option_4 looks like an option"),
        ("question,antwort1,antwort2,answer\nWo?,Korb,Kiste,2", {}, "antwort1 looks like an option"),
        (FREE | {"distractor1": "drawer"}, {}, "distractor1 looks like an option"),
        (FREE | {"scene": STORY}, {}, r"scene looks like the story, .* `columns: \{context: scene\}`"),
        (FREE | {"Geschichte": "Mia legt den Schlüssel weg."}, {}, "geschichte looks like the story"),
        (FREE | {"故事": "小明把钥匙放在盒子里。"}, {}, "looks like the story"),
        ({"question": {"stem": Q, "para": STORY}, "answer": "x"}, {}, "para looks like the story"),
        (FREE | {"story": "S.", "scoring_rubric": "2: joke"}, {}, "--column rubric=scoring_rubric"),
        (FREE | {"story": "S.", "Punkte": "2 = Witz"}, {}, "looks like a rubric"),
        (FREE | {"story": "S.", "notes": STORY * 3}, {}, r"long free text, .* `tags: \[notes\]` \(--tag notes\)"),
        (FREE | {"answer_2": "hamper"}, {}, "--column other_answers=answer_2"),
        (FREE | {"options": BOTH, "other_answers": "drawer"}, {}, "has both options and other_answers"),
        (FREE | {"notes": "x"}, {"tags": ["note"]}, "Did you mean notes?"),
        (FREE | {"story": {"parts": STORY}}, {}, "line 1: the story is nested"),
        ({"question": {"en": Q}, "answer": "x"}, {}, r"the question is nested, .* question\.KEY"),
        ({"question": Q, "answer": {"spans": ["x"]}}, {}, "the answer is nested"),
        ({"question": Q, "answers": {"text": []}}, {}, "the answer is empty"),
        ({"question": Q, "label": "x", "target": "y"}, {}, "could be in the column label or target"),
        ({"input": Q, "target_scores": {"a": 1, "b": 1, "c": 0}}, {}, "several options are marked as right"),
        ({"question": Q, "options": ["a box", "bag", "bag"], "answer": "A"}, {}, "occurs twice. `skip_faulty: true`"),
        ({"question": Q, "options": ["bag", "bag"], "answer": "A"}, {"skip_faulty": True}, "Every row is faulty"),
        (
            f"{SHORT}Where is it now?,drawer,drawer,basket,reality",
            {},
            "row 3: the row ends before the column condition",
        ),
        (f"story,question,answer,kind\n{STORY},{Q},basket,belief\n{Q},drawer,reality", {}, "row 3: the row ends"),
        (f"{Q},drawer,basket,B", {}, "Without headings, give each column's position"),
        (f"{Q},basket,drawer", POSITIONS, "the column 3 looks like a part of the item"),
        (f"Frage,Antwort\n{Q},basket", POSITIONS, 'row 1: "Frage" looks like a heading'),
    ],
)
def test_what_could_be_misread_is_refused_with_the_setting_that_mends_it(tmp_path, content, given, message):
    with pytest.raises(TomflowError, match=message):
        read(tmp_path, content, **given)


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        (f"question,answer,option_a,option_b,option_c\n{Q},A,box,bag,jar\n{Q},A,box,bag", {}),
        (f"question,option_a,option_b,answer,note\n{Q},box,bag,A,new\n{Q},box,bag,A", {"note": "(empty)"}),
        (f"question,answer,note\n{Q},box,new\n{Q},bag\n{Q},jar", {"note": "(empty)"}),
        (f"question,answer,scene,box_1,box_2\n{Q},jar,hall,jar,tin", {"scene": "hall", "box_1": "jar", "box_2": "tin"}),
        (f"story,question,answer,note\n{STORY},{Q},box,Ask Ann about this.", {"note": "Ask Ann about this."}),
    ],
)
def test_tags_and_rows_that_only_end_early_need_no_setting(tmp_path, text, tags):
    file = read_file(save(tmp_path, text), {})
    assert (file.loaded.items[-1].tags, file.literal) == (tags, True)


def test_faulty_rows_are_counted_and_the_others_keep_their_ids(tmp_path):
    options = [["bag", "bag"], BOTH, ["box", "jar"]]
    path = save(tmp_path, [{"question": Q, "options": each, "answer": "basket"} for each in options])
    loaded = read_file(path, {}, skip_faulty=True).loaded
    assert ([item.item_id for item in loaded.items], loaded.unasked) == (["2"], {"1", "3"})
    assert loaded.dropped == {"an option is missing, empty or repeated": 1, "the answer is not one of the options": 1}


def test_the_settings_are_flags_too(tmp_path):
    rows = [{"scene": STORY, "question": Q, "options": o, "answer": 1, "why": STORY * 3} for o in (BOTH, ["x", "x"])]
    flags = [save(tmp_path, rows), "--column", "context=scene", "--tag", "why", "--labels-from", 0, "--skip-faulty"]
    (item,) = tomflow("items", *flags)
    assert (item["context"], item["answer"], item["tags"]) == (STORY, "basket", {"why": STORY * 3})
    replies = write_lines(tmp_path / "r.jsonl", [{"item_id": n, "response": "B"} for n in (1, 2)])
    assert tomflow("grade", *flags, "--responses", replies)[0]["accuracy"] == 1


def test_only_a_file_whose_reading_is_more_than_copying_has_a_version_of_its_own(tmp_path):
    def fingerprinted(record, **given):
        selection = Selection(source=str(save(tmp_path, record)), **given)
        return read_benchmark(selection).version, selection.hashed()

    plain = fingerprinted({"question": Q, "options": BOTH, "answer": "B"})
    assert (plain[0], list(plain[1])) == (1, ["source", "where", "stories", "per_story", "seed"])
    assert fingerprinted(FREE | {"notes": STORY * 3}, tags=["notes"]) == plain
    lettered = FREE | {"answerA": "drawer", "answerB": "basket"}
    assert fingerprinted(lettered, tags=["answerA", "answerB"]) == plain
    changed = [lettered, CHOICES["nested"][0], {"question": Q, "answer": BOTH}, FREE | {"story": [STORY]}]
    assert 1 not in [fingerprinted(record)[0] for record in changed]


def test_a_file_of_only_headings_is_unfilled_under_any_name_for_the_answer(tmp_path):
    assert is_unfilled(save(tmp_path, "question,label\n"), {})
    assert not is_unfilled(save(tmp_path, f"question,label\n{Q},box"), {})


KEYS = st.sampled_from("A B text label stem choices labels value correct".split())
NESTED = st.recursive(
    st.sampled_from([None, 0, 1, True, 0.5, "", "A", "box", "['a' 'b']", "{1: 2}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.fixed_dictionaries({"question": st.just(Q) | NESTED, "answer": NESTED}, optional={"options": NESTED}))
def test_whatever_is_nested_is_read_or_refused(tmp_path_factory, record):
    try:
        (item,) = read(tmp_path_factory.getbasetemp(), record)
    except TomflowError:
        return
    raw = [json.dumps(value) for value in record.values() if isinstance(value, list | dict)]
    assert not {item.question, item.answer, *item.options} & set(raw)
