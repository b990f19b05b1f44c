"""A study with hostile names, from its run to a compiled paper."""

import re
import shutil

import polars as pl
import pytest

import tomflow
from invoking import write_lines
from pages import Page
from studies import run_here
from tomflow.runtime.features import all_tables
from typesetting import compile_paper, letters

pytestmark = pytest.mark.slow

HOSTILE = r"a_b 5% & #1 \input{x} ~^ $ <é> -- Łódź"
STUDY = rf"""
name: a_study
models:
  tiny: {{source: tiny-random, system_prompt: '{HOSTILE} 请回答'}}
  plain: {{source: tiny-random, trained: false, against: tiny}}
training:
  seeds: [0, 1]
  lora: {{rank: 2}}
  sft: {{examples: 4, batch_size: 2, epochs: 1, learning_rate: 0.05, checkpoints: [1]}}
  dpo: {{examples: 2, epochs: 1}}
  curves: [own]
  arms:
    tom: {{data: belief_basics, dpo: false}}
    other: {{data: deduction, dpo: false, settings: {{lora: {{rank: 3, targets: [q_proj], dropout: 0.1}}}}}}
    direct: {{data: implicature, dpo: from_base, settings: {{method: full, dpo: {{learning_rate: 0.001}}}}}}
benchmarks:
  belief_basics: {{stories: 6}}
  own: {{source: "./my_items&50%.jsonl", modes: [choice, generate], max_tokens: 2, language: it}}
  metaphors: {{stories: 3, max_tokens: 2}}
grading:
  judge: {{source: tiny-random, format: chat}}
  min_label_probability: 0
stats:
  control: other
  claims:
    c: {{says: '{HOSTILE}', contrasts: [{{arm: tom, benchmark: own, expect: increase}}]}}
names:
  models: {{tiny: "Modèle β"}}
  arms: {{tom: '{HOSTILE}'}}
  benchmarks: {{own: "=心理 [Ω]"}}
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "params.yaml").write_text(STUDY, encoding="utf-8")
    rows = [{"story": f"Tale {n // 2}", "question": f"{n}?", "options": list("xyzw"), "answer": "x"} for n in range(12)]
    write_lines(folder / "my_items&50%.jsonl", rows)
    run_here(folder)
    return folder


@pytest.fixture
def paper(study, tmp_path):
    return shutil.copytree(study / "results/tables", tmp_path / "paper")


def test_a_condition_is_the_mean_of_its_seeds_and_differs_from_the_untrained_by_its_effect(study):
    results = tomflow.load_results(study)
    shown = results.conditions.filter(withheld=False)
    assert shown["condition"].unique(maintain_order=True).to_list() == [
        "tiny.base",
        "tiny.tom.sft",
        "tiny.other.sft",
        "tiny.direct.dpo",
        "plain.base",
    ]
    for row in shown.to_dicts():
        test = {"benchmark": row["benchmark"], "metric": row["metric"]}
        seeds = results.scores.filter(
            pl.col("step").is_null(), pl.col("arm").eq_missing(row["arm"]), model=row["model"], **test
        )
        assert row["value"] == pytest.approx(seeds["value"].mean())
        if row["arm"]:
            (effect,) = results.effects.filter(condition=row["condition"], against="untrained", **test).to_dicts()
            assert (row["n_seeds"], row["same_source"]) == (2, effect["same_source"])
            assert row["value"] == pytest.approx(effect["baseline_score"] + effect["effect"])
        else:
            assert (row["ci_low"], row["ci_high"]) == seeds.select("ci_low", "ci_high").row(0)


def test_the_sheet_marks_its_cells_withholds_a_failed_judge_and_explains_both(paper):
    sheet = pl.read_csv(paper / "paper.csv", infer_schema=False)
    assert sheet.columns[2:4] == ["'=心理 [Ω] (accuracy by likelihood)", "'=心理 [Ω] (accuracy by generation)"]
    untrained, tom, other, _, _, chance, blind, sizes, (caption, *_) = sheet.rows()
    assert tom[0] == f"Modèle β, {HOSTILE} (SFT)"
    assert [["†" in cell for cell in row[1:3]] for row in (untrained, tom, other)] == [[0, 0], [1, 0], [0, 0]]
    assert {row[4] for row in (untrained, tom, other)} == {"withheld‡"}
    assert (chance[2], blind[2], sizes[2]) == ("0.250", "1.000", "12 (6)")  # Every answer is the first option.
    assert "*" in untrained[3]
    assert all(f" {mark} " in caption for mark in "†‡*")
    assert "mean of 2 seeds" in caption


def test_the_bibliography_holds_what_was_used_and_no_more(paper):
    entries = (paper / "references.bib").read_text(encoding="utf-8")
    cited = re.findall(r"\\citep\{(.*?)\}", (paper / "methods.tex").read_text(encoding="utf-8"))
    keys = set(re.findall(r"^@\w+\{(.*),", entries, re.MULTILINE))
    assert keys == {key for each in cited for key in each.split(",")}
    assert keys >= {"hu2022lora", "rafailov2023direct", "holm1979simple", "korn1998confidence", "wolf2020transformers"}
    assert not keys & {"shao2024deepseekmath", "kwon2023efficient", "kovatchev2020mind", "pedregosa2011scikit"}
    assert "% Say where the data in my_items&50%.jsonl come from" in entries


def test_the_paper_compiles_and_says_what_the_report_says(study, paper):
    text, page = letters(compile_paper(paper)), letters(Page((study / "results/report/index.html").read_text()).text)
    for words in (
        HOSTILE,
        "SFT on 4 examples from",
        "of rank 2 and alpha 16 on every linear layer but the output head, without dropout",
        "of rank 3 and alpha 16 on the layers q_proj, with a dropout of 0.1 during SFT",
        "12 items on 6 stories from the file my_items&50%.jsonl",
        "direct had DPO on 2 pairs from",
        "directly on the untrained model",
        "Training for direct changed all of the model",
        "a learning rate of 0.001",
        "which was asked with other settings (system",
        "in the language it, with Domanda: before the question",
        "used LoRA (Hu et al., 2022)",
    ):
        assert letters(words) in text
        assert letters(words) in page
    assert all(each in text for each in ("[U+8BF7]", "Modèleβ", "withheld‡", "Figure1:", "Table1:"))
    assert (paper / "methods.tex").read_text(encoding="utf-8").startswith("% pdfLaTeX cannot print 回 心 理 答 请.")


def test_every_other_table_compiles_on_a_landscape_page_and_has_a_label(study, paper):
    filled = [name for name in all_tables() if len(getattr(tomflow.load_results(study), name))]
    assert {"scores", "effects", "claims", "conditions"} < set(filled)
    preamble = (paper / "main.tex").read_text(encoding="utf-8").partition(r"\begin{document}")[0]
    body = [rf"\input{{{name}}}" for name in all_tables()] + [rf"\ref{{tab:{name}}}" for name in filled]
    document = "\n".join([preamble, r"\geometry{landscape}\begin{document}", *body, r"\end{document}"])
    (paper / "tables.tex").write_text(document, encoding="utf-8")
    assert "Effects. Brackets hold 95% intervals." in compile_paper(paper, "tables", bibliography=False)
