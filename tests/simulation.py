"""Simulated studies whose truth is known."""

from dataclasses import replace

import numpy as np

from tomflow_stats.effects import Effect
from tomflow_stats.terms import mean_term


def effect_of(differences, clusters, source=""):
    seeds = map(str, range(len(differences)))
    return Effect([replace(mean_term(differences, list(clusters), list(seeds)), source=source)])


def gains(random, stories, gain, seed_spread, seeds=3):
    """Right or wrong answers after minus before, in stories of 2 to 6 items that gain unequally, and the stories."""
    clusters = np.arange(stories).repeat(random.integers(2, 7, stories))
    chances = 0.45 + gain + random.normal(0, seed_spread, (seeds, 1)) + random.normal(0, 0.1, stories)[clusters]
    return (random.random(chances.shape) < chances).astype(float) - (random.random(len(clusters)) < 0.45), clusters
