"""What the report says of a sweep: how it was done, what won and by how much, and where to doubt it."""

import json
from collections.abc import Iterator

import polars as pl

from tomflow.runtime.task import Task
from tomflow.steps.sweep.tables import gap_cell, spelled, words
from tomflow.steps.sweep.used import with_chosen
from tomflow.study.schema import Study
from tomflow.study.sweeps import Values
from tomflow.study.unmatched import unmatched_notes
from tomflow_report.cells import Row
from tomflow_report.content import Content, Notes, Section, Tables, split
from tomflow_report.names import Names

_CHOICE = ["model", "arm", "stage"]


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    winners = tables["sweep"].filter("chosen")
    cautions = [
        f"For {_subject(row, names)}, the sweep {edge}" for row in winners.to_dicts() if (edge := _at_the_edge(row))
    ]
    if len(cautions) > 1:
        cautions = [
            f"In {len(cautions)} of the {len(winners)} choices of training settings, the sweep chose the lowest or the "
            "highest value that it tried, so a better one may lie outside the grid. The methods say which."
        ]
    for model, rows in split(winners, "model").items():
        chosen: dict[str, Values] = {}
        for arm, tried in rows.select("arm", "tried").iter_rows():
            chosen.setdefault(arm, {}).update(json.loads(tried))
        cautions += [
            f"For {names.model(model)}, the sweep left compared arms with different settings. {note}"
            for note in unmatched_notes(with_chosen(study, chosen), names.arm)
            if note not in unmatched_notes(study, names.arm)
        ]
    return Notes(cautions=cautions)


def section(task: Task, content: Content) -> Section | None:
    if (trials := content.tables["sweep"]).is_empty():
        return None
    outcomes = [" ".join(_outcome(rows, content)) for _, rows in trials.group_by(_CHOICE, maintain_order=True)]
    values = {"outcomes": outcomes, "stages": set(trials["stage"]), "restarted": bool(task.sources("trial_start"))}
    return Section(__file__, after="training", values=values | {"sweep": content.settings["training"]["sweep"]})


def _outcome(trials: pl.DataFrame, content: Content) -> Iterator[str]:
    names, winner = content.names, trials.filter("chosen").row(0, named=True)
    tried = [json.loads(each) for each in trials["tried"]]
    grid = (_range(key, [each[key] for each in tried]) for key in tried[0])
    yield f"For {_subject(winner, names)}, {len(trials)} trials tried {'; '.join(grid)}."
    yield (
        f"The lowest loss on {winner['n_held_out']} examples of {winner['n_stories']} held-out stories was "
        f"{winner['loss']:#.3g}, with {spelled(json.loads(winner['tried']))}."
    )
    if not (others := trials.filter(~pl.col("chosen") & ~pl.col("diverged"))).is_empty():
        second = others.sort("loss", maintain_order=True).row(0, named=True)
        clear = second["ci_low"] is not None and second["ci_low"] > 0
        yield (
            f"The runner-up, with {spelled(json.loads(second['tried']))}, was higher by {gap_cell(second)}"
            + ("." if clear else ", so these stories do not tell the two apart.")
        )
    if diverged := trials["diverged"].sum():
        yield f"{diverged} of the trials diverged."
    if followers := [names.arm(arm) for arm in winner["used_by"].split(", ") if arm != winner["arm"]]:
        yield f"The same values were used for {' and '.join(followers)}, without trials."
    if winner["stage"] == "dpo":
        yield (
            f"On the preferred answers alone, the winner's loss per token was {winner['answer_loss']:#.3g}, and the "
            f"lowest of any trial was {min(trials['answer_loss'].drop_nulls()):#.3g}."
        )
    if edge := _at_the_edge(winner):
        yield f"The sweep {edge}"


def _range(key: str, values: list[object]) -> str:
    texts = list(dict.fromkeys(spelled({key: value}) for value in values))
    label = words(key.split(".")[1])
    *first, last = (text.removeprefix(f"{label} ") for text in texts)
    return f"{label} {', '.join(first)} or {last}"


def _at_the_edge(winner: Row) -> str | None:
    ends = [end for end in ("lowest", "highest") if winner[end]]
    found = " and ".join(f"the {end} {words(name)}" for end in ends for name in winner[end].split(", "))
    return f"chose {found} that it tried, so a better value may lie outside the grid." if found else None


def _subject(row: Row, names: Names) -> str:
    return f"the {row['stage'].upper()} of {names.model(row['model'])} in the arm {names.arm(row['arm'])}"
