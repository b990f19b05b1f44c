"""Inverse planning as a way of asking MMToM-QA."""

from collections import Counter
from statistics import fmean

import pytest

from apartments import Planner
from exams import asked, exam_of
from invoking import tomflow, write_lines
from tomflow.steps.infer.methods import answer_all
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_benchmarks.marking import all_verdicts, mark


class AlwaysA(Planner):
    """Rational as a policy, and asked directly it says A."""

    def logprob(self, prompt, action):
        return -"AB".index(action) if prompt.endswith("Answer:") else super().logprob(prompt, action)


@pytest.mark.lengthy
def test_planning_stands_beside_the_direct_answer_and_counts_what_it_cannot_read(mirror):
    items = BENCHMARKS["mmtom_qa"].load(mirror / "mmtom_qa").items
    exam = exam_of(items, "mmtom_qa", modes=["choice"], inverse_planning=True)
    replies = {reply.request_id: reply for reply in answer_all(AlwaysA(), asked(exam))}
    rows = all_verdicts(exam, mark(exam, exam.answers(replies), {}))
    direct, planned, gap = (
        [row for row in rows if row.metric == f"{name}_likelihood"]
        for name in ("accuracy", "planned_accuracy", "planning_gap")
    )
    assert fmean(row.score for row in direct) == fmean(item.answer == item.options[0] for item in items)
    assert fmean(row.score for row in planned) > 0.9
    assert [row.score for row in gap] == [a.score - b.score for a, b in zip(planned, direct, strict=True)]
    assert Counter(row.status for row in planned) == {"scored": 576, "unparsed": 24}
    assert all(row.score == 0 and row.reasoning for row in planned if row.status == "unparsed")


def test_the_copying_policy_is_scored_as_a_model_that_copies_would_be(mirror):
    class Copier(Planner):
        def logprob(self, prompt, action):
            return fmean(word in prompt for word in action.split()) - 1

    benchmark = BENCHMARKS["mmtom_qa"]
    items = benchmark.load(mirror / "mmtom_qa").items[::10]
    exam = exam_of(items, "mmtom_qa", modes=["choice"], inverse_planning=True)
    marked = mark(exam, exam.answers({reply.request_id: reply for reply in answer_all(Copier(), asked(exam))}), {})
    score = fmean(row.score for answer, row in marked if answer.trial.planned)
    assert benchmark.baselines(items, exam.asking)["planned_accuracy"]["Copying policy"] == pytest.approx(score)


def test_the_command_answers_by_planning_alone(mirror, tiny, tmp_path):
    chosen = ("mmtom_qa", "--file", mirror / "mmtom_qa", "--only", "[12]")
    lines = tomflow("answer", *chosen, "--model", tiny.base.path, "--inverse-planning")
    assert [line["response"] for line in lines] == ["AB"[line["logprobs"][1] > line["logprobs"][0]] for line in lines]
    assert all(line["reasoning"] for line in lines)
    (metrics,) = tomflow("grade", *chosen, "--responses", write_lines(tmp_path / "r.jsonl", lines))
    assert (metrics["n_items"], metrics["n_unparsed"]) == (2, 0)
