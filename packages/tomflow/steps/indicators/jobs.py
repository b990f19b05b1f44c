"""Listing the states, asking for phrases, and clustering them."""

from collections.abc import Mapping, Sequence

import polars as pl

from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import read_items
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.indicators.plan import ClustersFacts, ClustersSpec, CuesSpec, PhrasesSpec
from tomflow.steps.infer.engines import base_weights, open_engine
from tomflow_benchmarks.benchmark import tag_values
from tomflow_benchmarks.subtext import reference_phrases
from tomflow_core.errors import TomflowError
from tomflow_core.tables import read_table, write_table
from tomflow_data.tomstories import generator_phrases
from tomflow_models.embedding import EmbeddingEngine
from tomflow_probe.phrases import cleaned, listed, phrase_request

_STATES = {"type": pl.String, "state": pl.String}


def cues(task: Task) -> None:
    entries: Mapping[tuple[str, str], Sequence[str]]
    if source := task.spec(CuesSpec).source:
        entries = reference_phrases() if source == "subtext" else generator_phrases(task.downloaded)
    else:
        items = read_items(task.input("items"))
        tag_values(items, "type")
        entries = {(item.tags["type"], item.answer): [] for item in items if "type" in item.tags}
    write_table(task.out / "states.parquet", pl.DataFrame(sorted(entries), schema=_STATES, orient="row"))
    _store(task, entries, None)


def phrases(task: Task) -> None:
    spec, states = task.spec(PhrasesSpec), read_table(task.input("cues") / "states.parquet").rows()
    plain = spec.format == "plain"
    requests = [phrase_request(kind, state, spec.phrases, spec.max_tokens, plain=plain) for kind, state in states]
    with open_engine(task, spec) as engine:
        entries = [listed(reply, plain=plain) for reply in engine.answer(requests)]
    _store(task, dict(zip(states, entries, strict=True)), spec.phrases)


def clusters(task: Task) -> None:
    from tomflow_probe.clusters import shared_in_turn

    spec = task.spec(ClustersSpec)
    reference = read_table(task.input("reference" if "reference" in task.job.inputs else "cues") / "phrases.parquet")
    if reference.is_empty():
        raise TomflowError("The reference gave no indicator phrase. Name a stronger one, or raise `max_tokens`.")
    lists = dict(sorted(task.tables("phrases", "phrases").items()))
    embedder = EmbeddingEngine(base_weights(task.graph.input(task.job, "model")))
    every, shared = shared_in_turn(lists, reference, spec.bases, embedder.embed, spec.thresholds)
    write_table(task.out / "phrases.parquet", every)
    write_table(task.out / "overlap.parquet", shared)
    task.note(ClustersFacts(states=reference.n_unique(["type", "state"])))


def _store(task: Task, entries: Mapping[tuple[str, str], Sequence[str]], most: int | None) -> None:
    rows = [(*key, phrase) for key, own in entries.items() for phrase in cleaned(own, key[1])[:most]]
    write_table(task.out / "phrases.parquet", pl.DataFrame(rows, schema=_STATES | {"phrase": pl.String}, orient="row"))
    task.note(DataFacts(rows=len(rows)))
    task.dropped["a repeat, or no phrase"] = sum(map(len, entries.values())) - len(rows)
