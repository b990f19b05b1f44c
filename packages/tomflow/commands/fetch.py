"""`tomflow fetch`: downloading all that a study needs, ahead of a run."""

import sys
from pathlib import Path

from tomflow.runtime import layout
from tomflow.runtime.graph import Plan
from tomflow.runtime.loading import ModelFacts, ModelSpec
from tomflow.steps.data.adapters import adapter_revision
from tomflow.steps.data.plan import DownloadSpec
from tomflow.steps.train.plan_examples import ExamplesSpec
from tomflow_data import hub_sets
from tomflow_data.download import fetch
from tomflow_models import adapter_hub, hub


def fetch_study(plan: Plan, mirror: Path | None) -> None:
    """Into the study's folder and the Hub's cache, or into a folder that can serve as `TOMFLOW_MIRROR`."""
    for job in plan.of_kind("download"):
        for file in job.spec(DownloadSpec).files:
            fetch(file, (mirror or layout.FILES) / file.source)
        print(f"Fetched the data of {job.name}.", file=sys.stderr)
    for data in (job.spec(ExamplesSpec) for job in plan.of_kind("examples")):
        if data.is_on_hub:
            hub_sets.download(data.data, data.revision, mirror / hub_sets.MIRRORED if mirror else None)
            print(f"Fetched the data set {data.data}.", file=sys.stderr)
    for job in plan.of_kind("model"):
        spec = job.spec(ModelSpec)
        if spec.kind == "hub":
            # A study that has begun keeps the commit that its revision stood for then.
            resolved = job.facts(ModelFacts) if job.manifest.exists() else ModelFacts(resolved=spec.identity)
            hub.download(spec.source, resolved.commit, mirror / hub.MIRRORED if mirror else None)
            print(f"Fetched the model {spec.source}.", file=sys.stderr)
        if spec.adapter and spec.adapter.kind == "hub":
            hub.download(
                spec.adapter.source,
                adapter_revision(job),
                mirror / hub.MIRRORED if mirror else None,
                adapter_hub.ADAPTER,
            )
            print(f"Fetched the adapter {spec.adapter.source}.", file=sys.stderr)
    advice = f"Copy {mirror} to the other machine, and name it there in TOMFLOW_MIRROR." if mirror else ""
    but = ", but for its hosted models" if any(job.hosted for job in plan.jobs.values()) else ""
    print(advice or f"The study can now run without internet{but}.", file=sys.stderr)
