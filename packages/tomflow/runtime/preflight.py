"""What can be found wrong without loading a model, checked on the submitting host before any job that does."""

from tomflow.runtime.features import function_named
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.outdated import Outdated
from tomflow_core.errors import TomflowError
from tomflow_models.vllm_environment import vllm_python

_DATA_ROLES = ("model", "examples", "requests", "items")
"""Seeds and adapters make no difference to any check."""


def preflight(plan: Plan) -> None:
    """A cheap step is checked even if it is finished, since its check may be for the sake of later steps."""
    Outdated(plan).require_none()
    cheap = [job for job in plan.jobs.values() if job.step.needs == "host"]
    _check(plan, [*plan.pending(), *cheap])


def check_writers(plan: Plan) -> None:
    """Vignettes and retellings are data, so their writers run before `preflight` does."""
    _check(plan, [job for job in plan.pending() if job.stage == "data" and job.step.needs == "model"])


def _check(plan: Plan, jobs: list[Job]) -> None:
    if any(job.uses_vllm for job in jobs):
        vllm_python()
    function_named("infer.requirements:require_runnable")(plan, jobs)
    checked = set()
    for job in jobs:
        key = (job.kind, *(source for role, source in job.inputs.items() if role.startswith(_DATA_ROLES)))
        check = job.step.check or ("infer.checks:encoder_of" if job.step.needs == "model" and job.stage else None)
        if check and key not in checked and not job.hosted:
            checked.add(key)
            try:
                function_named(check)(plan, job)
            except TomflowError as error:
                raise TomflowError(f"{job.id} cannot run. {error}") from error
