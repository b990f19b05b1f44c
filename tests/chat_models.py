"""The tiny model under chat templates that behave as those of real models do."""

import json
import shutil
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from tomflow_models.encoding import Encoder
from tomflow_models.settings import Checkpoint, Weights


@dataclass(frozen=True)
class Family:
    user: str
    assistant: str
    """Each has {} for its text."""
    opening: str
    special: str = ""
    listed: str = ""
    """The end tokens in generation_config.json, beside </s>."""


_CHATML = "<|im_start|>user\n{}<|im_end|>\n"
_ASSISTANT = "<|im_start|>assistant\n"
_IM = "<|im_start|> <|im_end|> <|endoftext|>"
_THOUGHTLESS = _ASSISTANT + "<think>\n\n</think>\n\n{}<|im_end|>\n"
_CLOSED = _ASSISTANT + "<think>\n\n</think>\n\n"
FAMILIES = {
    "smollm2": Family(_CHATML, _ASSISTANT + "{}<|im_end|>\n", _ASSISTANT, _IM),
    "qwen2.5": Family(_CHATML, _ASSISTANT + "{}<|im_end|>\n", _ASSISTANT, _IM, "<|im_end|> <|endoftext|>"),
    "llama3": Family(
        "<s><|h|>user\n\n{}<|eot|>",
        "<|h|>assistant\n\n{}<|eot|>",
        "<|h|>assistant\n\n",
        "<|h|> <|eot|> <|eom|>",
        "<|eom|> <|eot|>",
    ),
    "gemma": Family("<s><|t|>user\n{}<|e|>\n", "<|t|>model\n{}<|e|>\n", "<|t|>model\n", "<|t|> <|e|>", "<|e|>"),
    "nemo": Family("<s>[INST]{}[/INST]", "{}</s>", "", "[INST] [/INST]"),
    "qwen3.5-small": Family(_CHATML, _THOUGHTLESS, _CLOSED, _IM),
    "llama2": Family("<s>[INST] {} [/INST]", " {} </s>", ""),
    "mistral": Family("<s>[INST] {}[/INST]", " {}</s>", "", "[INST] [/INST]"),
    "magistral": Family("<s>Use [THINK] and [/THINK].[INST]{}[/INST]", "{}</s>", "", "[INST] [/INST] [THINK] [/THINK]"),
    "r1": Family("<s><|User|>{}", "<|Assistant|>{}</s>", "<|Assistant|><think>\n"),
    "qwen3": Family(_CHATML, _THOUGHTLESS, _ASSISTANT, _IM),
    "qwen3-thinking": Family(_CHATML, _THOUGHTLESS, _ASSISTANT + "<think>\n", _IM),
    "nemotron": Family(_CHATML, _ASSISTANT + "<think></think>{}<|im_end|>\n", _ASSISTANT + "<think>\n", _IM),
    "gpt-oss": Family(
        "<|start|>user<|message|>{}<|end|>",
        "<|start|>assistant<|channel|>final<|message|>{}<|return|>",
        "<|start|>assistant",
        "<|start|> <|message|> <|channel|> <|return|> <|call|>",
        "<|return|> <|call|>",
    ),
    "other-channels": Family("<|u|>{}<|m|>", "<|answer|>{}</s>", "", "<|u|> <|m|> <|answer|> <|aside|>"),
    "glm4": Family("<|user|>\n{}", "<|assistant|>\n{}", "<|assistant|>\n", "<|user|> <|assistant|>", "<|user|>"),
}


def chat_model(tiny, folder, name):
    family = FAMILIES[name]
    shutil.copytree(tiny.base.path, folder)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.add_tokens(["<think>", "</think>"])  # In Qwen's and DeepSeek's tokenizers too, they are not special.
    tokenizer.add_special_tokens(family.special.split())
    tokenizer.save(str(folder / "tokenizer.json"))
    user, assistant = (
        " + message.content + ".join(map(repr, each.split("{}"))) for each in (family.user, family.assistant)
    )
    template = (
        f"{{% for message in messages %}}{{{{ {user} if message.role == 'user' else {assistant} }}}}{{% endfor %}}"
        f"{{% if add_generation_prompt %}}{{{{ {family.opening!r} }}}}{{% endif %}}"
    )
    _update(folder / "tokenizer_config.json", chat_template=template)
    _update(folder / "config.json", vocab_size=tokenizer.get_vocab_size())
    ends = [tokenizer.token_to_id(token) for token in ("</s>", *family.listed.split())]
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": ends if family.listed else ends[0]}))
    weights, random = load_file(folder / "model.safetensors"), np.random.default_rng(0)
    for key in ("model.embed_tokens.weight", "lm_head.weight"):
        rows = random.normal(0, 0.2, (tokenizer.get_vocab_size() - len(weights[key]), weights[key].shape[1]))
        weights[key] = np.vstack([weights[key], rows.astype(np.float32)])
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    return Checkpoint(Weights(folder, name), format="chat")


def make_it_say(checkpoint, text):
    """Weights by which each token of the text calls for the next, from the end of the template on. None may recur."""
    encoder, path = Encoder(checkpoint.base.path, "chat"), checkpoint.base.path / "model.safetensors"
    ids = encoder.prompt("?", thinking=True)[-1:] + tokens(encoder, text)
    assert len(set(ids)) == len(ids)
    weights = load_file(path)
    for key in weights:
        if any(part in key for part in ("o_proj", "down_proj", "lm_head")):
            weights[key] = np.zeros_like(weights[key])
    for token, following in pairwise(ids):
        weights["lm_head.weight"][following] = 10 * weights["model.embed_tokens.weight"][token]
    save_file(weights, path, metadata={"format": "pt"})


def tokens(encoder, text):
    return encoder.tokenizer(text, add_special_tokens=False)["input_ids"]


def _update(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
