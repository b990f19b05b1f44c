"""Short answers, a model as reader and the learned judge, through the real DAG."""

import re

import pytest

import tomflow
from services import service
from studies import edit, new_study, run

pytestmark = pytest.mark.slow

STORIES = 12
RIDDLE = "The one that rhymes with socks"


def respond(call):
    """Both models are always right. One is terse, and the other talks in sentences and, among options, in riddles."""
    if call.body["model"] == "reader":
        reply = re.search("<reply>(.*)</reply>", call.prompt)[1]
        settled = "box" if reply == RIDDLE else "".join(re.findall(r'"(\w+)" is what I settle on', reply))
        letters = re.findall(rf"^(\w)\. {settled}$", call.prompt, re.MULTILINE)
        return f"Choice: {''.join(letters) or 'none'}"
    terse = call.body["model"] == "terse"
    if "\nA. " in call.prompt:
        return "A" if terse else RIDDLE
    if "Why?" in call.prompt:
        return "joking" if terse else "I am sure that she was only joking."
    return "box" if terse else "She will look in the box."


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = new_study(tmp_path_factory.mktemp("graded") / "study")
    stories = [f"Story {n}: the ball went from the box to the bag." for n in range(STORIES)]
    files = {
        "short.csv": ["story,question,answer", *(f"{story},Where will she look?,the box" for story in stories)],
        "chosen.csv": ["story,question,option_a,option_b,answer", *(f"{story},Where?,box,bag,A" for story in stories)],
        "free.csv": ["story,question,answer", *(f"{story},Why?,a joke" for story in stories[:2])],
        "scored.csv": ["story,question,answer,reply,score"],
    }
    for story in stories[:2]:
        for start in ("she was", "she is", "just", "it was", "perhaps she was", "I think she is", "only", "surely"):
            files["scored.csv"] += [f"{story},Why?,a joke,{start} joking,1", f"{story},Why?,a joke,{start} cross,0"]
    for name, lines in files.items():
        (study / name).write_text("\n".join(lines))
    with service(respond) as server:
        hosted = {name: {"source": name, "api": {"base_url": server.url}} for name in ("terse", "wordy", "reader")}
        benchmarks = {name: {"source": f"{name}.csv"} for name in ("short", "chosen", "free")}
        benchmarks["free"]["grader"] = "learned"
        grading = {"reader": hosted.pop("reader"), "learned": {"source": "scored.csv", "top_score": 1}}
        edit(study, {"training": None, "probing": None, "models": hosted, "benchmarks": benchmarks, "grading": grading})
        run(study, "snakemake", "all", OPENAI_API_KEY="test")
        return tomflow.load_results(study), server.calls


def scores(finished, benchmark, *columns):
    return finished[0].scores.filter(benchmark=benchmark).select("checkpoint", "metric", *columns).rows()


def test_a_sentence_scores_as_its_bare_answer_does_and_strict_matching_only_stands_beside_it(finished):
    assert set(scores(finished, "short", "value")) == {
        ("terse.base", "answer_match_generation", 1),
        ("terse.base", "exact_match_generation", 1),
        ("wordy.base", "answer_match_generation", 1),
        ("wordy.base", "exact_match_generation", 0),
    }
    leading, others = finished[0].report.read_text().partition("<h3>short")[2].split("Other metrics")[:2]
    assert ("answer match" in leading, "exact match" in leading, "exact match" in others) == (True, False, True)


def test_a_model_reads_only_what_the_rules_left_and_is_counted_apart(finished):
    assert scores(finished, "chosen", "value", "n_unparsed", "n_read_by_model") == [
        ("terse.base", "accuracy_generation", 1, 0, 0),
        ("wordy.base", "accuracy_generation", 1, 0, STORIES),
    ]
    asked = [call.prompt for call in finished[1] if call.body["model"] == "reader"]
    assert sum(RIDDLE in prompt for prompt in asked) == 1
    assert not [prompt for prompt in asked if "Story" in prompt or "<reply>A<" in prompt]
    assert "Read by a model" in finished[0].report.read_text()


def test_the_learned_judge_scores_new_answers_and_reports_its_agreement_on_peoples_scale(finished):
    assert scores(finished, "free", "value", "judge_kappa", "withheld") == [
        ("terse.base", "learned_score", 1, 1, False),
        ("wordy.base", "learned_score", 1, 1, False),
    ]
    assert finished[0].agreement.select("top_score", "n_00", "n_11").rows() == [(1, 16, 16)]
    page = finished[0].report.read_text()
    assert all(text in page for text in ("cross-validated", "People: right", "teaching the judge"))
