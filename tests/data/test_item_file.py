import csv
import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from tomflow_core.errors import TomflowError
from tomflow_data.item_file import read_items

HEADINGS = ["story", "question", "option_a", "option_b", "answer", "level"]
ROWS = [
    ['Zoë says, "Look; a café".\nShe leaves.', "Where?", "garden", "attic", "attic", 1],
    ['Zoë says, "Look; a café".\nShe leaves.', "How many?", 3, 4.5, 3, 2],
    ["=1+1", "Is it so?", "None", "NA", "NA", 1],
]


def as_text(rows, separator=",", ending="\n"):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator=ending).writerows(rows)
    return buffer.getvalue()


def read(tmp_path, content, name="items.csv", columns=None):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_items(tmp_path / name, columns or {})


def workbook(*sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"strings_to_formulas": False}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


def parquet():
    buffer = io.BytesIO()
    pl.DataFrame([list(map(str, row)) for row in ROWS], schema=HEADINGS, orient="row").write_parquet(buffer)
    return buffer.getvalue()


CLEAN = as_text([HEADINGS, *ROWS])
UNTIDY = [
    ["My study"],
    [],
    [" Story", "QUESTION", "Option A", "Option-B", "Answer ", "Level"],
    ROWS[0],
    [""] * 6,
    *ROWS[1:],
]
RECORDS = [dict(zip(HEADINGS, row, strict=True)) for row in ROWS]
LISTED = [{"context": r[0], "question": r[1], "options": r[2:4], "answer": r[4], "level": float(r[5])} for r in ROWS]
SAME = {
    "semicolons.csv": as_text([HEADINGS, *ROWS], ";", "\r\n"),
    "hint.csv": "sep=;\n" + as_text([HEADINGS, *ROWS], ";"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode.txt": as_text([HEADINGS, *ROWS], "\t").encode("utf-16"),
    "decomposed.csv": CLEAN.replace("é", "e\u0301"),
    "untidy.CSV": as_text(UNTIDY),
    "indexed.csv": as_text([["", *HEADINGS], *([n, *row] for n, row in enumerate(ROWS))]),
    "letters.csv": as_text(
        [HEADINGS, *([*row[:4], gold, row[5]] for row, gold in zip(ROWS, ["(b)", "3.0", "B) na"], strict=True))]
    ),
    "book.xlsx": workbook([["Notes"]], UNTIDY),
    "list.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": LISTED}),
    "lines.jsonl": "\n\n".join(map(json.dumps, LISTED)),
    "pandas.csv": as_text([list(LISTED[0]), *([*list(row.values())[:4], int(row["level"])] for row in LISTED)]),
    "table.parquet": parquet(),
}


def test_a_clean_file(tmp_path):
    first, second, third = read(tmp_path, CLEAN)
    assert (first.item_id, first.context, first.options, first.answer) == (
        "1",
        ROWS[0][0],
        ["garden", "attic"],
        "attic",
    )
    assert (second.options, second.answer, second.tags) == (["3", "4.5"], "3", {"level": "2"})
    assert (third.context, third.options, third.answer) == ("=1+1", ["None", "NA"], "NA")
    assert first.cluster == second.cluster != third.cluster


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, name):
    assert read(tmp_path, SAME[name], name) == read(tmp_path, CLEAN)


def test_other_column_names_can_be_mapped(tmp_path):
    content = CLEAN.replace("question", "Die Frage").replace("story", "Text")
    assert read(tmp_path, content, columns={"question": "die frage", "context": "Text"}) == read(tmp_path, CLEAN)


