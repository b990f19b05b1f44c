from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import references
from tomflow_core.errors import TomflowError
from tomflow_core.records import Request
from tomflow_models import transformers_backend
from tomflow_models.engine import LocalEngine
from tomflow_models.resident import Resident
from tomflow_models.settings import InferenceSettings, Steering

STORY = "Sam puts the ball in the box, and Ann moves it to the basket. "
REQUESTS = [
    Request(request_id="where", mode="choice", prompt=f"{STORY}Where is it?", candidates=[" the box", " no"]),
    Request(request_id="who", mode="choice", prompt=f"{STORY}Who saw it?", candidates=[" Ann", " Sam"]),
    Request(request_id="why", mode="generate", prompt=f"{STORY}Why?", max_tokens=5),
]


@pytest.fixture(scope="module")
def tuned(tiny, tmp_path_factory):
    shapes = {1: {"rank": 4}, 2: {"rank": 8, "targets": ["q_proj", "v_proj"]}}
    return [references.with_random_adapter(tiny, tmp_path_factory.mktemp("a"), n, **own) for n, own in shapes.items()]


@pytest.fixture
def loads(monkeypatch):
    loaded, load = [], transformers_backend.load_base
    monkeypatch.setattr(transformers_backend, "load_base", lambda base: loaded.append(base) or load(base))
    return loaded


def replies(checkpoint, resident=None):
    with closing(LocalEngine(checkpoint, InferenceSettings(), resident=resident)) as engine:
        return sorted(engine.answer(REQUESTS), key=lambda reply: reply.request_id)


@pytest.mark.parametrize("precision", [{}, {"dtype": "bfloat16"}, {"quantization": "nf4"}], ids=str)
def test_each_checkpoint_after_others_equals_itself_alone_to_the_bit(tiny, tuned, precision, loads):
    base, first, second = (replace(each, **precision) for each in (tiny, *tuned))
    width = references.load(tiny).config.hidden_size
    steered = replace(first, steering=Steering(1, tuple(np.linspace(-1, 1, width))))
    order = [first, second, steered, base, second]
    resident = Resident([first.adapter, second.adapter])
    together = [replies(checkpoint, resident) for checkpoint in order]
    assert len(loads) == 1
    assert together == [replies(checkpoint) for checkpoint in order]
    assert len({tuple(each[0].logprobs) for each in together}) == 4


def test_a_fully_trained_model_takes_its_turn_between_adapters(tiny, tuned, tmp_path):
    whole = references.architecture(tiny, tmp_path / "model", "llama")
    order, resident = [tuned[0], whole, tuned[1], tiny], Resident([each.adapter for each in tuned])
    assert [replies(checkpoint, resident) for checkpoint in order] == [replies(checkpoint) for checkpoint in order]


def test_the_states_after_another_adapter_are_those_of_peft(tuned, encoder, loads):
    resident, ids = Resident([each.adapter for each in tuned]), encoder.prompt(STORY)
    for checkpoint in tuned:
        ((_, states),) = resident.in_transformers(checkpoint, encoder, 2048).hidden_states([ids])
        with torch.no_grad():
            layers = references.load(checkpoint)(torch.tensor([ids]), output_hidden_states=True).hidden_states
        np.testing.assert_allclose(states, torch.stack([layer[0, -1] for layer in layers]), atol=1e-4)
    assert len(loads) == 1


DAMAGE = {
    "cannot be read .*header": None,
    "cannot be loaded: (?s:.*)size mismatch": lambda weights: weights[:, :-1].contiguous(),
    "does not change": torch.zeros_like,
    "not numbers": lambda weights: weights * torch.nan,
}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("message", DAMAGE)
def test_a_bad_adapter_leaves_no_trace_on_the_next(tiny, tuned, tmp_path, message, dtype):
    bad, good = (replace(each, dtype=dtype) for each in (references.with_random_adapter(tiny, tmp_path, 3), tuned[1]))
    file = bad.adapter.path / "adapter_model.safetensors"
    if damage := DAMAGE[message]:
        save_file({name: damage(weights) for name, weights in load_file(file).items()}, file)
    else:
        file.write_bytes(b"no tensors")
    resident = Resident([bad.adapter, good.adapter])
    with pytest.raises(TomflowError, match=message):
        replies(bad, resident)
    assert resident.failure is None
    assert replies(good, resident) == replies(good)
