"""studies/fantom.yaml, with stand-ins for its models."""

import re

import pytest

import tomflow
from services import service
from studies import edit, new_study, run_here
from tomflow_benchmarks.lookup import load_items
from tomflow_benchmarks.prompts import render
from tomflow_benchmarks.settings import Selection

pytestmark = pytest.mark.lengthy


def test_three_graders_score_one_set_of_replies(tmp_path, oracles, tiny):
    file = str(oracles / "fantom/fantom_146.json")
    items = load_items(Selection(source="fantom", file=file, protocol="official"), tmp_path).items
    by_prompt = {render(item, "letters"): item for item in items}

    def respond(call):
        """It is right, but says "No, only she knows this." where the official scorer reads yes."""
        if "\nRubric:\n" in call.prompt:
            return "Score: 2"
        if judged := re.search(r"Reference answer: (.*)\n\n<reply>(.*)</reply>", call.prompt, re.DOTALL):
            return f"Match: {'yes' if judged[2].lower().startswith(judged[1].lower()[:3]) else 'no'}"
        item = by_prompt[call.prompt.partition("\n\n")[2]]
        answer = item.labels[item.options.index(item.answer)].strip() if item.options else item.answer
        return f"Answer: {'No, only she knows this.' if answer == 'no' else answer}\nReasoning: Yes and no."

    study = new_study(tmp_path / "study", "fantom")
    with service(respond) as server:
        hosted = {"source": "stand-in", "api": {"base_url": server.url}}
        changes = {"models": {"m": hosted}, "grading.judge": hosted, "grading.embedder.source": str(tiny.base.path)}
        for name in ("fantom_judged", "fantom_read", "fantom_official"):
            changes |= {f"benchmarks.{name}.file": file, f"benchmarks.{name}.sets": 12}
        edit(study, changes | {"tracking.mlflow": False})
        run_here(study)
    results = tomflow.load_results(study)
    scores = {
        (name, metric.removesuffix("_generation")): v
        for name, metric, v in results.scores.select("benchmark", "metric", "value").rows()
    }
    assert [scores[name, "all"] for name in ("fantom_judged", "fantom_read", "fantom_official")] == [1, 1, 0]
    assert [
        scores["fantom_judged", name] for name in ("illusory_tom", "format_gap", "over_attribution", "under_reporting")
    ] == [0] * 4
    official = dict(results.official.select("key", "value").rows())
    assert (official["inaccessible:set:ALL"], official["accessible:set:ALL*"]) == (0, pytest.approx(100))
    assert (
        "sound" in results.breakdowns.filter(benchmark="fantom_judged", metric="all_generation", tag="audit")["level"]
    )
    assert len({call.prompt for call in server.calls}) == len(server.calls)
    assert all(text in results.report.read_text() for text in ("not the pinned one", "graduate students"))
