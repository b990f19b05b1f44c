"""How long the generators take for 10,000 stories."""

import time
from collections.abc import Iterator

from perf.findings import Finding
from perf.sides import Bench
from tomflow_synth import belief_dialogues, belief_stories, false_belief

_STORIES = 10_000


def generators(bench: Bench) -> Iterator[Finding]:
    for module in (belief_stories, false_belief, belief_dialogues):
        seconds = []
        for _ in range(bench.rounds):
            start = time.process_time()
            questions = len(module.generate(_STORIES, "train"))
            seconds.append(time.process_time() - start)
        work = f"{_STORIES:,} stories of {module.__name__.rpartition('.')[2]}"
        yield Finding(work, "", seconds, "s of CPU", 10, at_least=False, note=f"{questions:,} questions")
