import math
from dataclasses import replace
from itertools import count

import pytest
import torch
from safetensors.torch import load_file

import references
from tomflow_core.errors import TomflowError
from tomflow_core.records import Example, Request
from tomflow_core.store import hash_files
from tomflow_models.engine import LocalEngine
from tomflow_models.settings import InferenceSettings
from tomflow_train.loop import train
from training import EXAMPLES, RESUMABLE, train_apart, trained, trainer_for

pytestmark = pytest.mark.lengthy


@pytest.fixture(scope="module")
def tuned(tiny, tmp_path_factory):
    return trained(tiny, tmp_path_factory.mktemp("sft"), epochs=2)[0]


@pytest.fixture(params=["sft", "dpo"])
def start(request, tiny, tuned):
    return tiny if request.param == "sft" else tuned


def first_batch(trainer):
    return next(iter(trainer.get_train_dataloader()))


@pytest.mark.parametrize("share", [True, False])
def test_the_supervised_tokens_are_the_answer_and_the_stop_token(tiny, encoder, tmp_path, share):
    assert encoder.tokenizer.pad_token_id == encoder.tokenizer.eos_token_id
    labels = first_batch(trainer_for(tiny, tmp_path, share=share, batch_size=16))["labels"]
    supervised = sorted(encoder.tokenizer.decode(row[row != -100]) for row in labels)
    assert supervised == sorted(f"{example.chosen}</s>" for example in EXAMPLES)


@pytest.mark.parametrize("prompt_format", ["plain", "chat"])
def test_an_overfitted_model_answers_and_stops_by_itself(tiny, tmp_path, prompt_format):
    examples = EXAMPLES[::4]
    checkpoint, _ = trained(replace(tiny, format=prompt_format), tmp_path, examples, epochs=60)
    requests = [Request(request_id=e.example_id, mode="generate", prompt=e.prompt, max_tokens=30) for e in examples]
    replies = LocalEngine(checkpoint, InferenceSettings()).answer(requests)
    expected = {example.example_id: (example.chosen.strip(), False) for example in examples}
    assert {reply.request_id: (reply.text, reply.cut_off) for reply in replies} == expected


def test_the_dpo_reference_is_the_sft_model_and_not_the_base(tiny, tuned, encoder, tmp_path):
    rows = trainer_for(tuned, tmp_path).train_dataset
    sft, base = references.load(tuned), references.load(tiny)
    for row, example in zip(rows, EXAMPLES, strict=True):
        spans = encoder.training_spans(example.prompt, [example.chosen, example.rejected])
        for used, span in zip((row["ref_chosen_logps"], row["ref_rejected_logps"]), spans, strict=True):
            assert used == pytest.approx(references.logprob(sft, span.ids, span.start), abs=1e-3)
            assert abs(used - references.logprob(base, span.ids, span.start)) > 0.5


def test_dpo_starts_from_the_sft_adapter_and_widens_the_margin(tuned, encoder, tmp_path):
    checkpoint, curves = trained(tuned, tmp_path, epochs=10, learning_rate=1e-3)

    def margin(model):
        pairs = [encoder.training_spans(e.prompt, [e.chosen, e.rejected]) for e in EXAMPLES]
        return sum(
            references.logprob(model, a.ids, a.start) - references.logprob(model, b.ids, b.start) for a, b in pairs
        )

    assert curves["loss"][0] == pytest.approx(math.log(2), abs=1e-4)
    assert margin(references.load(checkpoint)) > margin(references.load(tuned)) + len(EXAMPLES) / 2
    assert sorted(hash_files(checkpoint.adapter.path)) == ["adapter_config.json", "adapter_model.safetensors"]


def test_dpo_without_sft_has_the_base_as_its_reference(tiny, encoder, tmp_path):
    examples, base = EXAMPLES[::4], references.load(tiny)
    trainer = trainer_for(tiny, tmp_path, examples, beta=0.3, epochs=5, learning_rate=1e-3)
    for row, example in zip(trainer.train_dataset, examples, strict=True):
        spans = encoder.training_spans(example.prompt, [example.chosen, example.rejected])
        expected = [references.logprob(base, span.ids, span.start) for span in spans]
        assert [row["ref_chosen_logps"], row["ref_rejected_logps"]] == pytest.approx(expected, abs=1e-3)
    curves, *_ = train(trainer, tmp_path / "adapter", lambda *_: None)
    assert curves["loss"][0] == pytest.approx(math.log(2), abs=1e-4)
    assert curves["loss"][-1] < math.log(2) - 0.1


