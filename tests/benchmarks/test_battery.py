import csv
from collections import Counter
from statistics import fmean

import pytest
from scipy.special import softmax

from invoking import read_lines, tomflow
from tomflow_benchmarks.baselines import baselines
from tomflow_benchmarks.benchmark import subset
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_benchmarks.prompts import render
from tomflow_core.records import Item


def load(mirror, name):
    return BENCHMARKS[name].load(mirror / BENCHMARKS[name].source.name).items


def test_bigtoms_six_conditions_are_those_of_another_assembly(mirror, oracles):
    items = load(mirror, "bigtom")
    for task in ("forward_belief", "forward_action", "backward_belief"):
        for belief in ("true", "false"):
            with (oracles / f"bigtom/0_{task}_{belief}_belief_stories.csv").open(newline="") as file:
                expected = list(csv.reader(file, delimiter=";"))
            own = [item for item in items if item.tags == {"task": task, "belief": belief}]
            assert [[i.context, i.question, i.answer, *set(i.options) - {i.answer}] for i in own] == expected
    blind = baselines(items)
    assert blind["forward_belief_both"]["Chance"] == 0.25
    assert blind["accuracy"]["Most frequent position"] == pytest.approx(0.5, abs=0.05)


def test_tomi_keeps_a_storys_six_questions_together(mirror):
    items = load(mirror, "tomi")
    assert set(Counter((item.cluster, item.context) for item in items).values()) == {6}
    assert {len(item.options) for item in items} == {2}
    assert sum(item.tags["needs_tom"] == "true" for item in items) == 954


def test_hitoms_disputed_questions_stay_out_of_the_headline(mirror):
    items = load(mirror, "hitom")
    assert Counter(item.metric for item in items) == {"accuracy": 462, "disputed": 138}
    assert {(len(item.options), item.context[:2]) for item in items} == {(15, "1 ")}


def test_no_text_keeps_its_files_markup(mirror):
    for name, marks in {"adv_csfb": "[", "muma_tom": ("b'", "\\n"), "mmtom_qa": ("(a)", "Please respond")}.items():
        texts = [text for item in load(mirror, name) for text in (item.context, item.question, *item.options)]
        assert not [text for text in texts if any(mark in text for mark in marks)]
    chinese, english = load(mirror, "tombench_zh"), load(mirror, "tombench")
    assert not [option for item in chinese for option in item.options if option[:2] in ("A.", "A:", "B.", "B:")]
    assert [(item.item_id, item.cluster) for item in chinese] == [(item.item_id, item.cluster) for item in english]


def test_hus_official_prompts_and_human_scores_are_the_files(mirror):
    folder, benchmark = mirror / "hu_pragmatics", BENCHMARKS["hu_pragmatics"]
    prompts = {item.item_id: render(item, "letters") for item in benchmark.official.load(folder).items}
    *parts, overall = benchmark.references
    right = []
    for reference in parts:
        name = reference.where[1]
        with (folder / f"human_data/fj/Human_{name}.csv").open() as file:
            right += (own := [int(row["Correct"]) for row in csv.DictReader(file)])
        assert reference.value == pytest.approx(fmean(own), abs=5e-4)
        with (folder / f"prompts/{name}_prompts_seed3_examples0.csv").open(newline="") as file:
            assert all(prompts[f"{name}/{row['item_id']}/3"] == row["prompt"] for row in csv.DictReader(file))
    assert overall.value == pytest.approx(fmean(right), abs=5e-4)


@pytest.mark.pretrained
def test_gpt2_gives_the_probabilities_that_hu_et_al_published(oracles, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    lines = tomflow(
        "answer", "hu_pragmatics", "--model", "openai-community/gpt2", "--protocol", "official", "--only", "*/0"
    )
    expected = {row["item_id"]: row["probabilities"] for row in read_lines(oracles / "hu_pragmatics/gpt2_order0.jsonl")}
    assert {line["item_id"]: softmax(line["logprobs"]).tolist() for line in lines} == {
        name: pytest.approx(values, abs=0.01) for name, values in expected.items()
    }


def item(number, options, answer, **fields):
    return Item(
        item_id=str(number), cluster=str(number), context="", question="?", options=options, answer=answer, **fields
    )


def test_a_baseline_finds_a_shortcut_and_invents_none():
    long = [item(n, [f"no{n}", f"yes, indeed {n}"][:: 1 if n < 8 else -1], f"yes, indeed {n}") for n in range(10)]
    expected = {"Chance": 0.5, "Most frequent answer": 0.5, "Most frequent position": 0.8, "Longest option": 1}
    assert baselines(long) == {"accuracy": expected}
    lopsided = [item(n, ["yes", "no", "nah"], "no" if n else "yes") for n in range(10)]
    assert baselines(lopsided)["accuracy"]["Most frequent answer"] == 0.9
    balanced = [item(n, ["yes", "no"], ("yes", "no")[n % 2]) for n in range(20)]
    assert baselines(balanced)["accuracy"]["Most frequent answer"] == 0.5


def test_a_group_that_loses_an_item_is_not_scored():
    items = [item(n, ["a", "b"], "a", units={"pair": str(n // 2), "one": str(n)}) for n in range(4)]
    assert [set(each.units) for each in subset(items, {"0", "1", "2"})] == [{"pair", "one"}, {"pair", "one"}, {"one"}]
