import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from pydantic import ValidationError
from safetensors.torch import load_file

import references
from tomflow_core.errors import TomflowError
from tomflow_core.records import Request
from tomflow_core.store import hash_files
from tomflow_models.encoding import Encoder
from tomflow_models.engine import LocalEngine
from tomflow_models.settings import InferenceSettings, Weights
from tomflow_stats.trends import trend
from tomflow_train.curves import live_curves
from tomflow_train.loop import train
from tomflow_train.replies import Replies
from tomflow_train.rows import encode_prompts
from tomflow_train.settings import GrpoSettings
from training import RIDDLES, by_length, sequences, trained, trainer_for, watch

pytestmark = pytest.mark.lengthy

QUICK = {"samples": 4, "batch_size": 4, "rewarded": by_length}


class KilledError(Exception):
    pass


@pytest.fixture(scope="module")
def guessing(tiny, tmp_path_factory):
    """After SFT on both answers to each riddle, it keeps to the format and is right half of the time."""
    both = [each.model_copy(update={"chosen": answer}) for each in RIDDLES for answer in (" yes", " no")]
    return trained(tiny, tmp_path_factory.mktemp("sft"), both, epochs=25, batch_size=12)[0]


@pytest.fixture(params=["base", "sft"])
def start(request, tiny, guessing):
    return tiny if request.param == "base" else guessing


def run(trainer, folder):
    return train(trainer, folder / "adapter", lambda *_: None).curves


def test_the_reward_rises_only_if_the_weights_move(guessing, tmp_path):
    settings = {"samples": 24, "epochs": 18, "schedule": "constant"}
    _, learning = trained(guessing, tmp_path / "on", RIDDLES[:2], learning_rate=2e-3, **settings)
    _, control = trained(guessing, tmp_path / "off", RIDDLES[:2], learning_rate=1e-12, **settings)
    assert learning["reward"][0] == control["reward"][0]
    assert learning["reward"].tail(4).mean() > 2.3  # One answer to both riddles would get 1.
    assert control["reward"].tail(4).mean() < 1.5
    assert [trend(each["reward"], 0.95).verdict for each in (learning, control)] == ["rose", "unclear"]
    assert learning["kl"][-1] > 0.01 > control["kl"].max()
    assert learning["no_spread"].max() > control["no_spread"].max() == 0
    assert live_curves(tmp_path / "on/state").equals(learning)


def test_the_reference_after_sft_stays_the_sft_model(tiny, guessing, tmp_path):
    trainer = trainer_for(guessing, tmp_path, RIDDLES, **QUICK, epochs=2)
    batches = watch(trainer)
    curves = run(trainer, tmp_path)
    assert curves["kl"][0] < 1e-6 < 1e-3 < curves["kl"][-1]
    sft, base = references.load(guessing), references.load(tiny)
    used = (batches[-1]["ref_per_token_logps"] * batches[-1]["completion_mask"]).sum(1).tolist()
    for total, (prompt, reply) in zip(used, sequences(batches[-1]), strict=True):
        assert total == pytest.approx(references.logprob(sft, prompt + reply, len(prompt)), abs=1e-3)
        assert abs(total - references.logprob(base, prompt + reply, len(prompt))) > 0.1


