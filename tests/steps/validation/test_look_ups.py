"""A look-up holds only if the table shows what it expects, and one that could find nothing is refused."""

import polars as pl
import pytest

from reporting import settings
from tomflow.runtime.graph import Plan
from tomflow.runtime.planning import make_plan, warnings_of
from tomflow.steps.validation.tables import validation
from tomflow.study.schema import Study
from tomflow.study.settings_file import validated
from tomflow.study.validation import Check
from tomflow_core.errors import TomflowError

TABLE = pl.DataFrame(
    [
        ("learnt", "supported", 0.5, True, None, False),
        ("habit", "inconclusive", -0.25, False, 10, False),
        ("habit", "contradicted", 0.125, False, 20, False),
        ("mixed", "supported", 0.75, True, None, False),
        ("mixed", "inconclusive", 0.0, False, None, False),
        ("empty", None, None, None, None, False),
        ("undefined", "(no row)", float("nan"), None, None, False),
        ("partly", "inconclusive", 0.5, False, None, False),
        ("partly", None, None, None, None, False),
        ("judged", "inconclusive", 0.5, False, None, True),
    ],
    schema=["claim", "verdict", "effect", "moved", "step", "withheld"],
    orient="row",
)


def looked_up(row, column, **expectation):
    row = row if isinstance(row, dict) else {"claim": row}
    check = Check.model_validate(
        {"planted": "So.", "expect": [{"table": "t", "row": row, "column": column, **expectation}]}
    )
    (found,) = validation({"one": check}, lambda _: TABLE).to_dicts()
    assert found["holds"] == (found["expected"] == found["found"])
    return found


@pytest.mark.parametrize(
    ("row", "column", "expectation", "expected", "found"),
    [
        ("learnt", "verdict", {"is": "supported"}, "supported", "supported"),
        ("learnt", "verdict", {"is": "contradicted"}, "contradicted", "supported"),
        ("learnt", "verdict", {"is": ["x", "supported"]}, "x or supported", "x or supported"),
        ("learnt", "verdict", {"is_not": "supported"}, "not supported", "supported"),
        ("learnt", "verdict", {"is_not": ["x", "y"]}, "not x and not y", "not x and not y"),
        ("learnt", "moved", {"is": True}, "true", "true"),
        ("learnt", "moved", {"is": False}, "false", "true"),
        ("learnt", "effect", {"above": 0}, "above 0", "above 0"),
        ("learnt", "effect", {"above": 0.5}, "above 0.5", "not above 0.5"),
        ("learnt", "effect", {"below": 0.5}, "below 0.5", "not below 0.5"),
        ("learnt", "effect", {"below": 0}, "below 0", "not below 0"),
        ("learnt", "effect", {"above": 0, "below": 0.4}, "between 0 and 0.4", "not between 0 and 0.4"),
        ("habit", "effect", {"above": -0.3, "below": 0.3}, "between -0.3 and 0.3", "between -0.3 and 0.3"),
        ("habit", "verdict", {"is_not": "supported"}, "not supported", "not supported"),
        ("habit", "verdict", {"is": "supported"}, "supported", "inconclusive and contradicted"),
        ("mixed", "verdict", {"is": "supported"}, "supported", "(rows disagree)"),
        ("mixed", "verdict", {"is_not": "supported"}, "not supported", "(rows disagree)"),
        ("mixed", "effect", {"above": 0.5}, "above 0.5", "(rows disagree)"),
        ("absent", "verdict", {"is_not": "supported"}, "not supported", "(no row)"),
        ("absent", "verdict", {"is": "(no row)"}, "(no row)", "not (no row)"),
        ("empty", "verdict", {"is_not": "supported"}, "not supported", "(empty)"),
        ("partly", "verdict", {"is_not": "supported"}, "not supported", "(empty)"),
        ("undefined", "effect", {"is_not": 0}, "not 0", "(empty)"),
        ("judged", "verdict", {"is_not": "supported"}, "not supported", "(withheld)"),
        ("judged", "withheld", {"is": True}, "true", "true"),
        ({"claim": "habit", "step": 20}, "effect", {"above": 0}, "above 0", "above 0"),
        ({"claim": ["learnt", "habit"], "step": None}, "effect", {"is": 0.5}, "0.5", "0.5"),
    ],
)
def test_what_is_found(row, column, expectation, expected, found):
    result = looked_up(row, column, **expectation)
    assert (result["expected"], result["found"]) == (expected, found)


