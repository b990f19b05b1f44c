"""The tables as a reader sees them, on the page and in LaTeX. The CSV files hold every column, unrounded."""

from dataclasses import dataclass

import polars as pl

from tomflow_report import probe_tables
from tomflow_report.cells import Cell, Layout, Row, named_test, p_of, plain, rounded, with_interval
from tomflow_report.wording import estimate


@dataclass(frozen=True)
class Shown:
    text: list[str]
    numbers: list[str]
    """The headings of the columns of each kind."""
    rows: list[tuple[list[str], list[str]]]
    notes: list[str]


def _score(row: Row) -> str:
    return estimate(row["value"], row["ci_low"], row["ci_high"], signed=False) + "‡" * bool(row["withheld"])


def _effect(row: Row) -> str:
    return estimate(row["effect"], row["ci_low"], row["ci_high"]) + "‡" * bool(row["withheld"])


def _words(row: Row) -> str | None:
    return None if row["words"] is None else f"{row['words']:+z.1f}"


_PAIR = {"Condition": plain("condition"), "Against": plain("baseline"), "Test": named_test}
_EFFECT: dict[str, Cell] = {"Effect": _effect}
_PARTS = {"Ability": with_interval("ability", "ability_"), "Habit": with_interval("habit", "habit_")}
_TESTED = {"p": p_of("p_value"), "Holm p": p_of("p_adjusted")}
_SIZES = {"Items": plain("n_items"), "Stories": plain("n_clusters")}
_SCORE = {
    "Score": _score,
    "By habit": rounded("habit_score"),
    "Blind rule": rounded("blind_score"),
    **_SIZES,
    "Unread": lambda row: row["n_unparsed"] + row["n_truncated"],
}
_CHECKPOINT = {"Checkpoint": plain("checkpoint")}

