"""Numbers and metrics as the page and the terminal show them."""

from tomflow_core.metrics import ACCURACY, CORRECTED, SCORE, Metric, Scorer

_SCORERS: dict[Scorer | None, str] = {
    "rubric": "judge",
    "reference": "judge, by reference",
    "rating": "judge, by rating",
    "learned": "learned judge",
    CORRECTED: "judge, corrected",
}


def metric_name(name: str) -> str:
    metric = Metric.named(name)
    if metric.measure == SCORE and metric.scorer:
        words: list[str | None] = [_SCORERS.get(metric.scorer, metric.scorer)]
    else:
        what = str(Metric(metric.measure, share=metric.share, planned=metric.planned)).replace("_", " ")
        words = [None if what == ACCURACY and metric.mode else what, metric.how, metric.scorer]
    return ", ".join(filter(None, [*words, "one order" * metric.single_order, "without the story" * metric.no_story]))


def number(value: float | None, *, signed: bool = False) -> str:
    if value is None:
        return "undefined"
    return f"{value:+z.3f}" if signed else f"{value:.3f}"


def interval(low: float | None, high: float | None, *, signed: bool = False) -> str:
    if low is None or high is None:
        return "undefined"
    return f"[{number(low, signed=signed)}, {number(high, signed=signed)}]"


def estimate(value: float | None, low: float | None, high: float | None, *, signed: bool = True) -> str:
    return number(value, signed=signed) + ("" if low is None else f" {interval(low, high, signed=signed)}")


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else number(value)
