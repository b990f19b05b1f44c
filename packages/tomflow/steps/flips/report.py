"""What the report says and shows of steering along a label."""

import polars as pl

from tomflow.runtime.task import Task
from tomflow.steps.flips import figures
from tomflow.steps.flips.tables import FLIP, LABEL, NO_FLIP, PARTLY, RANDOM, UNCLEAR, UNUSED, WORDS
from tomflow.study.schema import Study
from tomflow_report.cautions import some
from tomflow_report.content import Content, Notes, Section, Tables, split
from tomflow_report.formatting import rough, rough_estimate
from tomflow_report.names import Names

_VERDICTS = {
    FLIP: "In {}, that flips most answers",
    PARTLY: "In {}, that flips more answers than random directions do, but is not shown to flip most both ways",
    WORDS: "In {}, that flips answers, but perhaps only by favouring the words of one value's answers",
    NO_FLIP: "In {}, that flips fewer than half of the answers",
    UNCLEAR: "In {}, it is unclear whether that flips the answers",
    UNUSED: "The answers of {} are not shown to follow that label to begin with",
}


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    found = []
    for task, rows in split(tables["flips"], "task").items():
        assert study.probing
        target = study.probing.tasks[task]
        said = [
            f"Inner states were pushed towards the other value of the label “{target.label}”, on held-out stories of "
            f"{names.benchmark(target.benchmark)}."
        ]
        for verdict, words in _VERDICTS.items():
            if ids := rows.filter(direction=LABEL, verdict=verdict)["checkpoint"].to_list():
                shares = _shares(rows.filter(checkpoint=ids[0])) if len(ids) == 1 and verdict != UNUSED else ""
                said.append(f"{words.format(some(map(names.subject, ids)))}{shares}.")
        found.append(" ".join(said))
    lucky = tables["flips"].filter(direction=RANDOM, flips=True)["checkpoint"].unique(maintain_order=True).to_list()
    caution = "Random directions also flip most answers of {}, so a flip says little about the label's own direction."
    return Notes(found, [caution.format(some(map(names.subject, lucky)))] if lucky else [])


def section(task: Task, content: Content) -> Section | None:
    shares, search = (content.names.applied(content.tables[name]) for name in ("flip_shares", "flip_search"))
    drawings = {}
    for name, rows in split(shares, "task").items():
        drawings[f"flips.{name}"] = figures.held_out(rows)
        if (tried := search.filter(task=name))["layer"].n_unique() > 1:
            drawings[f"flip_search.{name}"] = figures.by_layer(tried)
    return Section(__file__, "Steering along a label", "flips", drawings=drawings) if drawings else None


def _shares(rows: pl.DataFrame) -> str:
    own, random = (rows.filter(direction=name).row(0, named=True) for name in (LABEL, RANDOM))
    share = rough_estimate(own["flipped"], own["ci_low"], own["ci_high"], signed=False)
    start = ", starting from the mean state of the item's own value" if own["start"] == "mean" else ""
    if own["tuned"]:
        start = ", once the direction was tuned to flip them (the random ones were not)"
    return (
        f": a share of {share} at layer {own['layer']}{start}, against {rough(random['flipped'])} "
        f"for random directions ({rough(random['highest'])} for the best of them)"
    )
