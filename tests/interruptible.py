"""A study whose jobs last long enough to be caught in the middle."""

from contextlib import suppress
from pathlib import Path

import psutil

from studies import edit, new_study

STEPS = 40
_CHANGES = {
    "training.sft": {"examples": 32, "epochs": 10, "learning_rate": 1e-2, "save_steps": 3},
    "training.dpo": {"examples": 16, "epochs": 20, "learning_rate": 1e-3, "accumulation": 1, "save_steps": 3},
    "probing": None,
}


def new_interruptible_study(folder, changes):
    edit(new_study(folder), _CHANGES | changes)
    return folder


def saved_step(study, stage):
    with suppress(FileNotFoundError):  # The trainer removes old ones.
        saves = study.glob(f"work/train/*.{stage}.*/checkpoint-*/complete")
        return max((int(path.parent.name.partition("-")[2]) for path in saves), default=0)
    return 0


def steps_in_log(study, stage):
    """How many steps the last attempt took."""
    (log,) = study.glob(f"logs/{stage}/*.log")
    return log.read_text().count("{'loss'")


def job_process(study, job):
    """The one that writes the job's log. The command that Snakemake started may only wait for it."""
    name, _, kind = job.rpartition(".")
    for process in psutil.process_iter(["cwd"]):
        with suppress(OSError):
            output = Path(f"/proc/{process.pid}/fd/1").readlink()
            if process.info["cwd"] == str(study) and output.match(f"{kind}/{name}.*.log"):
                return process
    return None
