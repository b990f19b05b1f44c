"""Full fine-tuning, against plain loops of torch."""

import math
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from torch.nn.functional import logsigmoid

import references
from tomflow_core.errors import TomflowError
from tomflow_core.store import hash_files
from tomflow_models.encoding import Encoder
from tomflow_models.loading import load_base
from tomflow_train.loop import train
from tomflow_train.settings import ModelTraining
from tomflow_train.whole_model import WholeModel
from training import (
    EXAMPLES,
    RESUMABLE,
    RIDDLES,
    UNSEEN,
    by_length,
    sequences,
    train_apart,
    trained,
    trainer_for,
    watch,
)

pytestmark = pytest.mark.lengthy
FULL = {"method": "full", "learning_rate": 1e-3}
STAGES = {"sft": FULL, "dpo": FULL | {"beta": 0.3}}


def weights_in(folder):
    return load_file(folder / "model.safetensors")


def logprobs(model, ids, start):
    table = model(torch.tensor([ids])).logits[0, start - 1 : -1].log_softmax(-1)
    return table.gather(1, torch.tensor(ids[start:])[:, None])[:, 0]


def assert_same_change(found, expected, start):
    """Adam makes a whole step of a gradient that is only rounding, so single weights may differ. Each matrix is held
    to a hundredth of how far it moved.
    """
    assert found.keys() == expected.keys()
    for name, weights in expected.items():
        assert (found[name] - weights).norm() < 0.01 * (weights - start[name]).norm(), name


@pytest.mark.parametrize("stage", STAGES)
def test_it_ends_where_a_plain_loop_does(tiny, encoder, tmp_path, stage):
    examples = EXAMPLES[:4]
    result, curves = trained(tiny, tmp_path, examples, epochs=3, schedule="constant", **STAGES[stage])

    model, frozen, losses = references.load(tiny), references.load(tiny).requires_grad_(False), []
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3, weight_decay=0)
    pairs = [encoder.training_spans(each.prompt, [each.chosen, each.rejected]) for each in examples]

    def gain(span):
        return (logprobs(model, span.ids, span.start) - logprobs(frozen, span.ids, span.start)).sum()

    for _ in range(3):
        if stage == "sft":
            spans = [encoder.training_spans(each.prompt, [each.chosen])[0] for each in examples]
            loss = -torch.cat([logprobs(model, span.ids, span.start) for span in spans]).mean()
        else:
            loss = -torch.stack([logsigmoid(0.3 * (gain(good) - gain(bad))) for good, bad in pairs]).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        losses.append(loss.item())
    assert curves["loss"].to_list() == pytest.approx(losses, abs=1e-3)
    assert_same_change(references.load(result).state_dict(), model.state_dict(), frozen.state_dict())


def test_the_result_is_a_model_that_reads_text_as_its_base_does(tiny, tmp_path):
    start = references.architecture(tiny, tmp_path / "base", "llama", tie_word_embeddings=True)
    (start.base.path / "generation_config.json").write_text('{"eos_token_id": [1, 2], "temperature": 0.6}')
    result, _ = trained(start, tmp_path, EXAMPLES[:4], checkpoints=[1], epochs=2, **FULL)
    before = hash_files(start.base.path)
    for folder in (result.base.path, tmp_path / "step1"):
        after = hash_files(folder)
        assert {name for name in before | after if before.get(name) != after.get(name)} == {"model.safetensors"}
        assert weights_in(folder).keys() == weights_in(start.base.path).keys()
        assert Encoder(folder, "chat").stop_ids == {1, 2}


