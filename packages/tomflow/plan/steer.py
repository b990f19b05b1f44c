"""Steering: a direction, the strength that keeps a model coherent, and what it then writes and answers."""

from dataclasses import dataclass, field, replace
from typing import Annotated

from tomflow.plan.data import file_checksums, plan_model
from tomflow.plan.graph import Graph, Job, source_version
from tomflow.plan.infer import ENGINE_VERSION, EngineSpec, engine_settings, hooked_loading, hooked_settings
from tomflow.plan.probe import examined
from tomflow.plan.train import Loading, PlannedCheckpoint
from tomflow.probing import ZERO, Steering
from tomflow.study import Study
from tomflow_benchmarks import prompts
from tomflow_benchmarks.settings import OptionStyle
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import file_digest
from tomflow_core.settings import NOT_HASHED, Settings
from tomflow_data.lexicon import BUILT_IN
from tomflow_grade.settings import JudgeSettings

SHIFTS_VERSION = 1
"""Raise it when the stored shifts change."""
# The calls are cached by their vector, so a change to the source repeats only what it alters.
_SOURCE = (
    "tomflow_probe",
    "tomflow_benchmarks/contrasts.py",
    "tomflow_grade",
    "tomflow/jobs/steer.py",
    "tomflow_core/vignettes.py",
)


class ShiftsSpec(Loading):
    options: OptionStyle
    batch_tokens: Annotated[int, NOT_HASHED]


class DirectionsSpec(Settings):
    layer: int | str
    seed: int


class WritingSpec(EngineSpec):
    max_tokens: int
    temperature: float
    seed: int


class SweepSpec(WritingSpec):
    coefficients: list[float]


class ScenesSpec(WritingSpec):
    doses: list[float]
    stories: int


class CoherenceSpec(EngineSpec):
    judging: JudgeSettings


class StrengthSpec(Settings):
    coefficient: float | None
    fallback: float | None
    max_unjudged: float


class LexiconSpec(Settings):
    file: str | None
    checksum: str


@dataclass(frozen=True)
class Steered:
    """The jobs are by the checkpoint that is steered."""

    checkpoints: list[PlannedCheckpoint] = field(default_factory=list)
    strengths: dict[str, Job] = field(default_factory=dict)
    scenes: dict[str, Job] = field(default_factory=dict)
    lexicon: Job | None = None


def plan_steering(
    graph: Graph, study: Study, checkpoints: list[PlannedCheckpoint], items: dict[str, Job], probes: dict[str, Job]
) -> Steered:
    if not (steering := study.probing and study.probing.steering):
        return Steered()
    steered, vignettes = Steered(lexicon=_plan_lexicon(graph, steering.lexicon)), items[steering.vignettes]
    pushes = [*([ZERO] if study.inference.engine == "vllm" else []), *steering.evaluate] if steering.benchmarks else []
    for checkpoint in examined(study, checkpoints):
        label = checkpoint.label
        if checkpoint.subject.api or label.model not in (steering.models or study.models):
            continue
        directions = _plan_directions(graph, study, steering, checkpoint, vignettes, probes.get(label.name))
        strength = steered.strengths[label.name] = _plan_strength(graph, study, steering, checkpoint, directions)
        settings = steering.model_dump(include={"max_tokens", "temperature", "seed", "doses", "stories"})
        spec = ScenesSpec(**hooked_settings(study, checkpoint.subject), **settings)
        steered.scenes[label.name] = graph.add(
            "scenes", label.name, _version(), spec, **checkpoint.weights, strength=strength, items=vignettes
        )
        steered.checkpoints.extend(
            replace(checkpoint, label=label.model_copy(update={"steering": push}), strength=strength) for push in pushes
        )
    return steered


def _plan_directions(
    graph: Graph, study: Study, steering: Steering, checkpoint: PlannedCheckpoint, vignettes: Job, probes: Job | None
) -> Job:
    name, options = checkpoint.label.name, study.benchmarks[steering.vignettes].options
    spec = ShiftsSpec(**hooked_loading(checkpoint.subject), options=options, batch_tokens=study.inference.batch_tokens)
    version = f"{SHIFTS_VERSION}.{prompts.VERSION}"
    directions = graph.add(
        "directions",
        name,
        _version(),
        DirectionsSpec(layer=steering.layer, seed=steering.seed),
        shifts=graph.add("shifts", name, version, spec, **checkpoint.weights, items=vignettes),
        probes=probes if isinstance(steering.layer, str) else None,
    )
    if directions.private:
        raise TomflowError(
            "params.yaml: the report quotes steered text, so steering cannot rest on a private benchmark. "
            "Use public `vignettes`, and give `layer` as a number if a probe task is private."
        )
    return directions


def _plan_strength(
    graph: Graph, study: Study, steering: Steering, checkpoint: PlannedCheckpoint, directions: Job
) -> Job:
    name, judged = checkpoint.label.name, {}
    if not steering.coefficient:
        settings = steering.model_dump(include={"max_tokens", "temperature", "seed", "coefficients"})
        spec = SweepSpec(**hooked_settings(study, checkpoint.subject), **settings)
        sweep = graph.add("sweep", name, _version(), spec, **checkpoint.weights, directions=directions)
        for key, judge in study.grading.judges("rubric").items():
            judging = CoherenceSpec(**engine_settings(study, judge), judging=study.grading.judging)
            own = name + key.removeprefix("grading").removeprefix(".judge")
            model = plan_model(graph, key, judge)
            judged[key] = graph.add("coherence", own, _version(), judging, model=model, sweep=sweep)
    choosing = StrengthSpec(
        **steering.model_dump(include={"coefficient", "fallback"}),
        max_unjudged=study.grading.max_unjudged,
    )
    return graph.add("strength", name, _version(), choosing, directions=directions, coherence=judged)


def _plan_lexicon(graph: Graph, file: str | None) -> Job:
    checksum = file_checksums([file])[file] if file else file_digest(BUILT_IN)
    version = source_version("tomflow_data", "tomflow/jobs/steer.py")
    return graph.add("lexicon", "affect", version, LexiconSpec(file=file, checksum=checksum))


def _version() -> str:
    return f"{ENGINE_VERSION}.{source_version(*_SOURCE)}"
