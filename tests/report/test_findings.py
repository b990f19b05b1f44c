import polars as pl
import pytest

from tomflow_report.findings import floor_cautions

TEST = {"benchmark": "minds", "metric": "accuracy_likelihood"}
CAUTION = "m.base is not clearly above chance on minds (0.400 against 0.250), so a lack of change there says little."


@pytest.mark.parametrize(
    ("expect", "outcome", "effect", "lowest", "warned"),
    [
        ("decrease", "contradicted", 0.01, 0.2, True),
        ("no_change", "supported", 0.01, 0.2, True),
        ("decrease", "contradicted", 0.01, 0.3, False),
        ("decrease", "contradicted", 0.3, 0.2, False),
        ("increase", "supported", 0.04, 0.2, False),
        ("increase", "inconclusive", 0.01, 0.2, False),
    ],
)
def test_a_verdict_that_rests_on_no_change_at_chance_comes_with_a_caution(expect, outcome, effect, lowest, warned):
    contrast = TEST | {"model": "m", "expect": expect, "outcome": outcome, "effect": effect, "margin": 0.05}
    scores = [TEST | {"checkpoint": name, "value": 0.4, "ci_low": lowest} for name in ("m.base", "m.tom.sft.seed0")]
    references = [TEST | {"who": "Chance", "value": 0.25}, TEST | {"who": "People", "value": 0.9}]
    assert floor_cautions(*map(pl.DataFrame, ([contrast] * 2, scores, references))) == [CAUTION] * warned
