"""The job that reads the participants' file."""

from pathlib import Path

from tomflow.runtime.features import Step
from tomflow.runtime.planner import Planner
from tomflow.steps.data.plan import DataFacts, file_checksums
from tomflow_core.settings import Settings
from tomflow_data import participants, tabular


class PeopleSpec(Settings):
    checksums: dict[str, str]
    tests: dict[str, str]
    max_scores: dict[str, float]
    times: list[str] | None
    private: bool = True


class PeopleFacts(DataFacts):
    participants: int


PEOPLE = Step("people", "data", PeopleSpec, "people.jobs:people")
STEPS = (PEOPLE,)


def plan(planner: Planner) -> None:
    """Until the file is filled in, the published means stand in, if the study has those."""
    study = planner.study
    if not (people := study.stats.people):
        return
    if study.stats.published and tabular.is_unfilled(Path(people.file).expanduser(), participants.COLUMNS):
        return
    most = {name: people.max_score.get(name, people.max_score.get("*")) for name in study.benchmarks}
    spec = PeopleSpec(
        checksums=file_checksums([people.file]),
        tests={name: name for name in study.benchmarks} | people.benchmarks,
        max_scores={name: score for name, score in most.items() if score},
        times=people.times,
    )
    planner.add(PEOPLE, "participants", spec)
