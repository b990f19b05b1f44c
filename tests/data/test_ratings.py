from collections import Counter

import pytest

from tomflow_core.errors import TomflowError
from tomflow_data import mindca
from tomflow_data.ratings import read_ratings, read_scored
from tomflow_data.scored_sets import SCORED_SETS

FIRST, SECOND = "a" + "1e" * 10, "a" + "0" * 20


def test_mindca_is_read_whole(mirror):
    scored = mindca.load(mirror / "mindca")
    assert len({answer.answer_id for answer, _ in scored}) == 5515
    assert Counter(score for _, score in scored) == {0: 1154, 1: 2726, 2: 1635}


def test_a_file_is_one_rater_unless_it_names_them(tmp_path):
    (tmp_path / "ann.csv").write_text(f"ID;Reply;Score\n{FIRST};x;2,0\n{SECOND};y;\n")
    (tmp_path / "all.tsv").write_text(f"id\trater\tscore\n{FIRST}\tBo\t0\n{FIRST}\tCy\t1\n")
    ratings = read_ratings([tmp_path / "ann.csv", tmp_path / "all.tsv"])
    assert [(each.rater, each.score) for each in ratings] == [("ann", 2), ("Bo", 0), ("Cy", 1)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (f"{FIRST},1.5", 'row 2: the score is "1.5"'),
        ("17,1", 'row 2: "17" is not an id'),
        (f"{FIRST},1\n{FIRST},2", "row 3: ann has scored this reply before"),
        (f"{FIRST},", "has no scores yet"),
    ],
)
def test_a_faulty_sheet_is_named(tmp_path, rows, message):
    (tmp_path / "ann.csv").write_text(f"id,score\n{rows}\n")
    with pytest.raises(TomflowError, match=message):
        read_ratings([tmp_path / "ann.csv"])


def test_a_scored_sample_needs_its_replies(tmp_path):
    (tmp_path / "s.csv").write_text("question,answer,reply,score\nWhy?,So.,Thus.,2\nWhy?,So.,,0\n")
    with pytest.raises(TomflowError, match="row 3: the reply is empty"):
        read_scored(tmp_path / "s.csv")


@pytest.mark.parametrize(
    ("name", "counts"), [("tomchallenges", (1440, 1008, 60, 720)), ("fauxpas_eai", (1117, 452, 20, 80))]
)
def test_the_models_replies_that_people_marked_are_read_whole(mirror, name, counts):
    answers, scores = zip(*SCORED_SETS[name].load(mirror / name), strict=True)
    stories, questions = {each.story for each in answers}, {(each.context, each.question) for each in answers}
    assert (len({each.answer_id for each in answers}), sum(scores), len(stories), len(questions)) == counts
    assert (set(scores), {each.top_score for each in answers}) == ({0, 1}, {1})
    assert all(len(each.reference) > 1 and "_x000D_" not in each.model_dump_json() for each in answers)


def test_a_sample_with_no_score_above_1_must_name_its_scale(tmp_path):
    (path := tmp_path / "s.csv").write_text(
        "question,answer,reply,score\nWhy?,a lie,It is a lie.,1\nWhy?,a lie,No.,0\n"
    )
    with pytest.raises(TomflowError, match="set `top_score: 1`"):
        read_scored(path)
    assert [(answer.top_score, score) for answer, score in read_scored(path, 1)] == [(1, 1), (1, 0)]
    path.write_text("question,answer,reply,score\nWhy?,a lie,It is a lie.,2\n")
    with pytest.raises(TomflowError, match='the score is "2", and must be 0 or 1'):
        read_scored(path, 1)
