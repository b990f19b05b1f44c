from dataclasses import replace

import pytest
import torch

from references import SHARING, architecture, load, logprob, with_random_adapter
from tomflow_core.errors import TomflowError
from tomflow_core.records import Request
from tomflow_models.engine import LocalEngine
from tomflow_models.settings import InferenceSettings, Steering
from tomflow_models.transformers_backend import TransformersBackend

PROMPT = "Sam puts the key in the box and leaves the room. Where will he look?"
ASKED = [
    Request(request_id="choice", mode="choice", prompt=PROMPT, candidates=[" in the box", " in the basket"]),
    Request(request_id="text", mode="generate", prompt=PROMPT, max_tokens=6),
]


def replies(engine):
    return {reply.request_id: reply.logprobs or reply.text for reply in engine.answer(ASKED)}


@pytest.mark.parametrize("adapted", [False, True], ids=["base", "adapter"])
@pytest.mark.parametrize("name", ["llama", "qwen2", "qwen3", "gemma2", "gemma3", "gpt2"])
def test_a_hook_shifts_the_residual_stream_by_exactly_its_vector(name, adapted, tiny, encoder, tmp_path):
    kind, changes = SHARING[name]
    checkpoint = architecture(tiny, tmp_path / "model", kind, **changes)
    checkpoint = with_random_adapter(checkpoint, tmp_path / "adapter", 0) if adapted else checkpoint
    vector, ids = torch.linspace(-1, 2, 32), encoder.prompt(PROMPT)
    backend = TransformersBackend(checkpoint, encoder, 2048)

    def states():
        return torch.tensor(dict(backend.hidden_states([ids, ids[:5]]))[0])

    plain, (block_outputs, _) = states(), backend.residuals(ids)
    torch.testing.assert_close(torch.tensor(block_outputs[0]), plain[1], atol=1e-4, rtol=0)
    for layer in (1, 2):
        backend.steer(Steering(layer, tuple(vector.tolist())))
        shift = torch.tensor(backend.residuals(ids)[0] - block_outputs)
        assert not shift[: layer - 1].any()
        torch.testing.assert_close(shift[layer - 1], vector, atol=1e-5, rtol=0)

    # Scores on the shared path equal those of a model that has the vector added to what its second block reads.
    backend.steer(Steering(1, tuple(vector.tolist())))
    torch.testing.assert_close(states()[1] - plain[1], vector, atol=1e-4, rtol=0)
    model, spans = load(checkpoint), encoder.candidates(ASKED[0])
    (second,) = (m for n, m in model.named_modules() if n.endswith(("layers.1", "h.1")))
    second.register_forward_pre_hook(lambda _, given: (given[0] + vector, *given[1:]))
    expected = [logprob(model, span.ids, span.start) for span in spans]
    assert [total for _, total in sorted(backend.score(spans))] == pytest.approx(expected, abs=1e-3)
    assert backend.facts["sharing"] == "on"
    backend.steer(None)
    assert torch.equal(states(), plain)


def test_a_zero_coefficient_changes_nothing_and_any_other_is_cached_apart(tiny):
    engine = LocalEngine(tiny, InferenceSettings())
    plain, key = replies(engine), engine.key(ASKED[0])
    engine.steer(Steering(1, (0.0,) * 64))
    assert replies(engine) == plain
    engine.steer(pushed := Steering(1, tuple(range(-32, 32))))
    steered = replies(engine)
    assert steered["choice"] != plain["choice"]
    assert steered["text"] != plain["text"]
    assert engine.key(ASKED[0]) != key
    assert replies(LocalEngine(replace(tiny, steering=pushed), InferenceSettings())) == steered


def test_steering_that_cannot_be_done_is_an_error(tiny):
    with pytest.raises(TomflowError, match="vLLM cannot steer"):
        LocalEngine(replace(tiny, steering=Steering(1, (1.0,))), InferenceSettings(engine="vllm"))
    with pytest.raises(TomflowError, match="layers 1 to 2, and cannot be steered at 3"):
        replies(LocalEngine(replace(tiny, steering=Steering(3, (1.0,))), InferenceSettings()))
