"""What `tomflow check` can tell from a design: the claims that its size cannot decide, and doubtful settings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from tomflow.study.claims import Analysis, Claim, Contrast
from tomflow.study.schema import Study
from tomflow_benchmarks.grouping import Grouping
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_benchmarks.pairs import left_over, why_unmatched
from tomflow_core.metrics import Metric
from tomflow_core.records import Item, Mode
from tomflow_report.seeds import seed_warning
from tomflow_stats.claims import Prediction, decide
from tomflow_stats.contrasts import MOST_STORIES, at_best
from tomflow_stats.effects import Effect
from tomflow_stats.power import fewest


def design_warnings(study: Study, items: Mapping[str, Sequence[Item]]) -> Iterator[str]:
    """A benchmark whose data is not here yet has no `items`."""
    stories = dict[tuple[str, str], int | None]()
    for name, entry in study.benchmarks.items():
        rules, own = benchmark_named(entry.source, entry.protocol), items.get(name, [])
        grouping = Grouping(rules, own)
        stories[name, ""] = len({grouping.clusters[item.item_id] for item in own}) or entry.stories
        for metric in {group.metric for group in grouping.groups.values()}:
            count = len({grouping.clusters[key] for key, group in grouping.groups.items() if group.metric == metric})
            stories |= {(name, str(Metric(metric, mode))): count for mode in get_args(Mode)}
        if not grouping.pairs and any("belief" in item.tags for item in own):
            yield f"{name} {why_unmatched(own, rules.matching)}, so it cannot tell tracking a belief from a habit."
        if alone := left_over(own, rules.matching):
            yield f"{name} {alone}"
        if entry.likelihood == "per_character" and entry.options == "text" and "choice" in entry.modes:
            yield f"{name} has `likelihood: per_character`, whose score can move when training only teaches a format."
    for name, arm in study.training.arms.items() if study.training else ():
        blind = any(part.question == "omit" for part in arm.materials("dpo").parts)
        if blind and study.training and "dpo" in study.training.stages(name):
            yield (
                f"Without their questions, the pairs of the arm {name} will choose and reject the same answer to one "
                "prompt. Give it `dpo: false`."
            )
    on_arms = any(contrast.arm for claim in study.stats.claims.values() for contrast in claim.contrasts)
    if on_arms and study.training and (doubt := seed_warning(len(study.training.seeds))):
        yield f"{doubt} Use five for a study that you will publish."
    for name, claim in study.stats.claims.items():
        yield from dict.fromkeys(_undecidable(name, claim, study.stats, stories))


def _undecidable(
    name: str, claim: Claim, stats: Analysis, stories: Mapping[tuple[str, str], int | None]
) -> Iterator[str]:
    """Each contrast gets the answers that would favour it most, and then the test that the study would make.

    The other claims are left out of Holm's correction, since their tests might all be passed first.
    """

    def sizes(contrast: Contrast) -> dict[str, int]:
        tests = filter(None, (contrast.benchmark, contrast.minus))
        return {test: stories.get((test, contrast.metric or "")) or stories[test, ""] or 0 for test in tests}

    if absent := [test for contrast in claim.contrasts for test, size in sizes(contrast).items() if not size]:
        yield f"The claim {name} was not checked against the size of {absent[0]}, which is not here yet."
        return

    def best(contrast: Contrast, least: int) -> Prediction:
        # Right and wrong answers have a standard deviation of at most a half.
        margin = (contrast.margin or claim.margin or stats.margin) * (1 if contrast.scale == "raw" else 0.5)
        key = contrast.model_dump_json(exclude={"expect", "margin", "same_source"})
        counts = [max(size, least) for size in sizes(contrast).values()]
        return at_best(Prediction(key, Effect([]), contrast.expect, margin), counts)

    def failing(least: int) -> list[Contrast]:
        decisions = decide([best(contrast, least) for contrast in claim.contrasts], stats.alpha)
        return [
            each for each, decision in zip(claim.contrasts, decisions, strict=True) if decision.outcome != "supported"
        ]

    for contrast in failing(0):
        test, size = min(sizes(contrast).items(), key=lambda pair: pair[1])
        enough = fewest(lambda n: not failing(n), 2, MOST_STORIES)
        needs = "no change" if contrast.expect == "no_change" else "a rise or a fall"
        yield (
            f"The claim {name} cannot be supported at this size. Showing {needs} takes "
            f"{f'at least {enough}' if enough else f'over {MOST_STORIES}'} independent stories, "
            f"and {test} has {size}."
        )