_LAYOUTS: dict[str, Layout] = {
    **probe_tables.LAYOUTS,
    "claims": (
        {
            "Claim": plain("claim"),
            **_PAIR,
            "Expected": lambda row: row["expect"].replace("_", " "),
            "Outcome": plain("outcome"),
        },
        {
            **_EFFECT,
            **_PARTS,
            "Log-odds": with_interval("logit", "logit_"),
            "Holm p, moved": p_of("p_moved_adjusted"),
            "Margin": lambda row: f"{row['margin']:g}" + " SD" * (row["scale"] != "raw"),
            "Holm p, within": p_of("p_within_adjusted"),
            "Holm p, beyond": p_of("p_beyond_adjusted"),
        },
    ),
    "effects": (
        {**_PAIR, "What moved": plain("moved")},
        {
            "From": rounded("baseline_score"),
            **_EFFECT,
            "Holm p": p_of("p_adjusted"),
            **_PARTS,
            "Holm p, ability": lambda row: None if row["ability"] is None else p_of("p_moved_adjusted")(row),
            "Equivalence p": p_of("p_equivalence"),
            **_SIZES,
        },
    ),
    "steered": (
        _PAIR,
        {
            "From": rounded("baseline_score"),
            **_EFFECT,
            **_TESTED,
            **_PARTS,
            "Equivalence p": p_of("p_equivalence"),
            **_SIZES,
        },
    ),
    "beliefs": (
        {"Condition": plain("condition"), "Test": named_test, "Note": plain("note")},
        {
            "True belief": rounded("true_belief"),
            "False belief": rounded("false_belief"),
            "Both right": rounded("both_right"),
            "d-prime": with_interval("d_prime", "d_prime_"),
            "Criterion": with_interval("criterion", "criterion_"),
            "Pairs": plain("n_pairs"),
        },
    ),
    "belief_changes": (
        {"Condition": plain("condition"), "Test": named_test},
        {
            "Change in d-prime": with_interval("d_prime_change", "d_prime_change_"),
            "Change in criterion": with_interval("criterion_change", "criterion_change_"),
        },
    ),
    "reliability": (
        {"Test": named_test},
        {
            "Of the score": with_interval("reliability", "reliability_", signed=False),
            "Of ability": with_interval("ability_reliability", "ability_reliability_", signed=False),
            "Checkpoints": plain("n_checkpoints"),
            **_SIZES,
        },
    ),
    "habits": (
        {**_CHECKPOINT, "Test": named_test, "Leans to": plain("habit_name")},
        {"How often": lambda row: f"{row['habit_share']:.0%}"},
    ),
    "power": (
        _PAIR,
        {
            "Detectable": rounded("detectable"),
            "In ability": rounded("ability_detectable"),
            "Items": plain("n_items"),
            "Seeds": plain("n_seeds"),
            "Items needed": plain("n_items_needed"),
            "Seeds needed": plain("n_seeds_needed"),
        },
    ),
    "interactions": (
        {
            "Condition": plain("condition"),
            "Against": plain("baseline"),
            "Domains": lambda row: f"{row['domain']} minus {row['other_domain']}",
            "Tests": plain("benchmarks"),
            "Scale": plain("scale"),
            "Holds": lambda row: "yes" if row["holds"] else "no",
        },
        {"Interaction": with_interval("effect"), **_TESTED},
    ),
    "formats": (
        {**_PAIR, "What changed": plain("reading")},
        {
            "By likelihood": with_interval("likelihood", "likelihood_"),
            "Of that, ability": _PARTS["Ability"],
            "By generation": lambda row: (
                "withheld" if row["withheld"] else with_interval("generation", "generation_")(row)
            ),
            "Unread": rounded("unread", signed=True),
            "Words": _words,
        },
    ),
    "people": (
        {
            "Group": plain("group"),
            "Test": lambda row: named_test(row | {"metric": None}),
            "Condition": plain("condition"),
        },
        {
            "People": with_interval("gain", "gain_"),
            "n": plain("n_participants"),
            "Published model": rounded("published_model", signed=True),
            "This study": lambda row: "withheld" if row["withheld"] else with_interval("change", "change_")(row),
            "Of that, ability": _PARTS["Ability"],
            "Difference from people": lambda row: None if row["withheld"] else with_interval("difference")(row),
            "Holm p": p_of("p_adjusted"),
        },
    ),
    "curves": (
        {"Condition": plain("condition"), "Test": named_test},
        {"Steps": lambda row: f"{row['steps_trained']:g}", **_EFFECT, **_PARTS},
    ),
    "templates": ({**_PAIR, "Template": plain("template")}, _EFFECT | _PARTS),
    "rewrites": (
        {"Condition": plain("condition"), "Test": named_test, "Original": plain("original")},
        {"Difference": _effect, **_TESTED, **_PARTS, **_SIZES},
    ),
    "scores": ({**_CHECKPOINT, "Test": named_test}, _SCORE),
    "breakdowns": (
        {**_CHECKPOINT, "Test": named_test, "Items with": lambda row: f"{row['tag']}: {row['level']}"},
        _SCORE,
    ),
    "agreement": (
        {
            "Scorer": plain("judge"),
            "Kind": plain("grader"),
            "Against": plain("scored_by"),
            "Test": plain("benchmark"),
        },
        {"Kappa": with_interval("kappa", signed=False), "Answers": plain("n_answers")},
    ),
    "references": (
        {"Test": named_test, "Who": plain("who"), "Items": plain("items"), "Source": plain("source")},
        {"Score": rounded("value")},
    ),
    "official": (
        {**_CHECKPOINT, "Test": named_test, "Key": plain("key")},
        {"Value": lambda row: None if row["value"] is None else f"{row['value']:g}"},
    ),
    "training": (
        _CHECKPOINT,
        {
            "Examples given": plain("n_given"),
            "Trained on": plain("n_trained"),
            "Held out": plain("n_held_out"),
            "Tokens in an epoch": plain("n_tokens"),
            "Of answers": plain("n_answer_tokens"),
            "Steps": plain("n_steps"),
            "Step kept": plain("step"),
        },
    ),
    "overlap": (
        {"Arm": plain("arm"), "Searched for": lambda row: f"the {row['kind']} {row['against']}"},
        {
            "Stories": plain("n_stories"),
            "Copied": plain("n_copied"),
            "Closest match": lambda row: f"{row['closest']:.2f}",
        },
    ),
}
_NOTES = {
    "†": "Tested on a source that one side was trained on. This shows that training worked, not that it transfers.",
    "‡": "The judge is not trusted: it fails its control, or may agree too little with people.",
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
