"""How often Python collects garbage, in a process that imports large libraries and may live for only seconds."""

import atexit
import gc


def spare_the_collector() -> None:
    gc.set_threshold(50_000)  # Collecting as often as by default takes a tenth of the time of torch's import.
    atexit.register(gc.freeze)  # Collecting the libraries' objects at exit would take up to seconds.
