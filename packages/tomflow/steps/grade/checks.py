"""Whether a judge can score the replies that it will be given."""

from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.loading import EngineSpec
from tomflow.steps.grade.exams import exams_of
from tomflow.steps.grade.jobs import learned_judge
from tomflow.steps.grade.samples import read_sample
from tomflow.steps.grade.specs import Prompted
from tomflow.steps.infer.checks import encoder_of
from tomflow_grade.model_judge import judge_request
from tomflow_models.engine import longest_request


def judgments(plan: Plan, job: Job) -> None:
    exams = exams_of(plan, job)
    if "model" not in job.inputs:
        learned_judge(read_sample(plan.jobs["learned.sample"].directory), exams)
        return
    if job.spec(EngineSpec).role != "language_model":
        return
    encoder, languages = encoder_of(plan, job), job.spec(Prompted).languages
    for exam in exams:
        # The replies do not exist yet. One word for each token that they may have stands in for them.
        reply = " ".join(["the"] * exam.asking.max_tokens)
        asked = [
            judge_request(f"{exam.name}/{item.item_id}", item, reply, grader, language=languages.get(exam.name))
            for item in exam.items
            if (grader := exam.benchmark.grader_of(item, exam.grader))
        ]
        longest_request(encoder, asked)
