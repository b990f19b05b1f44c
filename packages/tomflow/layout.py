"""Where things are in a study's folder."""

from pathlib import Path

PARAMS = Path("params.yaml")

RESULTS = Path("results")
STAGES = ("data", "train", "probe", "infer", "grade", "stats", "report")
REPORT = RESULTS / "report" / "index.html"
TABLES = RESULTS / "tables"
METRICS = RESULTS / "metrics.json"
TABLE_NAMES = ("scores", "breakdowns", "effects", "probes")

PUBLISHED = {
    "index.html": REPORT,
    **{f"{name}.csv": TABLES / f"{name}.csv" for name in TABLE_NAMES},
    "metrics.json": METRICS,
}
"""The fixed name of each file of the report's result."""

WORK = Path("work")
CACHE = WORK / "cache"
DOWNLOADS = WORK / "downloads"
HASHES = WORK / "hashes"
MARKERS = WORK / "markers"
PLANS = WORK / "plans"
TRACKED = WORK / "tracked"
TRAINER_STATE = WORK / "train"

MLFLOW_STORE = Path("mlflow.db")
