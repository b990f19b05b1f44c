"""A study of planted models, whose truth is known, from their replies to the report."""

import random
import re
import shutil
from unittest.mock import patch

import polars as pl
import pytest
from ruamel.yaml import YAML

import tomflow
from invoking import assert_same_effects, compare, write_lines
from pages import Page
from services import service
from studies import run_here
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.records import Reply
from tomflow_core.tables import read_table

pytestmark = pytest.mark.lengthy

ITEMS = 120
SKILL = {("tom", "minds"): 0.8, ("tom", "reworded"): 0.5, ("logic", "words"): 0.8}
"""Everything else is right on 40% of the items."""
STUDY = """
name: planted
models: {tiny: {source: tiny-random}}
training:
  seeds: [0, 1, 2]
  lora: {rank: 2}
  sft: {examples: 4, batch_size: 2, epochs: 1, checkpoints: [1]}
  curves: [minds]
  arms:
    tom: {data: belief_basics, domain: tom}
    logic: {data: deduction, domain: logic}
    wordy: {data: belief_basics, question: copy}
benchmarks:
  minds: {source: minds.jsonl, modes: [choice, generate], domain: tom}
  reworded: {source: reworded.jsonl, rewrites: minds}
  words:
    source: words.jsonl
    domain: pragmatics
    templates: {a: "{story} {question} {options}", b: "{question} {story} {options}"}
stats:
  control: wordy
  people: {file: people.csv, max_score: 2, groups: {"<b>$x^$ & 5%": [tom]}}
  published: {tests: {strange_stories: minds, pmm: words}, arms: {tom: [tom], pragmatic: [logic]}}
  claims:
    helps: {says: It <i>helps</i>., contrasts: [{arm: tom, benchmark: minds, against: wordy, expect: increase}]}
    selective:
      says: It helps only minds.
      margin: 0.1
      contrasts:
        - {arm: tom, benchmark: minds, minus: words, expect: increase, scale: standardised, margin: 0.2}
        - {arm: tom, benchmark: words, expect: no_change}
    hurts: {says: It hurts., contrasts: [{arm: tom, benchmark: minds, expect: decrease}]}
    slight: {says: It is slight., margin: 0.001, contrasts: [{arm: logic, benchmark: minds, expect: no_change}]}
"""


class Planted:
    """The arm `wordy` prefers what the untrained model prefers, but no longer gets to the point."""

    def __init__(self, checkpoint, *_):
        self.facts, path = {}, checkpoint.adapter and checkpoint.adapter.path
        self.identity, self.is_early = digest(str(path)), bool(path) and path.name == "step1"
        self.arm, self.seed = path.parts[-3].split(".")[1:3] if path else (None, None)

    def key(self, request):
        return digest([self.identity, request.request_id])

    def answer(self, requests):
        for request in requests:
            benchmark, item, _ = request.request_id.split("/")
            skill = SKILL.get((self.arm, benchmark), 0.4)
            luck = random.Random(f"{self.seed}{item}").gauss(0, 0.02) if (self.arm, benchmark) in SKILL else 0
            right = (int(item) - 0.5) / ITEMS + luck < ((skill + 0.4) / 2 if self.is_early else skill)
            first = right == (int(item) % 2 == 1)
            text = "Well, that is a good question, and I wonder" if self.arm == "wordy" else "A" if first else "B"
            logprobs = [-1.0 - (not first), -1.0 - first] if request.candidates else []
            yield Reply(request_id=request.request_id, key=self.key(request), text=text, logprobs=logprobs)

    def close(self):
        pass


def run_planted(folder):
    with patch("tomflow_models.engine.LocalEngine", Planted):
        return run_here(folder)


