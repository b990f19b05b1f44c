from datetime import date, datetime, time

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from tomflow_core.errors import TomflowError
from tomflow_data.item_file import read_file
from tomflow_data.table_columns import read_columns
from tomflow_data.table_files.cell_formats import as_shown

SHOWN = [
    (0.5, "0%", "50%"),
    (0.125, "0%", "13%"),
    (-0.0725, "0.0%", "-7.3%"),
    (0.5, 10, "50.00%"),
    (0.625, "h:mm", "15:00"),
    (31 / 48, "h:mm", "15:30"),
    (time(9, 5), "hh:mm:ss", "09:05:00"),
    (time(0, 5), 18, "12:05 AM"),
    (time(15), "[$-409]h:mm\\ AM/PM;@", "3:00 PM"),
    (time(0, 2, 30), "mm:ss", "02:30"),
    (1.5, "[h]:mm", "36:00"),
    (date(2024, 3, 1), 14, "2024-03-01"),
    (date(2024, 3, 1), "dd/mm/yyyy", "01/03/2024"),
    (date(2024, 3, 1), "dddd, mmmm d", "Friday, March 1"),
    (date(2024, 3, 1), 16, "1-Mar"),
    (date(2024, 3, 1), 'yyyy"年"m"月"d"日"', "2024年3月1日"),
    (datetime(2024, 3, 1, 8, 7), "d.m.yy h:mm", "1.3.24 8:07"),
    (1234.5, "$#,##0.00", "$1,234.50"),
    (-5, '"£"#,##0;[Red]-"£"#,##0', "-£5"),
    (5, "#,##0.00\\ [$€-407]", "5.00 €"),
    (5, 44, "$5.00"),
    (5, 7, "$5.00"),
    (3, '0 "kg"', "3 kg"),
    (7, "000", "007"),
    (1.5, "# ?/?", "1 1/2"),
    (0.75, 12, "3/4"),
]


def book(path, cells, corner=(0, 0)):
    with xlsxwriter.Workbook(path) as workbook:
        sheet, (top, left) = workbook.add_worksheet(), corner
        sheet.write_row(top, left, ["question", "answer"])
        for row, (value, code) in enumerate(cells, top + 1):
            sheet.write(row, left, "What is it?")
            sheet.write(row, left + 1, value, workbook.add_format({"num_format": code}))
    return path


@pytest.mark.parametrize("corner", [(0, 0), (2, 3)])
def test_a_cell_is_read_as_the_sheet_shows_it(tmp_path, corner):
    file = read_file(book(tmp_path / "a.xlsx", [cell[:2] for cell in SHOWN], corner), {})
    assert [item.answer for item in file.loaded.items] == [cell[2] for cell in SHOWN]
    assert not file.literal


def test_a_plain_number_is_read_as_it_is_stored(tmp_path):
    cells = [(3.5, "0.00"), (1234, "#,##0"), (2, "@"), (-2, "0;(0)"), (120, "0.0E+00"), (True, "0%"), ("5", "0%")]
    file = read_file(book(tmp_path / "a.xlsx", cells), {})
    assert [item.answer for item in file.loaded.items] == ["3.5", "1234", "2", "-2", "120", "true", "5"]
    assert file.literal


def test_a_score_is_not_rounded_by_its_format(tmp_path):
    assert read_columns(book(tmp_path / "a.xlsx", [(0.4567, "0%")]), ["answer"])["answer"].to_list() == ["0.4567"]


def test_an_unknown_format_is_refused_with_its_cell(tmp_path):
    with pytest.raises(TomflowError, match="row 2: tomflow cannot show the cell B2"):
        read_file(book(tmp_path / "a.xlsx", [(5551234, "000-0000")]), {})


@given(
    st.one_of(st.floats(-1e300, 1e300), st.datetimes(max_value=datetime(9000, 1, 1)), st.times()),
    st.text('0#?.,%/ ;"[]$\\_hmsdyAP', max_size=10),
)
def test_any_format_is_shown_or_declined(value, code):
    try:
        shown = as_shown(value, code)
    except ValueError:
        return
    assert isinstance(shown, str) or isinstance(value, float)
