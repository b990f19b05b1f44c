"""What a researcher would write without tomflow: train with trl, and score each checkpoint with lm-eval.

It is one process, which loads the model once, merges each adapter, and is handed its examples and prompts ready-made.
`python -m perf.peers.script WORK.json` prints each checkpoint's log-probabilities.
"""

import copy
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from transformers import AutoModelForCausalLM, AutoTokenizer


def main(work: dict[str, Any], folder: Path) -> dict[str, list[float]]:
    tokenizer = AutoTokenizer.from_pretrained(work["model"])
    model = AutoModelForCausalLM.from_pretrained(work["model"], dtype=torch.float32)
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    scores = {"base": _score(model, tokenizer, work)}
    for stage in ("sft", "dpo"):
        if stage in work:
            model = _train(model, tokenizer, stage, work[stage], folder / stage)
            scores[stage] = _score(copy.deepcopy(model).merge_and_unload(), tokenizer, work)
    return scores


def _score(model: Any, tokenizer: Any, work: dict[str, Any]) -> list[float]:
    totals = []
    for benchmark in work["benchmarks"]:
        harness = HFLM(model.eval(), tokenizer=tokenizer, batch_size=benchmark["batch_size"])
        calls = [Instance("loglikelihood", {}, tuple(pair), 0) for pair in benchmark["pairs"]]
        totals += [total for total, _ in harness.loglikelihood(calls, disable_tqdm=True)]
    return totals


def _train(model: Any, tokenizer: Any, stage: str, given: dict[str, Any], folder: Path) -> Any:
    from transformers import set_seed

    from perf.peers.trainers import new_adapter, trainer_of

    if stage == "sft":
        set_seed(0)
        model = new_adapter(model)
    trainer = trainer_of(model, tokenizer, dpo=stage == "dpo", state=str(folder), **given)
    trainer.train()
    if stage == "dpo":
        trainer.model.delete_adapter("ref")
    trainer.model.save_pretrained(folder)
    return trainer.model


if __name__ == "__main__":
    file = Path(sys.argv[1])
    with redirect_stdout(sys.stderr):
        found = main(json.loads(file.read_bytes()), file.parent)
    print(json.dumps(found))
