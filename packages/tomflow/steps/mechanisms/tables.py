"""The share that each patch restores, the share of training's gain in each band of layers, and what follows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
import polars as pl

from tomflow.runtime.features import Step, Table
from tomflow.runtime.labels import Label
from tomflow.runtime.task import Task
from tomflow.steps.mechanisms.plan import PATCHING, SWITCHING
from tomflow.steps.stats.evidence import Evidence
from tomflow_benchmarks.story_spans import LAST, STORY
from tomflow_report.cells import Columns, p_of, plain, rounded, with_interval
from tomflow_stats.comparison import Row, columns, interval_cells, with_intervals
from tomflow_stats.effects import holm
from tomflow_stats.shares import Sample

LEAST_GAP = 0.1
"""In log-odds. A gap or a gain must be clearly larger before any share of it is given."""
LEAST_SHARE = 0.01
"""A lead must be clearly larger. Rounding alone can open a smaller one, and do so in every story."""
PLACED, SPREAD, NOT_PLACED, NO_GAP, NO_GAIN = "placed", "spread", "not placed", "nothing to restore", "no gain"
ABOVE, NOT_SHOWN, TRIVIAL = "above controls", "not shown", "by construction"
_CONTROLS = ("irrelevant", "random")

_WHOSE = columns(pl.String, "condition checkpoint benchmark")
_SIZES = columns(pl.Int64, "n_pairs n_clusters n_seeds")
_MECHANISMS = (
    _WHOSE
    | columns(pl.Float64, "true_log_odds false_log_odds both_right")
    | with_intervals("gap")
    | {"verdict": pl.String, "placed": pl.Boolean}
    | columns(pl.Int64, "in_story_until out_of_story_by at_last_token_by n_layers")
    | with_intervals("gain")
    | columns(pl.String, "adapter_verdict main_layers contributing_layers")
    | _SIZES
    | {"n_left_out": pl.Int64, "left_out": pl.String}
)
_PATCHING = (
    _WHOSE
    | {"layer": pl.Int64, "span": pl.String}
    | with_intervals("share irrelevant random restored")
    | columns(pl.Float64, "into_true into_false p_value p_adjusted")
    | {"above_controls": pl.Boolean, "verdict": pl.String}
    | _SIZES
)
_ADAPTER_LAYERS = (
    _WHOSE
    | {"layers": pl.String, "first_layer": pl.Int64, "last_layer": pl.Int64}
    | with_intervals("lost kept")
    | columns(pl.Float64, "lost_p_adjusted kept_p_adjusted")
    | columns(pl.Boolean, "contributes helps_alone holds_most")
    | columns(pl.Float64, "gap_without gap_alone both_right_without both_right_alone")
    | _SIZES
)


def _shown(**headings: str) -> Columns:
    return {heading.replace("_", " "): with_interval(name, f"{name}_") for heading, name in headings.items()}


def whose(row: Row) -> str:
    return str(row["checkpoint"] or f"{row['condition']}, over {row['n_seeds']} seeds")


def _handover(row: Row) -> object:
    return f"between layers {row['in_story_until']} and {row['out_of_story_by']}" if row["placed"] else row["verdict"]


def _main_layers(row: Row) -> object:
    return row["main_layers"] if row["adapter_verdict"] == PLACED else row["adapter_verdict"]


_NAMES: Columns = {"Checkpoint": whose, "Test": plain("benchmark")}
TABLES = (
    Table(
        "mechanisms",
        _MECHANISMS,
        _NAMES | {"Leaves the story": _handover, "Gain rests on layers": _main_layers},
        _shown(Gap="gap", Gain="gain") | {"Both right": rounded("both_right"), "Pairs": plain("n_pairs")},
        words={"verdict": (PLACED, NOT_PLACED, NO_GAP), "adapter_verdict": (PLACED, SPREAD, NOT_PLACED, NO_GAIN)},
    ),
    Table(
        "patching",
        _PATCHING,
        _NAMES | {"Span": plain("span"), "Verdict": plain("verdict")},
        {"Layer": plain("layer")}
        | _shown(Share_restored="share", Irrelevant_change="irrelevant", Random_span="random")
        | {"Corrected p": p_of("p_adjusted")},
        words={"verdict": (ABOVE, NOT_SHOWN, TRIVIAL, NO_GAP)},
    ),
    Table(
        "adapter_layers",
        _ADAPTER_LAYERS,
        _NAMES | {"Layers": plain("layers")},
        _shown(Lost_without="lost", Kept_alone="kept")
        | {"Both right without": rounded("both_right_without"), "Both right alone": rounded("both_right_alone")}
        | {"Corrected p, lost": p_of("lost_p_adjusted"), "Corrected p, kept": p_of("kept_p_adjusted")},
    ),
)


@dataclass(frozen=True)
class Runs:
    """The log-odds of the true belief's answer after each twin, as (seeds, pairs)."""

    true: np.ndarray
    false: np.ndarray

    @property
    def gap(self) -> np.ndarray:
        """A habit of answering moves both alike, and leaves this as it is."""
        return np.asarray(self.true - self.false)

    @property
    def both_right(self) -> float:
        return float(np.mean((self.true > 0) & (self.false < 0)))


