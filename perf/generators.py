"""How long the generators take for 10,000 stories, and a study for 100,000 training examples."""

import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from ruamel.yaml import YAML

from perf.findings import Finding, require_equal
from perf.measuring import measured
from perf.sides import Bench
from tomflow.runtime import layout
from tomflow.runtime.planning import load_plan
from tomflow_core.hashing import digest
from tomflow_core.tables import read_table
from tomflow_synth import belief_dialogues, belief_stories, false_belief

_STORIES = 10_000
_EXAMPLES = 100_000
_CHOSEN_FROM_ALL = "4094d1e8d3636a72"
"""The hash of the examples that `choose` takes from 100,000 stories that are all written."""


def generators(bench: Bench) -> Iterator[Finding]:
    for module in (belief_stories, false_belief, belief_dialogues):
        seconds = []
        for _ in range(bench.rounds):
            start = time.process_time()
            questions = len(module.generate(_STORIES, "train"))
            seconds.append(time.process_time() - start)
        work = f"{_STORIES:,} stories of {module.__name__.rpartition('.')[2]}"
        yield Finding(work, "", seconds, "s of CPU", 10, at_least=False, note=f"{questions:,} questions")


def examples(bench: Bench) -> Iterator[Finding]:
    seconds = [_examples() for _ in range(bench.rounds)]
    work = f"{_EXAMPLES:,} training examples of belief_stories"
    yield Finding(work, "", seconds, "s", 40, at_least=False, note="the same as if every story were written")


def _examples() -> float:
    with TemporaryDirectory() as temporary, chdir(temporary):
        measured(Path(), "tomflow", "init", ".", "--study", "smoke")
        yaml = YAML()
        study = yaml.load(layout.PARAMS)
        study["training"] |= {"sft": {"examples": _EXAMPLES}, "dpo": None, "arms": {"tom": {"data": "belief_stories"}}}
        yaml.dump(study, layout.PARAMS)
        (job,) = load_plan().of_kind("examples")
        cost = measured(Path(), "snakemake", job.manifest)
        require_equal("examples", digest(read_table(job.directory / "examples.parquet").rows())[:16], _CHOSEN_FROM_ALL)
    return cost.seconds
