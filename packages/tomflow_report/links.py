"""The links from an effect to the items behind it."""

from tomflow_report.addresses import items_address
from tomflow_report.cells import Row
from tomflow_report.content import Content
from tomflow_report.summary import Link

_PRIVATE = "../private/report/"
"""The folder of the private benchmarks' browser, from the report's."""


def links_of(row: Row, content: Content) -> list[Link]:
    """One for each of its tests. The row does not name the metric of the second, so that gets its leading one."""
    tests = {row["benchmark"]: row["metric"]}
    if second := row.get("minus"):
        leading = content.headlines[second]
        tests[second] = row["metric"] if row["metric"] in leading or not leading else leading[0]
    links = []
    for which, (benchmark, metric) in zip(("first", "second"), tests.items(), strict=False):
        private = content.settings["benchmarks"][benchmark]["private"]
        text = f"{which} test's " * (len(tests) > 1) + "private " * private + "items"
        links.append(
            Link(text, _PRIVATE * private + items_address(benchmark, metric, row["condition"], row["baseline"]))
        )
    return links
