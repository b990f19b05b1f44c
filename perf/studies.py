"""Whole studies and commands, timed from their start to their last output."""

import io
import json
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ruamel.yaml import YAML

from perf import inference, training, workloads
from perf.findings import DisagreementError, Finding, require_close, require_equal, speedup
from perf.measuring import measured
from perf.sides import CHECKOUT, Answer, Bench, Side, in_turn
from perf.trainer_timing import BETA, RANK
from tomflow.runtime.graph import Plan
from tomflow.runtime.planning import load_plan
from tomflow.steps.train.examples import examples_of
from tomflow_core.errors import TomflowError
from tomflow_core.records import Reply, Request
from tomflow_core.store import read_manifest
from tomflow_core.tables import read_records
from tomflow_train.order import StorySampler

RELEASED = "38edce4"
_TOLERANCE = 1e-3
_TRAINED_TOLERANCE = 1e-2
"""Adam divides each gradient by its own size, which enlarges the rounding of small ones."""
_TINY = {
    "name": "tiny",
    "models": {"tiny": {"source": "tiny-random"}},
    "training": {
        "seeds": [0, 1, 2],
        "lora": {"rank": 4, "alpha": 8},
        "sft": {"examples": 32, "epochs": 2, "learning_rate": 1e-2, "checkpoints": [2, 4]},
        "arms": {"tom": {"data": "belief_basics"}, "pragmatics": {"data": "implicature"}},
    },
    "benchmarks": {
        "belief_basics": {"stories": 8, "modes": ["choice", "generate"], "max_tokens": 8},
        "implicature": {"stories": 8, "options": "letters"},
    },
}
_STAGE = {"epochs": 1, "batch_size": workloads.GROUP, "group_size": workloads.GROUP, "accumulation": 1}


def tiny_study(bench: Bench) -> Iterator[Finding]:
    """Both releases get the same params.yaml, and this environment's libraries."""
    archive = subprocess.run(["git", "archive", RELEASED], cwd=CHECKOUT, capture_output=True, check=False)
    if archive.returncode:
        raise TomflowError(f"This needs a clone that has the commit {RELEASED}: {archive.stderr.decode().strip()}")
    with TemporaryDirectory() as released, tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(released, filter="data")
        rounds = in_turn(range(bench.rounds), partial(_run_tiny, CHECKOUT), partial(_run_tiny, Path(released)))
    gaps = []
    for ours, theirs in rounds:
        require_equal("their texts", *({key: each.text for key, each in s["replies"].items()} for s in (ours, theirs)))
        for key, reply in ours["replies"].items():
            gaps += [a - b for a, b in zip(reply.logprobs, theirs["replies"][key].logprobs, strict=True)]
    note = f"the same texts, and {require_close('log-probabilities', gaps, _TOLERANCE)}"
    yield speedup("A study of 2 arms, 3 seeds and 19 checkpoints, tiny model", f"commit {RELEASED}", rounds, 3, note)


def real_study(bench: Bench) -> Iterator[Finding]:
    """One round, since it is long. The peer has the same examples in the same order, and the same first weights."""
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        ours = _run_study(CHECKOUT, _real_settings(bench), folder / "study")
        with chdir(folder / "study"):
            plan = load_plan()
            work, mine = _work_of(bench, plan), _logprobs_of(plan)
            spent = _seconds_by_kind(plan)
        print(f"  ours: {ours['seconds']:.1f} s, of which {spent}", file=sys.stderr)
        theirs = _run_script(bench, work, folder)
    gaps = {stage: [a - b for a, b in zip(mine[stage], theirs[stage], strict=True)] for stage in mine}
    notes = [require_close("the base model's log-probabilities", gaps["base"], _TOLERANCE)]
    for before, stage in (("base", "sft"), ("sft", "dpo")):
        moved = max(abs(a - b) for a, b in zip(mine[before], mine[stage], strict=True))
        if moved < 10 * _TRAINED_TOLERANCE:
            raise DisagreementError(f"{stage} moved no log-probability by over {moved:.1e}, too little to compare.")
        notes.append(f"{require_close(f'those after {stage}', gaps[stage], _TRAINED_TOLERANCE)}, moved by {moved:.1f}")
    work_done = "A study: SFT and DPO on ExploreToM, then FANToM and ToMBench"
    yield speedup(work_done, "a script of trl and lm-eval", [[ours, theirs]], 6, "; ".join([*notes, spent]))