def test_steps_too_small_for_16_bits_add_up(tiny, tmp_path):
    start = replace(tiny, dtype="bfloat16")
    # In bfloat16 the next number after 1, where the norms' weights start, is 0.004 or more away.
    result, _ = trained(start, tmp_path, EXAMPLES[:1], epochs=8, schedule="constant", **FULL)
    norm = weights_in(result.base.path)["model.norm.weight"]
    assert norm.dtype == torch.bfloat16
    assert (norm != 1).float().mean() > 0.5
    _, curves = trained(result, tmp_path / "dpo", EXAMPLES[:2], **STAGES["dpo"])
    assert curves["loss"][0] == pytest.approx(math.log(2), abs=1e-4)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_a_change_too_small_for_16_bits_is_stored_on_average(tiny, tmp_path, dtype):
    start = replace(tiny, dtype=dtype)
    model = load_base(start)
    whole = WholeModel(model, start, checked=True)
    before = {name: weights.clone() for name, weights in model.state_dict().items()}
    step = torch.finfo(getattr(torch, dtype)).eps / 1000
    for weights in model.parameters():
        weights.data -= step
    for folder in ("one", "two"):
        whole.save(model, tmp_path / folder, writes=True)
    assert hash_files(tmp_path / "one") == hash_files(tmp_path / "two")
    moved = torch.cat([(before[name] - stored).flatten() for name, stored in weights_in(tmp_path / "one").items()])
    assert float(moved.mean()) == pytest.approx(step, rel=0.2)


def test_training_that_changes_nothing_is_an_error(tiny, tmp_path):
    with pytest.raises(TomflowError, match="changed no weight"):
        trained(replace(tiny, dtype="bfloat16"), tmp_path, EXAMPLES[:1], method="full", learning_rate=1e-20)


@pytest.mark.slow
@pytest.mark.parametrize(("share", "dtype"), [(True, "float32"), (False, "float32"), (True, "bfloat16")])
def test_grpos_reference_stays_the_model_that_it_started_from(tiny, tmp_path, share, dtype):
    settings = {"samples": 4, "batch_size": 2, "rewarded": by_length, "kl": 0.1, "share": share} | FULL
    trainer = trainer_for(replace(tiny, dtype=dtype), tmp_path, RIDDLES, **settings)
    batches = watch(trainer)
    curves, *_ = train(trainer, tmp_path / "model", lambda *_: None)
    assert curves["kl"][0] == pytest.approx(0, abs=1e-6)
    assert curves["kl"][-1] > 1e-3
    if dtype == "float32":
        base, last = references.load(tiny), batches[-1]
        expected = [references.logprob(base, prompt + reply, len(prompt)) for prompt, reply in sequences(last)]
        found = (last["ref_per_token_logps"] * last["completion_mask"]).sum(1)
        assert found.tolist() == pytest.approx(expected, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("stage", STAGES)
def test_a_model_whose_weights_are_stored_under_other_names_resumes_with_them(tiny, tmp_path, stage):
    start = references.architecture(tiny, tmp_path / "base", "gemma3", **references.SHARING["gemma3"][1])
    settings = RESUMABLE | STAGES[stage] | {"examples": EXAMPLES[:8]}

    def kill(step, *_):
        if step == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(start, tmp_path / "broken", progress=kill, **settings)
    steps = []
    resumed, _ = trained(start, tmp_path / "broken", progress=lambda step, *_: steps.append(step), **settings)
    assert steps == [3]
    assert hash_files(resumed.base.path) == hash_files(trained(start, tmp_path / "unbroken", **settings)[0].base.path)
    assert weights_in(resumed.base.path).keys() == weights_in(start.base.path).keys()


@pytest.mark.slow
@pytest.mark.parametrize(("stage", "strategy", "fatal_step"), [("sft", "ddp", None), ("dpo", "fsdp", 2)])
def test_two_processes_end_at_the_weights_of_one(tiny, tmp_path, stage, strategy, fatal_step):
    settings = STAGES[stage] | {"examples": EXAMPLES[:4], "batch_size": 2, "epochs": 2, "save_steps": 1}
    settings |= {"checkpoints": [1], "held_out": UNSEEN[:2], "early_stopping": {"held_out": 2}}
    settings |= {"gradient_checkpointing": True, "accumulation": 2}
    hardware = ModelTraining(gpus=2, strategy=strategy)
    if fatal_step:
        train_apart(tiny, tmp_path / "two", hardware, fatal_step, **settings)
    assert train_apart(tiny, tmp_path / "two", hardware, **settings)[0] == (fatal_step or 1)
    trained(tiny, tmp_path / "one", **settings)
    for kept in ("adapter", "step1"):
        two, one = (weights_in(tmp_path / name / kept) for name in ("two", "one"))
        assert_same_change(two, one, weights_in(tiny.base.path))
