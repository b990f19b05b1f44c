"""What the report says and shows of people and models."""

import polars as pl

from tomflow.runtime.task import Task
from tomflow.steps.people import figures, published
from tomflow.steps.people.plan import PEOPLE, PeopleFacts, PeopleSpec
from tomflow.study.schema import Study
from tomflow_core.store import read_manifest
from tomflow_report.content import Content, DataUse, Notes, Section, Tables, how_many
from tomflow_report.names import Names


def notes(tables: Tables, study: Study, names: Names) -> Notes:
    if not len(rows := tables["people"].drop_nulls("p_value")):
        return Notes()
    count = how_many(rows, pl.col("p_adjusted") < study.stats.alpha)
    caveat = "" if rows["same_items"].all() else " The people and the models did not take the same tests."
    return Notes([f"In {count} comparisons, a model's change clearly differs from the participants' gain.{caveat}"])


def section(task: Task, content: Content) -> Section | None:
    if not len(table := content.tables["people"]):
        return None
    data = []
    for job in task.sources(PEOPLE.kind).values():
        (file,), facts = job.spec(PeopleSpec).checksums, job.facts(PeopleFacts)
        whose, dropped = f"your file {file}, on {facts.participants} people", read_manifest(job.directory).dropped
        data.append(DataUse(job.name, "comparison", whose, "yours", facts.rows, None, dropped))
    tests = (content.settings["stats"]["published"] or {}).get("tests", {})
    values = {"source": published.SOURCE, "beside": {ours: published.TESTS[theirs] for theirs, ours in tests.items()}}
    drawings = {"people": figures.beside_people(content.names.applied(table))}
    request = "Describe the participants, their training and their consent, and cite any study that they come from."
    if table["published"].any():
        request = f"tomflow has no entry for the source of the children's gains. Cite {published.SOURCE}."
    return Section(__file__, "People and models", "people", "effects", values, drawings, data, [request])
