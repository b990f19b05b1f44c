"""A whole study with truths that are found and truths that are not, on scripted models."""

import polars as pl
import pytest
from ruamel.yaml import YAML

import tomflow
from every_step import scripted_models
from studies import run_here
from tomflow.commands.summary import print_summary

SCORE = {"table": "scores", "row": {"benchmark": "who_saw", "metric": "accuracy_likelihood"}}
STUDY = {
    "name": "known",
    "models": {"tiny": {"source": "tiny-random"}},
    "benchmarks": {"who_saw": {"stories": 8}},
    "validation": {
        "one_model": {
            "planted": "There is <b>one</b> model.",
            "expect": [{"table": "conditions", "column": "condition", "is": "tiny.base"}],
        },
        "perfect": {
            "planted": "The model knows who saw what.",
            "expect": [SCORE | {"column": "n_clusters", "above": 1}, SCORE | {"column": "value", "above": 0.99}],
        },
        "no_habit": {
            "planted": "Nothing moves a habit.",
            "expect": [{"table": "effects", "column": "moved", "is_not": "habit"}],
        },
    },
}


@pytest.mark.lengthy
def test_a_truth_that_is_not_found_leads_the_report_and_does_not_fail_the_run(tmp_path, capsys):
    YAML().dump(STUDY, tmp_path / "params.yaml")
    with scripted_models():
        run_here(tmp_path)
    table, results = pl.read_csv(tmp_path / "results/tables/validation.csv"), tomflow.load_results(tmp_path)
    assert table[:, :4].rows() == [
        ("one_model", "tiny.base", "tiny.base", True),
        ("perfect", "above 1", "above 1", True),
        ("perfect", "above 0.99", "not above 0.99", False),
        ("no_habit", "not habit", "(no row)", False),
    ]
    assert results.validation["value"][2] == results.scores.filter(**SCORE["row"])["value"].item()

    headline = "2 of the 3 planted truths were NOT found: perfect and no_habit."
    print_summary(tmp_path)
    printed, page = capsys.readouterr().out, results.report.read_text()
    assert f"What was found\n{headline}" in printed
    assert "How far to trust it\n- A planted truth was not found." in printed
    assert "Not found (no_habit): moved in effects should be not habit, and cannot be read (no row)." in printed
    assert f'<p class="headline">{headline}' in page
    section = page.partition('<h2 id="validation">')[2].partition("<h2")[0]
    assert section.count("<strong>NOT found</strong>") == 2
    assert section.rindex("NOT found") < section.index("<strong>Found</strong>: There is &lt;b&gt;one&lt;/b&gt; model.")
