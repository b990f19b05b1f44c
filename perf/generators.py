"""How long the generators take for 10,000 stories on one core: `python -m perf.generators`."""

import time
from importlib import import_module

_GENERATORS = ("belief_stories", "false_belief", "belief_dialogues")
_STORIES = 10_000


def main() -> None:
    for name in _GENERATORS:
        generate = import_module(f"tomflow_synth.{name}").generate
        start = time.process_time()
        questions = len(generate(_STORIES, "train"))
        print(
            f"{name}: {_STORIES:,} stories with {questions:,} questions in {time.process_time() - start:.1f} s of CPU"
        )


if __name__ == "__main__":
    main()
