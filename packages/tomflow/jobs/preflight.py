"""What can be found wrong without loading a model, checked on the submitting host before any job that does."""

from collections.abc import Callable
from functools import cache

from tomflow.jobs.checkpoints import base_weights
from tomflow.jobs.examples import examples_of
from tomflow.jobs.exams import exams_of, read_items
from tomflow.jobs.grade import learned_judge
from tomflow.jobs.probe import probed, shown_items
from tomflow.jobs.samples import read_sample
from tomflow.methods import foreseen
from tomflow.outdated import Outdated
from tomflow.plan.grade import exams_in
from tomflow.plan.graph import Job, Plan
from tomflow.plan.probe import ProbesSpec
from tomflow.plan.train import DpoSpec, GrpoSpec, SftSpec
from tomflow.probing import Steering
from tomflow_benchmarks import contrasts
from tomflow_benchmarks.benchmark import tag_values
from tomflow_benchmarks.locating import rules_of
from tomflow_core.errors import TomflowError
from tomflow_core.records import Item, Request
from tomflow_core.tables import read_records
from tomflow_grade.model_judge import judge_request
from tomflow_models.encoding import Encoder
from tomflow_models.engine import longest_request
from tomflow_models.reasoning import at_its_longest
from tomflow_models.vllm_environment import vllm_python
from tomflow_probe.folds import assign_folds
from tomflow_synth.stories.search import SearchSettings, search
from tomflow_train.rows import encode_prompts, encode_rows
from tomflow_train.settings import StageSettings

_DATA_ROLES = ("model", "examples", "requests", "items")
_cached_encoder = cache(Encoder)


def preflight(plan: Plan) -> None:
    Outdated(plan).require_none()
    if plan.needs_vllm():
        vllm_python()
    checked = set()
    for job in plan.pending():
        # Seeds and adapters make no difference to any check.
        key = (job.kind, *(source for role, source in job.inputs.items() if role.startswith(_DATA_ROLES)))
        if job.kind in _CHECKS and key not in checked and not (job.hosted or job.embeds or job.entails):
            checked.add(key)
            try:
                _CHECKS[job.kind](plan, job)
            except TomflowError as error:
                raise TomflowError(f"{job.id} cannot run. {error}") from error


def check_writers(plan: Plan) -> None:
    """Vignettes and retellings are data, so their writers run before `preflight` does."""
    for job in plan.pending():
        if job.kind in ("vignettes", "retelling") and not job.hosted:
            if job.uses_vllm:
                vllm_python()
            _encoder(plan, job)


def _training(plan: Plan, job: Job) -> None:
    pairs = job.kind == "dpo"
    settings = DpoSpec.model_validate(job.settings).dpo if pairs else SftSpec.model_validate(job.settings).sft
    rows, held_out = (
        encode_rows(each, _encoder(plan, job), settings.max_length, pairs=pairs) for each in examples_of(plan, job)
    )
    if settings.early_stopping and not held_out:
        raise TomflowError("Every held-out story is also trained on, by another part of the mix.")
    _require_reached(job, settings, len(rows))


def _grpo(plan: Plan, job: Job) -> None:
    settings = GrpoSpec.model_validate(job.settings).grpo
    _require_reached(job, settings, len(encode_prompts(examples_of(plan, job)[0], _encoder(plan, job), settings)))


def _require_reached(job: Job, settings: StageSettings, rows: int) -> None:
    if (late := max(settings.checkpoints, default=0)) > (steps := settings.steps(rows)):
        raise TomflowError(f"training.{job.kind}.checkpoints has step {late}, but training ends at step {steps}.")


def _replies(plan: Plan, job: Job) -> None:
    for source in (source for source in plan.inputs(job, "requests").values() if source.stage == "data"):
        asked = foreseen(read_records(source.directory / "requests.parquet", Request))
        longest_request(_encoder(plan, job), list(map(at_its_longest, asked)))