def scoring_command(bench: Bench) -> Iterator[Finding]:
    """`tomflow answer`, with its imports, its loading and its check against the plain path."""
    first, *_ = workloads.fantom(bench, 1, generating=False)
    with Side(bench, "peers.harness", bench.peers) as peer:
        size = inference.tune(peer, "score", first)
    rounds, gaps = [], []
    for ids in workloads.fantom_questions(bench, 100 * bench.scale):
        command = ["tomflow", "answer", "fantom", "--model", bench.model, "--mode", "choice"]
        command += [*(["--file", bench.fantom.resolve()] if bench.fantom else []), *(f"--only={id_}" for id_ in ids)]
        ours = asdict(measured(CHECKOUT, *command, variables=bench.environment))
        lines = list(map(json.loads, ours["stdout"].splitlines()))
        require_equal("the number of questions", len(lines), len(ids))
        pairs = [(line["prompt"], text) for line in lines for text in line["candidates"]]
        with TemporaryDirectory() as folder:
            theirs = _run_script(bench, {"benchmarks": [{"pairs": pairs, "batch_size": size}]}, Path(folder))
        gaps += [a - b for a, b in zip((v for line in lines for v in line["logprobs"]), theirs["base"], strict=True)]
        print(f"  {ours['seconds']:.1f} s, {theirs['seconds']:.1f} s", file=sys.stderr)
        rounds.append([ours, theirs])
    note = require_close("log-probabilities", gaps, _TOLERANCE)
    yield speedup(
        f"`tomflow answer` on {100 * bench.scale} FANToM questions", f"lm-eval, batch {size}", rounds, 7, note
    )


def _real_settings(bench: Bench) -> dict[str, Any]:
    fantom = {"sets": 12 * bench.scale, "modes": ["choice"], "where": {"kind": workloads.CHOICES}, "seed": bench.seed}
    return {
        "name": "real",
        "models": {"model": {"source": str(bench.model), "inference": {"engines": 1}}},
        "training": {
            "lora": {"rank": RANK, "alpha": RANK},
            "sft": _STAGE | {"examples": 192 * bench.scale, "learning_rate": 2e-4},
            "dpo": _STAGE | {"examples": 128 * bench.scale, "learning_rate": 5e-5, "beta": BETA},
            "arms": {"tom": {"data": "exploretom", "per_story": workloads.GROUP}},
        },
        "benchmarks": {
            "fantom": fantom | ({"file": str(bench.fantom.resolve())} if bench.fantom else {}),
            "tombench": {"stories": 20 * bench.scale, "modes": ["choice"], "seed": bench.seed},
        },
    }


def _run_tiny(checkout: Path, _round: int) -> Answer:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary) / "study"
        answer = _run_study(checkout, _TINY, folder)
        files = folder.glob("results/infer/*/*/replies.parquet")
        replies = {(file.parts[-3], each.request_id): each for file in files for each in read_records(file, Reply)}
    return answer | {"replies": replies}


def _run_study(checkout: Path, settings: dict[str, Any], folder: Path) -> Answer:
    variables = {"PYTHONPATH": str(checkout / "packages")}
    measured(folder.parent, "tomflow", "init", folder, "--study", "smoke", variables=variables)
    YAML().dump(settings, folder / "params.yaml")
    return asdict(measured(folder, "snakemake", "all", variables=variables))


def _run_script(bench: Bench, work: dict[str, Any], folder: Path) -> Answer:
    (folder / "work.json").write_text(json.dumps({"model": str(bench.model), **work}))
    cost = measured(CHECKOUT, bench.peers, "-m", "perf.peers.script", folder / "work.json", variables=bench.environment)
    return asdict(cost) | dict(json.loads(cost.stdout))


def _work_of(bench: Bench, plan: Plan) -> dict[str, Any]:
    """For the peer, with the batch sizes at which it is fastest. Finding those is not timed."""
    work: dict[str, Any] = {"benchmarks": []}
    with Side(bench, "peers.harness", bench.peers) as peer:
        for requests in _requests_of(plan):
            pairs = [(request.prompt, text) for request in requests for text in request.candidates]
            size = inference.tune(peer, "score", [requests[: 8 * bench.scale]])
            work["benchmarks"].append({"pairs": pairs, "batch_size": size})
    for job in plan.of_kind("sft", "dpo"):
        examples, _ = examples_of(plan, job)
        order = StorySampler([each.cluster for each in examples], workloads.GROUP, workloads.GROUP, seed=0)
        work[job.kind] = {
            "examples": [examples[index].model_dump() for index in order],
            "batch_size": training.best_size_of_peer(bench, examples, dpo=job.kind == "dpo"),
            "step": workloads.GROUP,
            "learning_rate": job.settings[job.kind]["learning_rate"],
        }
    return work


def _requests_of(plan: Plan) -> list[list[Request]]:
    return [read_records(job.directory / "requests.parquet", Request) for job in plan.of_kind("requests")]


def _logprobs_of(plan: Plan) -> dict[str, list[float]]:
    asked, found = [request.request_id for requests in _requests_of(plan) for request in requests], {}
    for job in plan.of_kind("replies"):
        replies = {reply.request_id: reply for reply in read_records(job.directory / "replies.parquet", Reply)}
        stage = plan.input(job, "adapter").kind if "adapter" in job.inputs else "base"
        found[stage] = [value for id_ in asked for value in replies[id_].logprobs]
    return found


def _seconds_by_kind(plan: Plan) -> str:
    kinds = ("sft", "dpo", "replies")
    return ", ".join(f"{k} {sum(read_manifest(j.directory).seconds for j in plan.of_kind(k)):.0f} s" for k in kinds)
