"""How one arm is trained: the study's settings, with the arm's own laid over them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_args

from tomflow.study.arms import Arm, TrainingStage
from tomflow.study.settings_file import validated
from tomflow_core.errors import TomflowError
from tomflow_core.settings import Settings
from tomflow_train.settings import (
    FULL_RATES,
    DpoSettings,
    GrpoSettings,
    LoraSettings,
    Method,
    SftSettings,
    StageSettings,
)

_SIZES = {"examples": None, "tokens": None}


class Recipe(Settings):
    """An arm's has only the stages that it gets."""

    method: Method = "lora"
    lora: LoraSettings | None = None
    """None in full fine-tuning."""
    sft: SftSettings | None = None
    dpo: DpoSettings | None = None
    grpo: GrpoSettings | None = None

    @property
    def stages(self) -> dict[TrainingStage, StageSettings]:
        return {stage: settings for stage in get_args(TrainingStage) if (settings := getattr(self, stage))}


class Change(NamedTuple):
    key: str
    """Such as `sft.learning_rate`."""
    ours: Any
    theirs: Any


def recipe_of(shared: Recipe, name: str, arm: Arm, swept_rates: Sequence[str] = ()) -> Recipe:
    """`shared` holds the study's settings. `swept_rates` are the stages whose learning rate a sweep chooses."""
    key, own = f"training.arms.{name}.settings", arm.settings.model_dump(exclude_defaults=True)
    recipe = shared.model_copy(update={stage: None for stage in shared.stages if not arm.takes(stage)})
    for stage in (stage for stage in get_args(TrainingStage) if stage in own):
        if stage not in recipe.stages:
            remedy = f"Add training.{stage}, or remove them." if arm.takes(stage) else "Remove them."
            raise _refusal(f"{key}.{stage} has settings for {stage.upper()}, which this arm does not get. {remedy}")
        if arm.materials(stage).examples and (size := sorted(own[stage].keys() & _SIZES)):
            raise _refusal(f"{key}.{stage}.{size[0]} is a size, and the arm's `examples` is another. Keep one of them.")
    if own:
        recipe = validated("params.yaml", Recipe, merged(recipe.model_dump(), own), within=key)
    if recipe.method != shared.method:
        _require_own_rates(key, recipe, own, swept_rates)
    if recipe.method == "full":
        if "lora" in own:
            raise _refusal(f"{key}.lora does not apply, since this arm has `method: full`. Remove it.")
        if recipe.grpo and recipe.grpo.engine == "vllm":
            raise _refusal(
                f"the arm {name} has `method: full`, and vLLM can draw GRPO's replies only from an adapter. "
                "Set `grpo.engine: transformers`, or use `method: lora`."
            )
        recipe = recipe.model_copy(update={"lora": None})
    if recipe.lora and recipe.lora.dropout and not recipe.sft:
        if "dropout" in arm.settings.lora:
            raise _refusal(f"{key}.lora.dropout applies only in SFT, which this arm does not get. Remove it.")
        recipe = recipe.model_copy(update={"lora": recipe.lora.model_copy(update={"dropout": 0.0})})
    return recipe


def require_used(shared: Recipe, recipes: Sequence[Recipe]) -> None:
    """A setting of the study that can apply to none of its arms would be believed to."""
    adapted = [each for each in recipes if each.lora]
    if shared.lora != LoraSettings() and not adapted:
        raise _refusal("training.lora does not apply, since every arm has `method: full`. Remove it.")
    if shared.lora and shared.lora.dropout and not any(each.sft for each in adapted):
        raise _refusal("training.lora.dropout applies only in SFT, which no arm with LoRA gets. Remove it.")


def with_default_rates(training: object) -> object:
    """`training` as params.yaml has it. The stages' own defaults are LoRA's."""
    if not isinstance(training, dict) or training.get("method") != "full":
        return training
    stages = (stage for stage in FULL_RATES if isinstance(training.get(stage), dict))
    return training | {stage: {"learning_rate": FULL_RATES[stage]} | training[stage] for stage in stages}


def merged(settings: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Key by key, at every depth. A stage has one size, so `examples` also replaces `tokens`, and the reverse."""
    result = {key: value for key, value in settings.items() if not (key in _SIZES and overrides.keys() & _SIZES)}
    for key, value in overrides.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result


def changes(ours: Recipe, theirs: Recipe) -> list[Change]:
    """The settings that can change a result and that differ, in the parts that both recipes have."""
    one, other = ours.hashed(added=True), theirs.hashed(added=True)
    return [each for part in one if one[part] and other[part] for each in _changes(part, one[part], other[part])]


def _require_own_rates(key: str, recipe: Recipe, own: Mapping[str, Any], swept: Sequence[str]) -> None:
    """The rates that suit the two methods are over ten times apart, and the wrong one fails without an error."""
    for stage, settings in recipe.stages.items():
        if "learning_rate" not in own.get(stage, {}) and stage not in swept:
            usual = type(settings).model_fields["learning_rate"].default
            usual = FULL_RATES.get(stage, usual) if recipe.method == "full" else usual
            raise _refusal(
                f"{key}.method is {recipe.method}, and the study's learning rates are for the other method. "
                f"Give {key}.{stage}.learning_rate too. The default for `{recipe.method}` is {usual:g}."
            )


def _changes(key: str, ours: Any, theirs: Any) -> Iterator[Change]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name in ours:
            yield from _changes(f"{key}.{name}", ours[name], theirs[name])
    elif ours != theirs:
        yield Change(key, ours, theirs)


def _refusal(reason: str) -> TomflowError:
    return TomflowError(f"params.yaml: {reason}")
