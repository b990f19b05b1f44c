"""GRPO with `engine: vllm`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from polars.testing import assert_frame_equal
from pydantic import ValidationError
from safetensors.torch import load_file

import references
from small_studies import make, planned
from tomflow.runtime.conda import environment_of
from tomflow.runtime.loading import EngineFacts
from tomflow_core.errors import TomflowError
from tomflow_core.store import hash_files
from tomflow_models.vllm_backend import VllmBackend, worker_environment
from tomflow_train.curves import live_curves
from tomflow_train.loop import train
from tomflow_train.settings import GrpoSettings, ModelTraining
from training import RIDDLES, by_length, sequences, train_apart, trained, trainer_for, watch

pytestmark = pytest.mark.usefixtures("cpu_build")
SETTINGS = {"engine": "vllm", "samples": 4, "batch_size": 2, "pass_size": 3, "rewarded": by_length, "temperature": 0.7}
SETTINGS |= {"examples": RIDDLES[:4], "epochs": 2, "save_steps": 1, "max_tokens": 6}
FROM_BASE = {"tom": {"data": "implicature", "grpo": "from_base"}}


class KilledError(Exception):
    pass


@pytest.fixture(scope="module")
def tuned(tiny, tmp_path_factory):
    return references.with_random_adapter(tiny, tmp_path_factory.mktemp("sft"), 0, rank=8)


@pytest.fixture(scope="module")
def one_start(encoder, tuned):
    with closing(VllmBackend(tuned, encoder, 1024, None, tempered=True)) as backend:
        yield backend


@pytest.fixture
def vllm(one_start, monkeypatch):
    """Every run of a test gets the same real engine, as the run before left it."""

    def start(checkpoint, encoder, longest, gpu_memory, *, tempered, gpu):
        assert (tempered, gpu_memory) == (True, 0.4)
        one_start.use_adapter(checkpoint.adapter)
        return one_start

    monkeypatch.setattr("tomflow_train.vllm_sampler.VllmBackend", start)
    monkeypatch.setattr(one_start, "close", lambda: None)
    return one_start


def logprobs(model, prompt, reply):
    table = (model(torch.tensor([prompt + reply])).logits[0, len(prompt) - 1 : -1] / 0.7).log_softmax(-1)
    return table[range(len(reply)), reply]


@pytest.mark.vllm
@pytest.mark.parametrize("after_sft", [False, True])
def test_each_step_draws_from_the_weights_that_the_step_before_left(vllm, tiny, tuned, tmp_path, after_sft):
    start = tuned if after_sft else tiny
    trainer = trainer_for(start, tmp_path, **SETTINGS, checkpoints=[1, 2, 3])
    batches = watch(trainer)
    result = train(trainer, tmp_path / "adapter", lambda *_: None)
    assert result.vllm == "0.32.0"
    assert 0 < result.curves["sampler_gap"].max() < 1e-4
    steps = [replace(tuned, adapter=replace(tuned.adapter, path=tmp_path / f"step{n}")) for n in (1, 2, 3)]
    policies = [references.load(each) for each in (start, *steps)]
    for step, batch in enumerate(batches):
        theirs = batch["sampling_per_token_logps"][batch["completion_mask"].bool()]
        gaps = [(torch.cat([logprobs(p, *pair) for pair in sequences(batch)]) - theirs).abs().max() for p in policies]
        assert gaps.pop(step) < 1e-3 < 0.02 < min(gaps)


@pytest.mark.vllm
def test_a_sampler_that_keeps_old_weights_ends_the_job(vllm, tuned, tmp_path, monkeypatch):
    def stop_loading(*_):
        monkeypatch.setattr(vllm, "load_adapter", lambda _: None)

    with pytest.raises(TomflowError, match=r"At step 2, vLLM's log-probabilities .* differ"):
        trained(tuned, tmp_path, progress=stop_loading, **SETTINGS)
    assert not (tmp_path / "state/checkpoint-2").exists()


@pytest.mark.vllm
def test_a_token_is_weighted_by_how_much_likelier_the_trainer_finds_it_up_to_3_times(vllm, tuned, tmp_path):
    trainer, policy = trainer_for(tuned, tmp_path, **SETTINGS), references.load(tuned)
    ours = {name: weights for name, weights in trainer.model.named_parameters() if weights.requires_grad}
    theirs = [policy.get_parameter(name).requires_grad_() for name in ours]
    sampler = trainer._vllm = trainer._start_vllm()
    ratios, draw = torch.tensor([0.2, 9, 1, 2, 1, 1]), sampler.draw

    def mistaken(prompts):
        replies, true = draw(prompts)
        return replies, [(torch.tensor(row) - ratios[: len(row)].log()).tolist() for row in true]

    sampler.draw, sampler.require_agreement = mistaken, lambda *_, **__: None
    batches, trainer.current_gradient_accumulation_steps = watch(trainer), 1
    trainer.training_step(trainer.model, next(iter(trainer.get_train_dataloader())))
    terms = [
        -advantage * ratios[: len(reply)].clamp(max=3) * logprobs(policy, prompt, reply)
        for (prompt, reply), advantage in zip(sequences(batches[0]), batches[0]["advantages"], strict=True)
    ]
    expected = torch.autograd.grad(torch.cat(terms).mean(), theirs)
    assert min(gradient.abs().max() for gradient in expected) > 1e-4
    torch.testing.assert_close(tuple(weights.grad for weights in ours.values()), expected, atol=2e-5, rtol=1e-3)


@pytest.mark.vllm
def test_a_reply_ends_at_the_first_token_at_which_it_is_over(vllm, tiny, tmp_path):
    trainer = trainer_for(tiny, tmp_path, **SETTINGS | {"max_tokens": 60, "temperature": 2.0})
    asked = trainer._replies.asked([trainer.train_dataset[0]["prompt"]] * 96, range(96))
    replies, logprobs = trainer._start_vllm().draw(asked)
    assert any("\n" in trainer._replies.encoder.decode(reply[-1:]) and len(reply) < 60 for reply in replies)
    for reply, row in zip(replies, logprobs, strict=True):
        assert len(row) == len(reply) == next(n for n in range(1, 61) if asked[0].finished(reply[:n]))


@pytest.mark.vllm
def test_killed_and_resumed_it_ends_at_the_weights_of_an_unbroken_run_of_that_seed(vllm, tuned, tmp_path):
    def kill(step, *_):
        if step == 3:
            raise KilledError

    with pytest.raises(KilledError):
        trained(tuned, tmp_path / "broken", progress=kill, **SETTINGS)
    seeds = {"broken": 0, "whole": 0, "other": 1}
    broken, whole, other = (trained(tuned, tmp_path / name, **SETTINGS, seed=n)[1] for name, n in seeds.items())
    assert broken.equals(whole)
    assert hash_files(tmp_path / "broken/adapter") == hash_files(tmp_path / "whole/adapter")
    assert not other["reward"].equals(whole["reward"])


@pytest.mark.vllm
def test_two_processes_with_an_engine_each_end_at_the_weights_of_one(vllm, tiny, tmp_path):
    settings = SETTINGS | {"learning_rate": 1e-3}
    assert train_apart(tiny, tmp_path / "two", ModelTraining(gpus=2), **settings) == [1, 2, 3, 4]
    _, curves = trained(tiny, tmp_path / "one", **settings)
    assert_frame_equal(live_curves(tmp_path / "two/state"), curves, abs_tol=1e-4)
    one, two = (load_file(tmp_path / name / "adapter/adapter_model.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=1e-4, rtol=0)


@pytest.mark.vllm
def test_in_16_bits_the_gap_is_that_of_rounding_and_the_engine_ends_with_the_training(tuned, tmp_path):
    trainer = trainer_for(replace(tuned, dtype="bfloat16"), tmp_path, **SETTINGS, gradient_checkpointing=True)
    gaps = train(trainer, tmp_path / "adapter", lambda *_: None).curves["sampler_gap"]
    assert 1e-3 < gaps.min() <= gaps.max() < 0.1
    assert not trainer._vllm._backend.alive


@pytest.mark.vllm
def test_a_study_records_what_drew_the_replies(vllm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grpo = {"examples": 4, "engine": "vllm", "format": "answer", "max_tokens": 100, "temperature": 2.0}
    plan = planned(FROM_BASE, training={"grpo": grpo, "lora": {"rank": 8}})
    make(plan, *{job.kind for job in plan.pending()})
    assert plan.of_kind("grpo")[0].facts(EngineFacts).vllm == "0.32.0"
    assert "vLLM drew GRPO" in (plan.page.directory / "index.html").read_text()


def test_the_engine_enters_a_fingerprint_and_its_memory_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    changes = [{}, {"engine": "transformers"}, {"engine": "vllm"}, {"engine": "vllm", "gpu_memory": 0.2}]
    jobs = [planned(FROM_BASE, training={"grpo": {"examples": 4} | each}).of_kind("grpo")[0] for each in changes]
    assert jobs[0].fingerprint == jobs[1].fingerprint != jobs[2].fingerprint == jobs[3].fingerprint
    assert [Path(environment_of(job)).stem for job in jobs] == ["main", "main", "vllm", "vllm"]


@pytest.mark.parametrize(("visible", "gpu", "seen"), [("4,GPU-a", 1, "GPU-a"), ("", 1, "1"), ("4,6", None, "4,6")])
def test_an_engine_sees_only_the_gpu_of_its_process(monkeypatch, visible, gpu, seen):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setenv("LOCAL_RANK", "1")
    variables = worker_environment(Path("python"), gpu)
    assert (variables["CUDA_VISIBLE_DEVICES"], "LOCAL_RANK" in variables) == (seen, False)


def test_what_vllm_cannot_sample_from_is_refused(tiny, tmp_path):
    with pytest.raises(TomflowError, match="cannot sample from a quantized model"):
        trainer_for(replace(tiny, quantization="nf4"), tmp_path, **SETTINGS)
    small = {"tiny": {"source": "tiny-random", "training": {"quantization": "nf4"}}}
    with pytest.raises(ValidationError, match="would sample from other weights"):
        planned(FROM_BASE, training={"grpo": {"examples": 4, "engine": "vllm"}}, models=small)
    for temperature in (0.001, 2.5):
        with pytest.raises(ValidationError, match=r"from 0\.01 to 2"):
            GrpoSettings(examples=8, engine="vllm", temperature=temperature)
