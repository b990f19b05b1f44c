"""Rough sizes of the jobs that a study has left."""

import math
from functools import partial
from pathlib import Path
from typing import Any

from tomflow.runtime import layout
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.loading import EngineSpec
from tomflow.steps.data.jobs import chosen_items, read_items
from tomflow.steps.data.plan import DownloadSpec, ItemsSpec
from tomflow.steps.infer.methods import foreseen
from tomflow.steps.infer.plan import RequestsSpec
from tomflow.steps.probes.plan import StatesSpec
from tomflow.steps.train.choosing import Order, choose, load_examples, load_items
from tomflow.steps.train.examples import read_examples
from tomflow.steps.train.plan import TrainingSpec
from tomflow.steps.train.plan_examples import ExamplesSpec
from tomflow_benchmarks import prompts
from tomflow_core.records import Example, Item
from tomflow_train.settings import GrpoSettings, StageSettings

_CHARACTERS_PER_TOKEN = 4
_BYTES_PER_NUMBER = 4
_FIRST_ROWS = 200


class Forecast:
    """`configs` holds each model's config.json, by the id of its job. Data that is not here yet counts as none."""

    def __init__(self, plan: Plan, configs: dict[str, dict[str, Any]]) -> None:
        self._plan = plan
        self._configs = configs
        self.uncounted = {job.name for job in plan.pending() if job.kind == "search"}
        self.items = {job.name: self._load_items(job) for job in plan.of_kind("items")}
        self.items |= {job.name: read_items(job.directory) for job in plan.of_kind("search") if job.manifest.exists()}
        self._examples = {job.id: self._load_examples(job) for job in plan.of_kind("examples")}
        self._asked = {job.id: self._measure(job) for job in plan.of_kind("requests")}

    def an_example(self, job: Job) -> Example | None:
        """None if its data is not here. Of a Hub data set, only the first rows are read."""
        spec = job.spec(ExamplesSpec)
        if not self._examples[job.id] and spec.is_on_hub:
            from tomflow_data.hub_sets import at_hand

            if folder := at_hand(spec.data, spec.revision):
                items = load_items(spec, folder, 0, _FIRST_ROWS).items
                return choose(spec, items, Order(spec.stage, None, labels=spec.labels))[0][0]
        return next(iter(self._examples[job.id]), None)

    def training_tokens(self) -> float:
        return sum(
            _passes(job.spec(TrainingSpec).stage) * _tokens_of(example, job.kind)
            for job in self._pending("sft", "dpo", "grpo")
            for part in job.of_role("examples").values()
            for example in self._examples[part]
        )

    def answering_tokens(self) -> float:
        """Without those of judges, writers, searches and the probe stage."""
        return sum(map(self._tokens, self._pending("replies")))

    def hosted_tokens(self) -> dict[str, float]:
        return {job.name: self._tokens(job) for job in self._pending("replies") if job.hosted}

    def result_bytes(self) -> int:
        numbers, training = 0, self._plan.study.training
        for job in self._pending("sft", "dpo", "grpo", "states"):
            layers, width, inner = self._shape(job)
            if job.kind == "states":
                shown = len(self.items[self._plan.input(job, "items").name])
                numbers += (layers + 1) * width * shown * (job.spec(StatesSpec).shuffles or 1)
            elif training:  # Four square matrices in attention, and three in the feed-forward block.
                numbers += training.lora.rank * layers * (4 * 2 * width + 3 * (width + inner))
        return numbers * _BYTES_PER_NUMBER

    def _tokens(self, job: Job) -> float:
        extra = api.reasoning_tokens if (api := job.spec(EngineSpec).api) else 0
        asked = (self._asked[each.id] for each in self._plan.inputs(job, "requests").values())
        return sum(tokens + calls * extra for tokens, calls in asked)

    def _measure(self, job: Job) -> tuple[float, int]:
        """The tokens and the calls of a benchmark's requests."""
        spec = job.spec(RequestsSpec)
        items, tokens, calls = self.items.get(spec.benchmark), 0.0, 0
        for request in foreseen(prompts.requests(spec.benchmark, items, spec.asking, plain=True) if items else []):
            texts = [*(request.candidates or [""]), *([""] if request.reasoning_tokens else [])]
            tokens += sum(len(request.prompt + text) for text in texts) / _CHARACTERS_PER_TOKEN
            tokens += request.max_tokens + 2 * request.reasoning_tokens
            calls += 2 if request.reasoning_tokens else 1
        return tokens, calls

    def _pending(self, *kinds: str) -> list[Job]:
        return [job for job in self._plan.pending() if job.kind in kinds]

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
            return read_items(job.directory)
        if "vignettes" in job.inputs:
            self.uncounted.add(job.name)
            return []
        spec = job.spec(ItemsSpec)
        return chosen_items(spec, _downloads(self._plan, job)).items if self._has(job) else []

    def _load_examples(self, job: Job) -> list[Example]:
        if job.manifest.exists():
            return read_examples(job)
        spec = job.spec(ExamplesSpec)
        if spec.is_on_hub:
            self.uncounted.add(spec.data)
        if spec.is_on_hub or not self._has(job):
            return []
        tokens_of = partial(_tokens_of, stage=spec.stage) if spec.counting else None
        order = Order(spec.stage, spec.count, spec.held_out, tokens_of, spec.labels)
        return load_examples(spec, _downloads(self._plan, job), order).examples

    def _has(self, job: Job) -> bool:
        files = [f for need in job.needs for f in DownloadSpec.model_validate(self._plan.jobs[need].settings).files]
        absent = {file.source for file in files if not (layout.FILES / file.source / file.path).is_file()}
        self.uncounted |= absent
        return not absent


def _passes(stage: StageSettings) -> int:
    return stage.epochs * (stage.samples if isinstance(stage, GrpoSettings) else 1)


def _tokens_of(example: Example, stage: str) -> int:
    answers = [example.chosen, example.rejected or ""][: 2 if stage == "dpo" else 1]
    return math.ceil(sum(len(example.prompt + text) for text in answers) / _CHARACTERS_PER_TOKEN)


def _downloads(plan: Plan, job: Job) -> Path:
    return layout.FILES.joinpath(*(plan.jobs[need].name for need in job.needs))
