"""Several GPUs, played by two processes on the CPU."""

import pytest
import torch
from polars.testing import assert_frame_equal
from safetensors.torch import load_file

from tomflow_train.curves import live_curves
from tomflow_train.settings import ModelTraining
from training import RESUMABLE, RIDDLES, UNSEEN, by_length, train_apart, trained

pytestmark = pytest.mark.slow
SETTINGS = RESUMABLE | {"learning_rate": 1e-3, "checkpoints": [2], "held_out": UNSEEN}
SETTINGS |= {"early_stopping": {"held_out": len(UNSEEN), "every": 2, "patience": None}}


@pytest.mark.parametrize("stage", ["sft", "dpo"])
@pytest.mark.parametrize("strategy", ["ddp", "fsdp"])
def test_two_processes_killed_and_resumed_end_at_the_weights_of_one(tiny, tmp_path, stage, strategy):
    start = tiny if stage == "sft" else trained(tiny, tmp_path / "sft", epochs=2)[0]
    hardware = ModelTraining(gpus=2, strategy=strategy)
    train_apart(start, tmp_path / "two", hardware, fatal_step=4, **SETTINGS)
    saved = {path.name for path in (tmp_path / "two/state/checkpoint-3").iterdir()}
    assert "rng_state_1.pth" in saved
    assert ("pytorch_model_fsdp.bin" in saved) == (strategy == "fsdp")
    assert train_apart(start, tmp_path / "two", hardware, **SETTINGS) == [4, 5, 6]

    trained(start, tmp_path / "one", **SETTINGS)
    for kept in ("adapter", "step2"):
        one, two = (load_file(tmp_path / name / kept / "adapter_model.safetensors") for name in ("one", "two"))
        # One step moves a weight by up to the learning rate, which is ten times this.
        torch.testing.assert_close(two, one, atol=1e-4, rtol=0)


@pytest.mark.parametrize("after_sft", [False, True])
def test_grpo_in_two_processes_killed_and_resumed_ends_at_the_weights_of_one(tiny, tmp_path, after_sft):
    start = trained(tiny, tmp_path / "sft", epochs=2)[0] if after_sft else tiny
    settings = {"examples": RIDDLES[:4], "samples": 4, "batch_size": 2, "pass_size": 3, "rewarded": by_length}
    settings |= {"epochs": 3, "save_steps": 1, "learning_rate": 1e-3, "kl": 0.1}
    train_apart(start, tmp_path / "two", ModelTraining(gpus=2), fatal_step=4, **settings)
    assert train_apart(start, tmp_path / "two", ModelTraining(gpus=2), **settings) == [4, 5, 6]

    _, curves = trained(start, tmp_path / "one", **settings)
    assert_frame_equal(live_curves(tmp_path / "two/state"), curves, abs_tol=1e-4)
    one, two = (load_file(tmp_path / name / "adapter/adapter_model.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=1e-4, rtol=0)
