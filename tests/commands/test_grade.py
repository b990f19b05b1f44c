"""`tomflow grade` on replies as capable models write them, by the reader and by each judge that is not a chat model."""

import random
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from typer.testing import CliRunner

from invoking import read_lines, tomflow, write_lines
from tomflow.cli import app
from tomflow_core.errors import TomflowError
from tomflow_data import fauxpas_eai

STORY = "Mia puts the key in the basket and leaves. Leo moves it to the drawer."
ASKED = {"story": STORY, "question": "Where will Mia look?"}
FREE, CHOICE = ASKED | {"answer": "the basket"}, ASKED | {"options": ["the drawer", "the basket"], "answer": "B"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def graded(answers, *flags, cut_off=()):
    """`answers` pairs each item with its reply."""
    write_lines(Path("i.jsonl"), [item for item, _ in answers])
    replies = [{"item_id": n, "response": text, "cut_off": text in cut_off} for n, (_, text) in enumerate(answers, 1)]
    write_lines(Path("r.jsonl"), replies)
    (metrics,) = tomflow("grade", "i.jsonl", "--responses", "r.jsonl", "--verdicts", "v.jsonl", *flags)
    return metrics, [(line["status"], line["score"]) for line in read_lines(Path("v.jsonl"))]


def test_replies_are_read_as_a_person_would_read_them():
    expected = [
        (CHOICE, "Mia will look in the basket, because she does not know that it is in the drawer.", "scored", 1),
        (CHOICE, "A is tempting, but she missed the move. The answer is **B**.", "scored", 1),
        (CHOICE, "<think>The basket?</think>(A) the drawer", "scored", 0),
        (CHOICE, "It could be either.", "unparsed", 0),
        (CHOICE, "Let me think about what", "truncated", 0),
        (FREE, "In\xa0the\xa0basket.", "scored", 1),
        (FREE, "She will look in the basket, where she left it.", "scored", 1),
        (FREE, "Not in the basket, but in the drawer.", "scored", 0),
    ]
    metrics, verdicts = graded([each[:2] for each in expected], cut_off=["Let me think about what"])
    assert verdicts == [each[2:] for each in expected]
    found = [metrics[name] for name in ("accuracy", "answer_match", "exact_match", "n_unparsed", "n_truncated")]
    assert found == pytest.approx([2 / 5, 2 / 3, 0, 1, 1])


def test_exact_matching_wants_the_answer_alone():
    metrics, verdicts = graded([(FREE, "In the basket."), (FREE, "Basket.")], "--matching", "exact")
    assert (verdicts, metrics["exact_match"], "answer_match" in metrics) == ([("scored", 0), ("scored", 1)], 0.5, False)


def test_entailment(tiny, tmp_path):
    """With its two labels swapped, the same classifier must give each reply the other score."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(tiny.base.path)
    tokenizer.pad_token, tokenizer.chat_template = tokenizer.eos_token, None
    model = AutoModelForSequenceClassification.from_pretrained(tiny.base.path, pad_token_id=tokenizer.pad_token_id)
    scores = []
    for labels in (["entailment", "other"], ["other", "entailment"]):
        model.config.id2label = dict(enumerate(labels))
        for part in (model, tokenizer):
            part.save_pretrained(tmp_path / labels[0])
        metrics, _ = graded([(FREE, "In the basket.")], "--entailer", tmp_path / labels[0])
        scores.append(metrics["entailment_score"])
    assert sorted(scores) == [0, 1]


def lessons(scored):
    return write_lines(Path("scored.jsonl"), [FREE | {"reply": text, "score": score} for text, score in scored])


def test_the_learned_judge_scores_as_people_did_and_says_how_well():
    scored = [(f"{p}{e}", int(p == "where she left it")) for p in ("where she left it", "drawer") for e in "abcdefgh"]
    flags = "--grader", "learned", "--learned", lessons(scored), "--top-score", 1
    metrics, verdicts = graded([(FREE, "Just where she left it."), (FREE, "The drawer.")], *flags)
    assert (verdicts, metrics["learned_score"], metrics["judge_kappa"]) == ([("scored", 1), ("scored", 0)], 0.5, 1)
    with pytest.raises(TomflowError, match="has not learned 1 of the 2 questions"):
        graded([(FREE, "basket"), (FREE | {"question": "Where is it?"}, "drawer")], *flags)
    with pytest.raises(TomflowError, match="is one of the files to read"):
        graded([(FREE, "basket")], *flags, "--verdicts", "scored.jsonl")


def test_its_agreement_is_cross_validated():
    """The scores are noise. A judge that was tested on what it had been taught would agree almost perfectly."""
    rng = random.Random(0)
    noise = [("".join(rng.choices("abcdefghijklmnop", k=12)), rng.randrange(3)) for _ in range(150)]
    metrics, _ = graded([(FREE, "basket")], "--learned", lessons(noise))
    assert metrics["judge_kappa_ci_low"] < 0 < metrics["judge_kappa_ci_high"] < 0.3
    said = CliRunner().invoke(app, ["grade", "i.jsonl", "--responses", "r.jsonl", "--learned", "scored.jsonl"]).stderr
    assert "cross-validated on 150 answers of scored.jsonl.\nIt may be below 0.6" in said


@pytest.mark.lengthy
def test_it_learns_from_a_published_set_on_that_sets_scale(mirror):
    scored = [pair for pair in fauxpas_eai.load(mirror / "fauxpas_eai") if pair[0].answer_id.startswith("1/1/")]
    item = {"story": scored[0][0].context, "question": scored[0][0].question, "answer": scored[0][0].reference}
    metrics, verdicts = graded([(item, answer.text) for answer, _ in scored], "--learned", "fauxpas_eai")
    assert set(verdicts) == {("scored", 0), ("scored", 1)}
    assert metrics["judge_kappa_ci_low"] > 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--grader", "entailment"], "--grader entailment needs --entailer"),
        (["--grader", "learned", "--judge", "tiny-random"], "--grader learned needs --learned"),
        (["--grader", "similarity", "--entailer", "m"], "--grader similarity needs --embedder"),
        (["--entailer", "m", "--learned", "mindca"], "Name either --entailer or --learned"),
        (["--learned", "mindka"], "Did you mean mindca"),
        (["--learned", "absent.csv"], "absent.csv does not exist"),
        (["--top-score", "1"], "is for the file that --learned names"),
    ],
)
def test_flags_that_do_not_fit_are_refused(flags, message):
    with pytest.raises(TomflowError, match=message):
        graded([(FREE, "basket")], *flags)
