"""The tutorial's own commands and settings, with a tiny random model in the place of SmolLM2."""

import re

import polars as pl
import pytest

import tomflow
from studies import CHECKOUT, run
from typesetting import letters, printed

TUTORIAL = (CHECKOUT / "docs/tutorial.md").read_text(encoding="utf-8")
SHIPPED = CHECKOUT / "studies/tutorial"
TO_THE_TINY_MODEL = "sed -i -e 's|source: HuggingFaceTB/.*|source: tiny-random|' -e '/revision:/d' params.yaml\n"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.DOTALL | re.MULTILINE)


def test_the_tutorial_shows_the_shipped_settings_and_rows():
    (settings,) = blocks("yaml")
    assert SHIPPED.with_suffix(".yaml").read_text().partition("\n")[2] == settings
    for name, unit in (("training.csv", "examples"), ("test.csv", "items")):
        sheet = pl.read_csv(SHIPPED / name)
        assert f"`{name}` has {len(sheet)} *{unit}*" in TUTORIAL
        assert all(f"| {' | '.join(row)} |" in TUTORIAL for row in (sheet.columns, sheet.row(0)))


@pytest.mark.parametrize("name", ["training.csv", "test.csv"])
def test_each_answer_is_where_the_person_last_saw_the_thing(name):
    for row in pl.read_csv(SHIPPED / name).to_dicts():
        person, (before, after) = row["Question"].split()[2], row["Story"].split(" moves it to the ")
        away = before.count(f"{person} leaves") > before.count(f"{person} returns")
        assert row["Answer"] == (re.search(r"in the (\w+)", before)[1] if away else after.partition(".")[0])
        if "Plot" in row:
            assert row["Belief"] == ("false belief" if away else "true belief")
            assert (row["Plot"] == "new") == ("returns" in before)


@pytest.mark.slow
def test_its_commands_lead_to_a_compiled_table_and_figure(tmp_path):
    making, *rest = blocks("sh")
    run(tmp_path, "bash", "-euc", "".join([making, TO_THE_TINY_MODEL, *rest]))
    study = tmp_path / "my-study"
    results, text = tomflow.load_results(study), letters(printed(study / "paper"))
    assert results.conditions.group_by("n_seeds").len().sort("n_seeds").rows() == [(None, 2), (3, 4)]
    assert set(results.claims["claim"]) == {"learned", "general"}
    assert results.beliefs["n_pairs"].to_list() == [24] * 6
    for row in results.conditions.to_dicts():
        assert f"{row['value']:.3f}{'†' * bool(row['arm'])}[{row['ci_low']:.3f},{row['ci_high']:.3f}]" in text
    for words in ("Permuted control (SFT)", "Familiar plots", "Figure 1:", "240 examples from the file training.csv"):
        assert letters(words) in text
    for path in re.findall(r"`(results/[\w./]+)`", TUTORIAL):
        assert (study / path).exists()
