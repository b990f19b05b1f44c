"""Jobs run the plan that they were submitted with, whatever has happened to params.yaml since."""

import os
from pathlib import Path

from tomflow import layout
from tomflow.plan.graph import Plan
from tomflow_core.errors import TomflowError
from tomflow_core.files import write_atomically
from tomflow_core.hashing import digest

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
    return Plan.model_validate_json(Path(path).read_bytes())
