"""Numbers and metrics as the page and the terminal show them."""

import polars as pl

_MOST_UNREAD = 0.2
_METRICS = {"accuracy_likelihood": "likelihood", "accuracy_generation": "generation", "rubric_score": "judge"}


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric)


def number(value: float | None, *, signed: bool = False) -> str:
    if value is None:
        return "undefined"
    return f"{value:+z.3f}" if signed else f"{value:.3f}"


def interval(low: float | None, high: float | None, *, signed: bool = False) -> str:
    if low is None or high is None:
        return "undefined"
    return f"[{number(low, signed=signed)}, {number(high, signed=signed)}]"


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else number(value)


def unread_notes(scores: pl.DataFrame) -> list[str]:
    """A warning for each test on which many replies scored 0 because no answer could be read from them."""
    unread = scores.filter(pl.col("n_unparsed") + pl.col("n_truncated") > _MOST_UNREAD * pl.col("n_items"))
    return [
        f"{benchmark} ({metric_name(metric)}): over {_MOST_UNREAD:.0%} of the replies of "
        f"{', '.join(rows['checkpoint'])} hold no readable answer. A change there may be one of format, not of ability."
        for (benchmark, metric), rows in unread.group_by("benchmark", "metric", maintain_order=True)
    ]
