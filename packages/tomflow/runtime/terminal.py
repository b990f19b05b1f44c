"""Writing to a terminal on which a run may be showing its progress. Every job imports this module.

That display lies below the cursor, and is drawn again each second. So whoever else writes only has to erase it first,
and no output has to pass through the run's process, where it would be lost if that were killed.
"""

import os
from contextlib import suppress

FOLLOWED = "TOMFLOW_FOLLOWED"
"""The variable that says how a run shows its jobs' progress: `live` or `plain`. Without it, each prints its own."""
ERASE_BELOW = "\x1b[J"


def say(text: str, descriptor: int = 2) -> None:
    with suppress(OSError):  # The disk may be full, and the terminal gone with a killed Snakemake.
        erase = ERASE_BELOW if os.environ.get(FOLLOWED) == "live" and os.isatty(descriptor) else ""
        os.write(descriptor, f"{erase}{text}\n".encode(errors="replace"))
