"""Which of a run's jobs share one loaded model, and where their results wait.

Snakemake deletes a rule's outputs before it runs it, so a group cannot put its results in their places. It leaves them
under work/, and each job's own rule then collects one on the submitting host. No group is part of a fingerprint.
"""

import shutil
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from tomflow.runtime import backups, layout, notes
from tomflow.runtime.graph import Job, Plan
from tomflow_core import store
from tomflow_core.errors import TomflowError
from tomflow_core.records import Record

RULE = "serve"


class Outcome(Record):
    """What a group leaves in its marker."""

    format: int = 1
    failures: dict[str, str]
    """By job id."""


def with_groups(plan: Plan) -> Plan:
    """For one run: the unfinished jobs of each kind of work on a model, in at most `inference.engines` groups."""
    held = {path.name for path in layout.SERVED.glob("*")}
    served: dict[str, str | None] = {}
    kinds = defaultdict[str, dict[object, list[Job]]](dict)
    for job in plan.pending():
        if job.key in held and not job.needs:  # One that has shards now is gathered from them.
            served[job.id] = None
        elif _engines(plan, job) and not _follows_a_failure(plan, job):
            checkpoint = (job.inputs.get("adapter"), job.engine and job.engine.step)
            kinds[_kind_of_work(plan, job)].setdefault(checkpoint, []).append(job)
    for kind, by_checkpoint in kinds.items():
        checkpoints = list(by_checkpoint.values())
        count = min(_engines(plan, checkpoints[0][0]) or 1, len(checkpoints))
        for number in range(count):
            # Neighbours, so that a group waits for few training jobs.
            first, last = (len(checkpoints) * bound // count for bound in (number, number + 1))
            jobs = [job for each in checkpoints[first:last] for job in each]
            if len(jobs) > 1:
                served |= {job.id: f"{kind}.{number + 1}of{count}" for job in jobs}
    return plan.model_copy(update={"served": served})


def members(plan: Plan, group: str) -> list[Job]:
    if not (jobs := [plan.jobs[id_] for id_, name in plan.served.items() if name == group]):
        raise TomflowError(f"{group} is no group of this run.")
    return jobs


def holding(job: Job) -> Path:
    return layout.SERVED / job.key


def marker(group: str) -> Path:
    return layout.marker(group + notes.OF_GROUP)


def collect(plan: Plan, job: Job) -> None:
    """Move a result into its place, or fail as its job did."""
    if group := plan.served[job.id]:
        failures = Outcome.model_validate_json(marker(group).read_bytes()).failures
        if job.id in failures:
            raise TomflowError(failures[job.id])
    if not is_held(plan, job):
        raise TomflowError(f"What waited in {holding(job)} was damaged or out of date. Run the workflow again.")
    backups.link_folder(holding(job), job.directory)
    shutil.rmtree(holding(job))


def is_held(plan: Plan, job: Job) -> bool:
    """Whether its result waits, whole and made from today's inputs. Any other is removed."""
    inputs = {role: store.read_manifest(plan.jobs[source].directory).content for role, source in job.inputs.items()}
    with suppress(TomflowError):
        if store.read_intact(holding(job)).inputs == inputs:
            return True
    shutil.rmtree(holding(job), ignore_errors=True)
    return False


def _engines(plan: Plan, job: Job) -> int | None:
    if not job.step.takes_turns or job.stays_on_host:
        return None
    return plan.study.models[plan.input(job, "model").name].inference.engines


def _kind_of_work(plan: Plan, job: Job) -> str:
    """A steered model is loaded in transformers, whichever engine the others have."""
    steered = ".steered" if job.engine and job.engine.steering else ""
    return f"{plan.input(job, 'model').name}.{job.kind}{steered}"


def _follows_a_failure(plan: Plan, job: Job) -> bool:
    """A group starts when all its inputs are there, so what fails again would hold up the others again.

    No model runs until all the data is there, so a failure of that holds up no group.
    """
    earlier = (each for each in plan.up_to(job).jobs.values() if each.stage not in (None, "data") and each is not job)
    return any((note := notes.read_note(each.key)) and note.failed and not each.manifest.exists() for each in earlier)
