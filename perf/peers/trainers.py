"""trl's own trainers on the text of the examples, at their quickest: no checkpointing, and DPO's reference once."""

from tempfile import TemporaryDirectory
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from perf.serving import serve
from perf.trainer_timing import BETA, LEARNING_RATE, RANK, draw_adapter, timed_training


class Trainers:
    def __init__(self, model: str, adapter: str | None, step: int) -> None:
        """With `adapter`, it writes a random one there for both sides' DPO to start from."""
        self._model, self._adapter, self._step = model, adapter, step
        if adapter:
            start = new_adapter(self._base())
            draw_adapter(start, seed=0)
            start.save_pretrained(adapter)

    def train(self, examples: list[dict[str, Any]], gradient_file: str, batch_size: int) -> dict[str, Any]:
        with TemporaryDirectory() as state:
            trainer, result = timed_training(lambda: self._trainer(examples, batch_size, state), gradient_file)
        if not self._adapter:
            return result | {"ids": list(trainer.train_dataset["input_ids"])}
        answers = ("chosen_ids", "rejected_ids")
        return result | {"ids": [row["prompt_ids"] + row[key] for row in trainer.train_dataset for key in answers]}

    def _trainer(self, examples: list[dict[str, Any]], batch_size: int, state: str) -> Any:
        adapter, base = self._adapter, self._base()
        model = PeftModel.from_pretrained(base, adapter, is_trainable=True) if adapter else new_adapter(base)
        tokenizer = AutoTokenizer.from_pretrained(self._model)
        return trainer_of(model, tokenizer, examples, batch_size, self._step, state, dpo=bool(adapter))

    def _base(self) -> Any:
        device = "cuda" if torch.cuda.is_available() else "cpu"
        return AutoModelForCausalLM.from_pretrained(self._model, dtype=torch.float32).to(device)


def new_adapter(base: Any) -> Any:
    return get_peft_model(base, LoraConfig(task_type="CAUSAL_LM", r=RANK, lora_alpha=RANK, target_modules="all-linear"))


def trainer_of(
    model: Any,
    tokenizer: Any,
    examples: list[dict[str, Any]],
    batch_size: int,
    step: int,
    state: str,
    *,
    dpo: bool,
    learning_rate: float = LEARNING_RATE,
) -> Any:
    """`step` is the number of examples in an optimiser step."""
    arguments = {
        "output_dir": state,
        "num_train_epochs": 1,
        "per_device_train_batch_size": batch_size,
        "gradient_accumulation_steps": step // batch_size,
        "learning_rate": learning_rate,
        "train_sampling_strategy": "sequential",
        "max_length": None,
        "bf16": False,
        "use_cpu": not torch.cuda.is_available(),
        "activation_checkpointing": False,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
    }
    if not dpo:
        rows = Dataset.from_list([{"prompt": e["prompt"], "completion": e["chosen"]} for e in examples])
        return SFTTrainer(model, SFTConfig(**arguments), train_dataset=rows, processing_class=tokenizer)
    rows = Dataset.from_list([{key: e[key] for key in ("prompt", "chosen", "rejected")} for e in examples])
    config = DPOConfig(**arguments, beta=BETA, precompute_ref_log_probs=True)
    return DPOTrainer(model, args=config, train_dataset=rows, processing_class=tokenizer)


if __name__ == "__main__":
    serve(Trainers)
