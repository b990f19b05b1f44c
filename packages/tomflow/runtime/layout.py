"""Where things are in a study's folder."""

import os
from pathlib import Path
from typing import Literal, get_args

PARAMS = Path("params.yaml")
SITE = Path("slurm/site.yaml")
PRIVATE_FILES = Path("private")
"""The user's files that nothing shared may quote."""

RESULTS = Path("results")
PRIVATE = RESULTS / "private"
"""Laid out as results/ is. No stage of DVC owns it."""
Stage = Literal["data", "train", "probe", "infer", "grade", "stats", "report"]
STAGES: tuple[Stage, ...] = get_args(Stage)
REPORT = RESULTS / "report" / "index.html"
BROWSER = REPORT.with_name("items.html")
PRIVATE_BROWSER = PRIVATE / "report" / BROWSER.name
SUMMARY = REPORT.with_name("summary.json")
TABLES = RESULTS / "tables"
ITEM_SCORES = TABLES / "items.parquet"
PRIVATE_ITEM_SCORES = PRIVATE / TABLES.name / ITEM_SCORES.name
METRICS = RESULTS / "metrics.json"
STAMP = RESULTS / "data" / "plan.json"
FIGURES = REPORT.with_name("figures")

WORK = Path("work")
CACHE = WORK / "cache"
CODE = WORK / "code"
DOWNLOADS = WORK / "downloads"
FILES = DOWNLOADS / "files"
HASHES = WORK / "hashes"
LOCKS = WORK / "locks"
MARKERS = WORK / "markers"
NOTES = WORK / "notes"
PLANS = WORK / "plans"
REGISTERED = WORK / "registered"
SERVED = WORK / "served"
SHARDS = WORK / "shards"
BACKUPS = WORK / "spares"
SUBMITTED = WORK / "submitted"
TABLE_COPIES = WORK / "tables"
TIME_LEFT = WORK / "time-left.json"
TRACKED = WORK / "tracked"
TRAINER_STATE = WORK / "train"

MLFLOW_STORE = Path("mlflow.db")


def marker(step: str) -> Path:
    """A file that no earlier run can have made, so that asking for it runs the step."""
    return MARKERS / f"{os.environ['TOMFLOW_RUN']}.{step}"


def shared(path: Path) -> Path:
    """A path under work/, but in the study's own folder if this is the copy that `dvc exp run --temp` throws away."""
    root = Path(os.environ.get("DVC_ROOT", "."))
    return (root if (root / PARAMS).exists() else Path()) / path
