"""`tomflow compare` on the tables of two studies, whose items may differ."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from invoking import compare
from tomflow_core.errors import TomflowError
from tomflow_data.item_scores import StudyNotes, notes_in, write_item_scores

OLD, NEW = np.random.default_rng(0).random((2, 24))
NUMBER = pl.col("item_id").cast(pl.Int64)


@pytest.fixture
def compared(tmp_path):
    """The changes are to the later study's columns."""

    def run(*options, **changes):
        for name, scores in (("old", OLD), ("new", NEW)):
            table = pl.DataFrame({"item_id": list(map(str, range(24))), "score": scores}).with_columns(
                **{key: pl.lit(text) for key, text in (("condition", "m.base"), ("benchmark", "b"), ("source", "b"))},
                **dict.fromkeys(["withheld", "descriptive", "same_source"], pl.lit(False)),
                metric=pl.lit("accuracy_likelihood"),
                cluster="item_id",
                item_hash="item_id",
            )
            (tmp_path / name).mkdir(exist_ok=True)
            rows = table.with_columns(**changes if name == "new" else {})
            write_item_scores(tmp_path / name / "items.parquet", [], [rows], StudyNotes())
        return compare(*(tmp_path / name / "items.parquet" for name in ("old", "new")), *options)

    return run


def is_the_t_test(printed, after, before):
    expected = (np.mean(after - before), *stats.ttest_rel(after, before).confidence_interval())
    return printed.select("effect", "ci_low", "ci_high").rows() == [pytest.approx(expected)]


def test_namesakes_are_compared_and_never_pooled(compared):
    printed, _ = compared()
    assert printed.select("condition", "baseline", "n_seeds").rows() == [("new/m.base", "old/m.base", None)]
    assert is_the_t_test(printed, NEW, OLD)
    assert is_the_t_test(compared("--baseline", "new/m.base")[0], OLD, NEW)
    with pytest.raises(TomflowError, match=r"Say which is the baseline: old/m\.base or new/m\.base"):
        compared("--baseline", "m.base")


def test_without_namesakes_a_baseline_is_needed_and_its_own_name_will_do(compared):
    with pytest.raises(TomflowError, match="name the condition to compare the others with"):
        compared(condition=pl.lit("other.base"))
    assert is_the_t_test(compared("--baseline", "m.base", condition=pl.lit("other.base"))[0], NEW, OLD)


def test_an_id_that_stands_for_another_question_is_not_paired(compared):
    printed, notes = compared(item_hash=pl.when(NUMBER < 4).then(pl.lit("other")).otherwise("item_hash"))
    assert is_the_t_test(printed, NEW[4:], OLD[4:])
    assert "On b, 4 of 24 ids stand for different questions" in notes
    with pytest.raises(TomflowError, match="no item has a score both"):
        compared(item_hash=pl.lit("other"))


def test_items_that_either_study_counts_as_one_story_are_one(compared):
    printed, notes = compared(cluster=(NUMBER // 3).cast(pl.String))
    assert is_the_t_test(printed, *(scores.reshape(8, 3).mean(axis=1) for scores in (NEW, OLD)))
    assert "which leaves 8" in notes
    printed, notes = compared(cluster=(NUMBER + 1).cast(pl.String))  # Only their names differ.
    assert is_the_t_test(printed, NEW, OLD)
    assert "stories" not in notes


def test_one_distrusted_judge_withholds_the_comparison(compared):
    printed, _ = compared(withheld=pl.lit(True), asked=pl.lit('{"judge": "other"}'))
    assert printed.select("p_value", "withheld", "asked_differently").rows() == [(None, True, "judge")]


def test_two_tables_that_a_user_has_joined_are_not_pooled_though_the_notes_came_along(compared, tmp_path):
    compared()
    old, new = (tmp_path / name / "items.parquet" for name in ("old", "new"))
    assert notes_in(old).rows == 24
    notes = {key: value for key, value in pl.read_parquet_metadata(old).items() if key.startswith("tomflow")}
    pl.read_parquet([old, new]).write_parquet(tmp_path / "both.parquet", metadata=notes)
    with pytest.raises(TomflowError, match=r"m\.base has a second score for item 0"):
        compare(tmp_path / "both.parquet", "--baseline", "m.base")


def test_another_table_may_have_columns_of_the_same_names(tmp_path):
    rows = [
        {"condition": name, "seed": 0, "benchmark": "b", "cluster": n, "item_id": n, "score": score, "withheld": "?"}
        for name, scores in (("old", OLD), ("new", NEW))
        for n, score in enumerate(scores)
    ]
    pl.DataFrame(rows).write_parquet(path := tmp_path / "scores.parquet")
    assert is_the_t_test(compare(path, "--baseline", "old")[0], NEW, OLD)
    with pytest.raises(TomflowError, match=r"is not a study's items\.parquet"):
        compare(f"a={path}", f"b={path}")