@pytest.mark.parametrize(
    ("model_type", "changes", "share"),
    [
        ("llama", {"attention_dropout": 0.5}, True),
        ("gpt2", {}, True),
        ("gpt2", {}, False),
        (*references.CONVOLVING, False),
    ],
)
def test_a_step_has_the_gradient_of_the_formula(tiny, tmp_path, model_type, changes, share):
    start = references.architecture(tiny, tmp_path / "model", model_type, **changes)
    start = references.with_random_adapter(start, tmp_path / "sft", 0)
    trainer = trainer_for(start, tmp_path, RIDDLES, **QUICK, share=share, kl=0.5, temperature=0.7, pass_size=5)
    assert (trainer.sharing == "on") == share
    policy, frozen = references.load(start), references.load(start)
    ours = {name: weights for name, weights in trainer.model.named_parameters() if weights.requires_grad}
    theirs = [policy.get_parameter(name).requires_grad_() for name in ours]
    for one, other in zip(ours.values(), theirs, strict=True):  # Away from the reference, where KL has no gradient.
        other.data.copy_(one.data.add_(torch.randn_like(one) * 0.02))
    batches, trainer.current_gradient_accumulation_steps = watch(trainer), 1
    trainer.training_step(trainer.model, next(iter(trainer.get_train_dataloader())))

    def logprobs(model, prompt, reply):
        table = (model(torch.tensor([prompt + reply])).logits[0, len(prompt) - 1 : -1] / 0.7).log_softmax(-1)
        return table[range(len(reply)), reply]

    drawn, terms, gaps = sequences(batches[0]), [], []
    rewards = torch.tensor([by_length(trainer._replies.read(reply)[0], "", False) for _, reply in drawn]).view(4, 4)
    advantages = (rewards - rewards.mean(1, keepdim=True)) / (rewards.std(1, keepdim=True) + 1e-4)
    for pair, advantage in zip(drawn, advantages.flatten(), strict=True):
        now = logprobs(policy, *pair)
        terms.append(-advantage * now)
        gaps.append(logprobs(frozen, *pair) - now)
    kl = (torch.cat(gaps).exp() - torch.cat(gaps) - 1).mean()
    expected = torch.autograd.grad(torch.cat(terms).mean() + 0.5 * kl, theirs)
    assert min(gradient.abs().max() for gradient in expected) > 1e-4
    torch.testing.assert_close(tuple(weights.grad for weights in ours.values()), expected, atol=2e-5, rtol=1e-3)
    assert trainer._metrics["train"]["kl"] == pytest.approx([kl.item()], rel=1e-3)


@pytest.mark.parametrize(("prompt_format", "reply_format"), [("plain", "answer"), ("chat", "reasoning")])
def test_every_prompt_that_fits_is_sampled_whole_in_each_epoch(tiny, tmp_path, prompt_format, reply_format):
    start, encoder = replace(tiny, format=prompt_format), Encoder(tiny.base.path, prompt_format)
    instruction = (
        "First reason between <think> and </think>. Then give only the answer between <answer> and </answer>. "
        "Write it all on one line.\n\n"
    )
    opening = instruction if reply_format == "reasoning" else ""
    *fitting, long = sorted((encoder.prompt(opening + each.prompt) for each in RIDDLES), key=len)
    settings = QUICK | {"samples": 2, "epochs": 2, "format": reply_format, "max_tokens": 40}
    trainer = trainer_for(start, tmp_path, RIDDLES, **settings, max_length=len(long) + 39)
    batches = watch(trainer)
    curves = run(trainer, tmp_path)
    drawn = [pair for batch in batches for pair in sequences(batch)]
    assert sorted(prompt for prompt, _ in drawn) == sorted(fitting * 4)
    assert len(curves) == trainer.settings.steps(5) == 4
    assert curves["sampled_tokens"].sum() == sum(len(reply) for _, reply in drawn)


def test_the_stop_token_is_learned_although_it_is_also_the_padding(guessing, encoder, tmp_path):
    trainer = trainer_for(guessing, tmp_path, RIDDLES, samples=8)
    batches = watch(trainer)
    run(trainer, tmp_path)
    replies = [encoder.tokenizer.decode(reply) for _, reply in sequences(batches[0])]
    assert sum(reply in (" yes</s>", " no</s>") for reply in replies) > len(replies) / 2


@pytest.mark.parametrize("plain", [True, False])
@pytest.mark.parametrize("text", [" yes</s>", " yes", "\n yes \nno", "\n\n", " yes\nno</s>"])
def test_a_reply_is_read_as_in_a_test(tiny, encoder, plain, text):
    ids = encoder.tokenizer(text, add_special_tokens=False)["input_ids"]
    request = Request(request_id="", mode="generate", prompt="", stop=["\n"] if plain else [])
    backend = SimpleNamespace(generate=lambda _: [(0, ids)])
    (reply,) = LocalEngine(tiny, InferenceSettings())._generate(backend, [request])
    assert Replies(encoder, GrpoSettings(examples=1), plain, True).read(ids) == (reply.text, reply.cut_off)


