"""Rough sizes of the jobs that a study has left."""

from typing import Any

from tomflow import layout
from tomflow.plan.data import DownloadSpec, ExamplesSpec, ItemsSpec
from tomflow.plan.graph import Job, Plan
from tomflow.training_sets import TRAINING_SETS, choose
from tomflow_benchmarks import prompts
from tomflow_benchmarks.benchmark import select
from tomflow_benchmarks.catalog import BENCHMARKS
from tomflow_core.records import Example, Item
from tomflow_core.tables import read_records

_CHARACTERS_PER_TOKEN = 4
_BYTES_PER_NUMBER = 4


class Forecast:
    """`configs` holds each model's config.json, by the id of its job. Data that is not here yet counts as none."""

    def __init__(self, plan: Plan, configs: dict[str, dict[str, Any]]) -> None:
        self._plan = plan
        self._configs = configs
        self.uncounted: set[str] = set()
        self._items = {job.name: self._load_items(job) for job in plan.of_kind("items")}
        self._examples = {job.id: self._load_examples(job) for job in plan.of_kind("examples")}

    def training_tokens(self) -> float:
        characters = 0
        for job in self._pending("sft", "dpo"):
            for example in self._examples[job.inputs["examples"]]:
                answers = [example.chosen, example.rejected or ""][: 2 if job.kind == "dpo" else 1]
                characters += job.settings[job.kind]["epochs"] * sum(len(example.prompt + text) for text in answers)
        return characters / _CHARACTERS_PER_TOKEN

    def answering_tokens(self) -> float:
        """Without the judge's and the probes'."""
        each = sum(
            sum(len(request.prompt + text) for text in request.candidates or [""]) / _CHARACTERS_PER_TOKEN
            + request.max_tokens
            for name, items in self._items.items()
            for asking in [self._plan.study.benchmarks[name].asking]
            for item in items
            for request in prompts.requests(name, item, asking, plain=True)
        )
        return each * len(self._pending("replies"))

    def result_bytes(self) -> int:
        numbers, training = 0, self._plan.study.training
        for job in self._pending("sft", "dpo", "states"):
            layers, width, inner = self._shape(job)
            if job.kind == "states":
                numbers += (layers + 1) * width * len(self._items[self._plan.jobs[job.inputs["items"]].name])
            elif training:  # Four square matrices in attention, and three in the feed-forward block.
                numbers += training.lora.rank * layers * (4 * 2 * width + 3 * (width + inner))
        return numbers * _BYTES_PER_NUMBER

    def _pending(self, *kinds: str) -> list[Job]:
        return [job for job in self._plan.of_kind(*kinds) if not job.manifest.exists()]

    def _shape(self, job: Job) -> tuple[int, int, int]:
        config = self._configs.get(job.inputs["model"], {})
        config = config.get("text_config", config)
        layers = config.get("num_hidden_layers") or config.get("n_layer") or 0
        width = config.get("hidden_size") or config.get("n_embd") or 0
        if not layers * width:
            self.uncounted.add(job.inputs["model"])
        return layers, width, config.get("intermediate_size") or 4 * width

    def _load_items(self, job: Job) -> list[Item]:
        if job.manifest.exists():
            return read_records(job.directory / "items.parquet", Item)
        spec = ItemsSpec.model_validate(job.settings)
        return select(BENCHMARKS[spec.source].load(layout.FILES / spec.source).items, spec) if self._has(job) else []

    def _load_examples(self, job: Job) -> list[Example]:
        if job.manifest.exists():
            return read_records(job.directory / "examples.parquet", Example)
        if not self._has(job):
            return []
        spec = ExamplesSpec.model_validate(job.settings)
        items = TRAINING_SETS[spec.data].load(layout.FILES / spec.data, spec.count).items
        return [prompts.example(item) for item in choose(spec.data, items, spec.stage, spec.count, spec.per_story)]

    def _has(self, job: Job) -> bool:
        files = [f for need in job.needs for f in DownloadSpec.model_validate(self._plan.jobs[need].settings).files]
        absent = {file.source for file in files if not (layout.FILES / file.source / file.path).is_file()}
        self.uncounted |= absent
        return not absent
