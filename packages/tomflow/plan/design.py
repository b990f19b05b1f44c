"""The design of a study: which tests it runs, what each arm has seen, and whether its names refer to anything."""

from collections.abc import Collection, Iterator
from pathlib import Path

from tomflow.arms import Materials
from tomflow.claims import SFT, UNTRAINED, Contrast
from tomflow.grading import EMBEDDER, JUDGE
from tomflow.plan.graph import Plan
from tomflow.study import Study
from tomflow_benchmarks.locating import rules_of
from tomflow_core.errors import TomflowError, suggest
from tomflow_data.item_file import is_unfilled


def with_stand_ins(study: Study) -> tuple[Study, dict[str, str]]:
    """The study as it will run, and the missing file of each benchmark for which another stands in."""
    entries, missing = dict(study.benchmarks), {}
    for name, entry in study.benchmarks.items():
        if entry.stand_in and is_unfilled(Path(entry.source).expanduser(), entry.columns):
            entries[name] = entry.stand_in.model_copy(update={"domain": entry.stand_in.domain or entry.domain})
            missing[name] = entry.source
    return study.model_copy(update={"benchmarks": entries}), missing


def stand_in_notes(plan: Plan) -> list[str]:
    return [
        f"{name} is not your own test: {file} is missing or empty, so {plan.study.benchmarks[name].source} stands in."
        for name, file in plan.stand_ins.items()
    ]


def seen_by(study: Study, arm: str, stage: str) -> list[str]:
    """The benchmarks that show no transfer for an arm: it was trained on their source, or may hold their stories."""
    assert study.training
    stages = dict.fromkeys([SFT, stage])
    parts = [part for each in stages for part in study.training.arms[arm].materials(each).parts]
    tests = {name: rules_of(entry.source, entry.protocol).source for name, entry in study.benchmarks.items()}
    seen = {name for name, source in tests.items() if any(part.draws_on(source) for part in parts)}
    seen |= set(study.training.allow_overlap.get(arm, []))
    return [name for name, entry in study.benchmarks.items() if name in seen or entry.rewrites in seen]


def controls_of(study: Study, arm: str) -> list[str]:
    """The study's control, and any arm that has this one's data with the answers permuted."""
    assert study.training
    arms = study.training.arms

    def data(name: str) -> object:
        return arms[name].model_dump(include=set(Materials.model_fields))

    twins = [name for name in arms if arms[name].labels == "permuted" != arms[arm].labels and data(name) == data(arm)]
    return [name for name in dict.fromkeys([*twins, study.stats.control]) if name and name != arm]


def require_sound(study: Study) -> None:
    arms = study.training.arms if study.training else {}
    for key, name, kind in _references(study):
        known = {"arms": [*arms], "benchmarks": [*study.benchmarks], "arms or benchmarks": [*arms, *study.benchmarks]}
        known["models"] = [*study.models]
        if name is not None and name not in known[kind]:
            raise TomflowError(
                f"params.yaml: {key} has {name}, which is none of the study's {kind}. {suggest(name, known[kind])}"
            )
    if reason := next(_objections(study), None):
        raise TomflowError(f"params.yaml: {reason}")


def _contrasts(study: Study) -> Iterator[tuple[str, Contrast]]:
    for name, claim in study.stats.claims.items():
        yield from ((f"stats.claims.{name}.contrasts.{n}", contrast) for n, contrast in enumerate(claim.contrasts))


def _references(study: Study) -> Iterator[tuple[str, str | None, str]]:
    """Each key that names an arm, a benchmark or a model, with that name."""

    def each(key: str, names: Collection[str | None], kind: str) -> Iterator[tuple[str, str | None, str]]:
        return ((key, name, kind) for name in names)

    for name, entry in study.benchmarks.items():
        yield f"benchmarks.{name}.rewrites", entry.rewrites, "benchmarks"
        if entry.written_by and isinstance(entry.written_by.model, str):
            yield f"benchmarks.{name}.written_by.model", entry.written_by.model, "models"
    if steering := study.probing and study.probing.steering:
        yield "probing.steering.vignettes", steering.vignettes, "benchmarks"
        yield from each("probing.steering.benchmarks", steering.benchmarks, "benchmarks")
        yield from each("probing.steering.models", steering.models or [], "models")
    if indicators := study.probing and study.probing.indicators:
        yield from each("probing.indicators.benchmarks", indicators.benchmarks, "benchmarks")
        yield "probing.indicators.reference", indicators.reference, "models"
    if training := study.training:
        yield from each("training.curves", training.curves or [], "benchmarks")
        yield from each("training.allow_overlap", training.allow_overlap, "arms")
        for arm, others in training.allow_overlap.items():
            yield from each(f"training.allow_overlap.{arm}", others, "arms or benchmarks")
    yield "stats.control", study.stats.control, "arms"
    for key, contrast in _contrasts(study):
        yield from each(key, [contrast.arm, *{contrast.against} - {UNTRAINED, SFT}], "arms")
        yield from each(key, [contrast.benchmark, contrast.minus], "benchmarks")
    if published := study.stats.published:
        yield from each("stats.published.tests", published.tests.values(), "benchmarks")
        yield from each("stats.published.arms", [arm for arms in published.arms.values() for arm in arms], "arms")
    if people := study.stats.people:
        yield from each("stats.people.groups", [arm for arms in people.groups.values() for arm in arms], "arms")
        yield from each("stats.people.benchmarks", people.benchmarks.values(), "benchmarks")
        yield from each("stats.people.max_score", people.max_score.keys() - {"*"}, "benchmarks")


