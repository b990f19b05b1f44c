import json
import re
from urllib.parse import parse_qs

import polars as pl
import pytest

from pages import Page
from reporting import JUDGED, reported, settings
from tomflow.commands.summary import print_summary
from tomflow_core.errors import TomflowError
from tomflow_report.families import family_note
from tomflow_report.formatting import rough
from tomflow_report.page import render_page
from tomflow_report.summary import read_overview, write_overview

pytestmark = pytest.mark.lengthy

ARMS = {"tom": {"data": "who_saw"}, "shuffled": {"data": "who_saw", "labels": "permuted"}}
MODELS = {"a": {"source": "org/Alpha-7B"}, "b": {"source": "org/Beta-7B"}}
SKILL = {"who_saw": 0.98, "implicature": 0.8, "deduction": 0.9, JUDGED: 1.0}


def claim(says, benchmark, **more):
    return {"says": says, "contrasts": [{"benchmark": benchmark, "expect": "increase", **more}]}


def skill(label, benchmark):
    """The control gains as much as the arm on deduction."""
    return SKILL.get(benchmark, 0.5) if label.arm == "tom" or (label.arm and benchmark == "deduction") else 0.5


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    claims = {
        "flat": claim("It helps on beliefs.", "belief_basics", arm="tom"),
        "judged": claim("It helps on stories.", JUDGED, arm="tom"),
        "learned": claim("It is <b>learned</b>.", "who_saw", arm="tom", against="shuffled", same_source=True),
        "again": claim("So it is.", "who_saw", arm="tom", against="shuffled", same_source=True),
    }
    tests = {name: {"private": name == "implicature"} for name in (*SKILL, "belief_basics")}
    names = {"arms": {"tom": "belief training"}}
    given = settings(ARMS, tests, stats={"control": "shuffled", "claims": claims}, names=names)
    return reported(tmp_path_factory.mktemp("study"), given, skill)


@pytest.fixture(scope="module")
def page(trained):
    return Page(render_page(trained[0], {}, [], trained[1]))


def test_it_says_what_was_trained_on_what(trained):
    assert trained[1].done[0] == (
        "SmolLM2-135M was trained in 2 separate ways, each on 48 examples: belief training, from Who Saw; and shuffled "
        "(the control), from Who Saw with the answers shuffled."
    )


def test_findings_come_in_order_of_weight_and_name_no_id(page):
    opening = page.text[page.text.index("What was found") : page.text.index("The numbers behind the claims")]
    expected = [
        "Of the 4 claims that the study declares, 2 are supported and 2 are inconclusive.",
        "Beyond the claims, 3 effects hold.",
        "Supported (not a test of transfer; from one seed): It is <b>learned</b>.",
        "Who Saw went from 0.50 to 0.98. With the control, shuffled (SFT), it is 0.50: a difference of +0.48",
        "accuracy on Implicature went from 0.50 to 0.80. With the control",
        "Deduction went from 0.50 to 0.90: a change of +0.40",
        "Inconclusive (from one seed): It helps on beliefs.",
        "It could reliably detect only a difference in ability of 0.",
        "cannot be tested on Social Stories, because the judge is not trusted.",
        "How far to trust it",
        "run only once (one seed)",
        "fails its control",
    ]
    places = [opening.index(text) for text in expected]
    assert places == sorted(places)
    assert "Its difference from the control, shuffled (SFT), is +0.00" in opening
    assert not re.search("may come from shuffled|is shown to transfer", opening)
    assert not re.search(r"smol\.|who_saw", opening)
    assert "Conditionbelief training (SFT)smol.tom.sft" in page.text


def test_the_largest_effect_is_no_finding_since_its_judge_is_not_trusted(trained):
    content, overview = trained
    assert content.tables["effects"].sort("effect")["benchmark"][-1] == JUDGED
    lines = [*overview.effects, *overview.others, *(line for fold in overview.more for line in fold.lines)]
    assert [line for line in lines if "Social Stories" in line.text] == []


def test_each_effect_links_to_its_items_and_a_private_one_never_to_the_public_browser(trained, page):
    links = [address.partition("#") for address in page.addresses if "items.html#" in address]
    found = {(file, *(values[0] for values in parse_qs(state).values())) for file, _, state in links}
    assert found == {
        ("../private/report/items.html" if row[0] == "implicature" else "items.html", *row)
        for row in trained[0].tables["effects"].select("benchmark", "metric", "condition", "baseline").rows()
    }


def test_a_family_is_as_large_as_the_factor_by_which_holm_raised_its_least_p(trained):
    tables = trained[0].tables
    sizes = []
    for rows in (tables["claims"], tables["effects"].filter(~pl.col("declared"))):
        for p, adjusted in (("p_value", "p_adjusted"), ("p_moved", "p_moved_adjusted")):
            sizes.append(round(rows[adjusted].min() / rows[p].min()))
    assert sizes[0] == 2  # Two claims share a contrast, and one cannot be tested.
    said = re.findall(r"(\d+) tests of the score, and (\d+) of ability", family_note("effects", tables))
    assert [int(size) for family in said for size in family] == sizes
    assert f"{sizes[1]} tests of whether anything moved" in family_note("claims", tables)


