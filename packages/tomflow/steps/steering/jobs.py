"""Finding a direction and its strength, and writing under it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import product
from pathlib import Path

import polars as pl

from tomflow.runtime.loading import EngineFacts
from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import read_items, require_unchanged
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.infer.engines import checkpoint_of, open_engine
from tomflow.steps.steering.plan import (
    CoherenceSpec,
    DirectionsSpec,
    LexiconSpec,
    ScenesSpec,
    ShiftsSpec,
    StrengthFacts,
    StrengthSpec,
    SweepSpec,
    WritingSpec,
)
from tomflow.steps.steering.vectors import steering_of
from tomflow_benchmarks import contrasts
from tomflow_benchmarks.prompts import render
from tomflow_core.hashing import file_digest
from tomflow_core.records import Record, Request
from tomflow_core.tables import read_records, read_table, write_records, write_table
from tomflow_core.vignettes import naming
from tomflow_data.lexicon import BUILT_IN, read_lexicon
from tomflow_grade.coherence import coherence as judge_coherence
from tomflow_grade.text import final_text
from tomflow_models.settings import ENCODING, Steering
from tomflow_probe.directions import Pair, Shifts, consistency, measure_shifts, unit_directions
from tomflow_probe.layers import layer_of
from tomflow_probe.strength import PROMPTS, Strength, scramble, search

_CONSISTENCY = {
    "direction": pl.String,
    **dict.fromkeys(["mean_cosine", "least_cosine", "length_spread", "cosine_with_contrast"], pl.Float64),
}
COHERENCE = {"coefficient": pl.Float64, "scrambled": pl.Boolean, "prompt": pl.String, "score": pl.Float64}


class SweptText(Record):
    """A text of the coherence search."""

    coefficient: float
    prompt: str
    text: str


class Scene(Record):
    direction: str
    """Empty for the unsteered model."""
    dose: float
    cluster: str
    prompt: str
    text: str
    names_state: bool | None
    """Missing for a scene without a word."""


def lexicon(task: Task) -> None:
    spec = task.spec(LexiconSpec)
    path = Path(spec.file).expanduser() if spec.file else BUILT_IN
    words = read_lexicon(path)
    require_unchanged(path.name, {"": file_digest(path)}, {"": spec.checksum})
    write_table(task.out / "lexicon.parquet", words)
    task.note(DataFacts(rows=len(words)))


def shifts(task: Task) -> None:
    from tomflow_models.encoding import Encoder
    from tomflow_models.transformers_backend import TransformersBackend

    spec, checkpoint = task.spec(ShiftsSpec), checkpoint_of(task.graph, task.job)
    encoder = Encoder.of(checkpoint)
    backend = TransformersBackend(checkpoint, encoder, spec.batch_tokens)
    items = contrasts.training_pairs(read_items(task.input("items")))
    shown = partial(render, options=spec.options, language=spec.language)

    def pairs() -> Iterator[Pair]:
        for done, (implicit, explicit) in enumerate(items, start=1):
            plain = shown(implicit), shown(explicit)
            masked = shown(contrasts.masked(implicit)), shown(contrasts.masked(explicit))
            yield Pair(implicit.tags["type"], plain, masked)
            task.progress(done, len(items))

    measure_shifts(pairs(), lambda prompt: backend.residuals(encoder.prompt(prompt))).save(task.out / "shifts")
    task.note(EngineFacts(encoding=ENCODING))
    masked = sum(contrasts.masked(explicit) != explicit for _, explicit in items)
    write_table(task.out / "pairs.parquet", pl.DataFrame({"n_pairs": [len(items)], "n_masked": [masked]}))


def directions(task: Task) -> None:
    spec, found = task.spec(DirectionsSpec), Shifts.load(task.input("shifts") / "shifts")
    if isinstance(layer := spec.layer, str):
        outcomes = read_table(task.input("probes") / "outcomes.parquet")
        layer = layer_of(outcomes.filter(pl.col("level").is_null(), task=layer))
    units = unit_directions(found, layer, spec.seed)
    table = pl.DataFrame(consistency(found, layer, units), schema=_CONSISTENCY).with_columns(
        layer=pl.lit(layer, pl.Int64),
        norm=pl.lit(float(found.norms[layer - 1])),
        unit=pl.Series([unit.tolist() for unit in units.values()]),
    )
    counts = read_table(task.input("shifts") / "pairs.parquet")
    write_table(task.out / "directions.parquet", table.join(counts, how="cross"))


def sweep(task: Task) -> None:
    spec = task.spec(SweepSpec)
    sizes = [0.0, *(sign * size for size, sign in product(spec.coefficients, (1, -1)))]
    written = _write(task, spec, PROMPTS, [steering_of(task.input("directions"), "contrast", size) for size in sizes])
    rows = [
        SweptText(coefficient=size, prompt=prompt, text=text)
        for size, texts in zip(sizes, written, strict=True)
        for prompt, text in zip(PROMPTS, texts, strict=True)
    ]
    write_records(task.out / "texts.parquet", SweptText, rows)


def coherence(task: Task) -> None:
    spec, swept = task.spec(CoherenceSpec), read_records(task.input("sweep") / "texts.parquet", SweptText)
    texts = [(each, False, each.text) for each in swept]
    texts += [(each, True, scramble(each.text)) for each in swept if not each.coefficient]
    with open_engine(task, spec) as engine:
        scores = judge_coherence(engine, [text for *_, text in texts], spec.judging, written=task.job.hosted)
    rows = [
        (each.coefficient, mixed, each.prompt, score) for (each, mixed, _), score in zip(texts, scores, strict=True)
    ]
    write_table(task.out / "coherence.parquet", pl.DataFrame(rows, schema=COHERENCE, orient="row"))


def strength(task: Task) -> None:
    spec = task.spec(StrengthSpec)
    judged = [read_table(folder / "coherence.parquet") for _, folder in sorted(task.inputs("coherence").items())]
    scores = pl.concat([pl.DataFrame(schema=COHERENCE), *judged])
    scores = scores.group_by("coefficient", "scrambled", "prompt", maintain_order=True).agg(pl.col("score").mean())
    if spec.coefficient:
        chosen = Strength(spec.coefficient, "stated")
    else:
        # The texts that a judge cannot score are likely to be the worst, so a mean without them would flatter.
        mean = pl.when(pl.col("score").is_null().mean() <= spec.max_unjudged).then(pl.col("score").mean())
        means = dict(scores.filter(scrambled=False).group_by("coefficient").agg(mean).rows())
        chosen = search(means, scores.filter("scrambled").select(mean).item(), spec.fallback)
    write_table(task.out / "coherence.parquet", scores)
    found = {
        name: pl.lit(value, pl.String if name == "basis" else pl.Float64) for name, value in asdict(chosen).items()
    }
    table = read_table(task.input("directions") / "directions.parquet")
    write_table(task.out / "directions.parquet", table.with_columns(**found))
    task.note(StrengthFacts(coefficient=chosen.coefficient, basis=chosen.basis))


def scenes(task: Task) -> None:
    spec, folder = task.spec(ScenesSpec), task.input("strength")
    items, table = (
        contrasts.held_out(read_items(task.input("items")), spec.stories),
        read_table(folder / "directions.parquet"),
    )
    prompts, size = list(map(contrasts.scene_prompt, items)), table["coefficient"][0]
    doses = [(name, sign * dose) for name, dose, sign in product(table["direction"], spec.doses, (1, -1))]
    written = _write(task, spec, prompts, [None, *(steering_of(folder, name, dose * size) for name, dose in doses)])
    rows = []
    for (name, dose), texts in zip([("", 0.0), *doses], written, strict=True):
        for item, prompt, text in zip(items, prompts, texts, strict=True):
            named = bool(naming(contrasts.names_of(item)).search(text)) if any(map(str.isalpha, text)) else None
            rows.append(
                Scene(direction=name, dose=dose, cluster=item.cluster, prompt=prompt, text=text, names_state=named)
            )
    write_records(task.out / "scenes.parquet", Scene, rows)


def _write(task: Task, spec: WritingSpec, prompts: Sequence[str], ways: list[Steering | None]) -> list[list[str]]:
    """The replies to all the prompts under each steering. A prompt's random draws are the same in all."""
    from tomflow_models.engine import LocalEngine

    requests = [
        Request(
            request_id=str(number),
            mode="generate",
            prompt=prompt + "\n\nText:" * (spec.format == "plain"),
            max_tokens=spec.max_tokens,
            temperature=spec.temperature,
            sample=spec.seed,
        )
        for number, prompt in enumerate(prompts)
    ]
    written = []
    with open_engine(task, spec) as cached:
        assert isinstance(cached.engine, LocalEngine)
        for steering in ways:
            cached.engine.steer(steering)
            written.append([final_text(reply.text) or "" for reply in cached.answer(requests)])
    return written