Cells = Mapping[tuple[Any, ...], Runs]


def tables(task: Task, evidence: Evidence) -> dict[str, pl.DataFrame]:
    summaries, details = defaultdict[tuple[Any, ...], Row](dict), defaultdict[str, list[Row]](list)
    for step, name, keys, estimate in (
        (PATCHING, "patching", ("source", "layer", "span"), patching_rows),
        (SWITCHING, "adapter_layers", ("trained", "first_layer", "last_layer"), adapter_rows),
    ):
        stored, left_out = (task.tables(step.kind, table) for table in ("log_odds", "left_out"))
        for names, jobs in _groups(step, task, evidence):
            pairs, cells = _cells([stored[job] for job in jobs], keys)
            clusters = np.array([evidence.groupings[names["benchmark"]].clusters[pair] for pair in pairs])
            sample = Sample(clusters, jobs, evidence.stats.confidence)
            about = names | {"n_pairs": len(pairs), "n_clusters": sample.n_clusters, "n_seeds": len(jobs)}
            summary, rows = estimate(cells, sample)
            details[name] += [about | row for row in rows]
            reasons = left_out[jobs[0]].rows()
            summary["n_left_out"] = sum(count for _, count in reasons)
            summary["left_out"] = "; ".join(f"{count} because {reason}" for reason, count in reasons) or None
            summaries[*names.values()] = about | summary | summaries[*names.values()]
    details["mechanisms"] = list(summaries.values())
    return {table.name: pl.DataFrame(details[table.name], schema=table.schema) for table in TABLES}


def _groups(step: Step, task: Task, evidence: Evidence) -> Iterator[tuple[Row, list[str]]]:
    """The job of each checkpoint alone, and before those the jobs of all a condition's seeds, if it has several."""
    seeds, jobs = defaultdict[str, list[Label]](list), task.sources(step.kind)
    for label in evidence.spec.checkpoints if jobs else ():
        seeds[label.condition].append(label)
    for benchmark in evidence.benchmarks:
        for condition, labels in seeds.items():
            own = {label.name: job for label in labels if (job := f"{label.name}.{benchmark}") in jobs}
            if len(own) > 1:
                yield {"condition": condition, "checkpoint": None, "benchmark": benchmark}, list(own.values())
            for checkpoint, job in own.items():
                yield {"condition": condition, "checkpoint": checkpoint, "benchmark": benchmark}, [job]


def _cells(seeds: Sequence[pl.DataFrame], keys: Sequence[str]) -> tuple[list[str], Cells]:
    """The seeds of one model have one tokenizer, and so the same pairs in the same order."""
    pairs = seeds[0]["pair"].unique(maintain_order=True).to_list()
    parts = [table.partition_by(*keys, as_dict=True) for table in seeds]
    shared = [key for key in parts[0] if all(key in own for own in parts)]
    assert all(own[shared[0]]["pair"].to_list() == pairs for own in parts)
    return pairs, {
        key: Runs(*(np.stack([own[key][side].to_numpy() for own in parts]) for side in ("true", "false")))
        for key in shared
    }


def patching_rows(cells: Cells, sample: Sample) -> tuple[Row, list[Row]]:
    """The summary, and a row for each layer and span. `cells` are by source, layer and span."""
    whole = cells["none", None, None]
    places = [(layer, span) for source, layer, span in cells if source == "twin"]
    top, has_gap, gap = max(layer for layer, _ in places), _is_clear(whole.gap, sample), whole.gap
    # A patch moves each run towards the other, so the two directions together close twice what one restores.
    restored = {key: (gap - runs.gap) / 2 for key, runs in cells.items()}
    rows = []
    for layer, span in places:
        own, controls = restored["twin", layer, span], {name: restored[name, layer, span] for name in _CONTROLS}
        row = {"layer": layer, "span": span, "p_value": None, **interval_cells("restored", *sample.mean(own))}
        patched = cells["twin", layer, span]
        row |= {"into_true": float(patched.true.mean()), "into_false": float(patched.false.mean())}
        for name, part in ({"share": own} | controls).items() if has_gap else ():
            row |= interval_cells(name, *sample.share(part, gap))
        if has_gap and 0 < layer < top:
            leads = [own, *(own - control for control in controls.values())]
            row["p_value"] = max(sample.p_above_zero(lead - LEAST_SHARE * gap) or 0.0 for lead in leads)
        rows.append(row)
    for row, p in zip(rows, holm([row["p_value"] for row in rows]), strict=True):
        above = _passes(p, sample)
        verdict = NO_GAP if not has_gap else TRIVIAL if p is None else ABOVE if above else NOT_SHOWN
        row |= {"p_adjusted": p, "above_controls": above, "verdict": verdict}
    summary = _of_whole(whole, sample) | {"n_layers": top, "verdict": NO_GAP, "placed": False}
    if has_gap:
        summary |= _placing({key[1:]: part for key, part in restored.items() if key[0] == "twin"}, gap, rows, sample)
    return summary, rows