def test_targets_and_dropout_shape_sft_and_dpo_goes_on_without_dropout(tiny, tmp_path):
    settings = RESUMABLE | {"examples": EXAMPLES[:4], "epochs": 4}
    lora = {"targets": ["q_proj", "up_proj"], "dropout": 0.5}
    _, plain = trained(tiny, tmp_path / "plain", lora=lora | {"dropout": 0.0}, **settings)
    dropped, curves = trained(tiny, tmp_path / "unbroken", lora=lora, **settings)
    assert abs(curves["loss"][-1] - plain["loss"][-1]) > 1e-3
    assert trainer_for(tiny, tmp_path, lora=lora).sharing.startswith("off: LoRA's dropout")
    names = load_file(dropped.adapter.path / "adapter_model.safetensors")
    assert {name.split(".")[-3] for name in names} == {"q_proj", "up_proj"}

    with pytest.raises(ZeroDivisionError):  # At the third step.
        trained(tiny, tmp_path / "broken", progress=lambda step, *_: 1 / (step - 3), lora=lora, **settings)
    resumed, _ = trained(tiny, tmp_path / "broken", lora=lora, **settings)
    assert hash_files(resumed.adapter.path) == hash_files(dropped.adapter.path)

    assert trained(dropped, tmp_path / "dpo", EXAMPLES[:4])[1]["loss"][0] == pytest.approx(math.log(2), abs=1e-4)


@pytest.mark.parametrize("share", [True, False])
def test_every_row_that_fits_is_trained_on_whole(start, tmp_path, share):
    def of_length(words):
        return Example(example_id=str(words), cluster=str(words), prompt=" the" * words, chosen=" yes", rejected=" no")

    # With BOS, the answer and the stop token, 1,097 words are exactly 1,100 tokens: more than trl's default limit.
    trainer = trainer_for(
        start, tmp_path, [of_length(n) for n in (5, 1097, 1098, 9)], share=share, max_length=1100, batch_size=2
    )
    lengths, step = [], trainer.training_step

    def watched(model, batch, *arguments):
        context = (batch["context_ids"] >= 0).sum(1) if share else 0
        lengths.extend((batch["attention_mask"].sum(1) + context).tolist())
        return step(model, batch, *arguments)

    trainer.training_step = watched
    train(trainer, tmp_path / "adapter", lambda *_: None)
    assert sorted(lengths) == sorted([8, 12, 1100] * (2 if start.adapter else 1))


def test_training_on_nothing_is_an_error(tiny, tmp_path):
    with pytest.raises(TomflowError, match="None of the 16 training examples fits in 20 tokens"):
        trainer_for(tiny, tmp_path, max_length=20)


def test_precision_and_checkpointing_are_as_stated(start, tmp_path):
    trainer = trainer_for(start, tmp_path)
    assert (trainer.args.bf16, trainer.args.fp16, trainer.args.max_length) == (False, False, None)
    train(trainer, tmp_path / "adapter", lambda *_: None)
    assert not trainer.model.is_activation_checkpointing
    assert {weights.dtype for weights in trainer.model.parameters()} == {torch.float32}


@pytest.mark.parametrize("stage", ["sft", "dpo"])
@pytest.mark.parametrize("name", references.SHARING)
def test_sharing_stories_leaves_the_loss_and_gradients_as_trl_computes_them(tiny, tmp_path, stage, name):
    model_type, changes = references.SHARING[name]
    start = references.architecture(tiny, tmp_path / "model", model_type, **changes)
    if stage == "dpo":
        start = references.with_random_adapter(start, tmp_path / "sft", 0)
    results = []
    for share in (True, False):
        trainer = trainer_for(start, tmp_path, EXAMPLES[:8], share=share)
        assert (trainer.sharing == "on") == share
        named = trainer.model.named_parameters()
        weights = [weights for name, weights in named if weights.requires_grad and "vision" not in name]
        torch.manual_seed(0)
        for tensor in weights:  # Away from the start, where half of the gradients are zero.
            tensor.data += torch.randn_like(tensor) * 0.02
        loss = trainer.compute_loss(trainer.model, first_batch(trainer))
        results.append((loss, *torch.autograd.grad(loss, weights)))
    assert min(gradient.abs().max() for gradient in results[0][1:]) > 1e-4
    torch.testing.assert_close(results[0], results[1], atol=1e-4, rtol=1e-4)


def test_a_batch_reads_each_story_once_and_dpo_its_reference_once(start, encoder, tmp_path):
    trainer = trainer_for(start, tmp_path, epochs=2, batch_size=16)
    passes = references.count_tokens(trainer.model)
    train(trainer, tmp_path / "adapter", lambda *_: None)
    answers = [[e.chosen, e.rejected] if start.adapter else [e.chosen] for e in EXAMPLES]
    spans = [s for e, texts in zip(EXAMPLES, answers, strict=True) for s in encoder.training_spans(e.prompt, texts)]
    assert passes == [len({tuple(span.ids[: end + 1]) for span in spans for end in range(len(span.ids))})] * 2


@pytest.mark.parametrize("share", [True, False])
def test_out_of_memory_halves_the_pass_and_leaves_the_steps_unchanged(start, tmp_path, share, caplog):
    settings = {"share": share, "epochs": 2, "batch_size": 7, "accumulation": 2, "learning_rate": 1e-3}
    _, expected = trained(start, tmp_path / "whole", **settings)
    trainer = trainer_for(start, tmp_path / "halved", **settings)
    first = next(weights for weights in trainer.model.parameters() if weights.requires_grad)
    calls = count()
    # In the middle of an optimiser step, and after most of the pass's gradient has been added.
    first.register_hook(lambda _: references.exhaust_memory() if next(calls) in (1, 3) else None)
    curves, *_ = train(trainer, tmp_path / "halved" / "adapter", lambda *_: None)
    assert "Out of memory: going on with 2 examples" in caplog.text
    assert curves["loss"].to_list() == pytest.approx(expected["loss"].to_list(), abs=1e-4)
    adapters = [load_file(tmp_path / name / "adapter" / "adapter_model.safetensors") for name in ("whole", "halved")]
    torch.testing.assert_close(*adapters, atol=1e-4, rtol=0)


