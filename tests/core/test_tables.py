import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomflow_core.errors import TomflowError
from tomflow_core.records import Item, Verdict
from tomflow_core.tables import read_records, read_table, write_records

items = st.builds(
    Item,
    options=st.lists(st.text(), max_size=3).map(lambda others: [*others, "gold"]),
    answer=st.just("gold"),
    foil=st.none() | st.text(),
    tags=st.dictionaries(st.text(), st.text(), max_size=3),
)


@given(records=st.lists(items, max_size=4))
def test_records_come_back_as_they_were_written(tmp_path_factory, records):
    path = tmp_path_factory.mktemp("table") / "items [1].parquet"
    write_records(path, Item, records)
    assert read_records(path, Item) == records


def test_an_empty_table_keeps_its_types(tmp_path):
    write_records(tmp_path / "t", Verdict, [])
    schema = read_table(tmp_path / "t").schema
    assert (schema["score"], schema["status"], schema["cut_off"]) == (pl.Float64, pl.String, pl.Boolean)


def test_a_later_format_is_refused(tmp_path):
    pl.DataFrame({"a": [1]}).write_parquet(tmp_path / "t", metadata={"tomflow.format": "2"})
    with pytest.raises(TomflowError, match="Upgrade tomflow"):
        read_table(tmp_path / "t")


def test_an_answer_must_be_an_option():
    with pytest.raises(ValueError, match='"kitchen" is none of the options'):
        Item(item_id="1", cluster="1", context="", question="?", options=["garden", "attic"], answer="kitchen")
