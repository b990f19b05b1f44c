"""What `tomflow check` can tell from a study's design: the claims that its size cannot decide, and doubtful settings."""

from collections.abc import Iterator, Mapping, Sequence

from tomflow.study import Study
from tomflow_benchmarks.grouping import Grouping
from tomflow_benchmarks.locating import rules_of
from tomflow_benchmarks.pairs import why_unmatched
from tomflow_core.records import Item
from tomflow_stats.claims import Prediction, decide
from tomflow_stats.contrasts import at_best, stories_needed
from tomflow_stats.effects import Effect


def design_warnings(study: Study, items: Mapping[str, Sequence[Item]]) -> Iterator[str]:
    """A benchmark whose data is not here yet has no `items`."""
    stories = {}
    for name, entry in study.benchmarks.items():
        rules, own = rules_of(entry.source, entry.protocol), items.get(name, [])
        grouping = Grouping(rules, own)
        stories[name] = len({grouping.clusters[item.item_id] for item in own}) or entry.stories
        if not grouping.pairs and any("belief" in item.tags for item in own):
            yield f"{name} {why_unmatched(own, rules.matching)}, so it cannot tell tracking a belief from a habit."
        if entry.likelihood == "per_character" and entry.options == "text" and "choice" in entry.modes:
            yield f"{name} has `likelihood: per_character`, whose score can move when training only teaches a format."
    if study.stats.claims and study.training and len(study.training.seeds) == 1:
        yield "With one seed, a verdict may be the luck of that seed. Use five for a study that you will publish."
    yield from dict.fromkeys(_undecidable(study, stories))


def _undecidable(study: Study, stories: Mapping[str, int | None]) -> Iterator[str]:
    """Each contrast gets the answers that would favour it most, and then the test that the study would make."""
    stats, cases = study.stats, []
    models = [name for name, model in study.models.items() if model.trained and not model.api]
    for name, claim in stats.claims.items():
        for contrast in claim.contrasts:
            sizes = {test: stories[test] or 0 for test in (contrast.benchmark, contrast.minus) if test}
            smallest = min(sizes, key=sizes.__getitem__)
            if not sizes[smallest]:
                yield f"{smallest} is not here yet, so its size was not checked against the claims. Run `tomflow fetch`."
                continue
            # Right and wrong answers have a standard deviation of at most a half.
            margin = (contrast.margin or claim.margin or stats.margin) * (1 if contrast.scale == "raw" else 0.5)
            key = contrast.model_dump_json(exclude={"expect", "margin", "same_source"})
            for model in models:
                best = at_best(Prediction(model + key, Effect([]), contrast.expect, margin), list(sizes.values()))
                cases.append((name, smallest, sizes[smallest], best))
    decisions = decide([best for *_, best in cases], stats.alpha)
    for (name, test, size, best), decision in zip(cases, decisions, strict=True):
        if decision.outcome != "supported":
            needs = f"a change within ±{best.margin:g}" if best.expect == "no_change" else "a rise or a fall"
            least = stories_needed(best.expect, best.margin, stats.alpha) or 0
            remedy = f"at least {least}" if least > size else "more, after Holm's correction for the other claims"
            yield (
                f"The claim {name} cannot be supported at this size. {test} has {size} independent "
                f"{'story' if size == 1 else 'stories'}, and showing {needs} takes {remedy}."
            )
