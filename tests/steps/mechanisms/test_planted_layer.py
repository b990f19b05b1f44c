"""A model of four layers whose adapter makes the third, and no other, read whether a person left."""

import random
from contextlib import chdir

import polars as pl
import pytest
import torch
from peft import get_peft_model

from outside_adapters import lora
from references import architecture, load
from studies import run_here
from tomflow.runtime.runner import run_job
from tomflow_core.tables import read_table
from tomflow_models.patching import Patcher

pytestmark = pytest.mark.lengthy
NAMES = "Bob Cid Dot Eve Gus Kim Lou Pip".split()
STUDY = """
name: planted
models:
  blind: {source: ./base}
  seeing: {source: ./base, adapter: ./adapter}
benchmarks:
  own: {source: items.csv, options: text}
mechanisms: {benchmarks: [own], spans: {leaving: [leaves], move: [moves]}}
tracking: {mlflow: false}
"""


def write_items(path):
    rows, rng = ["story,question,option_a,option_b,answer,belief,pair"], random.Random(0)
    for number in range(16):
        mover, asked = rng.sample(NAMES, 2)
        opening = f"The {'room ' * (number % 4)}box is with {mover} and has {number}."
        for belief, verb, answer in (("true", "enters", "basket"), ("false", "leaves", "box")):
            story = f"{opening} {asked} {verb}. {mover} moves it to the basket{' too' * (not number and verb < 'f')}."
            rows.append(f"{story},Where will {asked} look?,box,basket,{answer},{belief},{number}")
    path.write_text("\n".join(rows))


@torch.no_grad()
def plant(tiny, encoder, folder):
    """Attention is even, and the third block's values say which verb a token is. Only the adapter passes that on."""
    model = load(architecture(tiny, folder / "base", "llama", num_hidden_layers=4))
    ids = {word: encoder.prompt(f" {word}")[-1] for word in ("enters", "leaves", "basket", "box")}
    words, head = model.model.embed_tokens.weight, model.lm_head.weight
    words[:, 0] = 0
    words[ids["enters"], 0], words[ids["leaves"], 0] = 1, -1
    head[ids["basket"]] = head[ids["box"]] + torch.eye(32)[1]
    words[:, 1] = 0
    for block in model.model.layers:
        block.self_attn.q_proj.weight.zero_()
        block.self_attn.o_proj.weight.mul_(0.002)
        block.mlp.down_proj.weight.mul_(0.002)
        block.self_attn.v_proj.weight[0] = torch.eye(32)[0]
    model.save_pretrained(folder / "base")
    adapted = get_peft_model(model, lora(r=1, lora_alpha=1, target_modules=["o_proj"]))
    third = model.model.layers[2].self_attn.o_proj
    third.lora_A["default"].weight[0], third.lora_B["default"].weight[:, 0] = torch.eye(32)[0], 5 * torch.eye(32)[1]
    adapted.save_pretrained(folder / "adapter")


@pytest.fixture(scope="module")
def study(tiny, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    plant(tiny, encoder, folder)
    write_items(folder / "items.csv")
    (folder / "params.yaml").write_text(STUDY)
    return folder, run_here(folder)


def table(study, name, **where):
    return pl.read_csv(study[0] / "results" / "tables" / f"{name}.csv").filter(**where)


def test_the_handover_is_found_at_the_planted_layer(study):
    row = table(study, "mechanisms", checkpoint="seeing.base").row(0, named=True)
    assert (row["verdict"], row["both_right"], row["n_pairs"], row["n_left_out"]) == ("placed", 1, 15, 1)
    assert (row["in_story_until"], row["out_of_story_by"], row["at_last_token_by"]) == (2, 3, 3)
    assert row["left_out"] == "1 because the two prompts differ in their number of tokens"
    cells = table(study, "patching", checkpoint="seeing.base")
    found = set(cells.filter("above_controls").select("layer", "span").rows())
    assert found == {(1, "leaving"), (2, "leaving"), (1, "story"), (2, "story"), (3, "last")}
    assert cells.filter("above_controls")["share"].to_list() == pytest.approx([1] * 5, abs=0.01)
    assert cells["irrelevant"].abs().max() < 0.05
    assert set(cells.filter(verdict="by construction")["layer"]) == {0, 4}


def test_a_model_that_ignores_the_story_gets_no_shares(study):
    row, cells = (table(study, name, checkpoint="blind.base") for name in ("mechanisms", "patching"))
    assert row.select("verdict", "placed", "adapter_verdict").row(0) == ("nothing to restore", False, None)
    assert (cells["share"].count(), cells["restored"].count(), cells["above_controls"].sum()) == (0, 25, 0)


def test_the_gain_is_found_in_the_planted_layer(study):
    bands = table(study, "adapter_layers", checkpoint="seeing.base")
    for share, verdict in (("lost", "contributes"), ("kept", "helps_alone")):
        assert bands[share].to_list() == pytest.approx([0, 0, 1, 0], abs=1e-4)
        assert bands[verdict].to_list() == [False, False, True, False]
    assert table(study, "mechanisms", adapter_verdict="placed")["main_layers"].cast(str).to_list() == ["3"]


def test_the_report_says_so(study):
    page = (study[0] / "results" / "report" / "index.html").read_text()
    for words in (
        "between layers 2 and 3 of 4. By layer 3, the last token",
        "so there is nothing to place",
        "Without the training of layer 3, a share of 1.00",
        "figures/adapter_layers.own.pdf",
    ):
        assert words in page


def test_an_interrupted_job_goes_on_with_the_rest(study, monkeypatch):
    (folder, plan), asked, run = study, [], Patcher.log_odds
    job = plan.jobs["seeing.base.own.patching"]
    monkeypatch.setattr(Patcher, "log_odds", lambda self, groups: asked.append(len(groups)) or run(self, groups))

    def stop(done, *_):
        if done == 11:
            raise KeyboardInterrupt

    with chdir(folder):
        whole = read_table(job.directory / "log_odds.parquet")
        job.manifest.unlink()
        with pytest.raises(KeyboardInterrupt):
            run_job(plan, job, stop)
        run_job(plan, job, lambda *_: None)
        again = read_table(job.directory / "log_odds.parquet")
    assert asked == [15, 4]
    assert again.drop("true", "false").equals(whole.drop("true", "false"))
    assert again["true"].to_list() == pytest.approx(whole["true"].to_list(), abs=1e-4)
