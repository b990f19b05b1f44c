"""SFT and DPO, beside trl's own trainers."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors.numpy import load_file

from perf import workloads
from perf.findings import Finding, require_close, require_equal, speedup
from perf.sides import Answer, Bench, Side, best_batch_size, in_turn
from tomflow_core.records import Example

_TOLERANCE = 1e-4


def sft(bench: Bench) -> Iterator[Finding]:
    yield _compare(bench, "SFT", batches=2, target=5)


def dpo(bench: Bench) -> Iterator[Finding]:
    yield _compare(bench, "DPO", batches=2, target=8)


def best_size_of_peer(bench: Bench, examples: list[Example], *, dpo: bool) -> int:
    with TemporaryDirectory() as folder:
        adapter = f"{folder}/adapter" if dpo else None
        with Side(bench, "peers.trainers", bench.peers, adapter=adapter, step=workloads.GROUP) as peer:
            return _tune(bench, peer, Path(folder) / "gradient.safetensors", examples[: workloads.GROUP])


def _tune(bench: Bench, peer: Side, file: Path, examples: list[Example]) -> int:
    _run(peer, file, examples[:1], batch_size=1)
    tuning = [example.model_dump() for example in examples[: None if bench.gpu else 4]]
    sizes = [size for size in (1, 2, 4, 8, 16) if size <= len(tuning)]
    return best_batch_size(peer, "train", sizes, examples=tuning, gradient_file=str(file))


def _compare(bench: Bench, stage: str, batches: int, target: float) -> Finding:
    first, *samples = workloads.exploretom_batches(bench, batches, pairs=stage == "DPO")
    with TemporaryDirectory() as folder:
        file = Path(folder) / "gradient.safetensors"
        setup = {"adapter": f"{folder}/adapter" if stage == "DPO" else None, "step": workloads.GROUP}
        with (
            Side(bench, "peers.trainers", bench.peers, **setup) as peer,
            Side(bench, "ours.trainers", **setup) as ours,  # type: ignore[arg-type]
        ):
            _run(ours, file, first[:1])
            size = _tune(bench, peer, file, first)
            rounds = in_turn(samples, partial(_run, ours, file), partial(_run, peer, file, batch_size=size))
    for mine, theirs in rounds:
        require_equal("their token ids", mine["ids"], theirs["ids"])
    losses = require_close("loss", [mine["loss"] - theirs["loss"] for mine, theirs in rounds], _TOLERANCE)
    gaps = [float(np.linalg.norm(a["gradient"] - b["gradient"]) / np.linalg.norm(b["gradient"])) for a, b in rounds]
    note = f"{losses}, {require_close('gradient', gaps, _TOLERANCE)} of its norm"
    return speedup(f"{stage}, ExploreToM", f"trl's {stage}Trainer, batch {size}", rounds, target, note)


def _run(side: Side, file: Path, sample: list[Example], **options: object) -> Answer:
    examples = [example.model_dump() for example in sample]
    return side.call("train", examples=examples, gradient_file=str(file), **options) | load_file(file)