def change(folder, edit):
    yaml = YAML(typ="safe")
    params = yaml.load(folder / "params.yaml")
    edit(params)
    yaml.dump(params, folder / "params.yaml")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    (folder / "params.yaml").write_text(STUDY)
    for name in ("minds", "reworded", "words"):
        rows = [
            {"story": f"{name} {n // 2}", "question": f"{n}?", "options": ["hot", "cold"], "answer": "AB"[n % 2]}
            for n in range(ITEMS)
        ]
        write_lines(folder / f"{name}.jsonl", rows)
    draw = random.Random(0)
    scores = [
        (f"child{n}", "<b>$x^$ & 5%", time, test, item, 2 * (draw.random() < 0.4 + gain))
        for n in range(20)
        for test in ("minds", "words")
        for item in range(1, ITEMS + 1)
        for time, gain in (("pre", 0), ("post", 0.1))
    ]
    columns = ["participant", "group", "time", "benchmark", "item_id", "score"]
    pl.DataFrame(scores, schema=columns, orient="row").write_csv(folder / "people.csv")
    run_planted(folder)
    return folder


@pytest.fixture(scope="module")
def results(folder):
    return tomflow.load_results(folder)


@pytest.fixture(scope="module")
def page(results):
    return Page(results.report.read_text())


def covers(row, truth, prefix=""):
    return row[f"{prefix}ci_low"] <= truth <= row[f"{prefix}ci_high"]


def test_the_report_opens_with_the_verdict_on_each_claim(results, page):
    verdicts = {"helps": "supported", "selective": "supported", "hurts": "contradicted", "slight": "inconclusive"}
    assert dict(results.claims.select("claim", "verdict").rows()) == verdicts
    opening = page.text[page.text.index("Item browser") : page.text.index("Effects of training")]
    assert all(
        text in opening for text in ("Supported: It <i>helps</i>.", "Contradicted: It hurts.", "Inconclusive: It is")
    )
    effect = results.effects.filter(arm="tom", against="control", benchmark="minds", metric="accuracy_likelihood")
    after, control, lead = effect.select("score", "baseline_score", "effect").row(0)
    assert (
        f"With tom (SFT), accuracy on minds (likeliest option) went from 0.40 to {after:.2f}. With the control, wordy "
        f"(SFT), it is {control:.2f}: a difference of {lead:+.2f}"
    ) in opening
    assert effect.select("declared", "p_adjusted").row(0) == (True, results.claims["p_adjusted"][0])
    assert not {"b", "i"} & page.tags


def test_a_model_that_only_changes_its_style_is_reported_as_that(results, page):
    rows = {row["condition"]: row for row in results.formats.filter(against="untrained").to_dicts()}
    assert [row["reading"] for row in rows.values()] == ["ability", None, "style only"]
    wordy = rows["tiny.wordy.sft"]
    assert [wordy[name] for name in ("likelihood", "generation", "unread", "words")] == pytest.approx([0, -0.4, 1, 8])
    assert re.findall(r"On minds, the answers of (.*?) became (.*?)\. .* Only its style changed", page.text) == [
        ("tiny-random with wordy (SFT)", "8.0 words longer and unreadable 100 percentage points more often")
    ]


def test_each_table_finds_what_was_planted(results):
    (interaction,) = results.interactions.filter(scale="raw").to_dicts()
    assert covers(interaction, 0.8)
    assert interaction["benchmarks"] == "minds against words"
    early, final = results.curves.filter(arm="tom", metric="accuracy_likelihood").to_dicts()
    assert (early["steps_trained"], final["steps_trained"], covers(early, 0.2), covers(final, 0.4)) == (
        1,
        2,
        True,
        True,
    )
    assert set(results.scores.drop_nulls("step")["benchmark"]) == set(results.curves["benchmark"]) == {"minds"}
    assert [
        covers(row, 0.4)
        for row in results.templates.filter(arm="logic", baseline="tiny.base", metric="accuracy_likelihood").to_dicts()
    ] == [True] * 2
    (rewritten,) = results.rewrites.filter(pl.col("p_adjusted") < 0.05, metric="accuracy_likelihood").to_dicts()
    assert (rewritten["condition"], covers(rewritten, -0.3)) == ("tiny.tom.sft", True)


