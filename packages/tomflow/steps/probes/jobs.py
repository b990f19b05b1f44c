"""Hidden states, and probes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tomflow.runtime.graph import Graph, Job, Plan
from tomflow.runtime.resources import own_cpus
from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import read_items
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.infer.engines import checkpoint_of
from tomflow.steps.probes.earlier import ProbesFacts
from tomflow.steps.probes.plan import ProbesSpec, Showing, StatesSpec
from tomflow.steps.train.trainer_state import state_of
from tomflow.study.probing import ProbeTask
from tomflow_benchmarks.probed import as_shown, labelled, subsets, with_shuffled
from tomflow_benchmarks.prompts import render
from tomflow_core.hashing import digest
from tomflow_core.records import Item
from tomflow_core.tables import write_table
from tomflow_probe.folds import assign_folds
from tomflow_probe.layers import layer_of
from tomflow_probe.saving import SavedLayers
from tomflow_probe.states import each_layer, read_states, write_states

if TYPE_CHECKING:
    from tomflow_models.encoding import Encoder
    from tomflow_models.transformers_backend import TransformersBackend

MAP = {"task": pl.String, "layer": pl.Int64, "level": pl.String, "x": pl.Float64, "y": pl.Float64}
_MOST_MAPPED = 600


@dataclass(frozen=True)
class Fitting:
    """One probe of a job: a task, on all its items or on those with one value of its `by`."""

    name: str
    target: ProbeTask
    level: str | None
    folder: Path
    """Of the states."""
    places: list[int]
    items: list[Item]

    @property
    def labels(self) -> list[str]:
        return [item.tags[self.target.label] for item in self.items]

    @property
    def clusters(self) -> list[str]:
        return [item.cluster for item in self.items]


def states(task: Task) -> None:
    """Always with transformers, whichever engine answers: vLLM does not return every layer."""
    from tomflow_models.encoding import Encoder
    from tomflow_models.resident import Resident

    spec, checkpoint = task.spec(StatesSpec), checkpoint_of(task.graph, task.job)
    encoder, prompts = Encoder.of(checkpoint), shown_prompts(task)
    backend = (task.resident or Resident()).in_transformers(checkpoint, encoder, spec.batch_tokens)
    store_states(task, backend, encoder, prompts)


def shown_prompts(task: Task) -> list[str]:
    spec = task.spec(StatesSpec)
    return [render(item, spec.options, spec.language) for item in shown_items(task.input("items"), spec)]


def store_states(task: Task, backend: "TransformersBackend", encoder: "Encoder", prompts: list[str]) -> None:
    def computed() -> Iterator[tuple[int, np.ndarray]]:
        order = sorted(range(len(prompts)), key=prompts.__getitem__)
        for first in range(0, len(order), backend.chunk_size):
            chunk = order[first : first + backend.chunk_size]
            for index, layers in backend.hidden_states([encoder.prompt(prompts[place]) for place in chunk]):
                yield chunk[index], layers

    write_states(task.out / "states.npy", computed(), len(prompts), task.progress)
    task.facts.update(backend.facts)
    task.note(DataFacts(rows=len(prompts)))


def probes(task: Task) -> None:
    tables, maps = [], [pl.DataFrame(schema=MAP)]
    for fitting in fittings(task.graph, task.job):
        path = fitting.folder / "states.npy"
        tables.append(fitted(task, fitting, each_layer(path, fitting.places), len(read_states(path))))
        if fitting.target.by and fitting.level is None:
            items = dict(zip(fitting.places, fitting.items, strict=True))
            maps.append(_map(fitting.name, path, layer_of(tables[-1]), items, fitting.target.by))
    write_table(task.out / "outcomes.parquet", pl.concat(tables))
    write_table(task.out / "map.parquet", pl.concat(maps))
    task.note(ProbesFacts(since_baselines=True))


def fittings(graph: Graph, job: Job) -> Iterator[Fitting]:
    spec = job.spec(ProbesSpec)
    for name, target in sorted(spec.tasks.items()):
        items, folder = (graph.inputs(job, role)[target.benchmark].directory for role in ("items", "states"))
        shown = task_items(shown_items(items, spec.showing[target.benchmark]), target, spec.probe.seed)
        for level, places in probed(shown, target).items():
            yield Fitting(name, target, level, folder, places, [shown[place] for place in places])


def fitted(
    task: Task, fitting: Fitting, layers: Iterable[np.ndarray], count: int, baseline: str | None = None
) -> pl.DataFrame:
    """A probe's outcomes at each of `count` layers. A baseline needs no control of its own."""
    from tomflow_probe.linear import WORDS_TIED, probe

    state, name, items = state_of(task.graph, task.job), fitting.name, fitting.items
    if state not in task.leftovers:
        task.leftovers.append(state)
    key = digest([name, fitting.level, *filter(None, [baseline])])[:16]
    saved = SavedLayers(state / key, count, task.progress, name)
    outcomes = probe(
        layers,
        fitting.labels,
        fitting.clusters,
        task.spec(ProbesSpec).probe,
        control=not baseline,
        tied=WORDS_TIED if baseline == "words" else 0.0,
        cpus=own_cpus(),
        known=saved.read(),
        keep=saved.add,
    )
    ids = pl.Series([item.item_id for item in items] * count)
    return outcomes.with_columns(item_id=ids, task=pl.lit(name), level=pl.lit(fitting.level, pl.String))


def shown_items(folder: Path, showing: Showing) -> list[Item]:
    return as_shown(read_items(folder), showing.options, showing.shuffles, showing.order_seed)


def task_items(shown: list[Item], target: ProbeTask, seed: int) -> list[Item]:
    """With the labels that the task predicts."""
    return with_shuffled(shown, probed(shown, target)[None], target.label, seed) if target.shuffled else shown


def probed(shown: list[Item], target: ProbeTask) -> dict[str | None, list[int]]:
    return subsets(shown, labelled(shown, target.label, target.where), target.by)


def _map(name: str, path: Path, layer: int, items: dict[int, Item], by: str) -> pl.DataFrame:
    """One point for each of some items, in its last order of the options."""
    from tomflow_probe.linear import flattened

    places = list({item.item_id: place for place, item in items.items() if by in item.tags}.values())
    places = np.random.default_rng(0).permutation(places)[:_MOST_MAPPED].tolist()
    points = flattened(read_states(path)[layer][places]).tolist()
    rows = [(name, layer, items[place].tags[by], *point) for place, point in zip(places, points, strict=True)]
    return pl.DataFrame(rows, schema=MAP, orient="row")


def check_folds(plan: Plan, job: Job) -> None:
    for fitting in fittings(plan, job):
        assign_folds(fitting.labels, fitting.clusters, job.spec(ProbesSpec).probe)
