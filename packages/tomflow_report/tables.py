"""The tables as a reader sees them, on the page and in LaTeX. The CSV files hold every column, unrounded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from tomflow_report.wording import estimate, metric_name, number, p_value

Row = dict[str, Any]
Cell = Callable[[Row], object]


@dataclass(frozen=True)
class Shown:
    text: list[str]
    numbers: list[str]
    """The headings of the columns of each kind."""
    rows: list[tuple[list[str], list[str]]]
    notes: list[str]


def _plain(name: str) -> Cell:
    return lambda row: row[name]


def _with_interval(name: str, prefix: str = "", *, signed: bool = True) -> Cell:
    return lambda row: (
        None
        if row[name] is None
        else estimate(row[name], row[f"{prefix}ci_low"], row[f"{prefix}ci_high"], signed=signed)
    )


def _number(name: str, *, signed: bool = False) -> Cell:
    return lambda row: None if row[name] is None else number(row[name], signed=signed)


def _p(name: str) -> Cell:
    return lambda row: "withheld" if row.get("withheld") else None if row[name] is None else p_value(row[name])


def _test(row: Row) -> str:
    name: str = (
        row["benchmark"] + (f" minus {row['minus']}" if row.get("minus") else "") + "†" * bool(row.get("same_source"))
    )
    return f"{name} ({metric_name(row['metric'])})" if row.get("metric") else name


def _score(row: Row) -> str:
    return estimate(row["value"], row["ci_low"], row["ci_high"], signed=False) + "‡" * bool(row["withheld"])


def _effect(row: Row) -> str:
    return estimate(row["effect"], row["ci_low"], row["ci_high"]) + "‡" * bool(row["withheld"])


def _words(row: Row) -> str | None:
    return None if row["words"] is None else f"{row['words']:+z.1f}"


_PAIR = {"Condition": _plain("condition"), "Against": _plain("baseline"), "Test": _test}
_EFFECT: dict[str, Cell] = {"Effect": _effect}
_TESTED = {"p": _p("p_value"), "Holm p": _p("p_adjusted")}
_SIZES = {"Items": _plain("n_items"), "Stories": _plain("n_clusters")}
_SCORE = {"Score": _score, **_SIZES, "Unread": lambda row: row["n_unparsed"] + row["n_truncated"]}
_CHECKPOINT = {"Checkpoint": _plain("checkpoint")}

_LAYOUTS: dict[str, tuple[dict[str, Cell], dict[str, Cell]]] = {
    "claims": (
        {
            "Claim": _plain("claim"),
            **_PAIR,
            "Expected": lambda row: row["expect"].replace("_", " "),
            "Outcome": _plain("outcome"),
        },
        {
            **_EFFECT,
            "Holm p": _p("p_adjusted"),
            "Margin": lambda row: f"{row['margin']:g}" + " SD" * (row["scale"] != "raw"),
            "Holm p, within": _p("p_within_adjusted"),
            "Holm p, beyond": _p("p_beyond_adjusted"),
        },
    ),
    "effects": (
        _PAIR,
        {"From": _number("baseline_score"), **_EFFECT, **_TESTED, "Equivalence p": _p("p_equivalence"), **_SIZES},
    ),
    "power": (
        _PAIR,
        {
            "Detectable": _number("detectable"),
            "Items": _plain("n_items"),
            "Seeds": _plain("n_seeds"),
            "Items needed": _plain("n_items_needed"),
            "Seeds needed": _plain("n_seeds_needed"),
        },
    ),
    "interactions": (
        {
            "Condition": _plain("condition"),
            "Against": _plain("baseline"),
            "Domains": lambda row: f"{row['domain']} minus {row['other_domain']}",
            "Tests": _plain("benchmarks"),
            "Scale": _plain("scale"),
        },
        {"Interaction": _with_interval("effect"), **_TESTED},
    ),
    "formats": (
        {**_PAIR, "What changed": _plain("reading")},
        {
            "By likelihood": _with_interval("likelihood", "likelihood_"),
            "By generation": lambda row: (
                "withheld" if row["withheld"] else _with_interval("generation", "generation_")(row)
            ),
            "Unread": _number("unread", signed=True),
            "Words": _words,
        },
    ),
    "people": (
        {"Group": _plain("group"), "Test": lambda row: _test(row | {"metric": None}), "Condition": _plain("condition")},
        {
            "People": _with_interval("gain", "gain_"),
            "n": _plain("n_participants"),
            "Published model": _number("published_model", signed=True),
            "This study": lambda row: "withheld" if row["withheld"] else _with_interval("change", "change_")(row),
            "Difference from people": lambda row: None if row["withheld"] else _with_interval("difference")(row),
            "Holm p": _p("p_adjusted"),
        },
    ),
    "curves": (
        {"Condition": _plain("condition"), "Test": _test},
        {"Steps": lambda row: f"{row['steps_trained']:g}", **_EFFECT},
    ),
    "templates": ({**_PAIR, "Template": _plain("template")}, _EFFECT),
    "rewrites": (
        {"Condition": _plain("condition"), "Test": _test, "Original": _plain("original")},
        {"Difference": _effect, **_TESTED, **_SIZES},
    ),
    "scores": ({**_CHECKPOINT, "Test": _test}, _SCORE),
    "breakdowns": ({**_CHECKPOINT, "Test": _test, "Items with": lambda row: f"{row['tag']}: {row['level']}"}, _SCORE),
    "probes": (
        {**_CHECKPOINT, "Task": _plain("task")},
        {
            "Layer": _plain("layer"),
            "Accuracy": _with_interval("accuracy", signed=False),
            "Control": _with_interval("control_accuracy", "control_", signed=False),
        },
    ),
    "agreement": (
        {
            "Scorer": _plain("judge"),
            "Kind": _plain("grader"),
            "Against": _plain("scored_by"),
            "Test": _plain("benchmark"),
        },
        {"Kappa": _with_interval("kappa", signed=False), "Answers": _plain("n_answers")},
    ),
    "references": (
        {"Test": _test, "Who": _plain("who"), "Items": _plain("items"), "Source": _plain("source")},
        {"Score": _number("value")},
    ),
    "official": (
        {**_CHECKPOINT, "Test": _test, "Key": _plain("key")},
        {"Value": lambda row: None if row["value"] is None else f"{row['value']:g}"},
    ),
    "training": (
        _CHECKPOINT,
        {
            "Examples given": _plain("n_given"),
            "Trained on": _plain("n_trained"),
            "Held out": _plain("n_held_out"),
            "Tokens in an epoch": _plain("n_tokens"),
            "Of answers": _plain("n_answer_tokens"),
            "Steps": _plain("n_steps"),
            "Step kept": _plain("step"),
        },
    ),
    "overlap": (
        {"Arm": _plain("arm"), "Searched for": lambda row: f"the {row['kind']} {row['against']}"},
        {
            "Stories": _plain("n_stories"),
            "Copied": _plain("n_copied"),
            "Closest match": lambda row: f"{row['closest']:.2f}",
        },
    ),
}
_NOTES = {
    "†": "Tested on a source that one side was trained on. This shows that training worked, not that it transfers.",
    "‡": "The judge agrees too little with people.",
}


def shown(name: str, table: pl.DataFrame) -> Shown:
    """A column that is empty throughout is left out."""
    rows, kinds = table.to_dicts(), []
    for layout in _LAYOUTS[name]:
        cells = {heading: [cell(row) for row in rows] for heading, cell in layout.items()}
        kinds.append({heading: values for heading, values in cells.items() if any(each is not None for each in values)})
    lines = [
        ([_text(values[n]) for values in kinds[0].values()], [_text(values[n]) for values in kinds[1].values()])
        for n in range(len(rows))
    ]
    printed = "".join(cell for line in lines for cells in line for cell in cells)
    return Shown(
        list(kinds[0]), list(kinds[1]), lines, [f"{mark} {note}" for mark, note in _NOTES.items() if mark in printed]
    )


def _text(value: object) -> str:
    return "" if value is None else str(value)
