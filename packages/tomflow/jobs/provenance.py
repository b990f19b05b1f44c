"""What the report's methods say of data, services, training and computing. All of it is read from manifests."""

from collections import Counter, defaultdict
from typing import Any

import polars as pl

from tomflow.jobs.task import Task
from tomflow.plan.report import PageSpec
from tomflow_benchmarks.locating import is_pinned
from tomflow_core.store import read_manifest
from tomflow_core.tables import read_table
from tomflow_data.sources import SUBTEXT
from tomflow_report.content import Computing, DataUse, HostedUse, TrainingRun
from tomflow_synth.briefs import VARIANTS

_COUNTS = ("given", "trained", "held_out", "tokens", "answer_tokens", "steps")


def hosted_uses(task: Task) -> dict[str, HostedUse]:
    uses: dict[str, HostedUse] = {}
    for job in task.plan.inputs(task.job, "hosted").values():
        facts, name = read_manifest(job.directory).facts, task.plan.jobs[job.inputs["model"]].name
        so_far = uses.get(name, HostedUse(Counter(), []))
        uses[name] = HostedUse(so_far.served + Counter(facts["served"]), sorted({*so_far.days, *facts["days"]}))
    return uses


def data_uses(task: Task, spec: PageSpec) -> list[DataUse]:
    uses = []
    for role, purpose, key in (
        ("examples", "training", "data"),
        ("items", "test", "source"),
        ("sample", "calibration", "source"),
    ):
        for name, folder in task.inputs(role).items():
            manifest = read_manifest(folder)
            source = spec.sources.get(manifest.settings[key])
            credit, terms = (
                (source.credit, source.terms) if source else (f"your file {manifest.settings[key]}", "yours")
            )
            if made := manifest.facts.get("made"):
                credit += f"; {made}"
            elif role == "items" and not is_pinned(spec.study.benchmarks[name], manifest.settings["checksums"]):
                credit += ", from a local file that is not the pinned one"
            if writer := role == "items" and task.plan.inputs(task.job, role)[name].inputs.get("vignettes"):
                model = read_manifest(task.plan.jobs[task.plan.jobs[writer].inputs["model"]].directory)
                credit, terms = f"written in this study by {model.facts['resolved']}; not validated on people", "yours"
            for path, sha256 in manifest.facts.get("sha256", {}).items():
                credit += f"; {path.rpartition('/')[2]} had the SHA-256 {sha256[:16]}"
            if resolved := manifest.facts.get("resolved"):
                credit += f", at {resolved.rpartition('@')[2]}"
            use = "teaching the judge" if (role, name) == ("sample", "learned") else purpose
            uses.append(
                DataUse(name, use, credit, terms, manifest.facts["rows"], manifest.facts["stories"], manifest.dropped)
            )
    for manifest in map(read_manifest, task.inputs("people").values()):
        whose = f"your file {next(iter(manifest.settings['checksums']))}, on {manifest.facts['participants']} people"
        uses.append(
            DataUse(manifest.name, "comparison", whose, "yours", manifest.facts["rows"], None, manifest.dropped)
        )
    return uses + _word_lists(task, spec)


def _word_lists(task: Task, spec: PageSpec) -> list[DataUse]:
    uses = []
    for manifest in map(read_manifest, task.inputs("lexicon").values()):
        file = manifest.settings["file"]
        credit, terms = (f"your file {file}", "yours") if file else (SUBTEXT.credit, SUBTEXT.terms)
        uses.append(DataUse("lexicon", "affect", credit, terms, manifest.facts["rows"], None, {}))
    for manifest in map(read_manifest, task.inputs("cues").values()):
        if source := spec.sources.get(manifest.settings["source"]):
            counts = manifest.facts["rows"], None, manifest.dropped
            uses.append(DataUse("indicator phrases", "reference", source.credit, source.terms, *counts))
    return uses


def drafts(task: Task) -> pl.DataFrame:
    """What became of each writer's drafts."""
    rows: list[tuple[object, ...]] = []
    for name, folder in task.inputs("vignettes").items():
        manifest = read_manifest(folder)
        rows += [(name, variant, "kept", manifest.facts["kept"].get(variant, 0)) for variant in VARIANTS]
        rows += [(name, *reason.split(": "), count) for reason, count in manifest.dropped.items()]
    schema = {**dict.fromkeys(["benchmark", "variant", "outcome"], pl.String), "n_drafts": pl.Int64}
    return pl.DataFrame(rows, schema=schema, orient="row").sort("benchmark", "variant", maintain_order=True)


def training_runs(task: Task) -> tuple[list[TrainingRun], pl.DataFrame]:
    runs, rows = [], []
    for name, folder in task.inputs("adapters").items():
        manifest = read_manifest(folder)
        facts = manifest.facts
        runs.append(
            TrainingRun(name, manifest.kind, facts["given"], facts["trained"], read_table(folder / "curves.parquet"))
        )
        rows.append((name, *(facts.get(key) for key in _COUNTS), facts.get("kept", facts["steps"])))
    schema = {"checkpoint": pl.String, **{f"n_{key}": pl.Int64 for key in _COUNTS}, "step": pl.Int64}
    return runs, pl.DataFrame(rows, schema=schema, orient="row")


def computing(task: Task) -> Computing:
    libraries, hardware, commits = defaultdict[str, set[str]](set), set[str](), set[str]()
    hours = defaultdict[str, float](float)
    for role, work in (
        ("adapters", "training"),
        ("replies", "answering"),
        ("judgments", "judging"),
        ("readings", "judging"),
        ("others", "probing, steering and writing"),
    ):
        for manifest in map(read_manifest, task.inputs(role).values()):
            commits |= {manifest.commit[:12]} if manifest.commit else set()
            jobs: list[dict[str, Any]] = manifest.facts.get("shards") or [manifest.model_dump()]
            for job in jobs:
                hours[work] += job["seconds"] / 3600
                hardware.add(job["hardware"].get("gpu") or f"a machine with {job['hardware']['cpus']} CPU cores")
                engine = {"vllm": job["facts"]["vllm"]} if "vllm" in job["facts"] else {}
                for name, version in (job["libraries"] | engine | {"Python": job["hardware"]["python"]}).items():
                    libraries[name].add(version)
    return Computing(
        {name: sorted(each) for name, each in libraries.items()}, sorted(hardware), dict(hours), sorted(commits)
    )
