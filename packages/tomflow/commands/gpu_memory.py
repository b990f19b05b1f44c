"""An estimate of each job's GPU memory, against the site's cards. No GPU has checked it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tomflow.commands.forecast import Forecast
from tomflow.commands.loads import kind_of
from tomflow.commands.shapes import Shape
from tomflow.commands.sizes import spell_bytes
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.loading import Loading
from tomflow.steps.train.plan import TrainingSpec
from tomflow.study.site import GpuRequest, Site
from tomflow_models.settings import LEAST_CAPACITY, InferenceSettings
from tomflow_train.settings import DpoSettings, GrpoSettings

_CARDS = {"t4": 16, "v100": 16, "l4": 24, "a10": 24, "a10g": 24, "a30": 24, "a5000": 24, "3090": 24, "4090": 24}
_CARDS |= {"a100": 40, "a40": 48, "a6000": 48, "l40": 48, "l40s": 48, "h100": 80, "gh200": 96, "h200": 141, "b200": 180}
"""In GB. Of a card that comes in several sizes, the smallest."""
_OVERHEAD = 1e9
"""CUDA's context, and the libraries' workspaces."""
_QUANTIZED_BYTES = {"nf4": 0.5 + 4 / 64, "fp8": 1}
"""Of a weight. nf4 keeps a scale for every 64."""
_TRAINED_BYTES = 20
"""Of a trained weight: itself, its gradient, the copy that a halved step goes back to, and Adam's two moments."""
_VLLM_SHARE, _VLLM_TOKENS, _VLLM_REQUESTS = 0.92, 16384, 1024
"""vLLM's defaults: of a card's memory, and for one pass on the largest cards."""
_OPEN_PASSES = 4
"""For so many passes' tokens the transformers engine keeps keys and values."""
_LOGIT_ROWS = 256
_SMALLEST_PASS = 16


@dataclass(frozen=True)
class Need:
    """Bytes on each of a job's cards."""

    usual: float
    least: float
    """With the smallest passes that the job falls back to by itself."""
    remedy: str
    share: float = 1
    """Of the card, that it may use."""


def memory_lines(plan: Plan, forecast: Forecast) -> Iterator[str]:
    """One for each model and kind of job, on its largest."""
    largest: dict[tuple[str, str], Need] = {}
    for job in plan.pending():
        if job.loads_model and (shape := forecast.shape(job)):
            for work, need in _needs(job, shape, forecast, plan.study.inference):
                key = plan.input(job, "model").name, work
                largest[key] = max(largest.get(key, need), need, key=lambda each: each.least)
    if not largest:
        return
    yield "GPU memory on each card, as an estimate that no GPU has checked:"
    warnings, unknown = [], False
    for (model, work), need in largest.items():
        line, card = f"  {model}, {work}: {spell_bytes(need.usual)}", card_of(plan.site, model)
        if not card:
            unknown = True
            yield line
            continue
        room = need.share * card * 1e9
        line += f" of {card:g} GB" + (f", of which it may take {spell_bytes(room)}" if need.share < 1 else "")
        yield line + (", so it will take smaller passes" if need.least <= room < need.usual else "")
        if need.least > room:
            warnings.append(
                f"WARNING: {model} may not fit a card of {card:g} GB ({work}): it needs about "
                f"{spell_bytes(need.least)}, and has {spell_bytes(room)}. {need.remedy}"
            )
    if unknown:
        yield "  To compare these with your cards, set `gpu_memory_gb` in slurm/site.yaml."
    yield from warnings


def card_of(site: Site, model: str) -> float | None:
    """Its memory in GB. What the site says of one model goes before what it says of all."""
    for request in (site.models.get(model, GpuRequest()), site.gpu_jobs):
        if request.gpu_memory_gb:
            return request.gpu_memory_gb
        if name := request.gpu_type or (request.gres_gpus and request.gres_gpus[0]):
            stated = re.findall(r"(?<![a-z\d])(\d\d+)gb?(?![a-z\d])", name.lower())
            return int(stated[-1]) if stated else _CARDS.get(family_of(name))
    return None


def family_of(card: str) -> str:
    """As SLURM or CUDA names it. Empty if it is not known."""
    return next((word for word in re.split(r"[^a-z\d]+|rtx", card.lower()) if word in _CARDS), "")


def _needs(job: Job, shape: Shape, forecast: Forecast, settings: InferenceSettings) -> Iterator[tuple[str, Need]]:
    spec, longest = job.spec(Loading), forecast.longest(job)
    fixed = _OVERHEAD + 4 * forecast.adapter_weights(job)
    if isinstance(spec, TrainingSpec):
        work = f"full {job.kind}" if spec.method == "full" else job.kind
        yield work, _training(shape, spec, forecast.adapter_weights(job), longest)
        if isinstance(spec.stage, GrpoSettings) and spec.stage.engine == "vllm":
            need = fixed + _vllm(shape, spec.model_copy(update={"gpus": 1}), longest)
            yield "grpo's vLLM", Need(need, need, "Raise `grpo.gpu_memory`.", spec.stage.gpu_memory)
        return
    remedy = "Use `dtype: bfloat16`, `inference.quantization`, or more `inference.gpus`."
    if job.uses_vllm:
        need = fixed + _vllm(shape, spec, max(longest, LEAST_CAPACITY))
        yield f"{kind_of(job)} with vLLM", Need(need, need, remedy, settings.gpu_memory or _VLLM_SHARE)
    else:
        passes = (settings.batch_tokens, _SMALLEST_PASS)
        usual, least = (fixed + _answering(shape, spec, longest, size, states=not job.engine) for size in passes)
        yield kind_of(job), Need(usual, least, remedy)


