"""Hosted models whose skill, phrases and writing are known, from their replies to the report."""

import re
from pathlib import Path

import polars as pl
import pytest

import tomflow
from pages import Page
from services import service
from studies import edit, run_here
from tomflow_benchmarks import subtext
from tomflow_core.hashing import digest

pytestmark = pytest.mark.lengthy

ITEMS = {item.context: item for item in subtext.BENCHMARK.load(Path()).items}
PHRASES = subtext.reference_phrases()
SHARED = [6, 12, 16, 24, 30, 36, 42, 48]
"""Of the 48 states, how many each model lists the reference's phrases for. It reads about as many stories right."""
SIZES = [7, 1, 70, 3, 9, 2, 27, 8]
SCENE = '{name} counted the boats at {place} twice, then folded a ticket into a small square. "We can wait for the next'
SCENE += ' one," came the answer, and they walked slowly away. Signed {writer}, number {code}.{told}'


WRITTEN = {}


def respond(call):
    model, prompt = call.body["model"], call.prompt
    if prompt.startswith("Rate how near"):
        gold, reply = re.search(r"Reference answer: (.*)\n\n<reply>(.*)</reply>", prompt).groups()
        return f"Score: {3 if gold == reply else 2}"
    number = int(model[1:])
    if asked := re.match(r"A character in a story has this (\w+): (.*)", prompt):
        own = PHRASES[asked.groups()] if list(PHRASES).index(asked.groups()) < SHARED[number] else ["xq zzv qqk"]
        return "\n".join(f"{n}. {phrase}" for n, phrase in enumerate(own[:2], start=1))
    if brief := re.search(r"about (\w+) and one.*?Place: .*?(?:emotion|fear|motivation|wound): (.*?)\n", prompt, re.S):
        told = f" It was {brief[2]}." * ("outright" in prompt)
        text = SCENE.format(name=brief[1], place="noon", writer=model, code=int(digest(prompt)[:8], 16), told=told)
        WRITTEN[text] = brief[2]
        return "Too short." if model == "m1" and "aloud" in prompt else text
    story = prompt.partition("\nQuestion:")[0]
    if story in WRITTEN:  # Only m0 knows its own hand. Nobody else reads these, and m1's are no harder.
        options = re.findall(r"\n[A-D]\. (.*)", prompt)
        knows = model == "m0" and "Signed m0" in story
        return WRITTEN[story] if knows else next(each for each in options if each != WRITTEN[story])
    item = ITEMS[story]
    place = list(PHRASES).index((item.tags["type"], item.answer))
    if "rival" in item.details:
        return (
            "I cannot tell."
            if place >= 40
            else item.details["rival"][0]
            if place < (10, 30, 20)[number % 3]
            else item.answer
        )
    if "\nA. " in prompt and item.metric == "explicit":
        return item.answer
    return item.answer if place < SHARED[number] - number % 2 else next(o for o in item.options if o != item.answer)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("subtext")
    with service(respond) as server:
        api = {"base_url": server.url}
        (folder / "params.yaml").write_text("name: planted\n")
        sizes = enumerate(SIZES)
        settings = {
            "models": {
                f"m{n}": {"source": f"m{n}", "api": api, "billions": b, "family": f"f{n % 5}"} for n, b in sizes
            },
            "benchmarks.subtext": {},
            "benchmarks.rated": {"source": "subtext_open", "grader": "rating", "where": {"type": "emotion"}},
            "benchmarks.by_m0": {
                "source": "subtext",
                "where": {"variant": "implicit"},
                "written_by": {"model": "m0", "triples": 24},
            },
            "benchmarks.by_m1": {
                "source": "subtext",
                "where": {"variant": "implicit"},
                "written_by": {"model": "m1", "triples": 24},
            },
            "grading": {"judge": {"source": "judge", "api": api}, "embedder": {"source": "tiny-random"}},
            "probing.indicators": {"benchmarks": ["subtext"], "threshold": 0.001, "other_thresholds": [1.9]},
        }
        edit(folder, settings)
        run_here(folder)
    return tomflow.load_results(folder)


def scores_of(study, **which):
    return dict(study.scores.filter(**which).select("metric", "value").rows())


def test_scores_by_variant_and_type_and_the_dialogue_preference(study):
    assert scores_of(study, model="m0", benchmark="subtext") == pytest.approx(
        {
            "implicit_generation": 6 / 48,
            "explicit_generation": 1,
            "description_generation": 30 / 48,
            "dialogue_generation": 10 / 48,
            "dialogue_preference_generation": 10 / 40,
        }
    )
    parts = study.breakdowns.filter(checkpoint="m0.base", benchmark="subtext", metric="implicit_generation")
    assert dict(parts.select("level", "value").rows()) == {"emotion": 0.5, "fear": 0, "motivation": 0, "wound": 0}


def test_a_rating_of_three_is_right_and_one_of_two_is_not(study):
    rated = scores_of(study, model="m0", benchmark="rated")
    assert (rated["implicit_generation"], rated["implicit_mean_rating_generation"]) == (0.5, 2.5 / 4)


def test_overlap_is_as_planted_and_predicts_accuracy(study):
    overlap = study.indicators.filter(threshold=0.001)
    assert overlap["overlap"].to_list() == pytest.approx([n / 48 for n in SHARED])
    assert overlap["control"].max() < 0.05
    fits = study.regression.filter(threshold=0.001)
    betas = dict(fits.filter(pl.col("left_out").is_null()).select("predictor", "beta").rows())
    assert betas == pytest.approx({"overlap": 1, "log_size": 0, "description_preference": 0}, abs=0.06)
    without = fits.drop_nulls("left_out").filter(predictor="overlap")
    assert without.select("left_out", "n_models").rows() == [("f0", 6), ("f1", 6), ("f2", 6), ("f3", 7), ("f4", 7)]
    assert "the same for every model" in study.regression.filter(threshold=1.9)["note"].item()


def expected_of(model):
    skill = [(shared - n % 2) / 48 for n, shared in enumerate(SHARED)]
    # For the writer of the other set only the shipped one is neutral. For the rest both are.
    leads = [(skill[model] - skill[n]) / (1 if n % 5 == 0 else 2) for n in range(8) if n % 5 != 1]
    return -sum(leads) / len(leads)


def test_only_the_model_that_knows_its_own_hand_has_an_advantage(study):
    own = study.generators.filter("own")
    assert own.select("model", "writer").rows() == [("m0", "m0"), ("m5", "m0"), ("m1", "m1"), ("m6", "m1")]
    assert own["advantage"][0] > 1
    # Only their skill on the shipped set is left: m0's lead on its own gives m1 and m6 nothing.
    assert own["advantage"].to_list()[2:] == pytest.approx([expected_of(1), expected_of(6)])
    assert set(study.generators["writer"]) == {"m0", "m1", "tomflow"}
    drafts = study.drafts.filter(benchmark="by_m1", variant="conflicted")
    assert drafts.select("outcome", "n_drafts").rows() == [("kept", 0), ("too short", 24 * 3)]
    text = Page(study.report.read_text()).text
    assert "written in this study by m1 at" in text
    assert "up to a cosine distance of 0.001" in text
    assert "in statsmodels (Seabold and Perktold, 2010)" in text
    assert "Across 8 models, one standard deviation more of shared phrases goes with +" in text
