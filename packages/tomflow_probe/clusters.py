"""Clustering indicator phrases by meaning, and finding which a model shares with a reference."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

import numpy as np
import polars as pl
from scipy.cluster.hierarchy import fcluster, linkage

from tomflow_core.errors import TomflowError

MOST_PHRASES = 30_000
"""Their distances take 7 GB."""
_SHARED = {
    **dict.fromkeys(["checkpoint", "state"], pl.String),
    **dict.fromkeys(["threshold", "shared", "control"], pl.Float64),
    "n_phrases": pl.Int64,
}


def shared_in_turn(
    lists: Mapping[str, pl.DataFrame],
    reference: pl.DataFrame,
    bases: Mapping[str, str],
    embed: Callable[[list[str]], np.ndarray],
    thresholds: Sequence[float],
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every phrase with the untrained models' clusters, and what every checkpoint shares with the reference.

    Clusters depend on all that is clustered. So each trained checkpoint is clustered apart, in the place of the one
    that `bases` names for it, and adding an arm or a seed moves no other checkpoint's result.
    """
    named = [own.with_columns(checkpoint=pl.lit(name, pl.String)) for name, own in [(None, reference), *lists.items()]]
    every, checkpoint, vectors = pl.concat(named), pl.col("checkpoint"), dict[str, np.ndarray]()

    def embed_once(texts: list[str]) -> np.ndarray:
        if new := [text for text in texts if text not in vectors]:
            vectors.update(zip(new, embed(new), strict=True))
        return np.array([vectors[text] for text in texts])

    untrained = every.filter(checkpoint.is_null() | ~checkpoint.is_in(list(bases)))
    found = cluster(untrained["phrase"].to_list(), embed_once, thresholds)
    tables = [shared_phrases(untrained.drop_nulls("checkpoint"), reference, found)]
    for name, base in bases.items():
        own = every.filter(checkpoint=name)
        pool = [*untrained.filter(checkpoint.ne_missing(base))["phrase"], *own["phrase"]]
        tables.append(shared_phrases(own, reference, cluster(pool, embed_once, thresholds)))
    numbers = {f"cluster_at_{at:g}": pl.col("phrase").replace_strict(found[at], default=None) for at in found}
    return every.with_columns(**numbers), pl.concat(tables)


def cluster(
    phrases: Sequence[str], embed: Callable[[list[str]], np.ndarray], thresholds: Sequence[float]
) -> dict[float, dict[str, int]]:
    """At each cosine distance, every distinct phrase's cluster by average linkage."""
    distinct = sorted(set(phrases))
    if len(distinct) > MOST_PHRASES:
        raise TomflowError(
            f"There are {len(distinct)} indicator phrases, and at most {MOST_PHRASES} can be clustered. "
            "Lower `probing.indicators.phrases`, or ask fewer models."
        )
    if len(distinct) < 2:
        return {threshold: dict.fromkeys(distinct, 1) for threshold in thresholds}
    tree = linkage(embed(distinct), method="average", metric="cosine")
    return {each: dict(zip(distinct, fcluster(tree, each, "distance").tolist(), strict=True)) for each in thresholds}


def shared_phrases(
    phrases: pl.DataFrame, reference: pl.DataFrame, clusters: dict[float, dict[str, int]]
) -> pl.DataFrame:
    """For each checkpoint and each state that both it and the reference have phrases for, whether they share a cluster.

    The control is how often the same phrases share one with those of the type's other states, as vague ones would.
    """
    lists = phrases.group_by("checkpoint", "type", "state", maintain_order=True).agg("phrase").rows()
    rows = []
    for threshold, cluster_of in clusters.items():
        theirs = defaultdict[str, dict[str, set[int]]](dict)
        for kind, state, phrase in reference.select("type", "state", "phrase").rows():
            theirs[kind].setdefault(state, set()).add(cluster_of[phrase])
        for checkpoint, kind, state, own in lists:
            if state in theirs[kind]:
                found = {cluster_of[phrase] for phrase in own}
                shares = {name: float(bool(found & each)) for name, each in theirs[kind].items()}
                shared = shares.pop(state)
                control = fmean(shares.values()) if shares else None
                rows.append((checkpoint, f"{kind}/{state}", threshold, shared, control, len(own)))
    return pl.DataFrame(rows, schema=_SHARED, orient="row")
