import re
from itertools import product

import polars as pl
import pytest
from pydantic import ValidationError

from tomflow.runtime.labels import Label
from tomflow.runtime.planning import make_plan, warnings_of
from tomflow.steps.report.naming import names_of
from tomflow.study.schema import Study

SMOL = {"source": "HuggingFaceTB/SmolLM2-135M"}


def study(models=None, arms=("tom",), seeds=(0,), benchmarks=None, **names):
    training = {"arms": {arm: {"data": "who_saw"} for arm in arms}, "seeds": list(seeds), "sft": {"examples": 8}}
    return Study(
        name="s",
        models=models or {"smol": SMOL},
        training=training if arms else None,
        benchmarks=benchmarks or {"bigtom": {}},
        names=names,
    )


def named(study):
    labels = [Label(model=model) for model in study.models]
    if training := study.training:
        every = product(study.models, training.arms, ("sft", "dpo"), training.seeds)
        labels += [Label(model=model, arm=arm, stage=stage, seed=seed) for model, arm, stage, seed in every]
    return names_of(study, labels)


def test_the_defaults_are_the_published_names():
    names = named(study(benchmarks={"bigtom": {}, "irony": {"source": "figqa"}, "my_test": {"source": "mine.csv"}}))
    assert names.models == {"smol": "SmolLM2-135M"}
    assert list(names.benchmarks.values()) == ["BigToM", "irony [Fig-QA]", "my test"]
    assert list(names.checkpoints.values()) == ["untrained", "tom (SFT)", "tom (SFT + DPO)"]


def test_a_name_has_the_model_and_the_seed_where_the_study_has_several():
    names = named(study({"smol": SMOL, "own": {"source": "./final"}}, seeds=(3, 4), arms=("tom",)))
    assert names.checkpoint("own.tom.sft.seed4") == "own, tom (SFT), seed 4"
    assert names.condition("smol.base") == "SmolLM2-135M, untrained"
    assert named(study(arms=())).condition("smol.base") == "SmolLM2-135M"


def test_no_two_things_have_one_name():
    models = {"a": SMOL, "A": SMOL, "b": SMOL, "c": SMOL, "d": SMOL}
    given = study(models, ("x_y", "x__y", "z"), (0, 1))
    own = {"models": {"c": "SmolLM2-135M", "d": "smollm2-135m [b]"}, "arms": {"z": "X Y"}}
    names = named(given.model_copy(update={"names": type(given.names)(**own)}))
    for kind in (names.models, names.arms, names.conditions, names.checkpoints):
        assert len({name.casefold() for name in kind.values()}) == len(kind)
    assert (names.model("c"), names.arm("z")) == ("SmolLM2-135M", "X Y")


def test_a_table_gets_the_names_and_keeps_its_metrics():
    row = {
        "condition": "smol.tom.sft",
        "baseline": "smol.base",
        "benchmark": "bigtom",
        "metric": "joint",
        "minus": None,
    }
    assert named(study()).applied(pl.DataFrame([row])).row(0) == ("tom (SFT)", "untrained", "BigToM", "joint", None)


def test_a_name_for_what_the_study_lacks_is_warned_of_and_takes_no_name_from_another():
    lacking = Study.model_validate(study().model_dump() | {"names": {"arms": {"tomm": "tom"}}})
    assert named(lacking).arms == {"tom": "tom"}
    said = "names.arms.tomm is not used, since it is not one of the study's arms. Did you mean tom?"
    assert said in warnings_of(make_plan(lacking))


@pytest.mark.parametrize(
    ("names", "said"),
    [
        ({"benchmarks": {"bigtom": "B", "tomi": "b"}}, 'calls the benchmarks bigtom and tomi both "b"'),
        ({"benchmarks": {"bigtom": " "}}, "is empty"),
        ({"benchmarks": {"bigtom": "x" * 61}}, "has 61 characters"),
    ],
)
def test_a_name_that_cannot_be_used_is_refused(names, said):
    with pytest.raises(ValidationError, match=re.escape(said)):
        Study(name="s", models={"smol": SMOL}, benchmarks={"bigtom": {}, "tomi": {}}, names=names)


def test_a_name_changes_no_fingerprint_but_those_of_the_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain = study({"m": {"source": "tiny-random"}}, benchmarks={"who_saw": {}})
    own = type(plain.names)(models={"m": "M"}, arms={"tom": "ToM"}, benchmarks={"who_saw": "W"})
    before, after = (make_plan(each) for each in (plain, plain.model_copy(update={"names": own})))
    changed = [job.kind for key, job in after.jobs.items() if job.fingerprint != before.jobs[key].fingerprint]
    assert changed == ["browser", "page"]
