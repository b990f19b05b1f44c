"""The plan: a pure function from a study to its jobs and their folders. There is one module for each rule file."""

from tomflow.plan import data, grade, infer, probe, report, stats, train
from tomflow.plan.graph import Graph, Plan
from tomflow.study import Study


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