def _judgments(plan: Plan, job: Job) -> None:
    exams = exams_of(plan, job, exams_in(job))
    if "model" not in job.inputs:
        learned_judge(read_sample(plan.jobs["learned.sample"].directory), exams)
        return
    encoder = _encoder(plan, job)
    for exam in exams:
        # The replies do not exist yet. One word for each token that they may have stands in for them.
        reply = " ".join(["the"] * exam.asking.max_tokens)
        asked = [
            judge_request(f"{exam.name}/{item.item_id}", item, reply, grader)
            for item in exam.items
            if (grader := exam.benchmark.grader_of(item, exam.grader))
        ]
        longest_request(encoder, asked)


def _readings(plan: Plan, job: Job) -> None:
    _encoder(plan, job)


def _probes(plan: Plan, job: Job) -> None:
    spec = ProbesSpec.model_validate(job.settings)
    for task in spec.tasks.values():
        shown = shown_items(plan.inputs(job, "items")[task.benchmark].directory, spec.showing[task.benchmark])
        for places in probed(shown, task).values():
            items = [shown[place] for place in places]
            assign_folds([item.tags[task.label] for item in items], [item.cluster for item in items], spec.probe)


def _scenes(plan: Plan, job: Job) -> None:
    steering = plan.study.probing and plan.study.probing.steering
    assert steering
    vignettes, encoder = read_items(plan.jobs[job.inputs["items"]].directory), _encoder(plan, job)
    contrasts.training_pairs(vignettes)
    contrasts.held_out(vignettes, steering.stories)
    if isinstance(steering.layer, int) and steering.layer > (encoder.layers or steering.layer):
        raise TomflowError(f"probing.steering.layer is {steering.layer}, and the model has {encoder.layers} layers.")


def _require_unseen(plan: Plan, steering: Steering, items: dict[str, list[Item]]) -> None:
    used = [item for pair in contrasts.training_pairs(items[steering.vignettes]) for item in pair]
    texts, stories = {item.context for item in used}, {item.cluster for item in used}
    for name in steering.benchmarks:
        same = _origin(plan, name) == _origin(plan, steering.vignettes)
        if seen := next((i for i in items[name] if i.context in texts or (same and i.cluster in stories)), None):
            raise TomflowError(
                f"{name} holds the story of {seen.item_id}, from which the direction is taken. "
                "Give the steered models a benchmark with `where: {split: val}`."
            )


def _origin(plan: Plan, benchmark: str) -> str:
    entry = plan.study.benchmarks[benchmark]
    return rules_of(entry.source, entry.protocol).source.name or entry.source


def _estimates(plan: Plan, job: Job) -> None:
    items = _items(plan, job)
    if steering := plan.study.probing and plan.study.probing.steering:
        _require_unseen(plan, steering, items)
    for name, entry in plan.study.benchmarks.items():
        for tag in entry.breakdowns or []:
            tag_values(items[name], tag)
        if entry.rewrites:
            originals = {item.item_id for item in items[entry.rewrites]}
            if stray := next((item for item in items[name] if item.item_id not in originals), None):
                raise TomflowError(f"{name} rewrites {entry.rewrites}, which has no item {stray.item_id}.")


def _encoder(plan: Plan, job: Job) -> Encoder:
    """This downloads the model if a result from elsewhere names it: compute nodes cannot."""
    return _cached_encoder(base_weights(plan.jobs[job.inputs["model"]]).path, job.settings["format"])


def _items(plan: Plan, job: Job) -> dict[str, list[Item]]:
    """A search has found nothing yet. One that asks no model has the same tags."""
    return {
        name: search(lambda stories: [0.0] * len(stories), SearchSettings(stories=1, nodes=1)).items
        if source.kind == "search"
        else read_items(source.directory)
        for name, source in plan.inputs(job, "items").items()
    }


_CHECKS: dict[str, Callable[[Plan, Job], object]] = {
    "sft": _training,
    "dpo": _training,
    "grpo": _grpo,
    "search": _encoder,
    "states": _encoder,
    "probes": _probes,
    "scenes": _scenes,
    "coherence": _encoder,
    "phrases": _encoder,
    "clusters": lambda plan, job: base_weights(plan.jobs[job.inputs["model"]]),
    "replies": _replies,
    "judgments": _judgments,
    "readings": _readings,
    "estimates": _estimates,
}
