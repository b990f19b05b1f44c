"""The design of a study: which tests it runs, what each arm has seen, and what it is compared with."""

from pathlib import Path

from tomflow.study.arms import Materials
from tomflow.study.claims import SFT
from tomflow.study.schema import Study
from tomflow.study.training_sets import TRAINING_SETS
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_benchmarks.python_file import is_python
from tomflow_data.item_file import is_unfilled


def with_stand_ins(study: Study) -> tuple[Study, dict[str, str]]:
    """The study as it will run, and the missing file of each benchmark for which another stands in."""
    entries, missing = dict(study.benchmarks), {}
    for name, entry in study.benchmarks.items():
        path = Path(entry.source).expanduser()
        if entry.stand_in and (not path.exists() if is_python(entry.source) else is_unfilled(path, entry.columns)):
            entries[name] = entry.stand_in.model_copy(update={"domain": entry.stand_in.domain or entry.domain})
            missing[name] = entry.source
    return study.model_copy(update={"benchmarks": entries}), missing


def seen_by(study: Study, arm: str, stage: str) -> list[str]:
    """The benchmarks that show no transfer for an arm: it was trained on their source, or may hold their stories."""
    assert study.training
    stages = dict.fromkeys([SFT, stage])
    parts = [part for each in stages for part in study.training.arms[arm].materials(each).parts]
    tests = {name: benchmark_named(entry.source, entry.protocol).source for name, entry in study.benchmarks.items()}
    seen = {name for name, source in tests.items() if any(part.draws_on(source) for part in parts)}
    seen |= set(study.training.allow_overlap.get(arm, []))
    return [name for name, entry in study.benchmarks.items() if name in seen or entry.rewrites in seen]


def taught_to(study: Study, model: str) -> list[str]:
    """The benchmarks whose generators are in the curriculum of a model that is made from nothing."""
    made = study.models[model].scratch
    sources = {TRAINING_SETS[lesson.data].source.name for lesson in (made.curriculum if made else ())}
    tests = {name: benchmark_named(entry.source, entry.protocol) for name, entry in study.benchmarks.items()}
    return [name for name, test in tests.items() if test.source.name in sources]


def controls_of(study: Study, arm: str) -> list[str]:
    """The study's control, and any arm that has this one's data with the answers permuted."""
    assert study.training
    arms = study.training.arms

    def data(name: str) -> object:
        return arms[name].model_dump(include=set(Materials.model_fields))

    twins = [name for name in arms if arms[name].labels == "permuted" != arms[arm].labels and data(name) == data(arm)]
    return [name for name in dict.fromkeys([*twins, study.stats.control]) if name and name != arm]


def stand_in_notes(study: Study, stand_ins: dict[str, str]) -> list[str]:
    return [
        f"{name} is not your own test: {file} is missing or empty, so {study.benchmarks[name].source} stands in."
        for name, file in stand_ins.items()
    ]
