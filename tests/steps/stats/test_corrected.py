"""From replies, a judge's scores and people's to a study's tables, with a judge that likes one arm's style."""

import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from exams import answered, exam_of
from invoking import assert_same_effects, compare
from tomflow.runtime.labels import Label
from tomflow.steps.grade.calibrate import AGREEMENT_SCHEMA
from tomflow.steps.stats.corrected import sheet_order, with_corrected
from tomflow.steps.stats.gathering import gather, without_texts
from tomflow.steps.stats.habits import habits
from tomflow.steps.stats.items import ItemRows
from tomflow.steps.stats.plan import ArmDesign, BenchmarkDesign, EstimatesSpec, ItemScoresSpec, ModelDesign
from tomflow.steps.stats.references import headline
from tomflow.steps.stats.scores import scores
from tomflow.steps.stats.tables import estimated
from tomflow.steps.train.plan import TrainingFacts
from tomflow_benchmarks.marking import all_verdicts, mark, people_verdicts
from tomflow_core.records import Item, Judgment, Verdict
from tomflow_core.tables import as_table
from tomflow_data.item_scores import StudyNotes, write_item_scores
from tomflow_report.contrasts import Teller
from tomflow_report.findings import Explored
from tomflow_report.names import IDS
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


def drawn(count, seed=0):
    return sheet_order(ITEMS, seed)[:count]


def ratings_of(answers, stories):
    return {a.id: [2 * ("right" in a.text)] for a in answers if a.trial.item.cluster in stories}


def verdicts_of(name, answers, ratings):
    marked = mark(EXAM, answers, {answer.id: judgment(answer) for answer in answers})
    rows = all_verdicts(EXAM, marked) + people_verdicts(EXAM, marked, ratings, 0.1)
    return without_texts(as_table(Verdict, rows), name)


@pytest.fixture(scope="module")
def found():
    return study()


def study(agreement=(), stories=None, batches=lambda verdicts: [pl.concat(verdicts)], items=None):
    """People never saw the late model's answers."""
    given = {label.name: answers_of(label) for label in LABELS}
    seen = [answer for name, own in given.items() if "late" not in name for answer in own]
    ratings = ratings_of(seen, stories or drawn(SAMPLED))
    verdicts = [verdicts_of(name, answers, ratings) for name, answers in given.items()]
    claims = {arm: claim(arm) for arm in ("wordy", "able", "late")}
    claims |= {"named": claim("wordy", metric="reference_score"), "same": claim("wordy", "no_change")}
    facts = {"source": "mine.csv", "protocol": "default", "origin": "mine", "modes": ["generate"], "options": "text"}
    spec = EstimatesSpec(
        stats={"claims": claims},
        checkpoints=LABELS,
        benchmarks=[BenchmarkDesign(name="b", breakdowns=["kind"], **facts)],
        arms={arm: ArmDesign(seen={"sft": []}) for arm in SKILL if arm},
        min_agreement=0.6,
        models={"m": ModelDesign(family="m", billions=None)},
        probing=None,
    )
    steps = {label.name: TrainingFacts(given=1, trained=1, steps=1, training_id="") for label in LABELS}
    agreed = pl.DataFrame(agreement, schema=AGREEMENT_SCHEMA)
    found = estimated(gather(spec, batches(verdicts), {"b": ITEMS}, agreed, {}), steps)
    if items:
        rows = ItemRows(spec, spec.benchmarks[0], ITEMS, found["scores"], ItemScoresSpec(private=False))
        write_item_scores(items, rows.tags, [rows.of(pl.concat(verdicts))], StudyNotes())
    return found


def test_the_items_table_gives_the_corrected_effects_and_never_passes_the_judges_scores_off_as_peoples(tmp_path):
    effects = study(items=tmp_path / "items.parquet")["effects"]
    printed, _ = compare(tmp_path / "items.parquet", "--baseline", "m.base")
    assert_same_effects(printed.drop("p_adjusted"), effects)
    items = pl.read_parquet(tmp_path / "items.parquet").filter(arm="wordy")
    corrected, people, judged = (items.filter(metric=f"{who}_score") for who in ("corrected", "people", "reference"))
    assert corrected["score"].mean() == pytest.approx(people["score"].mean())
    assert corrected["judge_score"].mean() > corrected["score"].mean() + 0.15
    assert set(judged.filter(pl.col("score").is_null())["item_id"]) == {"7/0"}


def unclaimed_findings(tables):
    return Explored(Teller(tables | {"claims": tables["claims"].clear()}, IDS), {}, 0.05, 0.05).holding()


def test_conditions_that_are_read_in_turn_give_the_same_tables(found):
    def by_condition(verdicts):
        return [verdicts[0].clear(), verdicts[0], *(pl.concat(verdicts[first : first + 2]) for first in (1, 3, 5))]

    for name, table in study(batches=by_condition).items():
        assert_frame_equal(table, found[name], rel_tol=1e-12, abs_tol=1e-12)