def test_out_of_memory_with_one_example_says_what_to_change(tiny, tmp_path):
    trainer = trainer_for(tiny, tmp_path)
    trainer.model.get_input_embeddings().register_forward_hook(lambda *_: references.exhaust_memory())
    with pytest.raises(TomflowError, match="even with one example"):
        train(trainer, tmp_path / "adapter", lambda *_: None)


def test_gradient_checkpointing_changes_no_loss(start, tmp_path):
    losses = [
        trained(start, tmp_path / str(on), gradient_checkpointing=on, epochs=2)[1]["loss"] for on in (False, True)
    ]
    assert losses[0].to_list() == pytest.approx(losses[1].to_list(), abs=1e-5)


def test_an_architecture_that_cannot_share_trains_too(tiny, tmp_path):
    model_type, changes = references.CONVOLVING
    start = references.architecture(tiny, tmp_path / "model", model_type, **changes)
    losses, sharing, *_ = train(trainer_for(start, tmp_path, epochs=5), tmp_path / "adapter", lambda *_: None)
    assert sharing == "off: it is not known to be exact for lfm2"
    assert losses["loss"][-1] < losses["loss"][0] - 1


def test_killed_and_resumed_training_ends_at_the_weights_of_an_unbroken_run(start, tmp_path):
    train_apart(start, tmp_path / "broken", fatal_step=4, **RESUMABLE)
    (tmp_path / "broken" / "state" / "checkpoint-4").mkdir()  # As if the kill had come while saving.

    steps = []
    resumed, curves = trained(start, tmp_path / "broken", progress=lambda step, *_: steps.append(step), **RESUMABLE)
    unbroken, expected = trained(start, tmp_path / "unbroken", **RESUMABLE)
    assert steps == [4, 5, 6]  # From the middle of the second epoch.
    assert curves.equals(expected)
    assert hash_files(resumed.adapter.path) == hash_files(unbroken.adapter.path)


def test_the_seed_decides_the_weights(tiny, tmp_path):
    files = [
        hash_files(trained(tiny, tmp_path / str(n), seed=seed)[0].adapter.path) for n, seed in enumerate([0, 0, 1])
    ]
    assert files[0] == files[1] != files[2]


def test_a_loss_that_is_not_a_number_stops_training(tiny, tmp_path):
    with pytest.raises(TomflowError, match="Lower `learning_rate`"):
        trained(tiny, tmp_path, learning_rate=1e30, epochs=3)


@pytest.mark.parametrize(("dtype", "quantization"), [("bfloat16", None), ("bfloat16", "nf4"), ("float32", "nf4")])
def test_sft_and_dpo_teach_in_low_precision(tiny, tmp_path, dtype, quantization):
    small = replace(tiny, dtype=dtype, quantization=quantization)
    layer = trainer_for(small, tmp_path).model.get_base_model().model.layers[0].mlp.up_proj.base_layer
    assert layer.weight.dtype == (torch.uint8 if quantization else torch.bfloat16)
    sft, learning = trained(small, tmp_path / "sft", epochs=10)
    dpo, preferring = trained(sft, tmp_path / "dpo", epochs=20, learning_rate=1e-3)
    assert learning["loss"][-1] < learning["loss"][0] / 2
    assert preferring["loss"].tail(2).mean() < preferring["loss"].head(2).mean() - 0.1

    requests = [
        Request(request_id=e.example_id, mode="choice", prompt=e.prompt, candidates=[e.chosen]) for e in EXAMPLES
    ]
    engines = [LocalEngine(checkpoint, InferenceSettings()) for checkpoint in (small, dpo, tiny)]
    before, after = (sum(reply.logprobs[0] for reply in engine.answer(requests)) for engine in engines[:2])
    assert after > before / 2
    assert engines[0].key(requests[0]) != engines[2].key(requests[0])


@pytest.mark.parametrize("stage", ["sft", "dpo"])
def test_four_bit_gradients_do_not_depend_on_the_processor(tiny, tuned, tmp_path, monkeypatch, stage):
    start = replace(tiny if stage == "sft" else tuned, quantization="nf4")

    def gradients(has_avx512_bf16):
        monkeypatch.setattr("bitsandbytes.nn.modules.has_avx512bf16", lambda: has_avx512_bf16)
        trainer = trainer_for(start, tmp_path, EXAMPLES[:8])
        loss = trainer.compute_loss(trainer.model.train(), first_batch(trainer))
        return torch.autograd.grad(loss, [weights for weights in trainer.model.parameters() if weights.requires_grad])

    torch.testing.assert_close(gradients(True), gradients(False), atol=0, rtol=0)
