"""Hidden states, and probes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.resources import own_cpus
from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import read_items
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.infer.engines import checkpoint_of
from tomflow.steps.probes.plan import ProbesSpec, Showing, StatesSpec
from tomflow.steps.train.trainer_state import state_of
from tomflow.study.probing import ProbeTask
from tomflow_benchmarks.probed import as_shown, labelled, subsets
from tomflow_benchmarks.prompts import render
from tomflow_core.hashing import digest
from tomflow_core.records import Item
from tomflow_core.tables import write_table
from tomflow_probe.folds import assign_folds
from tomflow_probe.layers import layer_of
from tomflow_probe.saving import SavedLayers
from tomflow_probe.states import each_layer, read_states, write_states

MAP = {"task": pl.String, "layer": pl.Int64, "level": pl.String, "x": pl.Float64, "y": pl.Float64}
_MOST_MAPPED = 600


def states(task: Task) -> None:
    """Always with transformers, whichever engine answers: vLLM does not return every layer."""
    from tomflow_models.encoding import Encoder
    from tomflow_models.resident import Resident

    spec, checkpoint = task.spec(StatesSpec), checkpoint_of(task.graph, task.job)
    encoder = Encoder.of(checkpoint)
    prompts = [render(item, spec.options, spec.language) for item in shown_items(task.input("items"), spec)]
    backend = (task.resident or Resident()).in_transformers(checkpoint, encoder, spec.batch_tokens)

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
    from tomflow_probe.linear import probe

    spec, tables, maps = task.spec(ProbesSpec), [], [pl.DataFrame(schema=MAP)]
    state = state_of(task.graph, task.job)
    task.leftovers.append(state)
    for name, target in sorted(spec.tasks.items()):
        shown = shown_items(task.inputs("items")[target.benchmark], spec.showing[target.benchmark])
        path = task.inputs("states")[target.benchmark] / "states.npy"
        for level, places in probed(shown, target).items():
            items = [shown[place] for place in places]
            labels, clusters = [item.tags[target.label] for item in items], [item.cluster for item in items]
            saved = SavedLayers(state / digest([name, level])[:16], len(read_states(path)), task.progress, name)
            outcomes = probe(
                each_layer(path, places),
                labels,
                clusters,
                spec.probe,
                cpus=own_cpus(),
                known=saved.read(),
                keep=saved.add,
            )
            ids = pl.Series([item.item_id for item in items] * outcomes["layer"].n_unique())
            tables.append(outcomes.with_columns(item_id=ids, task=pl.lit(name), level=pl.lit(level, pl.String)))
            if target.by and level is None:
                maps.append(_map(name, path, layer_of(outcomes), dict(zip(places, items, strict=True)), target.by))
    write_table(task.out / "outcomes.parquet", pl.concat(tables))
    write_table(task.out / "map.parquet", pl.concat(maps))


def shown_items(folder: Path, showing: Showing) -> list[Item]:
    return as_shown(read_items(folder), showing.options, showing.shuffles, showing.order_seed)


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
    spec = job.spec(ProbesSpec)
    for task in spec.tasks.values():
        shown = shown_items(plan.inputs(job, "items")[task.benchmark].directory, spec.showing[task.benchmark])
        for places in probed(shown, task).values():
            items = [shown[place] for place in places]
            assign_folds([item.tags[task.label] for item in items], [item.cluster for item in items], spec.probe)