def test_people_are_compared_with_the_model_and_stay_private(folder, results, page):
    minds, words, profile = results.people.to_dicts()
    assert [covers(row, gain, "gain_") for row, gain in ((minds, 0.1), (words, 0.1), (profile, 0))] == [True] * 3
    assert [covers(row, gap) for row, gap in ((minds, 0.3), (words, -0.1), (profile, 0.4))] == [True] * 3
    assert (minds["p_adjusted"] < 0.05, minds["same_items"], minds["published_model"]) == (True, True, -0.215)
    assert "The tests differ" in page.text
    shared = [
        path
        for path in (folder / "results").rglob("*")
        if path.is_file() and "private" not in path.relative_to(folder).parts
    ]
    assert not [path for path in shared if path.suffix != ".parquet" and b"child1" in path.read_bytes()]
    assert not [path for path in shared if path.suffix == ".parquet" and "participant" in read_table(path).columns]


def test_compare_gives_the_studys_own_numbers(folder, results):
    printed, _ = compare(folder / "results/tables/items.parquet")
    assert_same_effects(printed, results.effects)
    assert set(results.items["seed"]) == {None, 0, 1, 2}
    named, notes = compare(
        folder / "results/tables/items.parquet", "--baseline", "tiny.base", "--baseline", "tiny.wordy.sft"
    )
    assert_same_effects(named.filter(~pl.col("condition").str.contains("step")).drop("p_adjusted"), results.effects)
    assert "p_adjusted corrects for the rows printed here" in notes


def test_figures_and_tables_are_also_files(folder, page):
    linked = {address.removeprefix("figures/") for address in page.addresses if address.startswith("figures/")}
    kinds = {"forest", "parts", "matrix", "control", "people", "curves", "leaderboard", "losses"}
    assert linked == {path.name for path in (folder / "results/report/figures").iterdir()}
    assert {name.partition(".")[0] for name in linked if name.endswith(".pdf")} == kinds
    assert (folder / "results/report/figures/people.pdf").read_bytes().startswith(b"%PDF")
    assert (
        r"\textless{}b\textgreater{}\$x\textasciicircum{}\$ \& 5\% & minds"
        in (folder / "results/tables/people.tex").read_text()
    )


def test_without_participants_the_published_means_stand_in_and_old_figures_go(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "people.csv").write_text("participant,group,time,benchmark,item_id,score\n")
    change(copy, lambda params: params["stats"].update(control=None))
    (copy / "results/report/figures/mine.pdf").touch()
    run_planted(copy)
    row = tomflow.load_results(copy).people.filter(group="tom", benchmark="minds").row(0, named=True)
    assert (row["published"], row["gain"], row["difference"]) == (True, 0.09, pytest.approx(row["change"] - 0.09))
    assert (row["p_value"], row["p_adjusted"], row["ci_low"]) == (None, None, None)
    names = {path.stem for path in (copy / "results/report/figures").iterdir()}
    assert ("mine" in names, "control.tiny" in names) == (True, False)


def test_a_hosted_model_beside_them_changes_no_verdict(folder, results, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    with service(lambda _: "A") as server:
        change(copy, lambda params: params["models"].update(far={"source": "far", "api": {"base_url": server.url}}))
        assert next(iter(run_planted(copy).study.models)) == "far"
    claims = tomflow.load_results(copy).claims
    assert claims.sort("claim", maintain_order=True).equals(results.claims.sort("claim", maintain_order=True))


def test_a_later_benchmark_that_an_arm_holds_stops_the_study_and_retrains_nothing(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (path,) = copy.glob("results/data/logic.sft.examples/*/examples.parquet")
    write_lines(
        copy / "leak.jsonl",
        [
            {
                "story": read_table(path)["story"][0].lower(),
                "question": "So?",
                "options": ["hot", "cold"],
                "answer": "hot",
            }
        ],
    )
    change(copy, lambda params: params["benchmarks"].update(leak={"source": "leak.jsonl"}))
    with pytest.raises(TomflowError, match="The arm logic holds 1 story of the benchmark leak"):
        run_planted(copy)
    change(copy, lambda params: params["training"].update(allow_overlap={"logic": ["leak"]}))
    run_planted(copy)
    after = tomflow.load_results(copy)
    assert after.effects.filter(benchmark="leak", same_source=True)["arm"].unique().to_list() == ["logic"]
    assert "The training data of logic holds 1 of the 1 stories of the benchmark leak" in after.report.read_text()
    assert len(list(copy.glob("results/train/*/*"))) == 9
