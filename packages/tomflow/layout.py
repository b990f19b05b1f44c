"""Where things are in a study's folder."""

import os
from pathlib import Path

PARAMS = Path("params.yaml")
SITE = Path("slurm/site.yaml")
PRIVATE_FILES = Path("private")
"""The user's files that nothing shared may quote."""

RESULTS = Path("results")
PRIVATE = RESULTS / "private"
"""Laid out as results/ is. No stage of DVC owns it."""
STAGES = ("data", "train", "probe", "infer", "grade", "stats", "report")
REPORT = RESULTS / "report" / "index.html"
BROWSER = REPORT.with_name("items.html")
PRIVATE_BROWSER = PRIVATE / "report" / BROWSER.name
TABLES = RESULTS / "tables"
METRICS = RESULTS / "metrics.json"
STAMP = RESULTS / "data" / "plan.json"
FIGURES = REPORT.with_name("figures")
TABLE_NAMES = (
    *("scores", "breakdowns", "effects", "claims", "interactions", "formats", "people", "curves", "templates"),
    *("rewrites", "probes", "agreement", "references", "official", "training", "overlap"),
    *("layers", "representations", "directions", "coherence", "doses", "steered", "indicators", "regression"),
    *("generators", "drafts", "beliefs", "reliability"),
)

PUBLISHED = {
    "index.html": REPORT,
    **{f"{name}.{kind}": TABLES / f"{name}.{kind}" for name in TABLE_NAMES for kind in ("csv", "tex")},
    "metrics.json": METRICS,
}
"""The fixed name of each file of the report's result. Its figures differ from study to study."""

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
SHARDS = WORK / "shards"
SPARES = WORK / "spares"
SUBMITTED = WORK / "submitted"
TRACKED = WORK / "tracked"
TRAINER_STATE = WORK / "train"

MLFLOW_STORE = Path("mlflow.db")


def shared(path: Path) -> Path:
    """A path under work/, but in the study's own folder if this is the copy that `dvc exp run --temp` throws away."""
    root = Path(os.environ.get("DVC_ROOT", "."))
    return (root if (root / PARAMS).exists() else Path()) / path
