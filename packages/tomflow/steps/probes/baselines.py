"""What a probe must beat: the prompts' words alone, and a model of the same shape with random weights."""

from dataclasses import replace

import polars as pl

from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.task import Task
from tomflow.steps.infer.engines import checkpoint_of
from tomflow.steps.probes.jobs import fitted, fittings, shown_prompts, store_states
from tomflow.steps.probes.plan import BaselineStatesSpec
from tomflow_core.errors import TomflowError
from tomflow_core.tables import read_table, write_table
from tomflow_models.folders import read_config
from tomflow_probe.states import each_layer, read_states, write_states
from tomflow_probe.words import token_counts


def baseline_states(task: Task) -> None:
    """It shares no loaded model with other jobs, since it overwrites the weights."""
    from tomflow_models.encoding import Encoder
    from tomflow_models.resident import Resident

    spec, checkpoint = task.spec(BaselineStatesSpec), replace(checkpoint_of(task.graph, task.job), adapter=None)
    encoder, prompts = Encoder.of(checkpoint), shown_prompts(task)
    backend = Resident().in_transformers(checkpoint, encoder, spec.batch_tokens)
    tokens = [encoder.prompt(prompt) for prompt in prompts]
    write_table(task.out / "tokens.parquet", pl.DataFrame({"tokens": tokens}))
    means = enumerate(backend.mean_embedding(ids)[None] for ids in tokens)
    write_states(task.out / "embeddings.npy", means, len(tokens), lambda *_: None)
    backend.randomise(spec.seed)
    store_states(task, backend, encoder, prompts)


def check_weights(plan: Plan, job: Job) -> None:
    from tomflow.steps.infer.checks import encoder_of, weights_of

    encoder_of(plan, job)
    name = plan.input(job, "model").name
    packed = read_config(weights_of(plan, job).path, name).get("quantization_config")
    if packed and not packed.get("load_in_4bit"):
        raise TomflowError(
            f"params.yaml: models.{name} is stored in a quantized form, for which tomflow cannot draw the random "
            "weights of the probes' baseline. Name the model that it was made from, or set `probing.baselines: false`."
        )


def baselines(task: Task) -> None:
    """The two ways of reading the words stand in the place of layers: 0 is their mean embedding, and 1 their counts."""
    tables = []
    for fitting in fittings(task.graph, task.job):
        folder, places = fitting.folder, fitting.places
        counts = token_counts(read_table(folder / "tokens.parquet")["tokens"].gather(places).to_list())
        states = folder / "states.npy"
        for name, features, count in (
            ("words", [*each_layer(folder / "embeddings.npy", places), counts], 2),
            ("random", each_layer(states, places), len(read_states(states))),
        ):
            tables.append(fitted(task, fitting, features, count, baseline=name).with_columns(baseline=pl.lit(name)))
    write_table(task.out / "outcomes.parquet", pl.concat(tables))
