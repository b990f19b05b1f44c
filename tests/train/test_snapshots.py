"""Early stopping, intermediate checkpoints, and the published recipe's NEFTune and loss on the prompt."""

from dataclasses import replace

import pytest
import torch

import references
from tomflow_core.store import hash_files
from tomflow_models.settings import Weights
from tomflow_train.loop import train
from training import EXAMPLES, UNSEEN, trained, trainer_for

pytestmark = pytest.mark.lengthy

STOPPING = {"held_out": UNSEEN, "schedule": "constant", "epochs": 40, "save_steps": 2}


class KilledError(Exception):
    pass


@pytest.fixture(scope="module")
def tuned(tiny, tmp_path_factory):
    return trained(tiny, tmp_path_factory.mktemp("sft"), epochs=2)[0]


def test_an_intermediate_checkpoint_has_the_weights_of_a_run_that_ended_there(tiny, tmp_path):
    trained(tiny, tmp_path / "long", schedule="constant", epochs=3, checkpoints=[2, 6])
    trained(tiny, tmp_path / "short", schedule="constant", epochs=1)
    early, last, final = (hash_files(tmp_path / "long" / name) for name in ("step2", "step6", "adapter"))
    assert hash_files(tmp_path / "short/adapter") == early != last == final


@pytest.mark.parametrize("stage", ["sft", "dpo"])
def test_training_stops_when_the_held_out_loss_does_and_keeps_the_best_weights(tiny, tuned, tmp_path, stage):
    start, rule = tiny if stage == "sft" else tuned, {"held_out": 8, "every": 2, "patience": 2}
    trainer = trainer_for(start, tmp_path, **STOPPING, early_stopping=rule, checkpoints=[80])
    curves, _, kept, _ = train(trainer, tmp_path / "adapter", lambda *_: None)
    measured = curves.drop_nulls("held_out_loss")
    assert measured["step"].to_list() == list(range(2, kept + 5, 2))
    assert kept == measured["step"][measured["held_out_loss"].arg_min()] == len(curves) - 4 < 70
    trained(start, tmp_path / "plain", schedule="constant", epochs=kept // 2)
    assert hash_files(tmp_path / "adapter") == hash_files(tmp_path / "plain/adapter") == hash_files(tmp_path / "step80")


def test_the_held_out_loss_is_that_of_the_held_out_answers(tiny, encoder, tmp_path):
    checkpoint, curves = trained(tiny, tmp_path, held_out=UNSEEN, early_stopping={"held_out": 8, "patience": None})
    model = references.load(replace(checkpoint, adapter=Weights(tmp_path / "adapter", "")))
    spans = [encoder.training_spans(each.prompt, [each.chosen])[0] for each in UNSEEN]
    total = sum(references.logprob(model, span.ids, span.start) for span in spans)
    assert curves["held_out_loss"][-1] == pytest.approx(-total / sum(len(s.ids) - s.start for s in spans), abs=1e-3)


def test_a_run_that_is_killed_at_its_last_step_still_stops_there(tiny, tmp_path):
    settings = STOPPING | {
        "early_stopping": {"held_out": 8, "every": 2, "patience": 2},
        "checkpoints": [1],
        "neftune": 5.0,
    }
    _, expected = trained(tiny, tmp_path / "whole", **settings)

    def kill(step, *_):
        if step == len(expected):
            raise KilledError

    with pytest.raises(KilledError):
        trained(tiny, tmp_path / "broken", progress=kill, **settings)
    for _ in range(2):  # The second time as if it had been killed while storing its result.
        _, curves = trained(tiny, tmp_path / "broken", **settings)
        assert curves.equals(expected)
        assert all(
            hash_files(tmp_path / "broken" / name) == hash_files(tmp_path / "whole" / name)
            for name in ("adapter", "step1")
        )


def test_neftune_adds_noise_of_its_size_to_each_example(tiny, tmp_path):
    trainer, seen = trainer_for(tiny, tmp_path, neftune=5.0), []
    embeddings, model = trainer.model.get_input_embeddings(), trainer.model.get_base_model().model
    embeddings.register_forward_pre_hook(lambda _, given: seen.append(embeddings.weight[given[0]]))
    model.layers[0].register_forward_pre_hook(lambda _, given: seen.append(given[0].detach()))
    train(trainer, tmp_path / "adapter", lambda *_: None)
    noise = seen[1] - seen[0]
    assert noise.abs().max() == pytest.approx(5 / noise[0].numel() ** 0.5, rel=0.01)
    assert not torch.allclose(noise[0], noise[1])


def test_the_whole_text_can_be_supervised(tiny, encoder, tmp_path):
    labels = next(iter(trainer_for(tiny, tmp_path, supervise="all", batch_size=16).get_train_dataloader()))["labels"]
    supervised = sorted(encoder.decode(row[row != -100]).strip() for row in labels)
    assert supervised == sorted(each.prompt + each.chosen for each in EXAMPLES)
