"""The judges' scores, their agreement with people, and a verdict on every reply."""

from dataclasses import dataclass, field

from tomflow.entries import BenchmarkEntry
from tomflow.grading import LEARNED, READER
from tomflow.plan.data import SampleSpec, plan_model, plan_ratings, plan_sample
from tomflow.plan.graph import Graph, Job, by_privacy, source_version
from tomflow.plan.infer import ENGINE_VERSION, EngineSpec, engine_settings
from tomflow.plan.train import PlannedCheckpoint
from tomflow.study import Study
from tomflow_benchmarks.benchmark import Benchmark
from tomflow_benchmarks.settings import Asking, MatchingRule, Protocol
from tomflow_core.errors import TomflowError
from tomflow_core.records import Grader
from tomflow_core.settings import Settings
from tomflow_grade.settings import JudgeSettings

_SOURCE = ("tomflow_grade", "tomflow_benchmarks", "tomflow_agents", "tomflow/jobs/grade.py", "tomflow/jobs/exams.py")
_MARKING = ("tomflow/jobs/readings.py", "tomflow_data/mentions.py", "tomflow_synth/belief_basics.py")


class ExamSpec(Settings):
    source: str
    protocol: Protocol
    asking: Asking
    grader: Grader | None
    matching: MatchingRule = "read"


class JudgingSpec(Settings):
    judge: str
    graders: list[Grader]
    exams: dict[str, ExamSpec]
    """Empty for a sample that people have scored."""


class JudgmentsSpec(EngineSpec, JudgingSpec):
    judging: JudgeSettings


class LearnedSpec(JudgingSpec):
    lessons: SampleSpec
    """The job draws them itself. As an input they might be private, and its scores on public tests then would be."""


class ReadingsSpec(EngineSpec):
    exams: dict[str, ExamSpec]


class VerdictsSpec(Settings):
    checkpoint: str
    exams: dict[str, ExamSpec]
    max_unjudged: float


class AgreementSpec(Settings):
    scored_by: str
    confidence: float


@dataclass(frozen=True)
class Grades:
    """The jobs by name."""

    verdicts: dict[str, Job] = field(default_factory=dict)
    judgments: dict[str, Job] = field(default_factory=dict)
    agreement: dict[str, Job] = field(default_factory=dict)


def exams_in(job: Job) -> dict[str, ExamSpec]:
    return {name: ExamSpec.model_validate(exam) for name, exam in job.settings["exams"].items()}


def plan_grades(
    graph: Graph,
    study: Study,
    benchmarks: dict[str, Benchmark],
    checkpoints: list[PlannedCheckpoint],
    items: dict[str, Job],
    replies: dict[str, list[Job]],
) -> Grades:
    graders, grading, grades = _graders(study, benchmarks), study.grading, Grades()
    ratings = plan_ratings(graph, grading.ratings) if grading.ratings else None
    private = any(job.private for job in items.values())
    taught = grading.learned if "learned" in graders.values() else None
    lessons = taught and plan_sample(graph, "learned", taught, private=private)
    for model, subject in study.models.items():
        family = [checkpoint.label.name for checkpoint in checkpoints if checkpoint.label.model == model]
        for name, tested in by_privacy(model, items).items():
            exams = {key: _exam(study.benchmarks[key], hosted=bool(subject.api)) for key in tested}
            answered = {
                each: job for each in family for job in replies[each] if job.of_role("requests").keys() & tested
            }
            judged = {key: graders[key] for key in tested if key in graders}
            judgments = _plan_judgments(graph, study, name, judged, exams, items=tested, replies=answered)
            if lessons and (learned := {key: exams[key] for key in judged if judged[key] == "learned"}):
                own = {key: tested[key] for key in learned}
                judgments[LEARNED] = _plan_learned(graph, name, lessons, learned, items=own, replies=answered)
            readings = _plan_readings(graph, study, name, exams, tested, answered)
            grades.judgments.update({job.name: job for job in judgments.values()})
            for checkpoint, job in answered.items():
                taken = {key: exams[key] for key in job.of_role("requests")}
                spec = VerdictsSpec(checkpoint=checkpoint, exams=taken, max_unjudged=grading.max_unjudged)
                grades.verdicts[job.name] = graph.add(
                    "verdicts",
                    job.name,
                    source_version(*_SOURCE, *_MARKING),
                    spec,
                    items={key: tested[key] for key in taken},
                    replies=job,
                    judgments=judgments,
                    readings=readings,
                    ratings=ratings,
                )
    if (calibration := grading.calibration) and grading.judges(*graders.values()):
        sample = plan_sample(graph, "calibration", calibration, private=private)
        if sample.private and any(judge.api for judge in grading.judges(*graders.values()).values()):
            _require_consent(study)
        judgments = _plan_judgments(graph, study, "calibration", graders, None, sample=sample)
        grades.agreement["sample"] = _plan_agreement(graph, study, "sample", calibration.source, judgments, sample)
    if taught and lessons:
        # It knows no other questions than those of its lessons, on which it is cross-validated.
        checked = {LEARNED: _plan_learned(graph, "calibration", lessons, {}, sample=lessons)}
        grades.agreement["learned"] = _plan_agreement(graph, study, "learned", taught.source, checked, lessons)
    if ratings:
        grades.agreement["raters"] = _plan_agreement(graph, study, "raters", "raters", grades.judgments, ratings)
    return grades


