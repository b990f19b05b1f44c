from collections import Counter

import polars as pl
import pytest

from pages import Page
from studies import load_study
from tomflow.runtime import bundle
from tomflow.runtime.features import all_tables
from tomflow.runtime.labels import Label
from tomflow.steps.grade.calibrate import AGREEMENT_SCHEMA
from tomflow.steps.report.describing import methods_of
from tomflow.steps.stats.gathering import gather, without_texts
from tomflow.steps.stats.plan import ArmDesign, BenchmarkDesign, EstimatesSpec
from tomflow.steps.stats.tables import estimated
from tomflow.steps.train.plan import TrainingFacts
from tomflow.study.subjects import Subject
from tomflow_core.records import Item, Verdict
from tomflow_core.tables import as_table
from tomflow_data.sources import written
from tomflow_report.content import Computing, Content, DataUse, HostedUse, TrainingRun
from tomflow_report.gallery import draw_all
from tomflow_report.overview import overview_of
from tomflow_report.page import render_page

MARKUP = '<script>alert(1)</script><img src="http://example.org/x"> {{ 7 * 7 }}'


def verdicts(scores):
    """Thirteen replies under two judges. Three could not be read."""
    statuses = ["unparsed"] * 3 + ["scored"] * 10
    rows = [
        Verdict(
            benchmark="metaphors",
            metric=f"{grader}_score",
            item_id=str(n),
            cluster=str(n),
            status=status,
            score=score,
            response=MARKUP,
            request_id=str(n),
            grader=grader,
        )
        for grader in ("rubric", "reference")
        for n, (status, score) in enumerate(zip(statuses, [0.0] * 3 + scores, strict=True))
    ]
    return as_table(Verdict, rows)


@pytest.fixture(scope="module")
def page():
    study = load_study(bundle.studies()["smoke"])
    given = {"m.base": verdicts([0.5] * 10), "m.tom.sft.seed0": verdicts([1.0] * 8 + [0.0, 0.5])}
    contrast = {"arm": "tom", "benchmark": "metaphors", "metric": "reference_score", "expect": "increase"}
    spec = EstimatesSpec(
        stats={"confidence": 0.9, "claims": {"c": {"says": MARKUP, "contrasts": [contrast]}}},
        checkpoints=[Label(model="m"), Label(model="m", arm="tom", stage="sft", seed=0)],
        benchmarks=[
            BenchmarkDesign(
                name="metaphors",
                source="metaphors",
                options="text",
                origin="metaphors",
                breakdowns=["kind"],
                modes=["generate"],
            )
        ],
        arms={"tom": ArmDesign(seen={"sft": []})},
        min_agreement=0.6,
        models={},
        probing=None,
    )
    items = [
        Item(item_id=str(n), cluster=str(n), context="", question="?", answer="a", tags={"kind": MARKUP})
        for n in range(13)
    ]
    low = {
        "scored_by": "mindca",
        "grader": "reference",
        "judge": MARKUP,
        "decides": True,
        "kappa": 0.25,
        "ci_low": 0.125,
        "ci_high": 0.5,
    }
    every = pl.concat(without_texts(table, name) for name, table in given.items())
    agreement = pl.DataFrame([low], schema=AGREEMENT_SCHEMA)
    trained = {"m.tom.sft.seed0": TrainingFacts(given=9, trained=7, steps=2, training_id="")}
    found = {name: pl.DataFrame(schema=table.schema) for name, table in all_tables().items()}
    found |= estimated(gather(spec, [every], {"metaphors": items}, agreement, {}), trained) | {"agreement": agreement}
    reference = {
        "benchmark": "metaphors",
        "metric": "rubric_score",
        "who": "People",
        "items": None,
        "value": 0.875,
        "source": MARKUP,
    }
    counts = {f"n_{name}": 0 for name in ("given", "trained", "held_out", "tokens", "answer_tokens", "steps")}
    found |= {
        "references": pl.DataFrame([reference]),
        "official": pl.DataFrame(
            [{"checkpoint": "m.base", "benchmark": "metaphors", "key": "set:ALL*", "value": 12.5}]
        ),
        "training": pl.DataFrame([{"checkpoint": "m.tom.sft.seed0", "step": 2, **counts}], found["training"].schema),
    }
    hosted = Subject(source="m", api={"base_url": "https://example.org/v1"})
    settings = study.model_copy(
        update={
            "stats": spec.stats,
            "models": {"m": hosted},
            "benchmarks": {"metaphors": study.benchmarks["metaphors"]},
        }
    )
    content = Content(
        name="study",
        fingerprint="f",
        settings=settings.hashed(added=True),
        tables=found,
        models={"m": MARKUP},
        hosted={"m": HostedUse(Counter(["old", "new"]), ["2026-01-01", "2026-01-03"])},
        controls={"judge": {"own": 0.75, "swapped": 0.5}},
        data=[DataUse("metaphors", "test", "credit", "terms", 12, 12, {MARKUP: 3})],
        training=[TrainingRun("m.tom.sft.seed0", "sft", 9, 7, pl.DataFrame({"step": [1, 2], "loss": [2.0, 1.0]}))],
        headlines={"metaphors": ["rubric_score", "reference_score"]},
        own_scores=[],
        stand_ins={},
        deviations=None,
        computing=Computing({"torch": ["2.13"]}, ["a GPU"], {"training": 1.5}, []),
        layouts={name: (table.text, table.numbers) for name, table in all_tables().items()},
        verdicts=given.items(),
        methods=methods_of(settings, {"metaphors": written("metaphors")}, {"m": study.training}),
    )
    return Page(render_page(content, draw_all(content), [], overview_of(content, [])))


def test_the_page_loads_no_other_file_and_text_stays_text(page):
    assert "script" not in page.tags
    assert sum(address.startswith("data:image/svg") for address in page.addresses) == 4
    assert all(address.startswith(("data:", "#", "items.html", "figures/")) for address in page.addresses)
    assert MARKUP in page.text


@pytest.mark.parametrize(
    "sentence",
    [
        "+0.269 [+0.106, +0.432]0.012",
        "In 1 of the 1 comparisons, the score or the ability clearly differs",
        "Each training was run only once (one seed).",
        "The rubric judge, a model that marks the answers on metaphors, has not been checked against people",
        "on metaphors, may agree too little with people (weighted kappa 0.250 [0.125, 0.500])",
        "0.250, too low",
        "Another 1 rest on a judge that is not trusted",
        "[+0.106, +0.432]‡withheldwithheld",
        f"Inconclusive (from one seed): {MARKUP}",
        "m.tom.sft cannot be tested on metaphors, because the judge is not trusted",
        "for m with several models: old, new",
        "served as old, new on 2026-01-01 to 2026-01-03",
        "set:ALL*12.5",
        "full marks to 75% of them, and to 50% when",
        "On metaphors, over 20% of the written replies hold no readable answer, for m.base and m.tom.sft.seed0.",
        "m.tom.sft.seed0 trained on 7 of its 9 examples",
        "m.base, on metaphors (judge): every answer was judged 1.",
    ],
)
def test_the_page_gives_the_numbers_and_what_limits_them(page, sentence):
    assert sentence in page.text
