"""The columns of the tables of probes, steering, indicator phrases and written vignettes."""

from tomflow_report.cells import Cell, Layout, Row, named_test, p_of, plain, rounded, with_interval
from tomflow_report.wording import MEASURES

_BASES = {
    "search": "the search",
    "stated": "the study file",
    "all_coherent": "the largest tried",
    "none_coherent": "the smallest tried, which is not coherent",
    "blind_judge": "the fallback",
}


def _short(name: str, sign: str = "") -> Cell:
    return lambda row: None if row[name] is None else f"{row[name]:{sign}.3g}"


def _measure(row: Row) -> str:
    name: str = row["measure"]
    return MEASURES.get(name) or f"Words of {name.removeprefix('words_of_')} in 100"


_CHECKPOINT = {"Checkpoint": plain("checkpoint")}
_TASK = {"Task": plain("task"), "Only": plain("level")}
_PROBE = {
    "Layer": plain("layer"),
    "Accuracy": with_interval("accuracy", signed=False),
    "Control": with_interval("control_accuracy", "control_", signed=False),
}
LAYOUTS: dict[str, Layout] = {
    "probes": (_CHECKPOINT | _TASK, _PROBE),
    "layers": (
        _CHECKPOINT | _TASK | {"Beats its control": lambda row: "yes" if row["found"] else "not shown"},
        _PROBE | {"Stories": plain("n_clusters")},
    ),
    "representations": (
        {"Condition": plain("condition"), **_TASK, "Test": named_test, "What changed": plain("reading")},
        {"In the probe": with_interval("probe", "probe_"), "In the score": with_interval("score", "score_")},
    ),
    "directions": (
        _CHECKPOINT | {"Direction": plain("direction"), "Chosen by": lambda row: _BASES[row["basis"]]},
        {
            "Layer": plain("layer"),
            "Coefficient": _short("coefficient"),
            "Norm": lambda row: f"{row['norm']:.1f}",
            "Types' cosine": rounded("mean_cosine"),
            "Least": rounded("least_cosine"),
            "Spread": rounded("length_spread"),
            "To contrast": rounded("cosine_with_contrast"),
        },
    ),
    "coherence": (
        _CHECKPOINT | {"Texts": lambda row: "with shuffled words" if row["scrambled"] else "as written"},
        {"Coefficient": _short("coefficient", "+"), "Coherence": _short("coherence"), "Unjudged": plain("n_unjudged")},
    ),
    "doses": (
        {
            "Condition": plain("condition"),
            "Measure": _measure,
            "Direction": plain("direction"),
            "Against": plain("against"),
        },
        {
            "Dose": _short("dose", "+"),
            "From": rounded("baseline_value"),
            "Change": with_interval("effect"),
            "Holm p": p_of("p_adjusted"),
            "Stories": plain("n_clusters"),
        },
    ),
    "indicators": (
        _CHECKPOINT,
        {
            "Distance": _short("threshold"),
            "Overlap": with_interval("overlap", signed=False),
            "With other states": rounded("control"),
            "Phrases for a state": _short("phrases_per_state"),
            "States": plain("n_states"),
            "Unanswered": plain("n_unanswered"),
        },
    ),
    "regression": (
        {
            "Test": named_test,
            "Without": plain("left_out"),
            "Predictor": lambda row: row["predictor"] and row["predictor"].replace("_", " "),
            "No fit": plain("note"),
        },
        {
            "Distance": _short("threshold"),
            "Beta": with_interval("beta"),
            "p": p_of("p_value"),
            "Variance explained": rounded("r_squared"),
            "Models": plain("n_models"),
        },
    ),
    "generators": (
        {"Test": named_test, "Written by": plain("writer"), "Model": plain("model")},
        {
            "Score": with_interval("value", signed=False),
            "Items": plain("n_items"),
            "Advantage on its own": with_interval("advantage", "advantage_"),
            "Holm p": p_of("p_adjusted"),
        },
    ),
    "drafts": (
        {"Test": named_test, "Variant": plain("variant"), "Outcome": plain("outcome")},
        {"Drafts": plain("n_drafts")},
    ),
}
