"""Whether the parts of a study fit together, and its names refer to anything."""

from collections.abc import Collection, Iterator

from tomflow.study.claims import SFT, UNTRAINED, Contrast
from tomflow.study.design import seen_by
from tomflow.study.grading import EMBEDDER, JUDGE
from tomflow.study.model_pairs import rival_in, shared_modes
from tomflow.study.schema import Study
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_core.errors import TomflowError, suggest
from tomflow_core.metrics import Metric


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

    for name, model in study.models.items():
        yield f"models.{name}.against", model.against, "models"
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
    if study.mechanisms:
        yield from each("mechanisms.benchmarks", study.mechanisms.benchmarks, "benchmarks")
    if training := study.training:
        yield from each("training.curves", training.curves or [], "benchmarks")
        yield from each("training.allow_overlap", training.allow_overlap, "arms")
        for arm, others in training.allow_overlap.items():
            yield from each(f"training.allow_overlap.{arm}", others, "arms or benchmarks")
    yield "stats.control", study.stats.control, "arms"
    for key, contrast in _contrasts(study):
        if contrast.model:
            yield from each(key, [contrast.model, contrast.against], "models")
        else:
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
    early |= set(study.mechanisms.benchmarks if study.mechanisms else ())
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


def _model_objections(study: Study) -> Iterator[str]:
    for name, model in study.models.items():
        if model.against == name:
            yield f"models.{name} is against itself. Name another model, or leave `against` out."
    for key, contrast in _contrasts(study):
        if not contrast.model:
            continue
        if not (rival := rival_in(study, contrast)):
            yield f"{key} does not say which model {contrast.model} is compared with. Give either of them an `against`."
            continue
        wanted = Metric.named(contrast.metric).mode if contrast.metric else None
        hosted = next((name for name in (contrast.model, rival) if study.models[name].api), None)
        if hosted and wanted == "choice":
            yield f"{key} has the metric {contrast.metric}, but {hosted} is hosted and gives no likelihoods."
        for name in filter(None, (contrast.benchmark, contrast.minus)):
            if not shared_modes(study, name, contrast.model, rival):
                yield (
                    f"{key} compares {contrast.model} with {rival} on {name}, but {hosted} is hosted and can only "
                    f"write its answers. Add `generate` to benchmarks.{name}.modes, so that both do."
                )


def _objections(study: Study) -> Iterator[str]:
    for name, entry in study.benchmarks.items():
        if entry.rewrites == name:
            yield f"benchmarks.{name} rewrites itself."
        if entry.rewrites and study.benchmarks[entry.rewrites].private and not entry.private:
            yield f"benchmarks.{name} rewrites {entry.rewrites}, so it must be private too."
    yield from _probing_objections(study)
    yield from _story_objections(study)
    yield from _model_objections(study)
    if not (training := study.training):
        return
    if (study.stats.control or study.stats.claims) and (taken := sorted({UNTRAINED, SFT} & training.arms.keys())):
        yield f"an arm is named {taken[0]}, which in `stats` stands for a checkpoint. Rename it."
    for name, entry in study.benchmarks.items():
        holders = [arm for arm, others in training.allow_overlap.items() if name in others]
        if holders and benchmark_named(entry.source, entry.protocol).source.evaluation_only:
            yield f"training.allow_overlap.{holders[0]} has {name}, which is for evaluation only."
    for key, contrast in _contrasts(study):
        if not (contrast.arm and contrast.against):
            continue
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