def scores_from(ratings):
    """The untrained model's."""
    verdicts = verdicts_of("m.base", answers_of(LABELS[0]), ratings)
    marked = habits(verdicts, ITEMS, EXAM.grouping, private=False)
    return scores(with_corrected(marked.verdicts, ITEMS, EXAM.grouping), ITEMS, None, 0.95)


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
    assert (corrected["n_unpaired"], corrected["n_seeds"], corrected["withheld"]) == (0, 2, False)


def test_a_claim_rests_on_the_corrected_effect_if_there_is_one_and_it_names_no_other(found):
    assert found["claims"].select("claim", "metric", "verdict").rows()[:4] == [
        ("wordy", "corrected_score", "inconclusive"),
        ("able", "corrected_score", "supported"),
        ("late", "reference_score", "supported"),
        ("named", "reference_score", "supported"),
    ]
    findings = claim_findings(found)
    assert "it would need 59 that people have scored" in findings[4].reasons[0]
    assert ["the judge alone" in each.statement for each in findings] == [False, False, True, True, False]


def test_a_distrusted_judge_decides_no_claim_and_leaves_the_corrected_ones_as_they_were(found):
    distrusted = study([{"grader": "reference", "decides": True, "kappa": 0.1, "ci_low": 0.0, "ci_high": 0.2}])
    assert distrusted["claims"]["withheld"].to_list() == [False, False, True, True, False]
    assert distrusted["claims"]["verdict"].to_list()[1:4] == ["supported", "inconclusive", "inconclusive"]
    for name in ("scores", "effects"):
        ours, theirs = (each[name].filter(metric="corrected_score") for each in (distrusted, found))
        assert ours.select("ci_low", "ci_high", "withheld").equals(theirs.select("ci_low", "ci_high", "withheld"))


def test_a_sample_that_was_picked_by_hand_decides_no_claim_and_does_not_leave_it_to_the_judge():
    picked = study(stories=[str(story) for story in range(SAMPLED)])
    assert picked["claims"].select("metric", "verdict").rows()[:2] == [("corrected_score", "inconclusive")] * 2
    assert "until people score a whole random sample" in claim_findings(picked)[0].reasons[0]
    assert {told.effect["condition"] for told in unclaimed_findings(picked)} == {"m.late.sft"}


@pytest.mark.parametrize(
    ("stories", "is_random"),
    [
        (drawn(5, seed=99), True),
        (drawn(20) + drawn(30, seed=1), True),
        (drawn(STORIES), True),
        ([str(story) for story in range(30)], False),
        ([story for story in drawn(40) if int(story) % 2], False),
        (drawn(20) + drawn(STORIES)[-10:], False),
    ],
    ids=["another seed", "two sheets", "all", "the first in the file", "one kind", "more by hand"],
)
def test_only_stories_that_a_sheet_drew_correct_the_judge(stories, is_random):
    table = scores_from(ratings_of(answers_of(LABELS[0]), stories))
    assert (one(table, metric="corrected_score")["value"] is not None) == is_random
    assert one(table, metric="people_score")["n_clusters"] == len(set(stories))
    assert ("not a whole random sample" in correction_notes(table)[0]) != is_random


@pytest.mark.parametrize("whole_question", [False, True])
@pytest.mark.parametrize(("skipped", "corrects"), [(1, True), (4, False)])
def test_answers_that_people_left_out_of_their_sample_must_be_very_few(whole_question, skipped, corrects):
    """They may have passed over a hard question, or have had only other checkpoints' answers to it."""
    answers = answers_of(LABELS[0])
    ratings = ratings_of(answers + ([] if whole_question else answers_of(LABELS[1])), drawn(SAMPLED))
    for name in list(ratings)[: 2 * skipped : 2]:
        del ratings[name]
    assert (one(scores_from(ratings), metric="corrected_score")["value"] is not None) == corrects


def test_the_judges_own_score_leads_only_where_a_checkpoint_has_no_corrected_one(found):
    table = found["scores"]
    assert table.filter(arm="late", metric="corrected_score")["value"].to_list() == [None, None]
    assert headline(EXAM.benchmark, table) == ["corrected_score", "reference_score"]
    assert headline(EXAM.benchmark, table.filter(pl.col("arm").ne_missing("late"))) == ["corrected_score"]
    about, lacking = correction_notes(table)
    assert about.startswith(f"People scored the answers on {SAMPLED} of the {STORIES} stories of b.")
    assert "missing for m.late.sft.seed0 and m.late.sft.seed1," in lacking


def test_the_findings_do_not_repeat_the_judges_version_of_a_corrected_effect(found):
    listed = {told.effect["condition"]: told.text for told in unclaimed_findings(found)}
    assert {name: "corrected" in text for name, text in listed.items()} == {"m.able.sft": True, "m.late.sft": False}


def test_a_breakdown_is_corrected_on_its_own_part_of_the_sample(found):
    rows = found["breakdowns"].filter(checkpoint="m.wordy.sft.seed0", metric="corrected_score")
    assert rows.select("level", "n_clusters").rows() == [("even", 50), ("odd", 49)]
    assert all(covers(row, 0.4) for row in rows.to_dicts())
