"""Choosing the display names of a study: those that it gives, and defaults for the rest."""

from collections import Counter
from collections.abc import Iterable, Mapping

from tomflow.runtime.labels import Label
from tomflow.study.probing import PUSHES
from tomflow.study.schema import Study
from tomflow.study.subjects import Subject
from tomflow.study.training_sets import TRAINING_SETS
from tomflow_benchmarks.catalog import TITLES
from tomflow_report.names import Names, Standing

_UNTRAINED = "untrained"
_AS_MADE = "as made"
"""A model that was made from nothing would else seem to have its random weights."""
_DATA = {name: each.title or TITLES.get(name, name) for name, each in TRAINING_SETS.items()}


def names_of(study: Study, labels: Iterable[Label]) -> Names:
    """`labels` are those of all its checkpoints."""
    given, labels = study.names, list(labels)
    models = _distinct({id_: _model(id_, each) for id_, each in study.models.items()}, given.models)
    arms = _distinct({id_: _words(id_) for id_ in (study.training.arms if study.training else ())}, given.arms)
    benchmarks = {id_: _benchmark(id_, entry.source) for id_, entry in study.benchmarks.items()}
    trained, several_seeds = {label.model for label in labels if label.arm}, len({each.seed for each in labels}) > 2

    def within_model(label: Label) -> str:
        base = _AS_MADE if study.models[label.model].scratch else _UNTRAINED
        return ", ".join([f"{arms[label.arm]} ({_stages(label)})" if label.arm else base, *_variations(label)])

    def with_model(label: Label) -> str:
        if label.model not in trained:
            return ", ".join([models[label.model], *_variations(label)])
        return f"{models[label.model]}, " * (len(models) > 1) + within_model(label)

    conditions = _distinct({label.condition: with_model(label) for label in labels})
    checkpoints, standings, subjects = dict[str, str](), dict[str, Standing](), dict[str, str]()
    for label in labels:
        seed = [f"seed {label.seed}"] if several_seeds and label.seed is not None else []
        checkpoints[label.name] = ", ".join([conditions[label.condition], *seed])
        standing = Standing(label.model, label.arm, _stages(label), within_model(label), label.is_final)
        standings |= dict.fromkeys([label.condition, label.name], standing)
        subject = models[label.model] + (f" with {arms[label.arm]} ({_stages(label)})" if label.arm else "")
        if not label.arm and label.model in trained:
            subject += f" {_AS_MADE}" if study.models[label.model].scratch else " before training"
        for id_, notes in ((label.condition, _variations(label)), (label.name, [*_variations(label), *seed])):
            subjects[id_] = subject + f" [{', '.join(notes)}]" * bool(notes)
    benchmarks = _distinct(benchmarks, given.benchmarks)
    return Names(models, arms, benchmarks, conditions, _distinct(checkpoints), standings, subjects, _DATA)


def _words(id_: str) -> str:
    return " ".join(id_.replace("_", " ").split())


def _model(id_: str, model: Subject) -> str:
    """A folder's name, such as `final`, says less than the id. So does the base of somebody's adapter."""
    if model.is_folder or model.adapter or model.scratch:
        return _words(id_)
    return model.source.rpartition("/")[2] or _words(id_)


def _benchmark(id_: str, source: str) -> str:
    """Under another id, a built-in benchmark may be only a part of it, or asked in another way."""
    if source not in TITLES:
        return _words(id_)
    return TITLES[source] if id_ == source else f"{_words(id_)} [{TITLES[source]}]"


def _stages(label: Label) -> str:
    return _UNTRAINED if label.stage == "base" else "SFT + " * label.follows_sft + label.stage.upper()


def _variations(label: Label) -> list[str]:
    said = [f"step {label.step}"] if label.step else []
    if push := PUSHES.get(label.steering or ""):
        return [*said, f"steered {'along' if push.sign > 0 else 'against'} the {push.direction} direction"]
    return [*said, "steered at no strength"] if label.steering else said


def _distinct(defaults: Mapping[str, str], given: Mapping[str, str] = {}) -> dict[str, str]:
    """A default that something else is also called gets its id. The study's own names differ already."""
    names = {id_: given.get(id_, default) for id_, default in defaults.items()}
    while True:
        counts = Counter(name.casefold() for name in names.values())
        shared = [id_ for id_, name in names.items() if counts[name.casefold()] > 1 and id_ not in given]
        if not shared:
            return names
        # Ids may differ only in case, which `casefold` hides.
        ids = Counter(id_.casefold() for id_ in names)
        for id_ in shared:
            names[id_] += f" [{id_}]" if ids[id_.casefold()] == 1 else f" [{id_}, {list(names).index(id_) + 1}]"
