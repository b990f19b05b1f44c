"""The plan: a pure function from a study to its jobs and their folders. There is one module for each rule file."""

import subprocess
from contextlib import suppress
from pathlib import Path

from tomflow import layout
from tomflow.plan import data, grade, infer, probe, report, stats, train
from tomflow.plan.graph import Graph, Plan
from tomflow.settings_file import load_settings
from tomflow.site import JUDGE, Site
from tomflow.study import Study
from tomflow_core.errors import TomflowError, suggest


def load_plan(params: Path = layout.PARAMS) -> Plan:
    """The plan of the study in the working folder, with its cluster's settings and its git commit."""
    study = load_settings(params, Study)
    site = load_settings(layout.SITE, Site) if layout.SITE.exists() else Site()
    known = [*study.models, JUDGE]
    if unknown := [name for name in site.models if name not in known]:
        raise TomflowError(f"{layout.SITE}: models.{unknown[0]} is no model of {params}. {suggest(unknown[0], known)}")
    return make_plan(study).model_copy(update={"site": site, "commit": _commit()})


def _commit() -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        return subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True).stdout.strip()
    return None


def make_plan(study: Study) -> Plan:
    graph = Graph()
    items = data.plan_items(graph, study)
    checkpoints = train.plan_checkpoints(graph, study)
    probes = probe.plan_probes(graph, study, checkpoints, items)
    replies = infer.plan_replies(graph, study, checkpoints, items)
    verdicts = grade.plan_verdicts(graph, study, checkpoints, items, replies)
    estimates = stats.plan_estimates(graph, study, checkpoints, items, verdicts, probes)
    report.plan_page(graph, study, checkpoints, items, verdicts, estimates)
    return Plan(study=study, jobs=graph.jobs)