def test_a_study_that_finds_nothing_says_what_it_could_have_detected(tmp_path):
    content, overview = reported(tmp_path, settings({"tom": ARMS["tom"]}, ["deduction"]), lambda *_: 0.5)
    assert overview.headline.startswith("No effect holds. The study declares no claims")
    assert "No transfer is shown" in overview.headline
    (null,) = overview.others
    assert null.text.endswith(f"only a change of {content.tables['effects']['ability_detectable'].item():.2f} or more.")


def test_a_gain_on_the_own_source_alone_is_not_called_transfer(tmp_path):
    _, overview = reported(tmp_path, settings({"tom": ARMS["tom"]}, ["who_saw"]), skill)
    assert "No test could show transfer" in overview.headline
    assert overview.effects[0].text.endswith("since the test has the same source as the training data.")


def test_a_lead_that_the_controls_loss_explains_is_no_transfer(tmp_path):
    stats = {"control": "shuffled", "claims": {"c": claim("It helps.", "deduction", arm="tom", against="shuffled")}}
    given = settings(ARMS, ["deduction"], stats=stats)
    _, overview = reported(tmp_path, given, lambda label, _: 0.5 if label.arm == "shuffled" else 0.9)
    (entry,) = overview.claims
    assert entry.verdict == "supported"
    assert "from shuffled (SFT) alone, which changed the untrained model's score by -0.40" in entry.cautions[0]
    assert "No gain is shown to transfer" in overview.headline


def test_a_loss_contradicts_a_rise_as_a_loss_and_is_no_transfer(tmp_path):
    stats = {"claims": {"c": claim("It helps.", "deduction", arm="tom")}}
    given = settings({"tom": ARMS["tom"]}, ["deduction"], stats=stats)
    _, overview = reported(tmp_path, given, lambda label, _: 0.5 if label.arm else 0.9)
    assert overview.claims[0].reasons[0].text.endswith("expects a rise, but ability clearly went the other way.")
    assert "No gain is shown to transfer" in overview.headline


@pytest.mark.parametrize("against", [None, "b"])
def test_a_study_without_training_speaks_of_models(tmp_path, against):
    models = MODELS | {"a": MODELS["a"] | {"against": against, "format": "chat"}}
    given = settings(models=models, benchmarks=["deduction"])
    _, overview = reported(tmp_path, given, lambda label, _: 0.9 if label.model == "a" else 0.5)
    assert overview.done == [
        "Alpha-7B and Beta-7B were tested on Deduction (100 questions). Nothing was trained in this study."
    ]
    assert re.match(r"Accuracy on Deduction is 0.90 \[.*\] for Alpha-7B .* Guessing would", overview.others[0].text)
    said = " ".join([overview.headline, *(line.text for line in overview.effects), *overview.cautions])
    assert ("does not test whether the models differ" in said) == (not against)
    for text in ("0.90 for Alpha-7B and 0.50 for Beta-7B: a difference of +0.40", "not asked alike (format)"):
        assert (text in said) == bool(against)
    assert not re.search("seed|transfer|untrained", said)


def test_a_verdict_for_one_model_never_stands_without_that_for_the_other(tmp_path):
    stats = {"claims": {"c": claim("It helps.", "deduction", arm="tom")}}
    given = settings({"tom": ARMS["tom"]}, ["deduction"], MODELS, stats=stats)
    _, overview = reported(tmp_path, given, lambda label, _: 0.9 if label.arm and label.model == "b" else 0.5)
    (entry,) = overview.claims
    assert entry.verdict + entry.qualified == "supported for Beta-7B; inconclusive for Alpha-7B (from one seed)"
    assert entry.reasons[0].text.startswith("For Beta-7B with tom (SFT), accuracy on Deduction went from 0.50 to 0.90")


def test_the_terminal_prints_the_words_of_the_page(trained, page, tmp_path, capsys):
    (folder := tmp_path / "results/report").mkdir(parents=True)
    (folder / "index.html").touch()
    write_overview(folder / "summary.json", trained[1])
    print_summary(tmp_path)
    *lines, stale, _ = (line.strip("- ") for line in capsys.readouterr().out.splitlines())
    assert len(lines) > 20
    assert [line for line in lines if line.removesuffix(": see the report.") not in page.text] == []
    assert "from an earlier run" in stale


@pytest.mark.parametrize(
    ("stored", "said"), [("{", "is damaged"), ("[]", "is damaged"), (json.dumps({"format": 2}), "newer tomflow")]
)
def test_a_summary_that_cannot_be_read_says_what_to_do(tmp_path, stored, said):
    (tmp_path / "summary.json").write_text(stored)
    with pytest.raises(TomflowError, match=said):
        read_overview(tmp_path / "summary.json")


def test_rounding_shows_no_zero_or_full_score_that_is_not_there():
    assert [rough(value) for value in (0.003, 0.997, 0.0, 1.0, 0.456)] == ["0.003", "0.997", "0.00", "1.00", "0.46"]