def _graders(study: Study, benchmarks: dict[str, Benchmark]) -> dict[str, Grader]:
    """By benchmark, for those that need a judge."""
    graders = {}
    for name, entry in study.benchmarks.items():
        if grader := benchmarks[name].grader_needed(entry.where, entry.grader):
            if reason := study.objection(name, grader):
                raise TomflowError(f"params.yaml: {reason}")
            graders[name] = grader
    if not graders and (study.grading.calibration or study.grading.ratings):
        raise TomflowError("params.yaml: grading has `calibration` or `ratings`, but no benchmark uses a judge.")
    return graders


def _require_consent(study: Study) -> None:
    if kept := [name for name, entry in study.benchmarks.items() if entry.private and entry.stays_local]:
        raise TomflowError(
            f"params.yaml: the calibration sample may quote the private benchmark {kept[0]}, and a judge is hosted. "
            "To allow that, set `send_to_hosted: true` for it."
        )


def _exam(entry: BenchmarkEntry, *, hosted: bool) -> ExamSpec:
    asking = entry.hosted_asking if hosted else entry.asking
    return ExamSpec(
        source=entry.source, protocol=entry.protocol, asking=asking, grader=entry.grader, matching=entry.matching
    )


def _plan_judgments(
    graph: Graph,
    study: Study,
    name: str,
    graders: dict[str, Grader],
    exams: dict[str, ExamSpec] | None,
    *,
    items: dict[str, Job] | None = None,
    replies: dict[str, Job] | None = None,
    sample: Job | None = None,
) -> dict[str, Job]:
    """By judge, one job for all of a model's checkpoints: the judge loads once, and reads each rubric once."""
    # The calls are cached under the engine's version, so a change to the source repeats only what it alters.
    version, jobs = f"{ENGINE_VERSION}.{source_version(*_SOURCE)}", {}
    for key, judge in study.grading.judges(*graders.values()).items():
        own = {benchmark: grader for benchmark, grader in graders.items() if key in study.grading.judges(grader)}
        spec = JudgmentsSpec(
            **engine_settings(study, judge),
            judge=key.removeprefix("grading.").removeprefix("panel."),
            judging=study.grading.judging,
            graders=sorted(set(own.values())),
            exams={benchmark: exams[benchmark] for benchmark in own} if exams else {},
        )
        jobs[key] = graph.add(
            "judgments",
            name + key.removeprefix("grading").removeprefix(".judge"),
            version,
            spec,
            model=plan_model(graph, key, judge),
            items=items and {benchmark: items[benchmark] for benchmark in own},
            replies=replies,
            sample=sample,
        )
    return jobs


def _plan_learned(
    graph: Graph, name: str, lessons: Job, exams: dict[str, ExamSpec], **inputs: Job | dict[str, Job]
) -> Job:
    drawn = SampleSpec.model_validate(lessons.settings)
    spec = LearnedSpec(judge="learned", graders=["learned"], exams=exams, lessons=drawn)
    version = f"{lessons.version}.{source_version(*_SOURCE)}"
    needs = [graph.jobs[download] for download in lessons.needs]
    return graph.add("judgments", f"{name}.learned", version, spec, needs=needs, **inputs)


def _plan_readings(
    graph: Graph, study: Study, name: str, exams: dict[str, ExamSpec], items: dict[str, Job], replies: dict[str, Job]
) -> Job | None:
    """One job for all of a model's checkpoints."""
    written = {
        key: exam
        for key, exam in exams.items()
        if "generate" in exam.asking.modes and study.benchmarks[key].takes_a_reader
    }
    if not (written and (reader := study.grading.reader)):
        return None
    return graph.add(
        "readings",
        name,
        f"{ENGINE_VERSION}.{source_version(*_SOURCE, 'tomflow/jobs/readings.py')}",
        ReadingsSpec(**engine_settings(study, reader), exams=written),
        model=plan_model(graph, READER, reader),
        items={key: items[key] for key in written},
        replies=replies,
    )


def _plan_agreement(
    graph: Graph, study: Study, name: str, scored_by: str, judgments: dict[str, Job], ratings: Job
) -> Job:
    version = source_version(
        "tomflow_stats/agreement.py", "tomflow_grade/judges.py", "tomflow/jobs/calibrate.py", "tomflow/jobs/samples.py"
    )
    spec = AgreementSpec(scored_by=scored_by, confidence=study.stats.confidence)
    return graph.add("agreement", name, version, spec, judgments=judgments, ratings=ratings)
