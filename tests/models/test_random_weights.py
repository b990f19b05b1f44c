from unittest.mock import patch

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from tomflow_core.errors import TomflowError
from tomflow_models.loading import load_base
from tomflow_models.random_weights import randomise
from tomflow_models.settings import Checkpoint, Weights
from tomflow_models.tiny import SHAPE


def loaded(folder, kind, offset, quantization=None):
    """`offset` stands for training, which leaves no weight as it was."""
    config = AutoConfig.for_model(kind, vocab_size=32, bos_token_id=0, eos_token_id=1, pad_token_id=1, **SHAPE)
    model = AutoModelForCausalLM.from_config(config)
    for weight in model.parameters():
        weight.data += offset
    model.save_pretrained(folder)
    return load_base(Checkpoint(Weights(folder, ""), quantization=quantization)).eval()


def output(model, seed):
    randomise(model, seed)
    with torch.no_grad():
        return model(torch.tensor([[2, 3, 4]])).logits


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("kind", "quantization"), [("llama", None), ("llama", "nf4"), ("gpt2", None), ("gemma2", None), ("qwen2", "nf4")]
)
def test_the_model_depends_on_the_seed_and_on_nothing_that_it_had_learned(tmp_path, kind, quantization):
    one, other = (loaded(tmp_path / str(offset), kind, offset, quantization) for offset in (1, 2))
    stored = (tmp_path / "1/model.safetensors").read_bytes()
    first = output(one, 0)
    assert 0.01 < first.std() < 1
    assert torch.equal(first, output(other, 0))
    assert not torch.allclose(first, output(other, 1))
    assert (tmp_path / "1/model.safetensors").read_bytes() == stored


def test_a_weight_that_is_not_drawn_is_an_error(tmp_path):
    model = loaded(tmp_path, "llama", 1)
    with patch.object(model, "initialize_weights"), pytest.raises(TomflowError, match="embed_tokens"):
        randomise(model, 0)
