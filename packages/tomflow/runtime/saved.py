"""Jobs run the plan that they were submitted with, whatever has happened to params.yaml since."""

import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from tomflow.runtime import layout
from tomflow.runtime.choices import settled
from tomflow.runtime.features import all_steps
from tomflow.runtime.graph import FORMAT, Plan
from tomflow.runtime.planner import stage_of
from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically
from tomflow_core.hashing import digest
from tomflow_core.store import NewerFormatError

_VARIABLE = "TOMFLOW_PLAN"


def save_plan(plan: Plan) -> None:
    """Save the plan, and name it in the environment that jobs inherit."""
    text = plan.model_dump_json()
    path = layout.PLANS / f"{digest(text)[:16]}.json"
    write_atomically(path, text)
    os.environ[_VARIABLE] = str(path)


def saved_plan() -> Plan:
    path = os.environ.get(_VARIABLE)
    if not path or not Path(path).is_file():
        raise TomflowError(f"{_VARIABLE} names no saved plan. Jobs are started by `snakemake`, in a study's folder.")
    return settled(_read(path, Path(path).read_bytes()))


@lru_cache(1)
def _read(path: str, content: bytes) -> Plan:
    """Kept, so that the fork server reads it once for all jobs."""
    saved = json.loads(content)
    if saved["format"] > FORMAT:
        raise NewerFormatError(f"{path} has format {saved['format']}; this tomflow reads {FORMAT}. Upgrade tomflow.")
    return Plan.model_validate(_with_stages(saved) if saved["format"] == 1 else saved)


def _with_stages(saved: dict[str, Any]) -> dict[str, Any]:
    """In format 1, a job does not say its stage."""
    jobs = saved["jobs"]
    for job in jobs.values():
        job["stage"] = stage_of(all_steps()[job["kind"]], (jobs[id_]["stage"] for id_ in job["inputs"].values()))
    return saved
