"""`tomflow fetch`: downloading all that a study needs, ahead of a run."""

import sys
from pathlib import Path

from tomflow import layout
from tomflow.plan.data import DownloadSpec, ModelSpec
from tomflow.plan.examples import ExamplesSpec
from tomflow.plan.graph import Plan
from tomflow_core.store import read_manifest
from tomflow_data import hub_sets
from tomflow_data.download import fetch
from tomflow_models import hub


def fetch_study(plan: Plan, mirror: Path | None) -> None:
    """Into the study's folder and the Hub's cache, or into a folder that can serve as `TOMFLOW_MIRROR`."""
    for job in plan.of_kind("download"):
        for file in DownloadSpec.model_validate(job.settings).files:
            fetch(file, (mirror or layout.FILES) / file.source)
        print(f"Fetched the data of {job.name}.", file=sys.stderr)
    for data in (ExamplesSpec.model_validate(job.settings) for job in plan.of_kind("examples")):
        if data.is_on_hub:
            hub_sets.download(data.data, data.revision, mirror / hub_sets.MIRRORED if mirror else None)
            print(f"Fetched the data set {data.data}.", file=sys.stderr)
    for job in plan.of_kind("model"):
        spec = ModelSpec.model_validate(job.settings)
        if spec.kind == "hub":
            # A study that has begun keeps the commit that its revision stood for then.
            resolved = read_manifest(job.directory).facts["resolved"] if job.manifest.exists() else spec.identity
            hub.download(spec.source, resolved.rpartition("@")[2], mirror / hub.MIRRORED if mirror else None)
            print(f"Fetched the model {spec.source}.", file=sys.stderr)
    advice = f"Copy {mirror} to the other machine, and name it there in TOMFLOW_MIRROR." if mirror else ""
    but = ", but for its hosted models" if any(job.hosted for job in plan.jobs.values()) else ""
    print(advice or f"The study can now run without internet{but}.", file=sys.stderr)
