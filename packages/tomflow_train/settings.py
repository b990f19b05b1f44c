"""How to train. The defaults follow the published recipe of the transfer study."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tomflow_core.settings import ADDED, DISTINCT, NOT_HASHED, Settings


def _is_count(value: object) -> object:
    if value != "all" and not (type(value) is int and value >= 1):
        raise ValueError(f"is {value!r}, and must be a whole number of at least 1, or `all`.")
    return value


def _is_count_or_share(value: float) -> float:
    if value > 1 and not float(value).is_integer():
        raise ValueError(f"is {value}, and must be a whole number or a share below 1.")
    return value


Count = Annotated[int | Literal["all"], BeforeValidator(_is_count)]
Method = Literal["lora", "full"]
"""`lora` trains an adapter, and `full` all the model's weights."""
FULL_RATES = {"sft": 1e-5, "dpo": 5e-7}
"""The default learning rates of full fine-tuning, which LoRA's would wreck. GRPO's is already one for it."""
Targets = Annotated[list[str], Field(min_length=1), DISTINCT, AfterValidator(sorted)]
"""Sorted, since their order changes nothing, and so must not change a fingerprint."""


class LoraSettings(Settings):
    rank: int = Field(16, ge=1)
    alpha: float = Field(16.0, gt=0)
    targets: Annotated[Targets | None, ADDED] = None
    """The names of the linear layers to adapt, such as `q_proj`. By default all but the output head."""
    dropout: Annotated[float, ADDED] = Field(0.0, ge=0, lt=1)
    """Of the adapter's inputs, in SFT. Each example gets its own mask, so no story is shared."""


class ModelTraining(Settings):
    """How a model is loaded to train."""

    gpus: int = Field(1, ge=1)
    """One process runs on each, and they divide every batch between them."""
    strategy: Literal["ddp", "fsdp"] = "ddp"
    """With `ddp` each GPU holds the whole model, and with `fsdp` a part."""
    quantization: Literal["nf4"] | None = None
    """`nf4` holds the base weights in 4 bits (QLoRA)."""

    @model_validator(mode="after")
    def _can_shard(self) -> Self:
        if self.strategy == "fsdp" and (self.gpus == 1 or self.quantization):
            raise ValueError("has `strategy: fsdp`, which needs at least 2 `gpus` and no `quantization`.")
        return self


class EarlyStopping(Settings):
    """Keeps the weights that had the lowest loss on held-out stories."""

    held_out: Annotated[float, AfterValidator(_is_count_or_share)] = Field(gt=0)
    """How many examples or, below 1, what share of each data set. Their stories are not trained on."""
    every: int = Field(50, ge=1)
    """Steps between two measurements."""
    patience: int | None = Field(3, ge=1)
    """Training ends after so many measurements without a new lowest loss. With None it runs to its end."""


