"""Refusing a study whose shared results would quote something private."""

from pathlib import Path

from tomflow.plan.graph import Graph
from tomflow.privacy import SHORTEST_SHARED, first_copy, private_file_of, private_stories, texts_of
from tomflow.study import Study
from tomflow_benchmarks.locating import load_items, local_files
from tomflow_core.errors import TomflowError


def require_nothing_exposed(graph: Graph, study: Study) -> None:
    # A model's result holds only its name or its hash.
    for job in (job for job in graph.jobs.values() if not job.private and job.kind != "model"):
        if job.stage == "data" and (file := private_file_of(job.settings)):
            remedy = f"Set `private: true` for benchmarks.{job.name}, or move" if job.kind == "items" else "Move"
            raise TomflowError(
                f"params.yaml: {file} lies under private/, but what is read from it would be shared. "
                f"{remedy} the file elsewhere."
            )
    public = {name: entry for name, entry in study.benchmarks.items() if not entry.private and local_files(entry)}
    if public and (stories := private_stories(study)):
        for name, entry in public.items():
            if found := first_copy(stories, texts_of(load_items(entry.selection, Path()).items), SHORTEST_SHARED):
                raise TomflowError(
                    f"params.yaml: the item {found[1].found_in} of benchmarks.{name} holds a story of {found[0]}, "
                    f"which is private. Remove it, or set `private: true` for {name} too."
                )
