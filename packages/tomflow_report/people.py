"""What a reader is told of the metrics that rest on people's scores."""

import polars as pl

from tomflow_core.metric_columns import IS_CORRECTED, WHOEVER_SCORED
from tomflow_core.metrics import PEOPLE
from tomflow_report.cautions import some
from tomflow_report.cells import Row
from tomflow_report.names import IDS, Names


def without_superseded(effects: pl.DataFrame) -> pl.DataFrame:
    """One version of each effect is a finding: the corrected one if people scored both sides, and else the judge's."""
    if effects.filter(IS_CORRECTED).is_empty():  # An earlier release's table may name no grader.
        return effects
    by_people = pl.col("grader").eq_missing(PEOPLE)
    rated = (
        (by_people & pl.col("effect").is_not_null()).any().over("benchmark", "condition", "baseline", WHOEVER_SCORED)
    )
    return effects.filter(pl.when(rated).then(IS_CORRECTED).otherwise(~by_people))


def correction_notes(scores: pl.DataFrame, names: Names = IDS) -> list[str]:
    """What the corrected scores are and what they rest on, and which checkpoints have none."""
    samples, notes = [], []
    for (benchmark,), corrected in scores.filter(IS_CORRECTED).group_by("benchmark", maintain_order=True):
        test = names.benchmark(benchmark)
        lacking = corrected.filter(pl.col("value").is_null())
        if len(lacking) == len(corrected):
            notes.append(
                f"On {test} there is no corrected score, and people's score may not be typical of the test: what "
                "they scored is not a whole random sample of its stories. Have them finish their sheet, or score a new "
                "one and list only that under grading.ratings."
            )
            continue
        sampled, stories = (
            scores.filter(~IS_CORRECTED, scorer, benchmark=benchmark).select(pl.col("n_clusters").max()).item()
            for scorer in (pl.col("grader") == PEOPLE, pl.col("grader") != PEOPLE)
        )
        samples.append(f"{sampled} of the {stories} stories of {test}")
        if missing := list(map(names.subject, lacking["checkpoint"])):
            notes.append(
                f"On {test} a corrected score is missing for {some(missing)}, since people did not score enough "
                "of those answers. Have them finish their sheet, or score a new one."
            )
    about = (
        f"People scored the answers on {', and '.join(samples)}. A corrected score estimates what they would give on "
        "all the stories: it is their score, adjusted by how the judge scored the rest. Unlike the judge's own score, "
        "it holds even if the judge is poor or favours one style."
    )
    return [about, *notes] if samples else notes


def uncorrected_cautions(contrast: Row, scores: pl.DataFrame, names: Names) -> list[str]:
    """Where a claim rests on a judge's own score, although people have scored that test."""
    own = scores.filter(benchmark=contrast["benchmark"])
    if contrast["withheld"] or own.filter(IS_CORRECTED).is_empty():
        return []
    judged = own.filter(pl.col("grader") != PEOPLE, metric=contrast["metric"])
    test = names.benchmark(contrast["benchmark"])
    said = f"On {test} this rests on the judge alone, without people's correction, and a judge may favour one style."
    return [said] if len(judged) else []
