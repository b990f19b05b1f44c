"""A study as it stands once its models have answered. Its plan, items and prompts are real, and no model is run.

A few simulated models, each with its own skill and habit, answer every request and are marked as real ones are. A
checkpoint takes each story's verdicts from one of them, so no two checkpoints are alike.

`python -m perf.simulated SEED < /dev/null` does this to the study in the working folder.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
import polars as pl

from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.loading import ModelFacts
from tomflow.runtime.planning import load_plan
from tomflow.runtime.runner import run_job
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.grade.exams import exams_of
from tomflow.steps.grade.jobs import JudgmentRow
from tomflow.steps.grade.samples import read_sample
from tomflow.steps.grade.specs import Examining, JudgingSpec, JudgmentsFacts, VerdictsFacts
from tomflow.steps.overlap.tables import SCHEMA as OVERLAP
from tomflow.steps.report.track import watch
from tomflow.steps.train.plan import TrainingFacts, TrainingSpec
from tomflow_benchmarks.exam import Exam
from tomflow_benchmarks.marking import all_verdicts, mark
from tomflow_benchmarks.prompts import candidates
from tomflow_core import store
from tomflow_core.records import Judgment, Reply, Verdict
from tomflow_core.store import Facts
from tomflow_core.tables import as_table, write_table
from tomflow_models.settings import ENCODING
from tomflow_train.curves import curves

_MODELS = 4
_WORDS = "she he knows thinks that the other wants it because so not really means kind joke saw never box left".split()
Result = tuple[dict[str, pl.DataFrame], Facts]


def simulate(plan: Plan, seed: int) -> None:
    """Store every result that the statistics read."""
    for job in plan.of_kind("items", "requests", "sample"):
        for each in (*(plan.jobs[need] for need in job.needs), job):
            run_job(plan, each, lambda *_: None)
    simulation = _Simulation(plan, seed)
    for job in plan.pending():
        if job.kind == "agreement":
            run_job(plan, job, lambda *_: None)
        elif job.stage and job.stage not in ("stats", "report"):
            _store(plan, job, *simulation.result(job))


class _Simulation:
    def __init__(self, plan: Plan, seed: int) -> None:
        self._plan, self._rng, self._seed = plan, np.random.default_rng(seed), seed

    def result(self, job: Job) -> Result:
        kinds: dict[str, Callable[[Job], Result]] = {
            "model": lambda _: ({}, ModelFacts(resolved=f"simulated/{job.name}@0")),
            "examples": lambda _: ({}, DataFacts(rows=job.settings["count"])),
            "overlap": lambda _: ({"overlap": pl.DataFrame(schema=OVERLAP)}, Facts()),
            "replies": lambda _: ({}, Facts()),
            "sft": self._training,
            "dpo": self._training,
            "judgments": self._judgments,
            "verdicts": self._verdicts,
        }
        return kinds[job.kind](job)

    def _training(self, job: Job) -> Result:
        stage = job.spec(TrainingSpec).stage
        rows = sum(each.settings["count"] for each in self._plan.inputs(job, "examples").values())
        steps = int(-(-rows // stage.batch_size) * stage.epochs)
        losses = 2 / np.sqrt(np.arange(1, steps + 1)) + self._rng.random(steps) / 5
        logs = [{"step": step, "loss": loss, "learning_rate": 1e-4 / step} for step, loss in enumerate(losses, 1)]
        facts = TrainingFacts(given=rows, trained=rows, steps=steps, training_id=job.fingerprint)
        return {"curves": curves(logs)}, facts

    def _judgments(self, job: Job) -> Result:
        """Only those on the calibration sample are read. The judge agrees with people on nine answers in ten."""
        spec = job.spec(JudgingSpec)
        rows = [
            JudgmentRow(
                grader=grader,
                benchmark="",
                answer_id=answer.answer_id,
                words=len(answer.text.split()),
                score=score if self._rng.random() < 0.9 else 1,
                judge=spec.judge,
            )
            for answer, score in ([] if spec.exams else read_sample(self._plan.input(job, "sample").directory))
            for grader in spec.graders
        ]
        return {"judgments": as_table(JudgmentRow, rows)}, JudgmentsFacts(unjudged=0)

    def _verdicts(self, job: Job) -> Result:
        # The seeds of a condition lean to the same models.
        condition = random.Random(f"{self._seed}/{job.name.partition('.seed')[0]}")
        shares = np.array([condition.random() for _ in range(_MODELS)])
        marked = self._marked.filter(pl.col("benchmark").is_in(list(job.spec(Examining).exams)))
        drawn = self._rng.choice(_MODELS, self._marked["story"].to_numpy().max() + 1, p=shares / shares.sum())
        rows = marked.filter(drawn[marked["story"].to_numpy()] == marked["model"].to_numpy()).drop("story", "model")
        # Real checkpoints share few free answers and no probabilities, and the browser stores each distinct text.
        own = pl.lit(f" {job.fingerprint[:4]}")
        rows = rows.with_columns(
            response=pl.when(pl.col("grader") != "").then(pl.col("response") + own).otherwise("response"),
            note=pl.when(pl.col("note") != "").then(pl.col("note") + own).otherwise("note"),
        )
        replies = len(rows.filter(pl.col("request_id") != ""))
        return {"verdicts": rows}, VerdictsFacts(replies=replies, statuses=Counter(rows["status"]), official={})

    @cached_property
    def _marked(self) -> pl.DataFrame:
        exams = exams_of(self._plan, self._plan.of_kind("verdicts")[0])
        tables = [
            as_table(Verdict, [row for exam in exams for row in self._mark(exam, model)])
            .with_columns(model=model)
            .with_row_index()
            for model in range(_MODELS)
        ]
        story = pl.concat_str("benchmark", "cluster").rank("dense")
        return pl.concat(tables).sort("index", maintain_order=True).drop("index").with_columns(story=story)

    def _mark(self, exam: Exam, model: int) -> list[Verdict]:
        rng = random.Random(f"{self._seed}/{exam.name}/{model}")
        answers = exam.answers({reply.request_id: reply for reply in _replies(exam, model, rng)})
        judgments = defaultdict[str, Judgment](lambda: Judgment(score=sum(rng.random() < _skill(model) for _ in "ab")))
        return all_verdicts(exam, mark(exam, answers, judgments))


def _skill(model: int) -> float:
    return (model + 1) / (_MODELS + 1)


def _replies(exam: Exam, model: int, rng: random.Random) -> Iterator[Reply]:
    """A model knows the gold, or else leans to the first option or to the longest. Some replies cannot be read."""
    for trial in exam.trials:
        item, name = trial.item, trial.request_id(exam.name)
        text = " ".join(rng.choices(_WORDS, k=rng.randint(10, 40)))
        if not item.options:
            yield Reply(request_id=name, key="", text=item.answer if rng.random() < _skill(model) / 2 else text)
            continue
        habit = item.options[0] if model % 2 else max(item.options, key=len)
        chosen = item.answer if rng.random() < _skill(model) else rng.choice([habit, rng.choice(item.options)])
        if trial.mode == "choice":
            logprobs = [-rng.random() - 3 * (option != chosen) for option in item.options]
            yield Reply(request_id=name, key="", logprobs=logprobs)
        else:
            written = candidates(item, exam.asking.options)[item.options.index(chosen)]
            yield Reply(request_id=name, key="", text=written if rng.random() < 0.95 else text)


def _store(plan: Plan, job: Job, tables: dict[str, pl.DataFrame], facts: Facts) -> None:
    with store.staging(job.directory) as staged:
        (staged / "simulated.json").write_text(json.dumps(job.id))
        for name, table in tables.items():
            write_table(staged / f"{name}.parquet", table)
        manifest = store.Manifest(
            **job.model_dump(include={"kind", "name", "fingerprint", "version", "settings"}),
            inputs={role: store.read_manifest(plan.jobs[id_].directory).content for role, id_ in job.inputs.items()},
            outputs=store.hash_files(staged),
            facts=facts.model_dump(exclude_none=True) | {"encoding": ENCODING},
            dropped={},
            libraries={},
            hardware={"cpus": "0", "python": "none"},
            started=datetime.now(UTC),
            seconds=0,
        )
        store.commit(staged, job.directory, manifest)


if __name__ == "__main__":
    simulate(study := load_plan(), int(sys.argv[1]))
    watch(study)  # MLflow gets the training curves while the models train.
