import numpy as np
import polars as pl
import pytest
from scipy import stats

import tomflow_stats.people as people
from simulation import effect_of, gains
from tomflow_core.errors import TomflowError
from tomflow_data.participants import read_participants
from tomflow_stats.effects import weighted

FILE = "participant,group,time,benchmark,item_id,score\nann,ToM,pre,ss,1,1\nann,ToM,post,ss,1,2\nbo,ToM,pre,ss,1,\n"


def gain(scores):
    """For a (time, participant, item) table."""
    time, person, item = np.indices(scores.shape).reshape(3, -1)
    table = pl.DataFrame(
        {"participant": person.astype(str), "after": time == 1, "item_id": item, "score": scores.ravel()}
    )
    table = table.with_columns(cluster="item_id").drop_nans("score")
    return people.gain(table, sorted(people.tested_twice(table)), "people")


def test_totals_give_the_paired_t_test_of_those_tested_twice():
    scores = np.random.default_rng(0).random((2, 20, 1))
    scores[1, 0] = np.nan
    effect, test = gain(scores), stats.ttest_rel(scores[1, 1:, 0], scores[0, 1:, 0])
    assert (*effect.interval(0.95), effect.p_value()) == pytest.approx((*test.confidence_interval(), test.pvalue))


def test_gains_and_their_difference_from_a_model_are_covered_with_answers_missing():
    random, covered = np.random.default_rng(0), np.zeros(2)
    for _ in range(600):
        ability, rise = (random.normal(0, spread, (26, 1)) + random.normal(0, spread, 12) for spread in (0.1, 0.06))
        scores = random.binomial(2, np.clip([0.45 + ability, 0.55 + ability + rise], 0, 1)) / 2
        theirs = gain(np.where(random.random(scores.shape) < 0.1, np.nan, scores))
        difference = weighted((1, effect_of(*gains(random, 40, 0.2, 0.03))), (-1, theirs))
        covered += [low <= 0.1 <= high for low, high in (theirs.interval(0.95), difference.interval(0.95))]
    assert ((covered >= 0.91 * 600) & (covered <= 0.985 * 600)).all()


def read(tmp_path, text, times=None):
    (tmp_path / "people.csv").write_text(text)
    return read_participants(tmp_path / "people.csv", {"ss": "ss", "Strange Stories": "ss"}, {"ss": 2}, times)


@pytest.mark.parametrize(
    ("changes", "times"),
    [
        ({}, None),
        ({"pre": "-7", "post": "0", "ss,1": "ss,1.0"}, None),
        ({"pre": "-1", "post": "1"}, ["-1", "1"]),
        ({"pre": "Pre-test", "post": "POST"}, None),
        ({"pre": "T9", "post": "T10", ",ss": ",strange stories"}, None),
        ({"pre": "spring", "ToM,post": "tom,autumn", ",": ";"}, ["spring", "autumn"]),
    ],
)
def test_a_file_reads_the_same_however_it_names_things(tmp_path, changes, times):
    text = FILE
    for old, new in changes.items():
        text = text.replace(old, new)
    table, dropped = read(tmp_path, text, times)
    assert table.rows() == [("ann", "ToM", False, "ss", "1", 0.5), ("ann", "ToM", True, "ss", "1", 1.0)]
    assert dropped["the score is empty"] == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("bo,ToM,post,ss,1,99", "row 5: the score is 99.0, and must be from 0 to 2.0"),
        ("bo,ToM,follow-up,ss,1,1", "has the times pre, post, follow-up. Name the one before"),
        ("ann,Meta,post,ss,2,1", "row 5: participant ann is in another group above"),
        ("Ann,ToM,post,ss,2,1", 'row 5: the participant "Ann" is spelled "ann" above'),
        ("ann,ToM,post,ss,1,0", "row 5: participant ann has a second score for item 1"),
        ("bo,ToM,post,sss,1,0", "sss is not one of the study's benchmarks. Did you mean ss?"),
        ("bo,,post,ss,1,0", "row 5: the group is empty"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, row, message):
    with pytest.raises(TomflowError, match=message):
        read(tmp_path, FILE + row)


@pytest.mark.parametrize(
    ("before", "after"), [("15-11-2023", "02-03-2024"), ("10.2023", "03.2024"), ("151123", "20324")]
)
def test_the_order_of_dates_is_not_guessed(tmp_path, before, after):
    with pytest.raises(TomflowError, match="Name the one before and the one after"):
        read(tmp_path, FILE.replace("pre", before).replace("post", after))
