import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import references
from tomflow_benchmarks.prompts import candidates, render
from tomflow_core.errors import TomflowError
from tomflow_models.backend import Prompt
from tomflow_models.encoding import Encoder
from tomflow_models.transformers_backend import TransformersBackend
from tomflow_synth import belief_basics, implicature

ITEMS = belief_basics.generate(3, "test") + implicature.generate(2, "test")
ARCHITECTURES = references.SHARING | {"lfm2": references.CONVOLVING}


@pytest.fixture(scope="module", params=ARCHITECTURES)
def case(request, tiny, encoder, tmp_path_factory):
    model_type, changes = ARCHITECTURES[request.param]
    checkpoint = references.architecture(tiny, tmp_path_factory.mktemp("model") / "m", model_type, **changes)
    # Less than the longest prompt, and more than the shortest.
    backend = TransformersBackend(checkpoint, encoder, batch_tokens=150)
    yield backend, references.load(checkpoint)
    assert (backend.facts["sharing"] == "on") == (request.param in references.SHARING)


def in_order(results):
    return [value for _, value in sorted(results, key=lambda result: result[0])]


def all_prompts(encoder):
    counts = [1 + number * 5 % 9 for number in range(len(ITEMS))]
    return [
        Prompt(encoder.prompt(render(item, "text")), 9, [], lambda reply, count=count: len(reply) >= count)
        for item, count in zip(ITEMS, counts, strict=True)
    ], counts


def all_spans(encoder):
    return [span for item in ITEMS for span in encoder.spans(render(item, "text"), candidates(item, "text"))]


def test_scores_equal_one_plain_pass_for_each_option(case, encoder):
    backend, model = case
    spans = all_spans(encoder)
    expected = [references.logprob(model, span.ids, span.start) for span in spans]
    assert in_order(backend.score(spans)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.lengthy
def test_greedy_tokens_equal_plain_decoding_while_branches_end_at_different_steps(case, encoder):
    backend, model = case
    prompts, counts = all_prompts(encoder)
    expected = [references.greedy(model, prompt.ids, count) for prompt, count in zip(prompts, counts, strict=True)]
    assert in_order(backend.generate(prompts)) == expected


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


@pytest.mark.parametrize("budget", [16, 2048])
@pytest.mark.parametrize("work", ["score", "generate", "hidden_states"])
def test_each_distinct_token_is_computed_once_within_the_budget(tiny, encoder, work, budget):
    backend = TransformersBackend(tiny, encoder, budget)
    spans, (prompts, counts) = all_spans(encoder), all_prompts(encoder)
    inputs = {"score": spans, "generate": prompts, "hidden_states": [prompt.ids for prompt in prompts]}[work]
    list(getattr(backend, work)(inputs))  # With the check against the plain path.
    passes = references.count_tokens(backend._model)
    list(getattr(backend, work)(inputs))
    read = [span.ids[:-1] for span in spans] if work == "score" else [prompt.ids for prompt in prompts]
    distinct = len({tuple(ids[: end + 1]) for ids in read for end in range(len(ids))})
    assert sum(passes) == distinct + (sum(counts) - len(counts) if work == "generate" else 0)
    assert distinct < sum(map(len, read)) / 2
    assert max(passes) <= budget


@pytest.mark.parametrize("work", ["score", "generate", "hidden_states"])
@pytest.mark.lengthy
def test_out_of_memory_halves_the_pass_and_goes_on(tiny, encoder, work, caplog):
    prompts = all_prompts(encoder)[0]
    inputs = {"score": all_spans(encoder), "generate": prompts, "hidden_states": [p.ids for p in prompts]}[work]
    backend = TransformersBackend(tiny, encoder, 256)
    expected = in_order(getattr(backend, work)(inputs))
    passes = references.count_tokens(backend._model)

    def fail_after_the_first_passes(*_):
        if len(passes) > 2 and passes[-1] > 64:
            references.exhaust_memory()

    backend._model.model.layers[1].register_forward_hook(fail_after_the_first_passes)
    results = in_order(getattr(backend, work)(inputs))
    for result, other in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, other, atol=1e-4)
    assert backend.facts["batch_tokens"] == 64
    assert "Out of memory: going on with 64 tokens" in caplog.text


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (references.exhaust_memory, TomflowError, "Out of memory, even with 16 tokens"),
        (lambda: torch.ones(2) @ torch.ones(3), RuntimeError, "inconsistent tensor size"),
    ],
)
def test_a_fault_that_halving_cannot_mend_is_raised(tiny, encoder, fault, error, message):
    backend = TransformersBackend(tiny, encoder, 64)
    backend._model.model.layers[1].register_forward_hook(lambda *_: fault())
    with pytest.raises(error, match=message):
        list(backend.score(all_spans(encoder)))


def test_an_adapter_scores_as_peft_does_whatever_ran_before(tiny, encoder, tmp_path):
    spans = all_spans(encoder)
    for seed in (1, 2):  # One path, other weights.
        checkpoint = references.with_random_adapter(tiny, tmp_path, seed, rank=32)
        expected = [references.logprob(references.load(checkpoint), s.ids, s.start) for s in spans[:4]]
        scores = TransformersBackend(checkpoint, encoder, 2048).score(spans[:4])
        assert in_order(scores) == pytest.approx(expected, abs=1e-3)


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
