"""Finding a label's direction on some stories, and pushing along it on others."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median_high
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.task import Task
from tomflow.steps.data.jobs import read_items
from tomflow.steps.flips.plan import FlipsSpec
from tomflow.steps.infer.checks import encoder_of
from tomflow.steps.infer.engines import checkpoint_of
from tomflow_benchmarks.goals import Aimed, aimed_stories, two_values
from tomflow_benchmarks.lookup import benchmark_named
from tomflow_benchmarks.probed import as_shown, labelled
from tomflow_benchmarks.prompts import requests
from tomflow_benchmarks.scoring import likeliest
from tomflow_core.errors import TomflowError
from tomflow_core.hashing import digest
from tomflow_core.protocols import Progress
from tomflow_core.records import Item, Request
from tomflow_core.tables import write_table
from tomflow_models.encoding import Encoder, Span
from tomflow_models.engine import longest_request
from tomflow_models.trees import common_length
from tomflow_probe.answer_words import Fork, against_words
from tomflow_probe.pushing import Directions, Way, best, outcomes, search, spread_layers
from tomflow_probe.states import require_finite

if TYPE_CHECKING:
    from tomflow_models.transformers_backend import TransformersBackend

_STORIES_AT_ONCE = 8
_MOST_OF_A_QUESTION = 32
_TIE = -1
_ENOUGH = 0.8
"""A difference of means that flips this share is not tuned."""
_GUESSING = 0.5
"""Nor is any, if the model gets no more than this share of either value's items right."""
_ITEMS_IN_A_STEP = 16


class Split(NamedTuple):
    values: list[str]
    fitted: list[list[Aimed]]
    """The stories that give the direction."""
    held_out: list[list[Aimed]]


def flips(task: Task) -> None:
    from tomflow_models.transformers_backend import TransformersBackend

    spec, checkpoint = task.spec(FlipsSpec), checkpoint_of(task.graph, task.job)
    encoder = Encoder.of(checkpoint)
    backend = TransformersBackend(checkpoint, encoder, spec.batch_tokens)
    for name, table in measure(backend, encoder, spec, split_of(task.input("items"), spec), task.progress).items():
        write_table(task.out / f"{name}.parquet", table)
    task.facts.update(backend.facts)


def check(plan: Plan, job: Job) -> None:
    """Of all the jobs with its model and items, since only the first of those is asked."""
    alike = (
        each for each in plan.of_kind(job.kind) if all(each.inputs[r] == job.inputs[r] for r in ("model", "items"))
    )
    for own in {digest(each.settings): each for each in alike}.values():
        try:
            _check(own.spec(FlipsSpec), encoder_of(plan, own), plan.input(own, "items").directory)
        except TomflowError as error:
            raise TomflowError(f"params.yaml: probing.steer_along.{own.spec(FlipsSpec).task}: {error}") from error


def _check(spec: FlipsSpec, encoder: Encoder, items: Path) -> None:
    if encoder.layers and (deepest := max(spec.pushing.layers or [1])) > encoder.layers:
        raise TomflowError(f"`layers` has {deepest}, and the model has {encoder.layers} layers.")
    split = split_of(items, spec)
    asked = [_request(each.item, spec) for each in _flat([*split.fitted, *split.held_out])]
    longest_request(encoder, asked)
    token_counts(encoder, spec, split)


def token_counts(encoder: Encoder, spec: FlipsSpec, split: Split) -> list[int]:
    """`tokens` as numbers. A question is as long as the median one, with all that follows it in the prompt."""

    def prompt(item: Item) -> list[int]:
        span = encoder.candidates(_request(item, spec))[0]
        return span.ids[: span.start]

    def from_question(item: Item) -> int:
        own, other = prompt(item), prompt(item.model_copy(update={"question": f"0 {item.question}"}))
        return len(own) - common_length(own, other)

    shortest = min(len(prompt(each.item)) for each in _flat([*split.fitted, *split.held_out]))
    counts = {count for count in spec.pushing.tokens if count != "question"}
    if (most := max(counts, default=0)) > shortest:
        raise TomflowError(f"`tokens` has {most}, and the shortest prompt has {shortest} tokens.")
    if "question" in spec.pushing.tokens:
        usual = median_high(from_question(each.item) for each in _flat(split.fitted))
        counts.add(max(min(usual, shortest, _MOST_OF_A_QUESTION), 1))
    return sorted(counts)


