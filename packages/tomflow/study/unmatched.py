"""Arms that a study compares although they are trained differently. Their contrast is then not of the data alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

from tomflow.study.design import controls_of
from tomflow.study.recipes import Recipe, changes
from tomflow.study.schema import Study
from tomflow.study.training import Training

_WORDS = {
    "examples": "number of examples",
    "tokens": "number of tokens",
    "epochs": "number of epochs",
    "accumulation": "number of batches in a step",
    "warmup_steps": "number of warm-up steps",
    "max_length": "limit on an example's tokens",
    "max_tokens": "limit on a reply's tokens",
    "group_size": "number of a story's examples in a batch",
    "samples": "number of replies to a prompt",
    "kl": "weight of the KL divergence",
    "neftune": "NEFTune noise",
    "supervise": "supervised text",
    "targets": "choice of layers",
    "held_out": "held-out set",
    "every": "interval",
}
"""For the settings whose names do not read as words."""


def unmatched_notes(study: Study, called: Callable[[str], str] | None = None) -> list[str]:
    """One for each arm that others are compared with, and each way in which they differ from it.

    `called` gives an arm's name for readers, who also get the settings in words and not as keys.
    """
    if not (training := study.training):
        return []
    alike = defaultdict[tuple[str, str], list[str]](list)
    for arm, other in _compared(study, training):
        if found := differences(training, arm, other, called):
            alike[(called or str)(other), "; ".join(found)].append((called or str)(arm))
    return [
        f"The arm{'s' * (len(arms) > 1)} {', '.join(arms)} {'are' if len(arms) > 1 else 'is'} trained differently from "
        f"{other}: {found}. So a difference in their scores may come from that, as well as from their data."
        for (other, found), arms in alike.items()
    ]


def rounding_notes(study: Study) -> list[str]:
    """An adapter is added after the base is quantized, but a fully trained model is quantized with what it learned."""
    training = study.training
    full = [arm for arm in training.arms if training.recipe(arm).method == "full"] if training else []
    return [
        f"{name} answers in {model.inference.quantization}, whose rounding may hide what full fine-tuning changed in "
        f"the arm{'s' * (len(full) > 1)} {', '.join(full)}."
        for name, model in study.models.items()
        if full and model.trained and model.inference.quantization
    ]


def differences(training: Training, arm: str, other: str, called: Callable[[str], str] | None = None) -> list[str]:
    """In words. A stage that only one of them gets counts only if a stage that both get continues it."""
    ours, theirs = _as_sized(training, arm), _as_sized(training, other)
    found = [
        f"{_in_words(key) if called else key} is {_spelled(key, one)} instead of {_spelled(key, two)}"
        for key, one, two in changes(ours, theirs)
        if key not in {f"{stage}.checkpoints" for stage in ours.stages}  # They change no weight.
        and key not in {*training.swept(arm), *training.swept(other)}  # The sweep's own report compares these.
    ]
    if called:
        arm, other = called(arm), called(other)
    if bool(ours.sft) != bool(theirs.sft):
        found.append(f"only {arm if ours.sft else other} begins with SFT")
    elif not ours.stages.keys() & theirs.stages.keys():
        found.append(f"{arm} gets only {_first(ours)} and {other} only {_first(theirs)}")
    return found


def _compared(study: Study, training: Training) -> Iterator[tuple[str, str]]:
    """With a control, in a claim, or in the test of whether each domain's arm helps its own domain most."""
    arms = training.arms
    pairs = [(arm, control) for arm in arms for control in controls_of(study, arm)]
    contrasts = (contrast for claim in study.stats.claims.values() for contrast in claim.contrasts)
    pairs += [(each.arm, each.against) for each in contrasts if each.arm in arms and each.against in arms]
    taught = [name for name, arm in arms.items() if arm.domain]
    pairs += [(one, other) for one, other in combinations(taught, 2) if arms[one].domain != arms[other].domain]
    seen = set[frozenset[str]]()
    for pair in pairs:
        if frozenset(pair) not in seen:
            seen.add(frozenset(pair))
            yield pair


def _as_sized(training: Training, name: str) -> Recipe:
    """With any size that the arm's data has of its own."""
    recipe, arm = training.recipe(name), training.arms[name]
    sized: dict[str, Any] = {
        stage: settings.model_copy(update={"examples": size, "tokens": None})
        for stage, settings in recipe.stages.items()
        if (size := arm.materials(stage).examples)
    }
    return recipe.model_copy(update=sized)


def _first(recipe: Recipe) -> str:
    return next(iter(recipe.stages)).upper()


def _in_words(key: str) -> str:
    part, *path = key.split(".")
    setting = " ".join(_WORDS.get(name, name.replace("_", " ")) for name in path)
    return f"{'LoRA' if part == 'lora' else part.upper()}'s {setting}" if path else f"the {part}"


def _spelled(key: str, value: Any) -> str:
    if value is None:
        return "every linear layer" if key == "lora.targets" else "none"
    if isinstance(value, list | dict):
        return " and ".join(value) if isinstance(value, list) else "set"
    return f"{value:g}" if isinstance(value, float) else str(value)
