"""Simulated studies with a judge, of which people scored a sample. `python tests/judged.py` prints the figures
that docs/findings/checks-of-the-methods.md sums up."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from tomflow_stats.correction import corrected_score
from tomflow_stats.intervals import mean_score
from tomflow_stats.pairing import Scores, paired

HALF_MARKS = 0.25
"""How far an answer's quality may be from the pass mark, for half marks."""


@dataclass(frozen=True)
class Design:
    judge: str
    sampled: int
    questions: int = 1
    seeds: int = 1
    start: float = 0.5
    gain: float = 0.0
    stories: int = 200
    rate: float = 0.25
    """Of the judge's errors."""
    alike: float = 0.5
    """The share of the variance in quality that is the story's or the item's, and so the same on both sides."""


def expected(centre, variance=1):
    """People's mean score, for answers of normally distributed quality."""
    return float(ndtr((centre - HALF_MARKS) / variance**0.5) + ndtr((centre + HALF_MARKS) / variance**0.5)) / 2


def draw(design, random):
    """The stories, and the (people, judge) tables of the trained and of the untrained model, and the truths."""
    sizes = random.integers(1, 2 * design.questions, design.stories)
    clusters = np.arange(design.stories).repeat(sizes)
    shared = (random.normal(size=design.stories)[clusters] + random.normal(size=len(clusters))) / 2**0.5
    sides, means, firsts = [], [], []
    for trained, seeds in ((True, design.seeds), (False, 1)):
        luck = 0.01 * (seeds > 1)
        own = (1 - design.alike - luck) ** 0.5 * random.normal(size=(seeds, len(clusters)))
        centre = ndtri(design.start + design.gain * trained)
        centres = centre + luck**0.5 * random.normal(size=(seeds, 1))
        quality = centres + design.alike**0.5 * shared + own
        means.append(expected(centre))
        firsts.append(expected(centres[0, 0], 1 - luck))
        people = ((quality > -HALF_MARKS) * 1.0 + (quality > HALF_MARKS)) / 2
        sides.append((people, judge(design, people, clusters, trained, random)))
    return clusters, sides, {"score": firsts[0], "effect": means[0] - means[1]}


def judge(design, people, clusters, trained, random):
    guesses = random.integers(3, size=people.shape) / 2
    if design.judge == "random":
        return guesses
    if design.judge == "good":
        return np.where(random.random(people.shape) < 0.1, guesses, people)
    # It gives full marks to a share of the trained model's answers, or to all its answers on a share of the stories.
    chances = random.random(design.stories)[clusters] if design.judge == "by story" else random.random(people.shape)
    return np.where(trained & (chances < design.rate), 1.0, people)


def as_scores(values, clusters, rated=None):
    items = np.arange(len(clusters))
    return Scores(tuple(map(str, range(len(values)))), items, items, clusters, values, rated=rated)


def intervals(design, random):
    """By method, those of the first trained checkpoint's score and of the effect."""
    clusters, sides, truths = draw(design, random)
    sample = clusters < design.sampled
    corrected = [as_scores(judged, clusters, np.where(sample, people, np.nan)) for people, judged in sides]
    methods = {
        "corrected": corrected,
        "judge": [as_scores(judged, clusters) for _, judged in sides],
        "people": [as_scores(people[:, sample], clusters[sample]) for people, _ in sides],
    }
    for method, (after, before) in methods.items():
        score = (
            corrected_score(after.values[0], after.rated[0], clusters, 0.95)
            if method == "corrected"
            else mean_score(after.values[0], after.clusters, 0.95)
        )
        yield method, "score", truths["score"], score.ci_low, score.ci_high
        yield method, "effect", truths["effect"], *paired(after, before).interval(0.95)


def simulate(design, studies, seed):
    """By method and estimate, the share of intervals that hold the truth, and their mean width."""
    random = np.random.default_rng(seed)
    rows = [row for _ in range(studies) for row in intervals(design, random)]
    return (
        pl.DataFrame(rows, schema=["method", "of", "truth", "low", "high"], orient="row")
        .group_by("method", "of", maintain_order=True)
        .agg(covers=pl.col("truth").is_between("low", "high").mean(), width=(pl.col("high") - pl.col("low")).mean())
    )


DESIGNS = [
    Design("style", 5, questions=4),
    Design("style", 10),
    Design("style", 20, questions=4, seeds=3, gain=0.1),
    Design("style", 40, seeds=5),
    Design("style", 20, questions=4, start=0.95, rate=0.5),
    Design("style", 20, start=0.05, gain=0.1, rate=0.1),
    Design("by story", 10, questions=4, seeds=3),
    Design("by story", 20),
    Design("by story", 40, questions=4, start=0.2, rate=0.1, stories=1000),
    Design("by story", 80, questions=8, seeds=3, gain=0.3, rate=0.05),
    Design("by story", 80, questions=8, seeds=2, gain=0.3, rate=0.05),
    Design("good", 10, gain=0.1),
    Design("good", 20, questions=4, seeds=3, gain=0.1),
    Design("good", 40, gain=0.1),
    Design("good", 40, questions=4, start=0.97, gain=-0.05),
    Design("random", 10, gain=0.1),
    Design("random", 40, questions=4, seeds=3, gain=0.1),
    Design("by story", 80, questions=8, seeds=2, gain=0.3, rate=0.05, stories=160),
]
HEADINGS = ["Judge", "Sample", "Questions", "Seeds", "True scores", "Score covered", "Effect covered", "Width"]


def table_row(design, found):
    def of(estimate, column):
        return found.filter(of=estimate)[column].to_list()

    widths = (of(estimate, "width") for estimate in ("score", "effect"))
    return [
        design.judge + (f", {design.rate:.0%}" if design.judge in ("style", "by story") else ""),
        f"{design.sampled} of {design.stories}",
        str(design.questions),
        str(design.seeds),
        " to ".join(f"{expected(ndtri(each)):.2f}" for each in (design.start, design.start + design.gain)),
        *("**{:.1%}**, {:.0%}, {:.0%}".format(*of(estimate, "covers")) for estimate in ("score", "effect")),
        ", ".join(f"{corrected / people:.2f}" for corrected, _, people in widths),
    ]


if __name__ == "__main__":
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    for seed, each in enumerate(DESIGNS, start=1000):
        print(f"| {' | '.join(table_row(each, simulate(each, 2000, seed)))} |", flush=True)
