"""The findings of probes, steering and indicator phrases, in plain sentences."""

from collections.abc import Mapping

import polars as pl

from tomflow_report.wording import MEASURES, estimate, some

_CAUTIONS = {
    "blind_judge": "the judge did not rate text with shuffled words over a point below the original, or gave too few "
    "scores. The coherence search says nothing there, and the fallback coefficient is used.",
    "none_coherent": "even the smallest coefficient loses coherence. It is used all the same: try smaller ones.",
    "all_coherent": "every coefficient stayed coherent, so larger ones may too.",
}


def probe_findings(tables: Mapping[str, pl.DataFrame], alpha: float) -> list[str]:
    found = []
    if len(rows := tables["layers"]):
        found.append(f"Probes that beat their shuffled-label control after Holm's correction: {_count(rows, 'found')}.")
    if len(rows := tables["representations"]):
        readings = rows.group_by("reading", maintain_order=True).len().rows()
        found.append(f"What training changed, by probe: {', '.join(f'{name} ({n})' for name, n in readings)}.")
    clear = pl.col("p_adjusted") < alpha
    for measure in ("emotion_words", "valence", "arousal", "names_state"):
        if counts := _differences(tables["doses"].filter(pl.col("direction") != "random", measure=measure), clear):
            found.append(f"{MEASURES[measure]}, in steered scenes, after Holm's correction in that measure: {counts}.")
    steered = tables["steered"].filter(~pl.col("condition").str.contains(r"\.random_[a-z]+$"), withheld=False)
    if counts := _differences(steered, clear):
        found.append(f"Effects of steering on scores, after Holm's correction: {counts}.")
    if len(rows := tables["generators"].drop_nulls("p_value")):
        better = clear & (pl.col("advantage") > 0)
        found.append(f"Models shown to do better on their own family's vignettes: {_count(rows, better)}.")
    for row in tables["regression"].filter(pl.col("threshold").is_null()).to_dicts():
        found.append(f"There is no regression on indicator overlap for {row['benchmark']}. {row['note']}")
    for row in main_fits(tables["regression"]).filter(predictor="overlap").to_dicts():
        beta = estimate(row["beta"], row["ci_low"], row["ci_high"])
        found.append(f"Across {row['n_models']} models, indicator overlap has the beta {beta} on {row['benchmark']}.")
    return list(dict.fromkeys(found))


def steering_cautions(tables: Mapping[str, pl.DataFrame], alpha: float) -> list[str]:
    rows = tables["directions"].filter(direction="contrast")
    notes = [
        f"Steering {some(names)}: {caution}"
        for basis, caution in _CAUTIONS.items()
        if (names := rows.filter(basis=basis)["checkpoint"].to_list())
    ]
    degraded = tables["doses"].filter(
        pl.col("measure").is_in(["repetition", "words"]), pl.col("p_adjusted") < alpha, against="unsteered"
    )
    if names := degraded["condition"].unique(maintain_order=True).to_list():
        notes.append(
            f"Steering {some(names)} changes the scenes' length or repetition, which moves other measures too."
        )
    if len(rows) and (masked := rows["n_masked"][0]) < (pairs := rows["n_pairs"][0]):
        notes.append(f"The state's name was found, and masked, in {masked} of the {pairs} explicit vignettes.")
    return notes


def unfounded_layers(tables: Mapping[str, pl.DataFrame], layer: int | str) -> list[str]:
    """`layer` is the study's setting."""
    lost = tables["layers"].filter(pl.col("level").is_null(), ~pl.col("found"), task=str(layer))
    names = [
        name for name in lost["checkpoint"] if isinstance(layer, str) and name in tables["directions"]["checkpoint"]
    ]
    note = "the probe that chose the layer is not shown to beat its control, so that choice may be chance."
    return [f"Steering {some(names)}: {note}"] if names else []


def main_fits(regression: pl.DataFrame) -> pl.DataFrame:
    """Families are left out only at the main threshold."""
    main = regression.drop_nulls("left_out")["threshold"].to_list()
    return regression.filter(pl.col("left_out").is_null(), pl.col("threshold").is_in(main))


def _differences(effects: pl.DataFrame, clear: pl.Expr) -> str:
    return ", and ".join(
        f"{_count(rows, clear)} differ from {name}"
        for against, name in (("unsteered", "the unsteered model"), ("random", "a random direction"))
        if len(rows := effects.filter(against=against).drop_nulls("p_value"))
    )


def _count(rows: pl.DataFrame, condition: str | pl.Expr) -> str:
    return f"{len(rows.filter(condition))} of {len(rows)}"
