"""The limit: the model's backbone on token ids, with no tokenising, no mask and no output layer."""

from typing import Any

import torch
from transformers import AutoModel

from perf.serving import serve
from tomflow_models.allocator import keep_freed_memory


class Bare:
    def __init__(self, model: str) -> None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
        keep_freed_memory()
        self._model = AutoModel.from_pretrained(model, dtype=torch.float32).to(device)

    @torch.inference_mode()
    def forward(self, rows: list[list[int]]) -> dict[str, Any]:
        for row in rows:
            self._model(torch.tensor([row], device=self._model.device), use_cache=False)
        return {"tokens": sum(map(len, rows))}


if __name__ == "__main__":
    serve(Bare)