def split_of(folder: Path, spec: FlipsSpec) -> Split:
    shown = as_shown(read_items(folder), spec.asking.options, spec.asking.shuffles, spec.asking.seed)
    items = [shown[place] for place in labelled(shown, spec.label, spec.where)]
    values = two_values(items, spec.label, spec.pushing.values)
    matching = benchmark_named(spec.source, spec.protocol).matching
    stories = aimed_stories(items, spec.label, values, matching, spec.pushing.seed)[: spec.pushing.stories]
    split = Split(values, stories[::2], stories[1::2])
    for part, key in ((split.held_out, "stories"), (split.fitted[: spec.pushing.choosing_stories], "choosing_stories")):
        if absent := {0, 1} - {each.side for story in part for each in story}:
            raise TomflowError(
                f'Too few stories have {spec.label} "{values[min(absent)]}" to both find its direction and test it. '
                f"Raise `{key}`, or give the benchmark more stories."
            )
    return split


def measure(
    backend: "TransformersBackend", encoder: Encoder, spec: FlipsSpec, split: Split, progress: Progress
) -> dict[str, pl.DataFrame]:
    """`search` has every way that was tried, and `answers` what the chosen ones did to the held-out items."""
    pushing, choosing = spec.pushing, split.fitted[: spec.pushing.choosing_stories]
    asker = _Asker(backend, encoder, spec, progress, len(split.fitted) + len(choosing) + len(split.held_out))
    tokens = token_counts(encoder, spec, split)
    means = asker.means(split.fitted, max(tokens))
    directions = Directions(means, pushing.random_directions, pushing.seed)
    layers = sorted(pushing.layers or spread_layers(len(means[0])))

    def tried_on_choosing(ways: Sequence[Way]) -> tuple[dict[Way, float], float]:
        keys, (plain, pushed) = _keys(_flat(choosing)), asker.picks(choosing, directions, ways)
        right = plain == keys[1]
        return search(ways, pushed[..., right], *keys[:, right]), min(right[keys[0] == side].mean() for side in (0, 1))

    shares, accuracy = tried_on_choosing(directions.ways(layers, tokens, pushing.starts, pushing.strengths))
    if pushing.tuning_steps and shares[best(shares)[0]] < _ENOUGH and accuracy > _GUESSING:
        apart = _flat(split.fitted[len(choosing) :] or choosing)
        starts = [Way(0, layer, max(tokens), "own", max(pushing.strengths)) for layer in layers]
        asker.expect(len(starts) * pushing.tuning_steps + len(choosing))
        tuned = [directions.tune(way, pushing.tuning_steps, asker.slope(apart, way)) for way in starts]
        shares |= tried_on_choosing(tuned)[0]
    chosen = best(shares)
    items, (plain, pushed) = _flat(split.held_out), asker.picks(split.held_out, directions, chosen)
    sides, golds, goals = _keys(items)
    unpushed = pl.DataFrame(
        {
            "item_id": [each.item.item_id for each in items],
            "towards": [split.values[1 - side] for side in sides],
            "right": plain == golds,
            "at_goal": plain == goals,
            "against_words": against_words(asker.forks(split.fitted), asker.forks(split.held_out)),
        }
    )
    answers = [
        unpushed.with_columns(draw=pl.lit(way.draw, pl.Int64), changed=pl.Series(changed), kept=pl.Series(kept))
        for way, changed, kept in zip(chosen, *outcomes(pushed, sides, golds, goals), strict=True)
    ]
    tried = [
        way._asdict() | {"cosine": directions.cosine(way), "flipped": share, "chosen": way in chosen}
        for way, share in shares.items()
    ]
    counts = {"n_fitted": len(split.fitted), "n_choosing": len(choosing), "n_held_out": len(split.held_out)}
    return {
        "search": pl.DataFrame([row | counts for row in tried], schema_overrides={"cosine": pl.Float64}),
        "answers": pl.concat(answers),
    }


