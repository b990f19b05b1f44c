"""Planning a study in the working folder, and making its data in this process."""

import json
from pathlib import Path

from tomflow.runtime.planning import make_plan
from tomflow.runtime.runner import run_job
from tomflow.study.schema import Study


def planned(arms, benchmarks=None, training=None, **rest):
    training = {"arms": arms, "sft": {"examples": "all"}} | (training or {})
    study = {"name": "small", "models": {"tiny": {"source": "tiny-random"}}, "training": training}
    study |= {"benchmarks": benchmarks or {"implicature": {"stories": 2}}, **rest}
    return make_plan(Study.model_validate(json.loads(json.dumps(study))))


def make(plan, *kinds):
    for job in plan.pending():
        if job.kind in kinds:
            run_job(plan, job, lambda *_: None)
    return plan


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
