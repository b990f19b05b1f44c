"""From replies, a judge's scores and people's to a study's tables, with a judge that likes the trained model's style."""

import random

import polars as pl
import pytest

from exams import answered, exam_of
from tomflow.analysis.inside import Measurements
from tomflow.analysis.references import headline
from tomflow.analysis.tables import tables, without_texts
from tomflow.jobs.calibrate import AGREEMENT
from tomflow.plan.stats import ArmFacts, BenchmarkFacts, EstimatesSpec
from tomflow.plan.train import Label
from tomflow_benchmarks.marking import all_verdicts, mark, people_verdicts
from tomflow_core.records import Item, Judgment, Verdict
from tomflow_core.tables import as_table
from tomflow_report.findings import exploratory_findings
from tomflow_report.people import correction_notes
from tomflow_report.verdicts import claim_findings

STORIES, SAMPLED = 100, 30
ITEMS = [
    Item(
        item_id=f"{story}/{n}",
        cluster=str(story),
        context=f"Story {story}.",
        question=f"Why {n}?",
        answer="right",
        tags={"kind": "last" if story == STORIES - 1 else "odd" if story % 2 else "even"},
        units={"all": str(story)},
    )
    for story in range(STORIES)
    for n in range(2)
]
EXAM = exam_of(ITEMS, grader="reference")
SKILL = {None: 0.4, "wordy": 0.4, "able": 0.8, "late": 0.8}
LABELS = [Label(model="m"), *(Label(model="m", arm=a, stage="sft", seed=s) for a in list(SKILL)[1:] for s in (0, 1))]


def answers_of(label):
    draw = random.Random(label.name)
    return answered(EXAM, lambda _: f"{label.name} says {'right' if draw.random() < SKILL[label.arm] else 'wrong'}")


def judgment(answer):
    """It passes half of the wordy model's wrong answers, and fails to score one question."""
    fooled = "wordy" in answer.text and random.Random(answer.id).random() < 0.5
    return Judgment(score=None if answer.trial.item.item_id == "7/0" else 2 * (fooled or "right" in answer.text))


def claim(arm, expect="increase", **more):
    return {"says": "So.", "contrasts": [{"arm": arm, "benchmark": "b", "expect": expect, **more}]}


@pytest.fixture(scope="module")
def found():
    """People skipped one of the able model's answers, and never saw the late one's."""
    given = {label.name: answers_of(label) for label in LABELS}
    seen = [a for name, own in given.items() if "late" not in name for a in own[: 2 * SAMPLED]]
    ratings = {answer.id: [2 * ("right" in answer.text)] for answer in seen}
    del ratings[given["m.able.sft.seed1"][0].id]
    verdicts = []
    for name, answers in given.items():
        marked = mark(EXAM, answers, {answer.id: judgment(answer) for answer in answers})
        rows = all_verdicts(EXAM, marked) + people_verdicts(EXAM, marked, ratings, 0.1)
        verdicts.append(without_texts(as_table(Verdict, rows), name))
    claims = {arm: claim(arm) for arm in ("wordy", "able", "late")}
    claims |= {"named": claim("wordy", metric="reference_score"), "same": claim("wordy", "no_change")}
    facts = {"source": "mine.csv", "protocol": "default", "origin": "mine", "modes": ["generate"]}
    spec = EstimatesSpec(
        stats={"claims": claims},
        checkpoints=LABELS,
        benchmarks=[BenchmarkFacts(name="b", breakdowns=["kind"], **facts)],
        arms={arm: ArmFacts(seen={"sft": []}) for arm in SKILL if arm},
        min_agreement=0.6,
        models={},
        probing=None,
    )
    steps = {label.name: {"steps": 1} for label in LABELS}
    return tables(
        spec, pl.concat(verdicts), {"b": ITEMS}, pl.DataFrame(schema=AGREEMENT), steps, None, Measurements(), {}
    )


def one(table, **where):
    return table.filter(**where).row(by_predicate=pl.lit(value=True), named=True)


def covers(row, truth):
    return row["ci_low"] <= truth <= row["ci_high"]


def width(row):
    return row["ci_high"] - row["ci_low"]


def test_the_correction_removes_a_gain_that_only_the_judge_sees(found):
    for table, where, truth in (("scores", {"seed": 0}, 0.4), ("effects", {}, 0)):
        judged, corrected = (
            one(found[table], arm="wordy", metric=metric, **where) for metric in ("reference_score", "corrected_score")
        )
        assert (covers(judged, truth), covers(corrected, truth)) == (False, True)
        # The judge's unjudged question is not lost.
        assert (judged["n_items"], corrected["n_items"], corrected["n_clusters"]) == (199, 200, STORIES)


@pytest.mark.parametrize(("metric", "truth"), [("score", 0.4), ("all_generation", 0.8**2 - 0.4**2)])
def test_where_the_judge_is_right_it_narrows_peoples_interval_also_for_groups(found, metric, truth):
    alone, corrected = (one(found["effects"], arm="able", metric=f"{by}_{metric}") for by in ("people", "corrected"))
    assert covers(corrected, truth)
    assert width(corrected) < 0.85 * width(alone)
    assert corrected["effect"] == pytest.approx(corrected["score"] - corrected["baseline_score"])
    assert (corrected["n_unpaired"], corrected["n_seeds"], corrected["withheld"]) == (1, 2, False)


def test_a_claim_rests_on_the_corrected_effect_if_there_is_one_and_it_names_no_other(found):
    assert found["claims"].select("claim", "metric", "verdict").rows()[:4] == [
        ("wordy", "corrected_score", "inconclusive"),
        ("able", "corrected_score", "supported"),
        ("late", "reference_score", "supported"),
        ("named", "reference_score", "supported"),
    ]
    references = pl.DataFrame(schema={"benchmark": str, "metric": str, "who": str, "value": float})
    assert (
        "it would need 59 that people have scored" in claim_findings(found | {"references": references})[4].reasons[0]
    )


def test_the_judges_own_score_leads_only_where_a_checkpoint_has_no_corrected_one(found):
    scores = found["scores"]
    assert scores.filter(arm="late", metric="corrected_score")["value"].to_list() == [None, None]
    assert headline(EXAM.benchmark, scores) == ["corrected_score", "reference_score"]
    assert headline(EXAM.benchmark, scores.filter(pl.col("arm").ne_missing("late"))) == ["corrected_score"]
    about, lacking = correction_notes(scores)
    assert about.startswith(f"People scored the answers on {SAMPLED} of the {STORIES} stories of b.")
    assert "no corrected score for m.late.sft.seed0, m.late.sft.seed1," in lacking


def test_the_findings_do_not_repeat_the_judges_version_of_a_corrected_effect(found):
    ((_, listed),) = exploratory_findings(found, 0.05, 0.05)
    assert {sentence.split()[4] for sentence in listed} == {"m.able.sft", "m.late.sft"}
    assert all(("corrected" in sentence) == ("m.able.sft" in sentence) for sentence in listed)


def test_a_breakdown_is_corrected_on_its_own_part_of_the_sample(found):
    rows = found["breakdowns"].filter(checkpoint="m.wordy.sft.seed0", metric="corrected_score")
    assert rows.select("level", "n_clusters").rows() == [("even", 50), ("odd", 49)]
    assert all(covers(row, 0.4) for row in rows.to_dicts())
