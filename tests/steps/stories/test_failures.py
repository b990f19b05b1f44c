"""The search for failures and its verdict, on scripted models whose weaknesses are known."""

import zlib
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pytest

import tomflow
from pages import Page
from studies import edit, new_study, run_here
from tomflow.steps.stories.tables import compared, described
from tomflow_core.errors import TomflowError
from tomflow_synth.stories.first_failures import first_failures
from tomflow_synth.stories.search import Call, SearchSettings
from tomflow_synth.stories.spaces import BeliefStories, Playroom


def luck(item):
    return zlib.crc32((item.context + item.question).encode()) / 2**32


MINDS = {
    "deaf": lambda item: luck(item) > (0.8 if item.tags["told"] == "decisive" else 0.03),
    "perfect": lambda item: True,
    "careless": lambda item: luck(item) > 0.15,
    "guessing": lambda item: luck(item) > 0.5,
    "realist": lambda item: item.tags["belief"] == "true",
    "quirky": lambda item: item.context.count("leaves") < 4,
}


@cache
def searched(mind, stories=40, nodes=10):
    asked = []

    def ask(items):
        asked.extend(items)
        return [float(MINDS[mind](item)) for item in items]

    return first_failures(ask, SearchSettings(stories=stories, nodes=nodes), Playroom), asked


def test_the_search_finds_the_planted_gap_with_fewer_calls():
    found, _ = searched("deaf")
    row = compared(found.asked, 0.95)
    assert row["verdict"] == "faster"
    assert row["search_calls_per_failure"] < row["random_calls_per_failure"] / 2
    shares = {(each["strategy"], each["level"]): each for each in described(found.asked, ["told"], 0.95)}
    assert shares["search", "decisive"]["share_ci_low"] > 0.5
    assert shares["random", "decisive"]["error_rate_ci_low"] > shares["random", "absent"]["error_rate_ci_high"]
    # It does not win by telling one failed plot again and again.
    assert len({item.tags["skeleton"] for item in found.items if item.tags["found_by"] == "search"}) > 30


@pytest.mark.parametrize(
    ("mind", "verdict"),
    [
        ("perfect", "no failures"),
        ("careless", "unclear"),
        ("guessing", "at chance"),
        ("realist", "at chance"),
    ],
)
def test_there_is_no_win_without_a_weakness_or_without_an_ability(mind, verdict):
    assert compared(searched(mind)[0].asked, 0.95)["verdict"] == verdict


def test_learning_the_quirks_of_a_model_without_ability_is_no_win():
    row = compared(searched("quirky", stories=120)[0].asked, 0.95)
    assert row["difference_ci_low"] > 0
    assert row["verdict"] == "at chance"


def test_every_call_is_counted_and_a_slot_ends_at_its_first_failure():
    found, asked = searched("deaf")
    row, slots = compared(found.asked, 0.95), defaultdict(lambda: defaultdict(list))
    for item in asked:
        slots[tuple(item.item_id.split("/")[:2])][item.context].append(MINDS["deaf"](item))
    kept = {(item.cluster, item.tags["found_by"]): item.context for item in found.items}
    failures = Counter()
    for (slot, strategy), stories in slots.items():
        *passed, last = stories.values()
        assert passed == [[True, True]] * len(passed)
        assert len(stories) == 10 if all(last) else len(stories) <= 10
        assert kept[slot, strategy] == list(stories)[-1]
        failures[strategy] += not all(last)
    for strategy, calls in Counter(item.item_id.split("/")[1] for item in asked).items():
        assert row[f"n_{strategy}_calls"] == found.calls[strategy] == calls
        assert row[f"{strategy}_rate"] == pytest.approx(failures[strategy] / calls)


def calls_of(rng, strategy, rate, slots):
    for slot in range(slots):
        for attempt in range(min(first := rng.geometric(rate), 8)):
            place = {"strategy": strategy, "slot": str(slot), "attempt": attempt, "options": 2, "tags": {}}
            yield from (Call.model_construct(**place, right=right) for right in (True, attempt + 1 < first))


@pytest.mark.parametrize("rates", [(0.2, 0.2), (0.6, 0.05)])
def test_the_interval_covers_the_true_difference(rates):
    rng, missed = np.random.default_rng(0), 0
    for _ in range(200):
        row = compared([*calls_of(rng, "search", rates[0], 20), *calls_of(rng, "random", rates[1], 20)], 0.9)
        missed += not row["difference_ci_low"] < (rates[0] - rates[1]) / 2 < row["difference_ci_high"]
    assert 0 < missed <= 20


def test_one_slot_decides_nothing_and_a_score_must_be_one():
    assert compared(searched("guessing", stories=1)[0].asked, 0.95)["verdict"] == "unclear"
    with pytest.raises(TomflowError, match="nan for slot0"):
        first_failures(lambda items: [float("nan")] * len(items), SearchSettings(stories=1), BeliefStories)


@pytest.mark.slow
def test_a_study_publishes_what_its_search_asked(tmp_path):
    study = new_study(tmp_path / "study")
    search = {"against": "tiny.base", "goal": "failure", "stories": 12, "nodes": 3}
    benchmarks = {"gap": {"source": "playroom_told", "search": search}}
    edit(study, {"benchmarks": benchmarks} | dict.fromkeys(["training", "probing", "grading", "stats"]))
    run_here(study)
    results = tomflow.load_results(study)
    (row,) = results.searches.to_dicts()
    assert (row["benchmark"], row["checkpoint"], row["verdict"]) == ("gap", "tiny.base", "at chance")
    # The study asks the kept stories again, and gets the answers that the search got.
    (wrong,) = results.search_failures.filter(strategy="search", tag="belief").select("n_wrong").sum().row(0)
    assert results.scores.filter(metric="searched_accuracy_likelihood")["value"].item() == pytest.approx(1 - wrong / 24)
    text = Page(results.report.read_text()).text
    assert f"{row['n_search_failures']} in {row['n_search_calls']}" in text
    assert "not shown to be better than guessing" in text
