"""The plan: a pure function from a study to its jobs and their folders. There is one module for each rule file."""

import subprocess
from contextlib import suppress
from pathlib import Path

from tomflow import layout
from tomflow.grading import JUDGE
from tomflow.plan import (
    data,
    design,
    grade,
    indicators,
    infer,
    overlap,
    privacy,
    probe,
    report,
    stats,
    steer,
    stories,
    train,
    vignettes,
)
from tomflow.plan.graph import Graph, Plan
from tomflow.settings_file import load_settings
from tomflow.site import Site
from tomflow.study import Study
from tomflow_benchmarks.locating import benchmark_of
from tomflow_core.errors import TomflowError, suggest


def load_plan(params: Path = layout.PARAMS) -> Plan:
    """The plan of the study in the working folder, with its cluster's settings and its git commit."""
    study = load_settings(params, Study)
    site = load_settings(layout.SITE, Site) if layout.SITE.exists() else Site()
    known = [*study.models, JUDGE, *study.grading.models, *study.writers]
    if unknown := [name for name in site.models if name not in known]:
        raise TomflowError(f"{layout.SITE}: models.{unknown[0]} is no model of {params}. {suggest(unknown[0], known)}")
    return make_plan(study).model_copy(update={"site": site, "commit": _commit()})


def _commit() -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        return subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True).stdout.strip()
    return None


def make_plan(given: Study) -> Plan:
    study, stand_ins = design.with_stand_ins(given)
    design.require_sound(study)
    graph = Graph()
    benchmarks = {name: benchmark_of(entry) for name, entry in study.benchmarks.items()}
    items = data.plan_items(graph, study, benchmarks, vignettes.plan_vignettes(graph, study))
    items |= stories.plan_retellings(graph, study, items)
    checkpoints = train.plan_checkpoints(graph, study)
    gate = overlap.plan_overlap(graph, study, items, checkpoints)
    items |= stories.plan_searches(graph, study, checkpoints)
    probes = probe.plan_probes(graph, study, checkpoints, items)
    clusters = indicators.plan_indicators(graph, study, checkpoints, items)
    steered = steer.plan_steering(graph, study, checkpoints, items, probes)
    checkpoints = checkpoints + steered.checkpoints
    replies = infer.plan_replies(graph, study, checkpoints, items)
    grades = grade.plan_grades(graph, study, benchmarks, checkpoints, items, replies)
    inside = stats.Inside(probes, steered, clusters)
    estimates = stats.plan_estimates(graph, study, benchmarks, checkpoints, items, grades, inside, stand_ins)
    report.plan_page(graph, study, benchmarks, checkpoints, items, grades, estimates, gate, stand_ins)
    privacy.require_nothing_exposed(graph, study)
    return Plan(study=study, jobs=graph.jobs, stand_ins=stand_ins)
