"""The judge's scores, and a verdict on every reply."""

from tomflow.plan.data import plan_model
from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.infer import ENGINE_VERSION, EngineSpec
from tomflow.plan.train import PlannedCheckpoint, loading
from tomflow.site import JUDGE
from tomflow.study import Study
from tomflow_benchmarks.settings import Asking
from tomflow_core.settings import Settings
from tomflow_grade.settings import JudgeSettings


class JudgmentsSpec(EngineSpec):
    judging: JudgeSettings


class VerdictsSpec(Settings):
    checkpoint: str
    asking: dict[str, Asking]


def plan_verdicts(
    graph: Graph, study: Study, checkpoints: list[PlannedCheckpoint], items: dict[str, Job], replies: dict[str, Job]
) -> dict[str, Job]:
    version = source_version(
        "tomflow_grade", "tomflow_benchmarks/scoring.py", "tomflow_benchmarks/prompts.py", "tomflow/jobs/grade.py"
    )
    asking = {name: entry.asking for name, entry in study.benchmarks.items()}
    verdicts = {}
    for model in study.models:
        family = {c.label.name: replies[c.label.name] for c in checkpoints if c.label.model == model}
        judgments = _plan_judgments(graph, study, model, items, family)
        for name, job in family.items():
            spec = VerdictsSpec(checkpoint=name, asking=asking)
            verdicts[name] = graph.add("verdicts", name, version, spec, items=items, replies=job, judgments=judgments)
    return verdicts


def _plan_judgments(
    graph: Graph, study: Study, model: str, items: dict[str, Job], replies: dict[str, Job]
) -> Job | None:
    """One job for all of a model's checkpoints: the judge loads once, and reads each story and rubric once."""
    judged = {name: job for name, job in items.items() if study.benchmarks[name].is_judged}
    if not (judged and (judge := study.grading.judge)):
        return None
    judging = JudgeSettings(**study.grading.model_dump(exclude={"judge"}))
    spec = JudgmentsSpec(**loading(judge), inference=study.inference, judging=judging)
    # The judge's calls are cached under the engine's version, so a change to the source repeats only what it alters.
    version = f"{ENGINE_VERSION}.{source_version('tomflow_grade', 'tomflow/jobs/grade.py')}"
    judge_model = plan_model(graph, JUDGE, judge)
    return graph.add("judgments", model, version, spec, model=judge_model, items=judged, replies=replies)
