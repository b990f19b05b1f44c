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


def architecture(tiny, folder, model_type, **changes):
    """A random model of another architecture, with the tiny model's tokenizer."""
    shutil.copytree(tiny.base.path, folder, ignore=shutil.ignore_patterns("*.safetensors", "config.json"))
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    if model_type != "gpt2":
        sizes |= {"intermediate_size": 64, "num_key_value_heads": 1, "head_dim": 16}
    vocabulary = AutoConfig.from_pretrained(tiny.base.path).vocab_size
    special = {"vocab_size": vocabulary, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": None}
    config = AutoConfig.for_model(model_type, **sizes, **special, initializer_range=0.2, **changes)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return Checkpoint(Weights(folder, content_hash(folder, folder.parent / "hashes")))


def with_random_adapter(checkpoint, folder, seed, rank=4, spread=0.1):
    torch.manual_seed(seed)
    model = get_peft_model(load(checkpoint), LoraConfig(task_type="CAUSAL_LM", r=rank, target_modules="all-linear"))
    for name, weights in model.named_parameters():
        if "lora_B" in name:
            weights.data = torch.randn_like(weights) * spread
    model.save_pretrained(folder)
    return replace(checkpoint, adapter=Weights(folder, f"{seed:07x}{rank:03}{spread}"))
