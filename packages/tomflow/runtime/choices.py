"""Settings that are not known when a study is planned, because one of its jobs chooses them.

A job names that job as an input in the role `chosen/KEY`, and holds a stand-in value until the choice is made. Its
fingerprint follows from the choice's, so it is the same before and after.
"""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from tomflow.runtime.backups import link
from tomflow.runtime.graph import Graph, Job
from tomflow.runtime.loading import EngineFacts, work_of
from tomflow.runtime.task import Task
from tomflow.study.recipes import merged
from tomflow.study.sweeps import nested
from tomflow_core.errors import TomflowError
from tomflow_core.settings import Settings
from tomflow_core.store import MANIFEST, Facts, Manifest, read_intact, read_manifest

CHOSEN = "chosen"

G = TypeVar("G", bound=Graph)


class Chosen(Facts):
    values: dict[str, Any]


def choices_for(settings: Settings, choices: Mapping[str, Job]) -> dict[str, Job]:
    """Those of an arm's choices that a job with these settings waits for."""
    parts = nested(dict(choices))
    return {
        f"{part}.{name}": job for part in parts if getattr(settings, part, None) for name, job in parts[part].items()
    }


def settled(graph: G) -> G:
    """With the chosen values in the settings of every job whose choices have been made."""
    made: dict[str, dict[str, Any]] = {}
    for id_ in {id_ for job in graph.jobs.values() for id_ in job.of_role(CHOSEN).values()}:
        with suppress(TomflowError):  # It is missing or damaged, and then no job that reads it can start.
            made[id_] = graph.jobs[id_].facts(Chosen).values
    if not made:
        return graph
    jobs = dict(graph.jobs)
    for job in graph.jobs.values():
        if values := {key: made[id_][key] for key, id_ in job.of_role(CHOSEN).items() if id_ in made}:
            jobs[job.id] = _with_settings(job, merged(job.settings, nested(values)))
    return graph.model_copy(update={"jobs": jobs})


def take_over(task: Task, inputs: Mapping[str, str]) -> bool:
    """Give a training job the result that it had under another grid, if the same values were chosen then.

    `inputs` are the contents of its inputs, by role. The manifest keeps the seconds and libraries of that training.
    """
    job = task.job
    if not (job.stage == "train" and job.loads_model and any(j.of_role(CHOSEN) for j in task.graph.jobs.values())):
        return False
    for path in sorted(task.earlier.glob(f"*/{MANIFEST}")):
        with suppress(TomflowError, ValueError):  # It is damaged, or has the settings of another release.
            if _is_same(job, inputs, read_manifest(path.parent)):
                earlier = read_intact(path.parent)
                skipped = shutil.ignore_patterns(MANIFEST)
                shutil.copytree(path.parent, task.out, ignore=skipped, copy_function=link, dirs_exist_ok=True)
                task.facts.update(earlier.facts)
                task.note(EngineFacts(shards=work_of(earlier)))
                task.dropped.update(earlier.dropped)
                return True
    return False


def _is_same(job: Job, inputs: Mapping[str, str], earlier: Manifest) -> bool:
    def read(contents: Mapping[str, str]) -> dict[str, str]:
        return {role: content for role, content in contents.items() if role.partition("/")[0] != CHOSEN}

    # The first release noted no encoding, and may have misread a chat template.
    current = earlier.version == job.version and all(work.facts.encoding for work in work_of(earlier))
    settings = _with_settings(job, earlier.settings).spec(Settings).hashed()
    return current and read(earlier.inputs) == read(inputs) and settings == job.spec(Settings).hashed()


def _with_settings(job: Job, settings: dict[str, Any]) -> Job:
    """A copy would keep the typed settings that the job has cached."""
    return Job.model_validate(job.model_dump() | {"settings": settings})
