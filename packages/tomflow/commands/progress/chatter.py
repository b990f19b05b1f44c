"""Which of Snakemake's lines only say that all goes as planned. Any line that is not known to be one is shown."""

import logging

from snakemake_interface_logger_plugins.common import LogEvent

from tomflow.runtime import layout

_EVENTS = (LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED, LogEvent.PROGRESS, LogEvent.RESOURCES_INFO, LogEvent.RUN_INFO)
_OPENINGS = (
    "Activating conda environment",
    "Assuming unrestricted shared filesystem usage",
    "Building DAG of jobs",
    "Cleaning up SLURM log files",
    "Complete log(s)",
    "Conda environments: ignored",
    "Elapsed time",
    "SLURM run ID",
    "Select jobs to execute",
    f"Touching output file {layout.MARKERS}",
    "Using shell",
)
_SUBMISSION = "has been submitted with SLURM jobid"


def is_chatter(record: logging.LogRecord) -> bool:
    if record.levelno != logging.INFO:
        return False
    text = str(record.msg)
    return getattr(record, "event", None) in _EVENTS or text.startswith(_OPENINGS) or _SUBMISSION in text
