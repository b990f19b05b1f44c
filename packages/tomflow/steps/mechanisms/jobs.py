"""The patched runs, and the runs with training's changes in some layers only."""

from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from tomflow.runtime.runner import RunFacts
from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import read_items
from tomflow.steps.data.plan import DataFacts
from tomflow.steps.infer.engines import base_weights, checkpoint_of
from tomflow.steps.mechanisms.cases import Case, cases_of
from tomflow.steps.mechanisms.plan import PatchingSpec, SwitchingSpec, TwinsSpec
from tomflow.steps.train.trainer_state import state_of
from tomflow_core.errors import TomflowError
from tomflow_core.tables import read_table, write_table
from tomflow_models.encoding import Encoder
from tomflow_models.patches import Patch, unpatched
from tomflow_models.settings import ENCODING, Checkpoint

_LOG_ODDS = {"true": pl.Float64, "false": pl.Float64}
"""Of the true belief's answer over the false belief's, after the story of each."""
_PATCHED = {"pair": pl.String, "source": pl.String, "layer": pl.Int64, "span": pl.String} | _LOG_ODDS
"""`source` is what was copied in: `twin`, `irrelevant`, `random`, or `none`."""
_SWITCHED = {"pair": pl.String, "trained": pl.String, "first_layer": pl.Int64, "last_layer": pl.Int64} | _LOG_ODDS
"""`trained` is `all`, `none`, the band `alone`, or all `without` it."""


class _Parts:
    """The numbered parts of a table, kept as they are done, so that an interrupted job goes on with the rest."""

    def __init__(self, task: Task, count: int, unit: str) -> None:
        self._task, self._count, self._unit = task, count, unit
        self._folder, self._done = state_of(task.graph, task.job), dict[int, pl.DataFrame]()
        self._folder.mkdir(parents=True, exist_ok=True)
        task.leftovers.append(self._folder)
        for number in range(count):
            with suppress(OSError, pl.exceptions.PolarsError):  # Half a file cannot be read.
                self._done[number] = read_table(self._folder / f"{number}.parquet")
        self.missing = [number for number in range(count) if number not in self._done]
        if self._done:
            task.note(RunFacts(resumed=True))
        task.progress(len(self._done), count, unit)

    def add(self, number: int, table: pl.DataFrame) -> None:
        if not table.select(pl.all_horizontal(pl.col(*_LOG_ODDS).is_finite().all())).item():
            raise TomflowError("The model gave log-odds that are no numbers. Try `dtype: float32` or `bfloat16`.")
        write_table(self._folder / f"{number}.parquet", table)
        self._done[number] = table
        self._task.progress(len(self._done), self._count, self._unit)

    def store(self) -> None:
        write_table(self._task.out / "log_odds.parquet", pl.concat(self._done[n] for n in range(self._count)))


def patching(task: Task) -> None:
    """Always with transformers, whichever engine answers: vLLM gives no access to the layers."""
    from tomflow_models.patching import Patcher

    spec, (checkpoint, cases) = task.spec(PatchingSpec), _prepared(task)
    patcher, parts = Patcher.of(checkpoint, spec.batch_tokens), _Parts(task, len(cases), "pairs")
    layers = [*range(0, patcher.layers, spec.layer_step), patcher.layers]
    cells = [dict(_cells(cases[number], layers)) for number in parts.missing]
    for index, found in patcher.log_odds([[patch for both in own.values() for patch in both] for own in cells]):
        number, sides = parts.missing[index], zip(cells[index], found[::2], found[1::2], strict=True)
        rows = [(cases[number].pair, *cell, true, false) for cell, true, false in sides]
        parts.add(number, pl.DataFrame(rows, schema=_PATCHED, orient="row"))
    parts.store()
    task.facts.update(patcher.facts)


def _cells(case: Case, layers: list[int]) -> Iterator[tuple[tuple[str, int | None, str | None], list[Patch]]]:
    """Each source, layer and span, with its patch into the true belief's run and that into the false belief's."""
    yield ("none", None, None), list(map(unpatched, case.texts))
    sources = {
        "twin": (case.texts[::-1], case.spans),
        "irrelevant": (case.altered, case.spans),
        "random": (case.texts[::-1], case.random_spans),
    }
    for layer in layers:
        for source, (donors, spans) in sources.items():
            for span, positions in spans.items():
                both = zip(case.texts, donors, strict=True)
                yield (source, layer, span), [Patch(into, donor, layer, positions) for into, donor in both]


def switching(task: Task) -> None:
    from tomflow_models.switching import OUTSIDE, Switchboard

    spec, (checkpoint, cases) = task.spec(SwitchingSpec), _prepared(task)
    board = Switchboard(checkpoint, base_weights(task.graph.input(task.job, "model")), spec.batch_tokens)
    bands = [range(OUTSIDE, 1)] * (OUTSIDE in board.changed)
    bands += [range(first, min(first + spec.band, board.layers + 1)) for first in range(1, board.layers + 1, spec.band)]
    mixtures: list[tuple[tuple[str, int | None, int | None], frozenset[int]]]
    mixtures = [(("all", None, None), board.changed), (("none", None, None), frozenset())]
    for band in bands:
        mixtures.append((("without", band[0], band[-1]), board.changed.difference(band)))
        mixtures.append((("alone", band[0], band[-1]), board.changed.intersection(band)))
    parts, known = _Parts(task, len(mixtures), "choices of layers"), dict[frozenset[int], list[float]]()
    for number in parts.missing:
        names, trained = mixtures[number]
        if trained not in known:
            known[trained] = board.log_odds([text for case in cases for text in case.texts], trained)
        sides = zip(cases, known[trained][::2], known[trained][1::2], strict=True)
        rows = [(case.pair, *names, true, false) for case, true, false in sides]
        parts.add(number, pl.DataFrame(rows, schema=_SWITCHED, orient="row"))
    parts.store()
    task.facts.update(board.facts)


def _prepared(task: Task) -> tuple[Checkpoint, list[Case]]:
    checkpoint = checkpoint_of(task.graph, task.job)
    cases, left_out = cases_of(read_items(task.input("items")), task.spec(TwinsSpec), Encoder.of(checkpoint))
    schema = {"reason": pl.String, "pairs": pl.Int64}
    write_table(task.out / "left_out.parquet", pl.DataFrame(left_out.most_common(), schema=schema, orient="row"))
    task.facts["encoding"] = ENCODING
    task.note(DataFacts(rows=len(cases)))
    return checkpoint, cases
