"""The login node's side: what to ask for, what to leave for the job to find, and what to print."""

import fcntl
import os
import shlex
import socket
import subprocess
import sys
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

from tomflow.commands.cluster.job import follow
from tomflow.commands.cluster.messages import MODEL_CACHE, Finding, Order
from tomflow.commands.preview import as_text
from tomflow.runtime import layout
from tomflow.runtime.graph import Job, Plan
from tomflow.runtime.loading import EngineSpec, Loading, ModelSpec
from tomflow.runtime.programs import SHELL_PREFIX
from tomflow.runtime.resources import resources_of
from tomflow.runtime.storage import move_study, storage
from tomflow.steps.infer.requirements import uses_torch
from tomflow_models.hub import MIRRORED

_WHERE = "from huggingface_hub import constants; print(); print(constants.HF_HUB_CACHE)"


def check_cluster(plan: Plan, wait: int) -> bool:
    """Print the findings as they come, and say whether there was no problem. `wait` is the minutes in the queue."""
    jobs = [job for job in plan.jobs.values() if job.loads_model]
    if not jobs:
        print("\nNo job of this study loads a model, so there is no GPU node to check.")
        return True
    largest = max(jobs, key=lambda job: (job.spec(Loading).gpus, plan.site.request(plan.model_of(job)).memory_gb or 0))
    resources = resources_of(plan, largest, submitting=True)
    move_study()
    print(f"\nChecking a node with the request of {largest.id}.", flush=True)
    if others := {plan.input(job, "model").name for job in jobs if _nodes(plan, job) != _nodes(plan, largest)}:
        print(f"These ask for other nodes, which are not checked: {', '.join(sorted(others))}.")
    findings: list[Finding] = []
    with ExitStack() as stack:
        order = _prepare(plan, jobs, largest, stack, findings)
        for finding in findings:
            _show(finding)
        for finding in stack.enter_context(closing(follow(order, resources, wait))):
            findings.append(finding)
            _show(finding)
    problems = dict.fromkeys(finding.subject for finding in findings if finding.level == "PROBLEM")
    print(f"Not ready: {', '.join(problems)}." if problems else "The check of the node found no problem.")
    return not problems


def _prepare(plan: Plan, jobs: list[Job], largest: Job, stack: ExitStack, findings: list[Finding]) -> Order:
    """Leave a file in each folder, and hold a lock, until `stack` is closed. What fails here joins the `findings`."""

    def fail(subject: str, text: str) -> None:
        findings.append(Finding(subject=subject, level="PROBLEM", text=text))

    name = f"tomflow-check-{uuid.uuid4().hex[:8]}"
    setup = Path(plan.site.setup).expanduser().absolute() if plan.site.setup else None
    if not (cache := _model_cache(setup)):
        fail("Setup script", f"{setup} is missing or fails on the login node, where a run also sources it. Correct it.")
    wanted = {"Study's folder": Path.cwd(), "Storage": storage(), MODEL_CACHE: cache or _model_cache(None)}
    wanted |= {f"Folder {path}": path.resolve() for path in (layout.RESULTS, layout.WORK) if path.is_symlink()}
    folders = {}
    for subject, folder in wanted.items():
        try:
            if folder:
                _leave(folder / f".{name}", stack)
                folders[subject] = folder
        except OSError as error:
            fail(subject, f"The login node cannot write to {folder} ({error.strerror}). Choose another folder.")
    lock: Path | None = None
    try:
        held = _leave(layout.LOCKS.absolute() / name, stack)
        fcntl.flock(stack.enter_context(held.open("r+")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        lock = held
    except OSError as error:
        remedy = "Ask the administrators for a file system with working flock."
        fail("Locks", f"The login node cannot lock a file in {layout.LOCKS} ({error.strerror}). {remedy}")
    return Order(
        name=name,
        host=socket.gethostname(),
        gpus=largest.spec(Loading).gpus,
        setup=setup,
        folders=folders,
        inputs=_inputs(plan),
        lock=lock,
        engine=_engine(plan, jobs, largest),
        needs_torch=any(map(uses_torch, jobs)),
    )


def _leave(path: Path, stack: ExitStack) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    stack.callback(path.unlink, missing_ok=True)
    return path


def _model_cache(setup: Path | None) -> Path | None:
    """Where a download would go, which the setup script may change. None if that script fails."""
    python = shlex.join([sys.executable, "-P", "-c", _WHERE])
    call = ["env", f"TOMFLOW_SETUP={setup or ''}", "bash", "-c", f"{SHELL_PREFIX}exec {python}"]
    try:
        said = subprocess.run(call, input="", capture_output=True, text=True, errors="replace", timeout=120, check=True)
    except subprocess.SubprocessError:
        return None
    return Path(said.stdout.splitlines()[-1]).absolute() if said.stdout.strip() else None


def _inputs(plan: Plan) -> list[Path]:
    models = [job.spec(ModelSpec) for job in plan.of_kind("model")]
    named = [each for model in models for each in (model, model.adapter) if each]
    folders = [Path(each.source) for each in named if each.kind == "folder"]
    if (mirror := os.environ.get("TOMFLOW_MIRROR")) and any(each.kind == "hub" for each in named):
        folders.append(Path(mirror, MIRRORED))
    return sorted({folder.expanduser().absolute() for folder in folders if folder.expanduser().is_dir()})


def _engine(plan: Plan, jobs: list[Job], largest: Job) -> EngineSpec:
    """How the study asks a model, by preference the one whose request is made."""
    asking = [job for job in jobs if job.spec(Loading).role == "language_model"] or jobs
    job = max(asking, key=lambda job: (job.uses_vllm, plan.model_of(job) == plan.model_of(largest), bool(job.engine)))
    inference = plan.study.inference.model_copy(update={"engine": "vllm" if job.uses_vllm else "transformers"})
    spec = job.spec(Loading)
    return EngineSpec(format="plain", dtype=spec.dtype, quantization=spec.quantization, inference=inference)


def _nodes(plan: Plan, job: Job) -> dict[str, object]:
    """The part of its request that says which nodes may run it."""
    return plan.site.request(plan.model_of(job)).model_dump(exclude={"cpus", "memory_gb", "minutes"})


def _show(finding: Finding) -> None:
    print(as_text(f"{finding.level:<8} {finding.subject}: {finding.text}"), flush=True)
