"""`tomflow compare`."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from invoking import compare
from tomflow_core.errors import TomflowError
from tomflow_data import table_columns
from tomflow_data.table_files import blocks
from tomflow_data.tabular import cell_text, read_rows

SCORES = np.random.default_rng(0).integers(0, 9, (2, 2, 12)) / 8
TABLE = pl.DataFrame(
    [
        (condition, 0, benchmark, f"s{item}", f"{benchmark}{item}", score)
        for condition, tests in zip(("base", "tuned"), SCORES, strict=True)
        for benchmark, scores in zip("ab", tests, strict=True)
        for item, score in enumerate(scores)
    ],
    schema=["condition", "seed", "benchmark", "cluster", "item_id", "score"],
    orient="row",
)
TEXT = TABLE.write_csv()
FIRST = TEXT.splitlines()[1]


@pytest.fixture
def compared(tmp_path):
    def run(table, *options, name="scores.csv"):
        content = table if isinstance(table, str | bytes) else table.write_csv()
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return compare(tmp_path / name, "--baseline", "base", *options)

    return run


@pytest.mark.parametrize("scale", [1, 100])
def test_it_prints_the_paired_t_test_on_any_scale(compared, scale):
    effects, messages = compared(TABLE.with_columns(pl.col("score") * scale))
    columns = "benchmark condition baseline effect ci_low ci_high p_value p_adjusted n_items n_clusters n_seeds"
    assert effects.columns[:11] == columns.split()
    for row, before, after in zip(effects.rows(), *SCORES * scale, strict=True):
        test = stats.ttest_rel(after, before)
        assert row[3:7] == pytest.approx((np.mean(after - before), *test.confidence_interval(), test.pvalue))
    assert "2 of 2 rows rest on one seed" in messages


@pytest.mark.parametrize(("seeds", "warned"), [(2, True), (3, False)])
def test_it_warns_of_two_seeds(compared, seeds, warned):
    _, messages = compared(pl.concat(TABLE.with_columns(seed=seed) for seed in range(seeds)))
    assert ("2 of 2 rows rest on two seeds" in messages) == warned


def test_an_interaction_is_tested_as_such(compared):
    raw, standardised, _ = compared(TABLE, "--interactions")[0].to_dicts()
    changes = SCORES[1] - SCORES[0]
    assert raw["p_value"] == pytest.approx(stats.ttest_ind(*changes, equal_var=False).pvalue)
    scaled = changes / SCORES.var(axis=2, ddof=1).mean(axis=0)[:, None] ** 0.5
    assert standardised["effect"] == pytest.approx(scaled[0].mean() - scaled[1].mean())


def test_a_second_baseline_is_a_control(compared):
    control = TABLE.filter(condition="tuned").with_columns(condition=pl.lit("=control"), score=0.5)
    effects, _ = compared(pl.concat([TABLE, control]), "--baseline", "=control")
    pairs = [("tuned", "base"), ("'=control", "base"), ("tuned", "'=control")]
    assert effects.filter(benchmark="a").select("condition", "baseline").rows() == pairs


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (TABLE.write_csv(separator=";", decimal_comma=True, include_bom=True), "scores.csv"),
        (
            ("My scores\n\n" + TEXT.replace("item_id", "Item ID").replace(",", "\t") + "\t\t\n").encode("utf-16"),
            "scores.txt",
        ),
        (TEXT.replace(",", " , ").replace("\n", "\r") + TEXT.partition("\n")[0], "scores.csv"),
        (TABLE.with_row_index("").with_columns(seed=pl.when(condition="tuned").then(3.0)).write_csv(), "scores.csv"),
        (TABLE.with_columns(score=pl.format("{}%", pl.col("score") * 100)).write_csv(), "scores.csv"),
        (TABLE.with_columns(item_id=1).write_csv(), "scores.csv"),
        (pl.concat([TABLE.with_columns(pl.col("score") * n, trial=n) for n in (0, 2)]).write_csv(), "scores.csv"),
        (TABLE.write_ndjson(), "scores.jsonl"),
        (TABLE.write_json(), "scores.json"),
        (f'{{"rows": {TABLE.write_json()}}}', "scores.json"),
    ],
    ids=["German Excel", "title", "spaces", "pandas", "percent", "ids by story", "trials", "lines", "list", "wrapped"],
)
def test_a_table_gives_the_same_however_it_was_saved(compared, content, name):
    assert compared(content, name=name)[0].equals(compared(TABLE)[0])


def test_parquet_and_workbooks_are_read_too(compared, tmp_path):
    TABLE.write_parquet(tmp_path / "a.parquet")
    TABLE.write_excel(tmp_path / "a.xlsx")
    assert all(
        compare(tmp_path / name, "--baseline", "base")[0].equals(compared(TABLE)[0]) for name in ("a.parquet", "a.xlsx")
    )


def test_a_missing_score_is_counted(compared):
    effects, messages = compared(TEXT.replace(FIRST, "base,0,a,s0,a0,NA"))
    assert effects.select("n_items", "n_unpaired").rows() == [(11, 1), (12, 0)]
    assert "1 of 2 rows leave out items" in messages


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT + FIRST, "row 50: base has a second score for item a0 of a"),
        (TEXT + "other,0,a,s9,a0,1", 'row 50: item a0 of a is in the cluster "s9", and in another one above'),
        (TEXT + "Base,0,a,s0,new,1", 'row 50: the condition "Base" is spelled "base" above'),
        (TEXT + "base,0,a,,new,1", "row 50: the cluster is empty"),
        (TEXT + "base,0,a,s0,new,inf", 'row 50: the score "inf" is not a number'),
        (TEXT + 'base,0,a,s0,new,"1,250"', "row 50: the comma in the score"),
        (TEXT + "base,0,a,s0,new,0,5", 'row 50: "5" is under no heading'),
        (TEXT.replace("base,", "bsae,"), "has no condition base. Did you mean bsae?"),
        (TEXT.replace("cluster", "story"), "has no row of headings with the columns"),
        (TEXT + "base,1,a,s0,a0,1\ntuned,2,a,s0,a0,1", "tuned against base on a. The seeds 0, 2 cannot be paired"),
        (TEXT.partition("tuned")[0], "no item has a score both in the baseline and in another condition"),
        (TEXT.partition("\n")[0], "has no rows"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_fault_is_named(compared, text, message):
    with pytest.raises(TomflowError, match=message):
        compared(text)


def test_too_many_rows_are_refused(compared, monkeypatch):
    monkeypatch.setattr(table_columns, "MAX_ROWS", 47)
    with pytest.raises(TomflowError, match="over the limit of 47 rows"):
        compared(TABLE)


@given(
    st.lists(st.tuples(*[st.text("x, ;\"'\né", max_size=5).map("v{}".format)] * 2), min_size=1), st.sampled_from(",;\t")
)
def test_a_tables_columns_hold_what_its_rows_do(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "fast.csv"
    pl.DataFrame(rows, schema=["A", "B"], orient="row").write_csv(path, separator=separator)
    slow = [(cell_text(row.values["a"]), cell_text(row.values["b"])) for row in read_rows(path, "ab")]
    assert table_columns.read_columns(path, "ab").drop("row").rows() == slow


def test_a_table_may_have_its_own_names(compared):
    theirs = TABLE.rename({"condition": "Model", "score": "metric"}).drop("cluster")
    names = ["--column", "condition=model", "--column", "score=metric", "--column", "cluster=item_id"]
    assert compared(theirs, *names)[0].equals(compared(TABLE.with_columns(cluster="item_id"))[0])


def test_records_may_differ_in_their_keys_and_types(compared, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 7)
    rows = [
        row | {"score": row["score"] or 0} | ({"note": n} if n % 3 else {}) for n, row in enumerate(TABLE.to_dicts())
    ]
    assert compared("\n".join(map(json.dumps, rows)), name="scores.jsonl")[0].equals(compared(TABLE)[0])
