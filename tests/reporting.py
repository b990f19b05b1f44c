"""The report of a study whose models answer as a function says. Its plan and statistics are real, and nothing runs."""

import random
from contextlib import chdir

import polars as pl

from tomflow.runtime.features import all_tables
from tomflow.runtime.planning import make_plan
from tomflow.steps.grade.calibrate import AGREEMENT_SCHEMA
from tomflow.steps.report.naming import names_of
from tomflow.steps.report.parts import notes_of
from tomflow.steps.stats.gathering import gather, without_texts
from tomflow.steps.stats.plan import EstimatesSpec
from tomflow.steps.stats.tables import estimated
from tomflow.steps.train.plan import TrainingFacts
from tomflow.study.schema import Study
from tomflow_core.records import Item, Verdict
from tomflow_core.tables import as_table
from tomflow_report.content import Computing, Content, TrainingRun
from tomflow_report.overview import overview_of

JUDGED = "social_stories"
"""Its judge fails its control."""
_CURVE = pl.DataFrame({"step": [1, 2], "loss": [2.0, 1.0]})


def settings(arms=None, benchmarks=("who_saw", "deduction"), models=None, seeds=(0,), **more):
    training = {"arms": arms, "seeds": list(seeds), "sft": {"examples": 48}} if arms else None
    return {
        "name": "study",
        "models": models or {"smol": {"source": "HuggingFaceTB/SmolLM2-135M"}},
        "training": training,
        "benchmarks": benchmarks if isinstance(benchmarks, dict) else {name: {} for name in benchmarks},
        "grading": {"judge": {"source": "tiny-random"}},
        **more,
    }


def _items(count):
    """Half of the golds are each option, so no habit pays."""
    return [
        Item(
            item_id=str(n), cluster=str(n), context=f"Story {n}.", question="?", options=["p", "q"], answer="pq"[n % 2]
        )
        for n in range(count)
    ]


def _verdicts(label, benchmark, items, skill):
    """A checkpoint gets exactly its skill's share right, and a better one all that a worse one does, but for a few."""
    places = list(range(len(items)))
    draw = random.Random(f"{label.name} {benchmark}")
    for first in draw.sample(range(len(items) - 2), len(items) // 3):
        other = draw.randrange(first % 2, len(items), 2)
        places[first], places[other] = places[other], places[first]
    for n, (item, place) in enumerate(zip(items, places, strict=True)):
        right = place < round(skill * len(items))
        chosen = n % 2 if right else 1 - n % 2
        how = {"metric": "accuracy_likelihood", "chosen": chosen, "picks": [1.0 - chosen, float(chosen)]}
        yield Verdict(
            **({"metric": "rubric_score", "grader": "rubric"} if benchmark == JUDGED else how),
            benchmark=benchmark,
            item_id=item.item_id,
            cluster=item.cluster,
            status="scored",
            score=float(right),
            response="pq"[chosen],
            request_id=item.item_id,
        )


def reported(folder, given, skill, stories=100):
    """The page's content and its overview. `skill` takes a checkpoint's label and a benchmark."""
    with chdir(folder):
        plan = make_plan(Study.model_validate(given))
    study, spec = plan.study, plan.of_kind("estimates")[0].spec(EstimatesSpec)
    items = {name: _items(stories) for name in study.benchmarks}
    verdicts = {
        label.name: as_table(
            Verdict, [each for name, own in items.items() for each in _verdicts(label, name, own, skill(label, name))]
        )
        for label in spec.checkpoints
    }
    trained = [label for label in spec.checkpoints if label.arm]
    evidence = gather(
        spec,
        [pl.concat(without_texts(table, name) for name, table in verdicts.items())],
        items,
        pl.DataFrame(schema=AGREEMENT_SCHEMA),
        {JUDGED: [{"own": 0.25, "swapped": 0.25}]},
    )
    facts = {label.name: TrainingFacts(given=48, trained=48, steps=2, training_id="") for label in trained}
    tables = {name: pl.DataFrame(schema=table.schema) for name, table in all_tables().items()}
    content = Content(
        name=study.name,
        fingerprint="f",
        settings=study.hashed(added=True),
        tables=tables | estimated(evidence, facts),
        layouts={name: (table.text, table.numbers) for name, table in all_tables().items()},
        models={name: model.source for name, model in study.models.items()},
        hosted={},
        controls={},
        data=[],
        training=[TrainingRun(label.name, label.stage, 48, 48, _CURVE) for label in trained],
        headlines={name: ["rubric_score" if name == JUDGED else "accuracy_likelihood"] for name in items},
        own_scores=[],
        stand_ins={},
        deviations=None,
        computing=Computing({}, [], {}, []),
        verdicts=verdicts.items(),
        names=names_of(study, spec.checkpoints),
    )
    return content, overview_of(content, notes_of(content, study))