CHOICES = "question,option_a,option_b,answer\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            f"Title\n\n{CHOICES}Where?,garden,attic,kitchen",
            r'items.csv, row 4: the answer "kitchen" is none of the options \(garden, attic\)',
        ),
        (f"{CHOICES}Where?,garden,attic,1", "row 2: .* could count from 0 or from 1"),
        (f"{CHOICES}Which grade?,B,A,A", 'row 2: the answer "A" could mean "A" or "B"'),
        (f"{CHOICES}Where?,garden,attic,A) attic", "row 2: the answer"),
        (f"{CHOICES}Where?,,attic,attic", "row 2: option A is empty"),
        (f"{CHOICES}Where?,attic,attic,A", 'row 2: the option "attic" occurs twice'),
        (f"{CHOICES}Where, then?,garden,attic,A", 'row 2: "A" is under no heading'),
        (f'{CHOICES}"Where?,garden,attic,A\nWho?,Ann,Bob,A', "row 2: a quotation mark"),
        (f"{CHOICES}Where?,garden,attic,A\nTotal: 1", "row 3: the answer is empty"),
        (
            "story,question,answer\nOnce.,Who?,Ann\n,Why?,Fun",
            "row 3: the story is empty. Repeat it in place of a merged cell",
        ),
        ("id,question,answer\n1,Who?,Ann\n1,Why?,Fun", 'row 3: the id "1" has been used'),
        ("question,answer,Answer\nWho?,Ann,Bob", "row 1: the column answer occurs twice"),
        ("question,choice 1,choice 3,answer\nWho?,Ann,Bob,A", "choice_1 looks like an option"),
        ("question,options,answer\nWho?,Ann|Bob,Ann", "row 2: the options are not a list"),
        (b"passage,question,answer\nSam left.,Who?,Sam", "the column passage looks like the story"),
        ("prompt,gold\nWho?,Ann", "no row of headings with the columns question and answer"),
        (CHOICES, "has no rows"),
    ],
)
def test_a_file_that_could_be_misread_is_refused_with_its_row(tmp_path, content, message):
    with pytest.raises(TomflowError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("two.xlsx", workbook(UNTIDY, UNTIDY), "on the sheets Sheet1 and Sheet2"),
        ("low.xlsx", workbook([[], [], HEADINGS, [*ROWS[0][:4], "cellar"]]), "row 4: the answer"),
        ("text.xlsx", CLEAN, "cannot be read as a workbook"),
        ("text.parquet", CLEAN, "cannot be read as Parquet"),
        ("cut.jsonl", SAME["lines.jsonl"][:-5], "line 5: this is not valid JSON"),
        ("twice.json", '[{"question": "Who?", "answer": "Ann", "answer": "Bob"}]', "answer occurs twice"),
        ("old.xls", CLEAN, "no kind that tomflow reads"),
    ],
    ids=lambda value: value if str(value).count(".") == 1 and len(value) < 20 else "",
)
def test_a_damaged_file_is_refused(tmp_path, name, content, message):
    with pytest.raises(TomflowError, match=message):
        read(tmp_path, content, name)


@pytest.mark.parametrize("name", ["bom.csv", "book.xlsx", "table.parquet"])
@pytest.mark.parametrize("limit", ["table_files.blocks.MAX_BYTES", "tabular.MAX_ROWS"])
def test_a_file_over_a_limit_is_refused(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(f"tomflow_data.{limit}", 2)
    with pytest.raises(TomflowError, match="over the limit"):
        read(tmp_path, SAME[name], name)


cell = st.text('ab,;"\t\n é中', min_size=1, max_size=8).map(lambda text: f"<{text}>")


@given(
    st.lists(st.tuples(cell, cell), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_any_cells_come_back_as_they_were_written(rows, separator, encoding):
    with TemporaryDirectory() as folder:
        items = read(Path(folder), as_text([("question", "answer"), *rows], separator).encode(encoding))
    assert [(item.question, item.answer) for item in items] == rows


def test_a_tags_spellings_are_one_value(tmp_path):
    (tmp_path / "t.csv").write_text("question,answer,kind\nA?,x,Irony\nB?,x,irony.\nC?,x,lie\n")
    assert [item.tags["kind"] for item in read_items(tmp_path / "t.csv", {})] == ["Irony", "Irony", "lie"]
