"""A model that was taught two labels: one that a word gives away, and one that takes two words together."""

import csv
import random

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import tomflow
from pages import Page
from studies import run_here
from tomflow_benchmarks.prompts import render
from tomflow_core.records import Item
from tomflow_models.tiny import build_tiny_model

pytestmark = pytest.mark.lengthy

STUDY = """
name: planted
models:
  taught: {source: ./taught, against: plain}
  plain: {source: tiny-random}
benchmarks: {own: {source: own.csv, options: text}}
probing:
  folds: 3
  tasks:
    word: {benchmark: own, label: word}
    together: {benchmark: own, label: together}
    shuffled: {benchmark: own, label: together, shuffled: true}
tracking: {mlflow: false}
"""
FILLERS = "the a an and or of in to is was it he she they".split()


def story(draw):
    one, other, word = (draw.randrange(2) for _ in range(3))
    words = [("box", "basket")[one], ("enters", "leaves")[other], ("says", "asks")[word], *draw.choices(FILLERS, k=5)]
    draw.shuffle(words)
    return " ".join(["A", *words]), one ^ other, word, one, other


def teach(folder, draw):
    build_tiny_model(folder)
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoModelForCausalLM.from_pretrained(folder).config)
    tokenizer, optimiser = AutoTokenizer.from_pretrained(folder), torch.optim.Adam(model.parameters(), 2e-3)
    for _ in range(60):
        texts, *labels = zip(*(story(draw) for _ in range(24)), strict=True)
        items = [Item(item_id="0", cluster="0", context=text, question="?", answer="yes") for text in texts]
        ids = tokenizer([render(item, "text", None) for item in items], return_tensors="pt").input_ids
        logits = model(ids, logits_to_keep=1).logits[:, 0, :4]  # The two words' own labels help it to learn.
        torch.nn.functional.binary_cross_entropy_with_logits(logits, torch.tensor(labels).T.float()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(folder)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, draw = tmp_path_factory.mktemp("planted"), random.Random(0)
    teach(folder / "taught", draw)
    with (folder / "own.csv").open("w") as file:
        header = ["story", "together", "word", "question", "option_a", "option_b", "answer"]
        csv.writer(file).writerows([header, *([*story(draw)[:3], "?", "yes", "no", "yes"] for _ in range(150))])
    (folder / "params.yaml").write_text(STUDY)
    run_here(folder)
    return folder


def test_only_the_label_that_needs_what_the_model_learned_is_found(folder):
    layers = tomflow.load_results(folder).layers
    assert dict(layers.filter(checkpoint="taught.base").select("task", "verdict").rows()) == {
        "together": "found",
        "word": "not above the words",
        "shuffled": "not above shuffled labels",
    }
    assert layers["found"].sum() == 1
    assert layers.filter(task="word")["words_accuracy"].min() == 1
    assert layers.filter(task="together")["random_accuracy"].max() < 0.7


def test_two_models_are_compared_on_real_labels(folder):
    rows = tomflow.load_results(folder).representations
    assert set(rows.select("condition", "baseline", "against").rows()) == {("taught.base", "plain.base", "model")}
    assert dict(rows.select("task", "probe_verdict").rows()) == {"together": "higher", "word": "unclear"}
    assert rows.filter(task="together")["probe_ci_low"].item() > 0.1


def test_the_report_says_so(folder):
    text = " ".join(Page((folder / "results/report/index.html").read_text()).text.split())
    assert "Of 4 probes, 1 clearly beats shuffled labels, the words alone and a model with random weights" in text
    assert "A probe reads clearly more from" in text
    assert "dealt out at random as a check, no probe reads them" in text
    assert "It counted as found only if it beat all three" in text