def test_only_the_seed_changes_the_result(tiny, tmp_path):
    shutil.copytree(tiny.base.path, tmp_path / "model")
    narrow = {"do_sample": True, "top_k": 1, "repetition_penalty": 2.0, "suppress_tokens": list(range(200))}
    (tmp_path / "model/generation_config.json").write_text(json.dumps(narrow))
    other = replace(tiny, base=Weights(tmp_path / "model", ""))

    def outcome(name, start, **changes):
        _, curves = trained(start, tmp_path / name, RIDDLES, **QUICK, learning_rate=1e-3, **changes)
        return curves["reward"].to_list(), load_file(tmp_path / name / "adapter/adapter_model.safetensors")

    expected = outcome("usual", tiny)
    torch.testing.assert_close(outcome("alone", other, share=False), expected, atol=1e-4, rtol=0)
    small = outcome("small", other, pass_size=3, gradient_checkpointing=True)
    torch.testing.assert_close(small, expected, atol=1e-4, rtol=0)
    assert outcome("seed", tiny, seed=1)[0][0] != expected[0][0]


def test_killed_and_resumed_it_ends_at_the_weights_of_an_unbroken_run(start, tmp_path):
    settings, steps = QUICK | {"epochs": 3, "save_steps": 1, "checkpoints": [2, 6]}, []

    def kill(step, *_):
        if step == 4:
            raise KilledError

    with pytest.raises(KilledError):
        trained(start, tmp_path / "broken", RIDDLES, kill, **settings)
    _, curves = trained(start, tmp_path / "broken", RIDDLES, lambda step, *_: steps.append(step), **settings)
    _, expected = trained(start, tmp_path / "whole", RIDDLES, **settings)
    assert steps == [4, 5, 6]
    assert curves.equals(expected)
    broken, whole = (
        [hash_files(tmp_path / name / kept) for kept in ("step2", "step6", "adapter")] for name in ("broken", "whole")
    )
    assert broken == whole
    assert whole[0] != whole[1] == whole[2]
    assert sorted(whole[2]) == ["adapter_config.json", "adapter_model.safetensors"]


@pytest.mark.parametrize("quantization", [None, "nf4"])
def test_a_tiny_step_survives_low_precision(guessing, tmp_path, quantization):
    small = replace(guessing, dtype="bfloat16", quantization=quantization)
    _, curves = trained(small, tmp_path, RIDDLES[:4], **QUICK, learning_rate=5e-7)
    before, after = (load_file(f / "adapter_model.safetensors") for f in (guessing.adapter.path, tmp_path / "adapter"))
    assert curves["kl"][0] == 0
    assert before.keys() == after.keys()
    assert all(4e-7 < (after[name] - before[name]).abs().max() < 6e-7 for name in before)


def test_rewards_that_never_differ_are_an_error(tiny, tmp_path):
    with pytest.raises(TomflowError, match=r"same reward \(on average -3.0\).*`format: answer`"):
        trained(tiny, tmp_path, RIDDLES[:2], samples=2, format="reasoning", max_tokens=40)
    assert not (tmp_path / "adapter").exists()


def test_out_of_memory_says_what_to_change(tiny, tmp_path):
    trainer = trainer_for(tiny, tmp_path, RIDDLES, **QUICK)
    trainer.model.get_input_embeddings().register_forward_hook(lambda *_: references.exhaust_memory())
    with pytest.raises(TomflowError, match="Lower `pass_size`"):
        run(trainer, tmp_path)


@pytest.mark.parametrize(
    ("gold", "changes", "message"),
    [
        (" yes", {"max_length": 10, "max_tokens": 9}, "None of the 1 training prompts fits in 10 tokens"),
        (" yes yes", {"max_tokens": 2, "format": "answer"}, "takes 3 tokens, and `max_tokens` is 2"),
        (" yes", {"max_tokens": 8}, "`max_tokens` is 8"),
        (" yes\nno", {}, "not one line"),
    ],
)
def test_prompts_that_cannot_be_won_are_an_error(encoder, gold, changes, message):
    with pytest.raises(TomflowError, match=message):
        encode_prompts([RIDDLES[0].model_copy(update={"chosen": gold})], encoder, GrpoSettings(examples=1, **changes))


@pytest.mark.parametrize(
    "change", [{"tokens": 9}, {"early_stopping": {"held_out": 2}}, {"accumulation": 2}, {"max_tokens": 2048}]
)
def test_settings_that_cannot_apply_are_refused(change):
    with pytest.raises(ValidationError, match=f"has (a )?`{next(iter(change))}`"):
        GrpoSettings(examples=8, **change)
