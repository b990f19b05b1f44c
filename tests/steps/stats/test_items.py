"""items.parquet, from a study of two hosted models that answer at random, and `tomflow compare` on it."""

import json
import random
import shutil

import polars as pl
import pytest

import tomflow
from invoking import assert_same_effects, compare, write_lines
from services import service
from studies import edit, run_here
from tomflow_core.errors import TomflowError

pytestmark = pytest.mark.slow

PUBLIC, PRIVATE = "results/tables/items.parquet", "results/private/tables/items.parquet"


def respond(call):
    draw = random.Random(call.body["model"] + call.prompt)
    if call.body["model"] == "judge":  # It fails its control, and cannot score a few answers.
        return "Hm." if "<reply>Hm" in call.prompt else f"Score: {draw.randrange(3)}"
    return draw.choices(["A", "B", "Hm."], [9, 9, 1])[0]


def write_items(path, word, **tags):
    rows = [
        {"id": f"{word}{n}", "story": f"A {word} {n // 2}.", "question": f"{n}?", "options": ["hot", "cold"]}
        | {"answer": "AB"[n % 2], **tags}
        for n in range(24)
    ]
    write_lines(path, rows)


@pytest.fixture(scope="module")
def server():
    with service(respond) as running:
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory, server, mirror):
    folder = tmp_path_factory.mktemp("items") / "first"
    folder.mkdir()
    write_items(folder / "mine.jsonl", "tale", score="high")
    write_items(folder / "secret.jsonl", "zebrawood", sandalwood="teakwood")
    hosted = {name: {"source": name, "api": {"base_url": server.url}} for name in ("one", "two", "judge")}
    study = {
        "name": "items",
        "models": {"one": hosted["one"], "two": hosted["two"] | {"against": "one"}},
        "benchmarks": {
            "mine": {"source": "mine.jsonl", "no_story": True},
            "secret": {"source": "secret.jsonl", "private": True},
            "false_belief": {"stories": 40, "per_story": 2},
            "opentom": {"stories": 3, "shuffles": 2, "send_to_hosted": True},
            "tombench": {"stories": 60, "send_to_hosted": True},
            "metaphors": {},
        },
        "grading": {"judge": hosted["judge"], "max_unjudged": 1.0},
        "stats": {"confidence": 0.9, "margin": 0.1},
    }
    study["benchmarks"]["secret"]["send_to_hosted"] = True
    (folder / "params.yaml").write_text(json.dumps(study))
    run_here(folder)
    return folder


@pytest.fixture(scope="module")
def results(folder):
    return tomflow.load_results(folder)


def test_compare_gives_the_studys_own_effects_at_its_own_level(folder, results):
    printed = pl.concat([compare(folder / path)[0] for path in (PUBLIC, PRIVATE)], how="vertical_relaxed")
    assert_same_effects(printed, results.effects)
    assert {"macro_f1_generation", "task_average_generation"} <= set(printed["metric"])
    assert printed.filter(benchmark="false_belief")["n_clusters"].max() <= 20  # Its skeletons.
    assert printed.filter(benchmark="metaphors")["n_unpaired"].item() > 0


def test_its_means_are_the_studys_scores(results):
    keys = ["checkpoint", "benchmark", "metric"]
    items = pl.concat([results.items, results.private_items], how="diagonal").filter(pl.col("f1_gold").is_null())
    means = results.scores.join(items.group_by(keys).agg(pl.col("score").mean()), on=keys, how="left")
    means = means.filter(~pl.col("metric").is_in(["macro_f1_generation", "task_average_generation"]))
    assert means["score"].to_list() == pytest.approx(means["value"].to_list())
    assert set(results.items.filter(benchmark="mine")["tag_score"]) == {"high"}
    assert set(results.items.filter("descriptive")["metric"]) == {"no_story_accuracy_generation"}


def test_a_judge_that_failed_its_control_stays_withheld_in_any_copy(results, tmp_path):
    assert set(results.items.filter("withheld")["benchmark"]) == {"metaphors"}
    assert results.items.filter(benchmark="metaphors")["withheld"].all()
    results.items.write_csv(tmp_path / "copy.csv")
    printed, notes = compare(tmp_path / "copy.csv", "--baseline", "one.base", "--confidence", 0.9, "--margin", 0.1)
    assert_same_effects(printed.drop("p_adjusted"), results.effects.filter(pl.col("benchmark") != "secret"))
    assert printed.filter(benchmark="metaphors").select("p_value", "p_adjusted").row(0) == (None, None)
    assert "rest on a judge that is not trusted" in notes
    results.items.drop("withheld").write_csv(tmp_path / "copy.csv")
    with pytest.raises(TomflowError, match="lacks its column withheld"):
        compare(tmp_path / "copy.csv", "--baseline", "one.base")


def test_nothing_of_a_private_item_is_shared(folder, results):
    assert set(results.private_items["tag_sandalwood"]) == {"teakwood"}
    assert "secret" not in results.items["benchmark"]
    secrets = ["zebrawood", "sandalwood", "teakwood", *results.private_items["item_hash"].unique()]
    for path in (folder / "results").rglob("*"):
        if path.is_file() and "private" not in path.relative_to(folder).parts:
            text = str(pl.read_parquet(path).to_dicts()).encode() if path.suffix == ".parquet" else path.read_bytes()
            assert not [word for word in secrets if word.encode() in text], path


def test_a_second_study_that_asks_otherwise_is_compared_with_the_first(folder, results):
    second = shutil.copytree(folder, folder.with_name("second"))
    edit(second, {"benchmarks": {"mine": {"source": "mine.jsonl", "shuffles": 2}, "metaphors": {}}})
    run_here(second)
    assert not (second / PRIVATE).exists()
    printed, notes = compare(folder / PUBLIC, second / PUBLIC)
    row = printed.filter(benchmark="mine", condition="second/two.base").row(0, named=True)
    after, before = (
        each.scores.filter(checkpoint="two.base", benchmark="mine", metric="accuracy_generation")["value"].item()
        for each in (tomflow.load_results(second), results)
    )
    assert (row["baseline"], row["asked_differently"]) == ("first/two.base", "shuffles")
    assert row["effect"] == pytest.approx(after - before)
    assert "2 of 4 rows are between conditions that were asked or judged in different ways" in notes


def test_macro_f1_of_two_samples_is_on_the_items_that_they_share(folder, results, tmp_path):
    items = results.items.filter(metric="macro_f1_generation")
    items.filter(pl.col("cluster") != items["cluster"][0]).write_parquet(tmp_path / "fewer.parquet")
    printed, notes = compare(f"all={folder / PUBLIC}", f"fewer={tmp_path / 'fewer.parquet'}")
    assert printed.select("effect", "n_clusters").rows() == [(0, 2)] * 2
    assert "Macro-F1 is worked out on the items that every condition has" in notes


def test_a_study_of_an_earlier_release_has_no_items_and_a_later_format_is_refused(folder, results, tmp_path):
    for name in ("tables", "report"):
        shutil.copytree(folder / "results" / name, tmp_path / "results" / name)
    (tmp_path / PUBLIC).unlink()
    earlier = tomflow.load_results(tmp_path)
    assert (len(earlier.items), earlier.items.columns[:3]) == (0, ["condition", "seed", "benchmark"])
    results.items.write_parquet(tmp_path / PUBLIC, metadata={"tomflow.format": "2", "tomflow.items": "{}"})
    for read in (lambda: tomflow.load_results(tmp_path).items, lambda: compare(tmp_path / PUBLIC)):
        with pytest.raises(TomflowError, match="has table format 2"):
            read()