def _placing(restored: Mapping[tuple[Any, ...], np.ndarray], gap: np.ndarray, rows: list[Row], sample: Sample) -> Row:
    """What the story does not restore, the question and the last token do. So half is where the balance tips.

    The story holds all of the gap in the embedding and none after the last layer, in any model. That places nothing.
    """
    *inner, top = sorted({row["layer"] for row in rows} - {0})
    above = {(row["layer"], row["span"]) for row in rows if row["above_controls"]}
    tests = [(layer, span) for layer in inner for span in (STORY, LAST)]
    leads = [restored[test] - gap / 2 for test in tests]
    p_values = holm([sample.p_above_zero(lead * np.sign(lead.mean())) for lead in leads])
    sides = {test: np.sign(d.mean()) * _passes(p, sample) for test, d, p in zip(tests, leads, p_values, strict=True)}

    def holds_most(layer: int, span: str) -> bool:
        return sides[layer, span] > 0 and (layer, span) in above

    out = min(takewhile(lambda layer: sides[layer, STORY] < 0, reversed(inner)), default=top)
    until = max((layer for layer in inner if layer < out and holds_most(layer, STORY)), default=0)
    if (until, out) == (0, top):
        return {"verdict": NOT_PLACED}
    arrived = min(takewhile(lambda layer: holds_most(layer, LAST), reversed(inner)), default=top)
    layers = {"in_story_until": until, "out_of_story_by": out, "at_last_token_by": arrived}
    return {"verdict": PLACED, "placed": True} | layers


def adapter_rows(cells: Cells, sample: Sample) -> tuple[Row, list[Row]]:
    """The summary, and a row for each band. `cells` are by what is trained, and the band's first and last layer."""
    after, before = cells["all", None, None], cells["none", None, None]
    gain, rows, parts = after.gap - before.gap, list[Row](), dict[tuple[int, str], np.ndarray]()
    has_gain, bands = _is_clear(gain, sample), [key[1:] for key in cells if key[0] == "alone"]
    for number, (first, last) in enumerate(bands):
        row: Row = {"layers": _band_name(first, last), "first_layer": first, "last_layer": last}
        without, alone = cells["without", first, last], cells["alone", first, last]
        for name, runs in (("without", without), ("alone", alone)):
            row |= {f"gap_{name}": float(runs.gap.mean()), f"both_right_{name}": runs.both_right}
        for name, part in (("lost", after.gap - without.gap), ("kept", alone.gap - before.gap)) if has_gain else ():
            row |= interval_cells(name, *sample.share(part, gain))
            if bands[1:]:  # A single band holds the whole gain in any model.
                parts[number, name] = part
        rows.append(row)

    def beyond(share: float) -> dict[tuple[int, str], float | None]:
        return dict(zip(parts, holm([sample.p_above_zero(p - share * gain) for p in parts.values()]), strict=True))

    some, most = beyond(LEAST_SHARE), beyond(0.5)
    for number, row in enumerate(rows):
        for name, verdict in (("lost", "contributes"), ("kept", "helps_alone")):
            row |= {f"{name}_p_adjusted": (p := some.get((number, name))), verdict: _passes(p, sample)}
        row["holds_most"] = any(_passes(most.get((number, name)), sample) for name in ("lost", "kept"))
    contributing, main = ([row for row in rows if row[verdict]] for verdict in ("contributes", "holds_most"))
    # In a chain, every link loses most of the gain. That places nothing.
    is_chain = len(main) > len(rows) / 2
    all_small = bool(parts) and all(_passes(sample.p_above_zero(gain / 2 - part), sample) for part in parts.values())
    verdict = SPREAD if is_chain or all_small else PLACED if main else NOT_PLACED
    summary = _of_whole(after, sample) | interval_cells("gain", *sample.mean(gain)) | {"n_layers": bands[-1][1]}
    summary["adapter_verdict"] = verdict if has_gain else NO_GAIN
    return summary | {"contributing_layers": _listed(contributing), "main_layers": _listed(main)}, rows


def _band_name(first: int, last: int) -> str:
    return "embeddings and head" if not last else str(first) if first == last else f"{first} to {last}"


def _listed(bands: list[Row]) -> str | None:
    return ", ".join(band["layers"] for band in bands) or None


def _of_whole(runs: Runs, sample: Sample) -> Row:
    means = {"true_log_odds": float(runs.true.mean()), "false_log_odds": float(runs.false.mean())}
    return means | {"both_right": runs.both_right} | interval_cells("gap", *sample.mean(runs.gap))


def _is_clear(whole: np.ndarray, sample: Sample) -> bool:
    return _passes(sample.p_above_zero(whole - LEAST_GAP), sample)


def _passes(p_value: float | None, sample: Sample) -> bool:
    return p_value is not None and p_value < 1 - sample.confidence
