import polars as pl
import pytest

from tomflow_report.seeds import seed_notes
from tomflow_report.verdicts import claim_findings, floor_cautions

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


@pytest.mark.parametrize(("regret", "warned"), [(0.05, False), (0.6, True)])
def test_for_regret_the_floor_is_above_chance(regret, warned):
    test = {"benchmark": "games", "metric": "regret_likelihood"}
    contrast = test | {"model": "m", "expect": "no_change", "outcome": "supported", "effect": 0.0, "margin": 0.05}
    score = test | {"checkpoint": "m.base", "value": regret, "ci_low": regret - 0.05, "ci_high": regret + 0.05}
    found = floor_cautions(*(pl.DataFrame([row]) for row in (contrast, score, test | {"who": "Chance", "value": 0.4})))
    assert ["not clearly below chance" in caution for caution in found] == [True] * warned


def finding(**changes):
    claim = TEST | {"claim": "c", "says": "It helps.", "model": "m", "condition": "m.tom.sft", "baseline": "m.base"}
    claim |= dict.fromkeys(["verdict", "outcome"], "inconclusive") | {"expect": "increase", "margin": 0.05}
    claim |= {"effect": 0.3, "ci_low": -0.1, "ci_high": 0.7, "p_value": 0.1, "n_seeds": 3, "withheld": False}
    claim |= {"detectable": 0.9, "scale": "raw", "minus": None} | changes
    tables = {
        "claims": pl.DataFrame([claim]),
        "scores": pl.DataFrame([TEST | {"checkpoint": "m.base", "value": 0.4, "ci_low": 0.3}]),
        "references": pl.DataFrame([TEST | {"who": "Chance", "value": 0.25}]),
        "formats": pl.DataFrame(schema=dict.fromkeys(["benchmark", "condition", "baseline", "reading"], pl.String)),
        "beliefs": pl.DataFrame(),
    }
    return claim_findings(tables)[0]


@pytest.mark.parametrize(
    ("detectable", "scale", "minus", "possible"),
    [(0.9, "raw", None, True), (1.2, "raw", None, False), (1.2, "raw", "b", True), (2.5, "standardised", None, True)],
)
def test_a_change_that_no_score_can_make_is_not_called_detectable(detectable, scale, minus, possible):
    [reason] = finding(detectable=detectable, scale=scale, minus=minus).reasons
    assert reason.endswith(
        f"of {detectable:.2f} or more." if possible else "no possible change would be found reliably."
    )


@pytest.mark.parametrize(("n_seeds", "qualified"), [(1, " (from one seed)"), (2, " (from two seeds)"), (3, "")])
def test_a_verdict_says_when_the_seeds_are_too_few(n_seeds, qualified):
    assert finding(n_seeds=n_seeds).heading == f"Inconclusive{qualified}"


@pytest.mark.parametrize(
    ("n_seeds", "said"),
    [
        (1, "run only once (one seed). Another run may give other results"),
        (2, "run only twice (two seeds). That hardly shows how much runs differ"),
        (3, "run 3 times (3 seeds), and the intervals allow for"),
    ],
)
def test_the_notes_say_what_the_seeds_allow_for(n_seeds, said):
    (note,) = seed_notes(pl.DataFrame({"n_seeds": [0, None, n_seeds]}))
    assert said in note


def test_a_score_that_a_habit_raised_is_not_said_to_have_no_rise():
    split = {"ability": -0.2, "ability_ci_low": -0.3, "ability_ci_high": -0.1, "habit": 0.5}
    [reason] = finding(outcome="contradicted", within_margin=False, ci_low=0.2, **split).reasons
    assert reason.endswith("point opposite ways. The claim expects a rise, but ability clearly went the other way.")