def _probing_objections(study: Study) -> Iterator[str]:
    if steering := study.probing and study.probing.steering:
        if hosted := [name for name in steering.models or [] if study.models[name].api]:
            yield f"probing.steering.models has {hosted[0]}, which is hosted and cannot be steered."
        if not (steering.coefficient or study.grading.judges("rubric")):
            yield f"the coherence search needs a judge. Name one in {JUDGE}, or set probing.steering.coefficient."
    if indicators := study.probing and study.probing.indicators:
        if not study.grading.embedder:
            yield f"indicator phrases are clustered by a model. Name one in {EMBEDDER}."
        if study.benchmarks[indicators.benchmarks[0]].private:
            yield f"probing.indicators would show the answers of {indicators.benchmarks[0]}, which is private."


def _story_objections(study: Study) -> Iterator[str]:
    probing, tested = study.probing, {model.source for model in study.models.values()}
    early = {entry.rewrites for entry in study.benchmarks.values()}
    if probing:
        early |= {task.benchmark for task in probing.tasks.values()}
        early |= {probing.steering.vignettes} if probing.steering else set()
        early |= set(probing.indicators.benchmarks if probing.indicators else ())
    for name, entry in study.benchmarks.items():
        if entry.search and name in early:
            yield f"benchmarks.{name} comes from a search, so it can be neither probed nor rewritten."
        if entry.retold_by and (source := entry.retold_by.model.source) in tested:
            yield (
                f"benchmarks.{name} is retold by {source}, which is also tested. Only the stories that it gets right "
                "are kept, so its score would be too high. Name another model."
            )
        if entry.inverse_planning and all(model.api for model in study.models.values()):
            yield f"benchmarks.{name} has `inverse_planning`, which needs likelihoods, and every model is hosted."


def _objections(study: Study) -> Iterator[str]:
    for name, entry in study.benchmarks.items():
        if entry.rewrites == name:
            yield f"benchmarks.{name} rewrites itself."
        if entry.rewrites and study.benchmarks[entry.rewrites].private and not entry.private:
            yield f"benchmarks.{name} rewrites {entry.rewrites}, so it must be private too."
    yield from _probing_objections(study)
    yield from _story_objections(study)
    if not (training := study.training):
        return
    if (study.stats.control or study.stats.claims) and (taken := sorted({UNTRAINED, SFT} & training.arms.keys())):
        yield f"an arm is named {taken[0]}, which in `stats` stands for a checkpoint. Rename it."
    for name, entry in study.benchmarks.items():
        holders = [arm for arm, others in training.allow_overlap.items() if name in others]
        if holders and rules_of(entry.source, entry.protocol).source.evaluation_only:
            yield f"training.allow_overlap.{holders[0]} has {name}, which is for evaluation only."
    for key, contrast in _contrasts(study):
        if contrast.stage not in training.stages(contrast.arm):
            yield f"{key} is about {contrast.stage.upper()}, which the arm {contrast.arm} does not get."
        if contrast.against == SFT and SFT not in training.stages(contrast.arm):
            yield f"{key} is against SFT, which the arm {contrast.arm} does not get."
        for arm in [] if contrast.same_source else sorted({contrast.arm, contrast.against} - {UNTRAINED, SFT}):
            stage = contrast.stage if contrast.stage in training.stages(arm) else SFT
            for name in (name for name in seen_by(study, arm, stage) if name in (contrast.benchmark, contrast.minus)):
                yield (
                    f"{key} tests {arm} on {name}, whose source it trains on. That cannot show transfer. "
                    "If the claim is only that it was learned, add `same_source: true`."
                )
