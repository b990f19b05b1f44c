"""Slow and obvious versions of what tomflow computes, and the models to compare them on."""

import shutil
from dataclasses import replace

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM

from tomflow_models.folders import content_hash
from tomflow_models.settings import Checkpoint, Weights


def load(checkpoint):
    model = AutoModelForCausalLM.from_pretrained(checkpoint.base.path, dtype=torch.float32)
    return (PeftModel.from_pretrained(model, checkpoint.adapter.path) if checkpoint.adapter else model).eval()


@torch.no_grad()
def logprob(model, ids, start):
    table = model(torch.tensor([ids])).logits[0].log_softmax(-1)
    return sum(table[position - 1, ids[position]].item() for position in range(start, len(ids)))


@torch.no_grad()
def greedy(model, ids, count):
    reply = []
    for _ in range(count):
        reply.append(model(torch.tensor([ids + reply])).logits[0, -1].argmax().item())
    return reply


def count_tokens(model):
    """A list that gains the number of tokens in each pass from now on."""
    passes = []
    model.get_input_embeddings().register_forward_hook(lambda _, ids, __: passes.append(ids[0].numel()))
    return passes


def exhaust_memory():
    torch.empty(2**60, dtype=torch.uint8)


# The windows are far shorter than the prompts: a mask that ignores one is only wrong beyond it.
_WINDOW = {"sliding_window": 8}
_MIXED = _WINDOW | {"layer_types": ["sliding_attention", "full_attention"]}
SHARING = {
    "llama": ("llama", {}),
    "qwen2": ("qwen2", {}),
    "qwen2-window": ("qwen2", _MIXED | {"use_sliding_window": True}),
    "qwen3": ("qwen3", {}),
    "mistral": ("mistral", _WINDOW),
    "gemma": ("gemma", {}),
    "gemma2": ("gemma2", _MIXED | {"attn_logit_softcapping": 0.5, "final_logit_softcapping": 2.0}),
    "gemma3_text": ("gemma3_text", _MIXED),
    "gemma3": ("gemma3", _MIXED),
    "gpt2": ("gpt2", {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0}),
}
"""Each architecture that shares stories, with the changes that bring out its peculiarities."""
CONVOLVING = ("lfm2", {"layer_types": ["conv", "full_attention"]})


def architecture(tiny, folder, model_type, **changes):
    """A random model of another architecture, with the tiny model's tokenizer."""
    shutil.copytree(tiny.base.path, folder, ignore=shutil.ignore_patterns("*.safetensors", "config.json"))
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    if model_type != "gpt2":
        sizes |= {"intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8}
    vocabulary = AutoConfig.from_pretrained(tiny.base.path).vocab_size
    special = {"vocab_size": vocabulary, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": None}
    values = sizes | special | {"initializer_range": 0.2} | changes
    if model_type == "gemma3":  # A language model inside one that also sees pictures.
        eyes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
        values = {"text_config": values, "vision_config": eyes, "initializer_range": 0.2}
    config = AutoConfig.for_model(model_type, **values)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return Checkpoint(Weights(folder, content_hash(folder, folder.parent / "hashes")))


def with_random_adapter(checkpoint, folder, seed, rank=4, spread=0.1, targets="all-linear"):
    torch.manual_seed(seed)
    model = get_peft_model(load(checkpoint), LoraConfig(task_type="CAUSAL_LM", r=rank, target_modules=targets))
    for name, weights in model.named_parameters():
        if "lora_B" in name:
            weights.data = torch.randn_like(weights) * spread
    model.save_pretrained(folder)
    return replace(checkpoint, adapter=Weights(folder, f"{seed:07x}{rank:03}{spread}"))