def _training(shape: Shape, spec: TrainingSpec, adapter: int, longest: int) -> Need:
    """Every example is taken to be as long as the longest, and no story to be shared. trl never holds all logits."""
    stage, size, share = spec.stage, _bytes_of(spec), 1.0
    fixed = _OVERHEAD + _weights(shape, spec) / (spec.gpus if spec.strategy == "fsdp" else 1) + _TRAINED_BYTES * adapter
    if spec.method == "full":
        fixed = _OVERHEAD + shape.weights * _fully_trained_bytes(spec)
    layer = kept_for_gradients(shape, size)
    token = layer + shape.layers * shape.width * size if stage.gradient_checkpointing else layer * shape.layers
    sequence = longest * (token + _passing(shape, size))
    remedies = ["`gradient_checkpointing: true`"] * (not stage.gradient_checkpointing)
    smaller = "`method: lora`" if spec.method == "full" else "`training.quantization: nf4`"
    remedies += ["`dtype: bfloat16`"] * (size == 4) + [smaller] * (not spec.quantization)
    if isinstance(stage, GrpoSettings):
        usual = least = sequence * min(stage.pass_size, stage.batch_size * stage.samples // spec.gpus)
        share -= stage.gpu_memory if stage.engine == "vllm" else 0
        remedies.append("a lower `pass_size`")
    else:
        example = sequence * (2 if isinstance(stage, DpoSettings) else 1)
        usual = example * math.ceil(stage.batch_size / spec.gpus)
        least = example if spec.gpus == 1 else usual  # Only a single process halves its steps.
        remedies.append("`strategy: fsdp` on more `training.gpus`" if spec.gpus == 1 else "a lower `batch_size`")
        if spec.method == "full" and spec.gpus > 1:
            remedies.append("more `training.gpus`" if spec.strategy == "fsdp" else "`strategy: fsdp`")
    return Need(fixed + usual, fixed + least, f"Try {', or '.join(remedies)}.", share)


def _fully_trained_bytes(spec: TrainingSpec) -> float:
    """Of each of the model's weights, on one card. DPO's reference is held only where it is not computed ahead."""
    trained = _TRAINED_BYTES + 4  # A step of Adam works in one more copy.
    if spec.strategy == "fsdp":
        return (trained + 4 * isinstance(spec.stage, DpoSettings)) / spec.gpus
    rounded = 2 * (spec.dtype != "float32")  # The copy with which a pass computes.
    exchanged = 4 * (spec.gpus > 1)  # DDP's buffers for the gradient.
    return trained + rounded + exchanged + 4 * isinstance(spec.stage, GrpoSettings)


def kept_for_gradients(shape: Shape, size: int) -> int:
    """Bytes for one token in one layer.

    The two norms keep their inputs in 32 bits. In 16 bits, each of the five adapters after them keeps its own copy.
    """
    inputs = (5 if size == 2 else 2) * shape.width
    attention = (3 if size == 2 else 2) * shape.queries + 2 * shape.keys
    return 8 * shape.width + size * (inputs + attention + 4 * shape.inner * shape.active_experts)


def _answering(shape: Shape, spec: Loading, longest: int, budget: int, *, states: bool) -> float:
    """The longest prompt is also read whole, to check the shared path or for want of one."""
    size, tokens = _bytes_of(spec), max(budget, longest)
    held = _weights(shape, spec) + _keys_and_values(shape, size) * (2 * longest + _OPEN_PASSES * budget)
    output = (shape.layers + 1) * shape.width if states else shape.vocabulary
    logits = 8 * shape.vocabulary * min(budget, _LOGIT_ROWS)
    return held / spec.gpus + tokens * (_passing(shape, 4) + size * output) + logits


def _vllm(shape: Shape, spec: Loading, longest: int) -> float:
    """The least with which it starts. It fills the rest of its share with keys and values."""
    size = _bytes_of(spec)
    split = _weights(shape, spec) + _keys_and_values(shape, size) * longest + _VLLM_TOKENS * _passing(shape, size)
    return split / spec.gpus + 8 * shape.vocabulary * _VLLM_REQUESTS


def _weights(shape: Shape, spec: Loading) -> float:
    size = _bytes_of(spec)
    return shape.linear_weights * _QUANTIZED_BYTES.get(spec.quantization or "", size) + shape.embedding_weights * size


def _passing(shape: Shape, size: int) -> int:
    """Bytes that a token holds in the layer that it is passing through."""
    return size * (4 * shape.width + 3 * shape.inner * shape.active_experts)


def _keys_and_values(shape: Shape, size: int) -> int:
    return 2 * shape.layers * shape.keys * size


def _bytes_of(spec: Loading) -> int:
    return 4 if spec.dtype == "float32" else 2