class StageSettings(Settings):
    examples: Count | None = None
    """How many examples (pairs, in DPO) every arm trains on."""
    tokens: Annotated[int | None, ADDED] = Field(None, ge=1)
    """Or how many tokens, of prompts and answers, in one epoch."""
    learning_rate: float = Field(gt=0)
    epochs: int = Field(3, ge=1)
    batch_size: int = Field(8, ge=1)
    """Examples in one forward pass, over all GPUs."""
    accumulation: int = Field(1, ge=1)
    """Forward passes in one optimiser step."""
    schedule: Literal["linear", "cosine", "constant"] = "linear"
    warmup_steps: int = Field(0, ge=0)
    max_length: int = Field(2048, ge=2)
    """An example with more tokens is dropped and counted, never cut."""
    group_size: int = Field(8, ge=1)
    """The most examples of one story that are kept together in a batch. With 1, all are shuffled singly."""
    gradient_checkpointing: Annotated[bool, NOT_HASHED] = False
    save_steps: Annotated[int, Field(ge=1), NOT_HASHED] = 50
    """How often to save the state that a killed job resumes from."""
    early_stopping: Annotated[EarlyStopping | None, ADDED] = None
    checkpoints: Annotated[list[Annotated[int, Field(ge=1)]], DISTINCT, ADDED] = Field(default_factory=list)
    """The steps after which the weights are also kept and tested, for learning curves."""

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if (self.examples is None) == (self.tokens is None):
            raise ValueError("needs either `examples` or `tokens`.")
        return self

    def steps(self, rows: int) -> int:
        """Without early stopping."""
        return self.epochs * -(-rows // (self.batch_size * self.accumulation))


class SftSettings(StageSettings):
    learning_rate: float = Field(2e-4, gt=0)
    neftune: Annotated[float | None, ADDED] = Field(None, gt=0)
    """NEFTune's alpha: noise on the embeddings. Each example gets its own, so no story is shared."""
    supervise: Annotated[Literal["answer", "all"], ADDED] = "answer"
    """`all` also learns the prompt, and shares no story."""


class DpoSettings(StageSettings):
    learning_rate: float = Field(5e-6, gt=0)
    accumulation: int = Field(4, ge=1)
    beta: float = Field(0.3, gt=0)


MOST_WEIGHT = 3.0
"""Of a token that vLLM drew, however much likelier the trainer finds it."""


class GrpoSettings(StageSettings):
    """The batch, the learning rate and the KL weight are ToM-RL's."""

    learning_rate: float = Field(5e-7, gt=0)
    epochs: int = Field(1, ge=1)
    batch_size: int = Field(8, ge=1)
    """Prompts in one optimiser step, over all GPUs."""
    group_size: int = Field(1, ge=1)
    samples: int = Field(16, ge=2)
    """Replies drawn for each prompt. Each is pushed up or down by how its reward compares with the others'."""
    kl: float = Field(0.001, gt=0)
    """The weight of the divergence from the model that the stage starts from."""
    temperature: float = Field(1.0, gt=0)
    max_tokens: int = Field(512, ge=2)
    """Of a reply, with the token that ends it. They count towards `max_length`."""
    format: Literal["reasoning", "answer"] = "reasoning"
    """`reasoning` asks for <think>…</think><answer>…</answer>, and `answer` for the bare answer."""
    pass_size: Annotated[int, Field(ge=1), NOT_HASHED] = 16
    """The most replies in one training pass on one GPU. Lower it to save memory."""
    engine: Annotated[Literal["transformers", "vllm"], ADDED] = "transformers"
    """What draws the replies. vLLM holds a second copy of the model on each GPU."""
    gpu_memory: Annotated[float, Field(gt=0, lt=1), NOT_HASHED] = 0.4
    """The share of each GPU's memory that vLLM takes. The trainer has the rest."""

    @model_validator(mode="before")
    @classmethod
    def _has_examples(cls, given: object) -> object:
        """Before the inherited check, which would advise `tokens`."""
        if isinstance(given, dict) and given.get("tokens") is not None:
            raise ValueError("has `tokens`, but in GRPO the model writes the replies. Give `examples` instead.")
        if isinstance(given, dict) and given.get("examples") is None:
            raise ValueError("needs `examples`.")
        return given

    @model_validator(mode="after")
    def _can_apply(self) -> Self:
        if self.early_stopping:
            raise ValueError("has `early_stopping`, but GRPO's loss does not measure progress. Use `checkpoints`.")
        if self.accumulation != 1:
            raise ValueError("has `accumulation`. In GRPO, `batch_size` is a whole step, and `pass_size` saves memory.")
        if self.max_tokens >= self.max_length:
            raise ValueError("has a `max_tokens` that leaves no room for a prompt. Lower it, or raise `max_length`.")
        if self.engine == "vllm" and not 0.01 <= self.temperature <= 2:
            raise ValueError("has a `temperature` at which vLLM does not sample. Use one from 0.01 to 2.")
        return self


class ScratchSettings(Settings):
    """The shape of a model that is made from nothing, and how it learns."""

    layers: int = Field(3, ge=1, le=24)
    width: int = Field(64, ge=2, le=1024)
    heads: int = Field(4, ge=1)
    learning_rate: float = Field(3e-3, gt=0)
    batch_size: int = Field(16, ge=1, le=1024)
    """Stories in one step, each with all its questions."""
    seed: int = Field(0, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % (2 * self.heads):
            raise ValueError(
                f"has a `width` of {self.width}, which must be a multiple of twice its {self.heads} `heads`."
            )
        return self

    @property
    def config(self) -> dict[str, Any]:
        """What its config.json holds whatever the tokenizer."""
        return {
            "model_type": "llama",
            "architectures": ["LlamaForCausalLM"],
            "max_position_embeddings": 4096,
            "hidden_size": self.width,
            "intermediate_size": 2 * self.width,
            "num_hidden_layers": self.layers,
            "num_attention_heads": self.heads,
            "num_key_value_heads": self.heads,
        }