def test_the_table_says_what_was_measured_and_where():
    one, two = looked_up("learnt", "effect", above=0), looked_up("habit", "effect", below=1)
    assert list(one)[:5] == ["check", "expected", "found", "holds", "planted"]
    assert list(one.values())[5:] == ["0.5", 0.5, "t", "claim: learnt", "effect", 1]
    assert (two["measured"], two["value"], two["n_rows"]) == ("-0.25, 0.125", None, 2)
    assert looked_up({"withheld": False}, "effect", below=1)["measured"] == "-0.25 to 0.75, (empty)"
    assert looked_up("judged", "effect", above=0)["measured"] is None


@pytest.fixture
def planned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def plan(**changes):
        look_up = {"table": "effects", "row": {"arm": "tom"}, "column": "moved", "is": "ability"} | changes
        check = {"planted": "So.", "expect": [{key: each for key, each in look_up.items() if each is not ...}]}
        given = settings({"tom": {"data": "belief_basics"}}, validation={"one": check})
        return make_plan(validated("params.yaml", Study, given))

    return plan


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"table": "efects"}, r"validation\.one\.expect\.0\.table is efects, .* Did you mean effects\?"),
        ({"table": "validation"}, "no table that can be looked up"),
        ({"column": "moves"}, r"column has moves, which is no column of effects\. Did you mean moved\?"),
        ({"row": {"arms": "tom"}}, r"row has arms, .* Did you mean arm\?"),
        ({"row": {"arm": 1}}, "row.arm has 1, but the column arm of effects holds text. Put it in quotes"),
        ({"row": {"arm": []}}, "row.arm must be a text"),
        ({"is": ..., "is_not": "abilty"}, r"is_not has abilty, .* never holds\. Did you mean ability\?"),
        ({"is": ["ability", "habit", "ability and habit"], "table": "claims", "row": {}}, "could not fail"),
        ({"column": "same_source", "is": [True, False]}, "could not fail"),
        ({"column": "same_source", "is": ..., "is_not": [True, False]}, "could not hold"),
        ({"is": ..., "above": 0}, "holds text. `above` and `below` are for numbers"),
        ({"column": "effect"}, "holds numbers"),
        ({"column": "same_source", "is": ..., "is_not": "yes"}, "holds true or false"),
        ({"is": ...}, "must have one of"),
        ({"is": None}, "must have one of"),
        ({"is": [None]}, "An empty cell never counts"),
        ({"is": {"a": 1}}, "is must be a text"),
        ({"is_not": "habit"}, "must have one of"),
        ({"is": ..., "column": "effect", "above": 1, "below": 0}, "there is none"),
        ({"is": ..., "iss": "ability"}, r"iss is not a setting\. Did you mean is\?"),
    ],
)
def test_a_look_up_that_cannot_work_is_refused_at_planning(planned, changes, message):
    with pytest.raises(TomflowError, match=message):
        planned(**changes)


def test_a_name_that_the_study_lacks_gets_a_warning(planned):
    assert warnings_of(planned(row={"condition": "smol.tom.sft", "baseline": "smol.base"})) == []
    (warning,) = warnings_of(planned(row={"benchmark": "who_sew"}))
    assert "Did you mean who_saw?" in warning
    (warning,) = warnings_of(planned(table="layers", row={"task": "saw"}, column="found", **{"is": True}))
    assert "row.task has saw, which the study lacks" in warning


def test_an_expectation_reruns_only_the_tables_and_survives_a_saved_plan(planned):
    plan, other = planned(), planned(**{"is": "habit"})
    changed = {job.kind for job in plan.jobs.values() if job != other.jobs[job.id]}
    assert changed == {"estimates", "item_scores", "page"}
    assert Plan.model_validate_json(plan.model_dump_json()).study == plan.study
    assert plan.study.hashed()["validation"]["one"]["expect"][0]["is"] == ["ability"]
    assert "validation" not in plan.study.model_copy(update={"validation": {}}).hashed()
