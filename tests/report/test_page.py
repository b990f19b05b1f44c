from html.parser import HTMLParser

import polars as pl
import pytest

from tomflow_core.records import Item
from tomflow_report.content import Content, DataUse, TrainingRun
from tomflow_report.page import render_page
from tomflow_stats.tables import summarise, summarise_probes

MARKUP = '<script>alert(1)</script><img src="http://example.org/x"> {{ 7 * 7 }}'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def page():
    ids = [str(number) for number in range(12)]
    same = {"checkpoint": "m.base", "benchmark": "b", "metric": "rubric_score", "status": "scored", "cut_off": False}
    verdicts = pl.DataFrame({**same, "item_id": ids, "cluster": ids, "score": 0.5, "response": MARKUP})
    effect = {"benchmark": "b", "metric": "rubric_score", "condition": "m.a.sft", "baseline": "m.base", "model": "m"}
    effect |= {"arm": "a", "stage": "sft", "effect": 0.25, "ci_low": -0.125, "ci_high": 0.5, "p_value": 0.01}
    effect |= {"p_adjusted": 0.2, "n_items": 12, "n_clusters": 12, "n_seeds": 1, "same_source": False}
    scores = summarise(verdicts, ["checkpoint", "benchmark", "metric"], 0.9)
    content = Content(
        name="study",
        fingerprint="f",
        confidence=0.9,
        settings={"note": MARKUP},
        models={"m": MARKUP},
        judge="lab/judge@1",
        judge_control={"own": 0.75, "swapped": 0.5},
        data=[DataUse("b", "test", "credit", "terms", 12, 12, {MARKUP: 3})],
        training=[TrainingRun("m.a.sft.seed0", "sft", 9, 7, 100, pl.DataFrame({"step": [1, 2], "loss": [2.0, 1.0]}))],
        items={"b": [Item(item_id=n, cluster=n, context=MARKUP, question="?", answer="", rubric=MARKUP) for n in ids]},
        verdicts={"m.base": verdicts},
        scores=scores.with_columns(n_unparsed=2, n_truncated=1),
        breakdowns=scores.with_columns(tag=pl.lit("kind"), level=pl.lit(MARKUP)),
        effects=pl.DataFrame([effect]),
        probes=summarise_probes([], 0.9),
    )
    return Page(render_page(content))


def test_the_page_needs_no_other_file_and_text_stays_text(page):
    assert "script" not in page.tags
    assert sum(address.startswith("data:image/svg") for address in page.addresses) == 2
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert MARKUP in page.text


@pytest.mark.parametrize(
    "sentence",
    [
        "+0.250[-0.125, +0.500]0.0100.200",
        "after Holm's correction: 0 of 1",
        "One seed was trained",
        "The judge, lab/judge, has not been calibrated",
        "full marks to 75% of the reference answers, and to 50% of them when",
        "b (judge): over 20% of the replies of m.base hold no readable answer",
        "m.a.sft.seed0 trained on 7 of its 9 examples",
        "m.base on b (judge): every answer was judged 1.",
    ],
)
def test_the_page_gives_the_numbers_and_what_limits_them(page, sentence):
    assert sentence in page.text
