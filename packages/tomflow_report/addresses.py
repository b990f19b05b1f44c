"""Links into the item browser, whose script reads the same keys."""

from urllib.parse import urlencode

BROWSER = "items.html"


def items_address(benchmark: str, metric: str, condition: str, baseline: str) -> str:
    """The items behind an effect: each seed's replies, beside the baseline's. Relative to the report."""
    return f"{BROWSER}#" + urlencode({"benchmark": benchmark, "metric": metric, "model": condition, "other": baseline})
