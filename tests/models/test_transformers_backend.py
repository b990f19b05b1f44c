import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import references
from tomflow_benchmarks.prompts import candidates, render
from tomflow_core.errors import TomflowError
from tomflow_models import sharing
from tomflow_models.backend import Prompt
from tomflow_models.encoding import Encoder
from tomflow_models.transformers_backend import TransformersBackend
from tomflow_synth import belief_stories, implicature

ITEMS = belief_stories.generate(3, "test") + implicature.generate(2, "test")
# The windows are far shorter than the prompts: a tree mask is only wrong beyond them.
ARCHITECTURES = {
    "llama": ("llama", {}, True),
    "qwen2": ("qwen2", {}, True),
    "qwen3": ("qwen3", {}, True),
    "gpt2": ("gpt2", {}, True),
    "qwen2-window": ("qwen2", {"use_sliding_window": True, "sliding_window": 8, "max_window_layers": 1}, False),
    "mistral": ("mistral", {"sliding_window": 8}, False),
    "gemma2": ("gemma2", {"sliding_window": 8, "final_logit_softcapping": 2.0}, False),
}


@pytest.fixture(scope="module", params=ARCHITECTURES)
def case(request, tiny, encoder, tmp_path_factory):
    model_type, changes, shares = ARCHITECTURES[request.param]
    checkpoint = references.architecture(tiny, tmp_path_factory.mktemp("model") / "m", model_type, **changes)
    backend = TransformersBackend(checkpoint, encoder, batch_tokens=700)
    assert backend.shares == shares
    return backend, references.load(checkpoint)


def all_spans(encoder):
    return [span for item in ITEMS for span in encoder.spans(render(item, "text"), candidates(item, "text"))]


def test_scores_equal_one_plain_pass_for_each_option(case, encoder):
    backend, model = case
    spans = all_spans(encoder)
    assert backend.score(spans) == pytest.approx([references.logprob(model, s.ids, s.start) for s in spans], abs=1e-4)


def test_greedy_tokens_equal_plain_decoding_while_branches_end_at_different_steps(case, encoder):
    backend, model = case
    counts = [1 + number * 5 % 9 for number in range(len(ITEMS))]
    prompts = [
        Prompt(encoder.prompt(render(item, "text")), count, [], lambda reply, count=count: len(reply) >= count)
        for item, count in zip(ITEMS, counts, strict=True)
    ]
    assert backend.generate(prompts) == [references.greedy(model, p.ids, p.max_tokens) for p in prompts]


@pytest.mark.parametrize("side", ["left", "right"])
def test_batched_hidden_states_equal_single_ones_on_either_padding_side(case, tiny, side):
    backend, model = case
    encoder = Encoder(tiny.base.path, "plain")
    encoder.tokenizer.padding_side = side
    prompts = [encoder.prompt(render(item, "text")) for item in ITEMS]
    states = dict(backend.hidden_states(prompts))
    assert len(set(map(len, prompts))) > 3
    for index, prompt in enumerate(prompts):
        with torch.no_grad():
            single = model(torch.tensor([prompt]), output_hidden_states=True).hidden_states
        np.testing.assert_allclose(states[index], torch.stack(single)[:, 0, -1], atol=1e-4)


def test_the_tree_mask_is_right_under_eager_attention(tiny, encoder):
    model = references.load(tiny)
    model.set_attn_implementation("eager")
    prompts = [encoder.prompt(render(item, "text")) for item in ITEMS[:4]]
    with torch.no_grad():
        replies = sharing.generate(model, prompts, lambda _, reply: len(reply) == 4, budget=1000)
    assert replies == [references.greedy(model, prompt, 4) for prompt in prompts]


def test_a_story_is_computed_once(tiny, encoder):
    backend = TransformersBackend(tiny, encoder, batch_tokens=2048)
    read = []
    backend._model.get_input_embeddings().register_forward_hook(lambda _, ids, __: read.append(ids[0].numel()))
    spans = all_spans(encoder)[:8]  # One story.
    backend.score(spans)
    assert sum(read) == len({tuple(span.ids[:end]) for span in spans for end in range(1, len(span.ids))})
    assert sum(read) < sum(len(span.ids) for span in spans) / 3


def test_an_adapter_scores_as_peft_does_whatever_ran_before(tiny, encoder, tmp_path):
    spans = all_spans(encoder)
    for seed in (1, 2):  # One path, other weights.
        checkpoint = references.with_random_adapter(tiny, tmp_path, seed, rank=32)
        expected = [references.logprob(references.load(checkpoint), s.ids, s.start) for s in spans[:4]]
        assert TransformersBackend(checkpoint, encoder, 2048).score(spans[:4]) == pytest.approx(expected, abs=1e-3)


def test_an_adapter_without_effect_is_an_error(tiny, encoder, tmp_path):
    with pytest.raises(TomflowError, match="does not change the model's output"):
        TransformersBackend(references.with_random_adapter(tiny, tmp_path, 0, spread=0), encoder, 2048)


def test_missing_weights_are_not_made_up(tiny, encoder, tmp_path):
    checkpoint = references.architecture(tiny, tmp_path / "m", "llama")
    path = checkpoint.base.path / "model.safetensors"
    weights = {name: values.clone() for name, values in load_file(path).items() if "1.mlp.up" not in name}
    save_file(weights, path, metadata={"format": "pt"})
    with pytest.raises(TomflowError, match="lacks 1 of its weights"):
        TransformersBackend(checkpoint, encoder, 2048)
