"""A tiny random model that needs no download, for smoke runs and tests."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

_WORDS = (  # Enough merges that prompts are short, and that a token can span the join of a prompt and an option.
    "the a an and or of in to is was it he she they not no yes if then what where does will think look for puts "
    "moves leaves enters room box basket says asks mean that this with has have some all you answer score story "
    "question reply rubric Answer Question Score The A B C D"
)
_CHAT_TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}{{ message.role }}:\n{{ message.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}assistant:\n{% endif %}"
)
_WIDTH, _LAYERS = 64, 2
SHAPE = {
    "hidden_size": _WIDTH,
    "intermediate_size": 2 * _WIDTH,
    "num_hidden_layers": _LAYERS,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
}


def build_tiny_model(folder: Path, seed: int = 0) -> None:
    """Write a two-layer Llama whose tokenizer adds BOS and pads with EOS, as the troublesome real ones do."""
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = _tokenizer()
    tokenizer.save(str(folder / "tokenizer.json"))
    special = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "</s>"}
    tokenizer_config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": _CHAT_TEMPLATE, **special}
    (folder / "tokenizer_config.json").write_text(json.dumps(tokenizer_config, indent=2))
    config = {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "vocab_size": tokenizer.get_vocab_size(),
        **SHAPE,
        "max_position_embeddings": 4096,
        "bos_token_id": 0,
        "eos_token_id": 1,
        "tie_word_embeddings": False,
    }
    (folder / "config.json").write_text(json.dumps(config, indent=2))
    save_file(_weights(tokenizer.get_vocab_size(), seed), folder / "model.safetensors", metadata={"format": "pt"})


def _tokenizer() -> Tokenizer:
    special = ["<s>", "</s>", "<|end|>"]
    tokens = [*special, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    merges = []
    for word in (f"Ġ{word}" for word in _WORDS.split()):  # Ġ is the byte-level alphabet's space.
        for end in range(2, len(word) + 1):
            if word[:end] not in tokens:
                tokens.append(word[:end])
                merges.append((word[: end - 1], word[end - 1]))
    tokenizer = Tokenizer(models.BPE({token: number for number, token in enumerate(tokens)}, merges))
    tokenizer.add_special_tokens(special)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def _weights(vocabulary: int, seed: int) -> dict[str, np.ndarray]:
    matrices = {"model.embed_tokens": (vocabulary, _WIDTH), "lm_head": (vocabulary, _WIDTH)}
    norms = ["model.norm"]
    for layer in (f"model.layers.{number}" for number in range(_LAYERS)):
        matrices |= {f"{layer}.self_attn.{name}_proj": (_WIDTH, _WIDTH) for name in "qo"}
        matrices |= {f"{layer}.self_attn.{name}_proj": (_WIDTH // 2, _WIDTH) for name in "kv"}
        matrices |= {f"{layer}.mlp.{name}_proj": (2 * _WIDTH, _WIDTH) for name in ("gate", "up")}
        matrices[f"{layer}.mlp.down_proj"] = (_WIDTH, 2 * _WIDTH)
        norms += [f"{layer}.input_layernorm", f"{layer}.post_attention_layernorm"]
    random = np.random.default_rng(seed)
    # At the usual spread of 0.02 the output hardly depends on the context, and a wrong mask would pass every test.
    weights = {name: random.normal(0, 0.2, shape) for name, shape in matrices.items()}
    weights |= {name: np.ones(_WIDTH) for name in norms}
    return {f"{name}.weight": values.astype(np.float32) for name, values in weights.items()}