class _Asker:
    def __init__(
        self, backend: "TransformersBackend", encoder: Encoder, spec: FlipsSpec, progress: Progress, total: int
    ) -> None:
        self._backend, self._encoder, self._spec = backend, encoder, spec
        self._progress, self._done, self._total = progress, 0, total

    def means(self, stories: Sequence[list[Aimed]], tokens: int) -> np.ndarray:
        sums: list[np.ndarray | float] = [0.0, 0.0]
        for items, spans in self._chunks(stories):
            prompts = [own[0].ids[: own[0].start] for own in spans]
            for each, states in zip(items, self._backend.endings(prompts, tokens), strict=True):
                require_finite(states)
                sums[each.side] = sums[each.side] + states.astype(float)
        counts = np.bincount([each.side for each in _flat(stories)])
        return np.array([total / count for total, count in zip(sums, counts, strict=True)])

    def picks(
        self, stories: Sequence[list[Aimed]], directions: Directions, ways: Sequence[Way]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The option that each item gets without a push, and as (ways, 3, items) at each way's steps."""
        steps = [Way(0, 1, 1, "own", 0.0), *(step for way in ways for step in way.steps())]
        rows = {step: row for row, step in enumerate(dict.fromkeys(steps))}
        by_side, picks = [[directions.push(step, side) for step in rows] for side in (0, 1)], []
        for items, spans in self._chunks(stories):
            scores: dict[int, np.ndarray] = {}
            for side in {each.side for each in items}:
                places = [place for place, each in enumerate(items) if each.side == side]
                asked = [span for place in places for span in spans[place]]
                together = self._backend.pushed_scores(asked, by_side[side])
                ends = np.cumsum([len(spans[place]) for place in places])
                scores |= dict(zip(places, np.split(together, ends[:-1], axis=1), strict=True))
            picks += [[self._pick(each, logprobs) for logprobs in scores[place]] for place, each in enumerate(items)]
        table = np.array(picks).T[[rows[step] for step in steps]]
        return table[0], table[1:].reshape(len(ways), 3, -1)

    def expect(self, more: int) -> None:
        self._total += more

    def slope(self, items: Sequence[Aimed], way: Way) -> Callable[[np.ndarray], np.ndarray]:
        """Towards the goals of a new sample of the items at each call."""
        from tomflow_models.push_slopes import Contest

        def contest(each: Aimed) -> Contest:
            spans = self._encoder.candidates(_request(each.item, self._spec))
            gold = each.item.options.index(each.item.answer)
            return Contest(spans[each.goal], spans[gold], (1 - 2 * each.side) * way.strength)

        def at(vectors: np.ndarray) -> np.ndarray:
            self._done += 1
            self._progress(self._done, self._total)
            sample = rng.sample(items, min(_ITEMS_IN_A_STEP, len(items)))
            return self._backend.push_slope(list(map(contest, sample)), way.layer, vectors)

        rng = random.Random(self._spec.pushing.seed)
        return at

    def forks(self, stories: Sequence[list[Aimed]]) -> list[Fork]:
        items = _flat(stories)
        options = (self._encoder.candidates(_request(each.item, self._spec)) for each in items)
        keys = zip(options, *_keys(items).tolist(), strict=True)
        return [Fork.between(side, spans[gold].ids, spans[goal].ids) for spans, side, gold, goal in keys]

    def _pick(self, each: Aimed, logprobs: np.ndarray) -> int:
        """A push that makes the states overflow gives no answer either."""
        top = likeliest(each.item, self._spec.asking, logprobs.tolist()) if np.isfinite(logprobs).all() else []
        return top[0] if len(top) == 1 else _TIE

    def _chunks(self, stories: Sequence[list[Aimed]]) -> Iterator[tuple[list[Aimed], list[list[Span]]]]:
        for first in range(0, len(stories), _STORIES_AT_ONCE):
            items = _flat(chunk := stories[first : first + _STORIES_AT_ONCE])
            yield items, [self._encoder.candidates(_request(each.item, self._spec)) for each in items]
            self._done += len(chunk)
            self._progress(self._done, self._total)


def _request(item: Item, spec: FlipsSpec) -> Request:
    """Its options are in their order already."""
    return requests("", [item], spec.asking.model_copy(update={"shuffles": 0}), plain=True)[0]


def _flat(stories: Sequence[list[Aimed]]) -> list[Aimed]:
    return [each for story in stories for each in story]


def _keys(items: Sequence[Aimed]) -> np.ndarray:
    """Their sides, golds and goals."""
    return np.array([(each.side, each.item.options.index(each.item.answer), each.goal) for each in items]).T
