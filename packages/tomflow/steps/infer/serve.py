"""Running a group of jobs on one loaded model."""

from contextlib import closing, suppress

from tomflow.runtime import serving
from tomflow.runtime.console import Console, explain
from tomflow.runtime.endings import is_machine_fault
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.notes import drop_note
from tomflow.runtime.runner import run_in_group
from tomflow.steps.infer.checks import longest_of
from tomflow.steps.infer.engines import checkpoint_of
from tomflow.steps.infer.requirements import require_fit_node
from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically
from tomflow_models.resident import Resident
from tomflow_models.settings import Weights


def serve(plan: Plan, group: str, console: Console) -> None:
    """A job that fails does so alone, when it is collected. The group fails if its model or its machine does."""
    jobs, failures = serving.members(plan, group), {}
    require_fit_node(plan, jobs[0])
    with closing(_resident(plan, jobs)) as resident:
        for job in jobs:
            own = console.of(job.id, job.key)
            own.note("started")
            try:
                run_in_group(plan, job, own.progress, resident)
            except Exception as error:
                if error is resident.failure or isinstance(error, OSError) or is_machine_fault(error):
                    raise
                reason = explain(error)
                if not isinstance(error, TomflowError):
                    resident.close()  # Nothing says what state it is in.
                own.say(f"ERROR: {reason}")
                failures[job.id] = f"{reason} It ran in the group {group}, whose log is {console.log}."
            finally:
                drop_note(job.key)  # One that is left says that this process was killed.
    write_atomically(serving.marker(group), serving.Outcome(failures=failures).model_dump_json())


def _resident(plan: Plan, jobs: list[Job]) -> Resident:
    adapters, lengths = list[Weights](), dict[str, int]()
    for job in jobs:
        with suppress(TomflowError):  # Its turn will come.
            adapters += filter(None, [checkpoint_of(plan, job).adapter])
            for source in plan.inputs(job, "requests").values() if job.uses_vllm else ():
                if source.id not in lengths:
                    lengths[source.id] = longest_of(plan, job, source)
    return Resident(adapters, max(lengths.values(), default=0))
