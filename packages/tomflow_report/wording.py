"""Numbers and metrics as the page and the terminal show them."""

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
