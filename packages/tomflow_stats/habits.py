"""Ability apart from habit.

A habit is whatever predicts an answer without the question: the option's text, its position, its length, where the
story names it. The answers and the gold are both regressed on such features, and ability is the covariance of what is
left of the two (Shah and Peters, 2020). It is zero on average if either regression is right. Each story is predicted
from the other stories, so nothing is explained by having been seen.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_FOLDS = 5
_ENOUGH_EVIDENCE = 4.0
"""A feature enters a regression if its squared t statistic is this large."""
_LEAST_SPREAD = 0.9
"""A feature must differ from those already chosen on about two questions."""
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Split:
    """For each question, what the answer to it earns. One that cannot be read earns nothing."""

    ability: np.ndarray
    """Beyond the habit. Only its mean over many questions has a meaning."""
    expected: np.ndarray
    """By the habit alone, from 0 to 1."""


@dataclass(frozen=True)
class Leanings:
    """How far answers follow each feature, on the questions whose options differ in it."""

    shares: np.ndarray
    """Of the answers that have the feature."""
    pulls: np.ndarray
    """The answers' projection on the feature, which grows with its reach."""
    fits: np.ndarray
    """How many more of the answers than chance a rule that follows only this feature would give."""


class Questions:
    """Questions with options, as a rule that cannot read them sees them. Each option is a row.

    Every feature must tell some question's options apart. `counts` are each question's options, and `stories` its
    story. `weights` make an item count once, however often it was asked. Wherever answers are given, they are each
    option's share of them: all 0 for one that could not be read. Several models' answers may be given as columns, and
    what is returned then has those columns too.
    """

    def __init__(
        self, features: np.ndarray, gold: np.ndarray, counts: np.ndarray, stories: np.ndarray, weights: np.ndarray
    ) -> None:
        self._gold, self._counts = gold, counts
        self._starts, self._weights = np.cumsum(counts) - counts, np.repeat(weights, counts)
        self._centred = self._centre(features)
        fold = np.repeat(np.unique(stories, return_inverse=True)[1] % _FOLDS, counts)
        self._folds = [np.flatnonzero(fold == number) for number in np.unique(fold)]
        self._parts = [self._centred[rows] for rows in self._folds]
        grams = np.array([(x.T * self._weights[rows]) @ x for x, rows in zip(self._parts, self._folds, strict=True)])
        self._gram = grams.sum(axis=0)
        self._grams_without = self._gram - grams
        self._freedom = self._weights * (1 - self.guess)

    @cached_property
    def chance(self) -> np.ndarray:
        return self.earned(self.guess)

    @cached_property
    def guess(self) -> np.ndarray:
        return np.asarray(1 / np.repeat(self._counts, self._counts))

    @cached_property
    def blind(self) -> np.ndarray:
        """The answers of the best blind rule: the one learned from the gold or, if that is no better, a guess."""
        predicted = self._predicted(self._centre(self._gold)[:, None, None])[:, 0, 0]
        best = predicted > np.repeat(np.maximum.reduceat(predicted, self._starts), self._counts) - _NEGLIGIBLE
        learned = best / np.repeat(self._sum(best * 1.0), self._counts)
        return (
            np.asarray(learned) if (learned - self.guess) @ (self._gold * self._weights) > _NEGLIGIBLE else self.guess
        )

    def earned(self, answers: np.ndarray) -> np.ndarray:
        return self._sum((answers.T * self._gold).T)

    def drawn(self, answers: np.ndarray) -> np.ndarray:
        """For each question, the place of an option that is drawn by these shares."""
        lots = np.arange(len(self._counts)) + np.random.default_rng(0).random(len(self._counts))
        return np.asarray(np.searchsorted(np.cumsum(answers), lots) - self._starts)

    def split(self, answers: np.ndarray) -> Split:
        columns = self._centre(answers).reshape(len(answers), -1)
        centred = np.stack(np.broadcast_arrays(columns, self._centre(self._gold)[:, None]), axis=1)
        predicted = self._predicted(centred)
        left = centred - predicted
        ability, habit = (each.reshape(answers.shape) for each in (left[:, 0] * left[:, 1], predicted[:, 0]))
        read, share = self.read(answers), self.share_read(answers)
        expected = (self.chance + (self.earned(habit) / np.where(share, share, 1)).T).T
        return Split(read * self._sum(ability).round(9), read * expected.clip(0, 1))

    def read(self, answers: np.ndarray) -> np.ndarray:
        return self._sum(answers).round(9)

    def share_read(self, answers: np.ndarray) -> np.ndarray:
        return np.asarray(np.average(self.read(answers), axis=0, weights=self._weights[self._starts]))

    def leanings(self, answers: np.ndarray) -> Leanings:
        """With a row for each column of answers."""
        weighted = answers.T * self._weights
        pulls = weighted @ self._centred / np.sqrt(self._gram.diagonal())
        return Leanings(weighted @ self._marked / self._told, pulls, weighted @ self._followed)

    @cached_property
    def gold_leanings(self) -> Leanings:
        return self.leanings(self._gold)

    @cached_property
    def _marked(self) -> np.ndarray:
        return np.asarray(self._centred > _NEGLIGIBLE, dtype=np.float32)

    @cached_property
    def _followed(self) -> np.ndarray:
        return self._centre(self._marked / np.repeat(self._sum(self._marked).clip(1), self._counts, axis=0))

    @cached_property
    def _told(self) -> np.ndarray:
        return np.asarray(self._weights[self._starts] @ (self._sum(self._marked) > 0))

    def _predicted(self, targets: np.ndarray) -> np.ndarray:
        """For (options, targets, models). A model's targets share their features."""
        flat, (_, count, models) = targets.reshape(len(targets), -1), targets.shape
        crosses, squares = [], []
        for rows, x in zip(self._folds, self._parts, strict=True):
            weighted = flat[rows] * self._weights[rows, None]
            crosses.append((weighted.T @ x).reshape(count, models, x.shape[1]))
            squares.append(np.einsum("ij,ij->j", weighted, flat[rows]).reshape(count, models))
        freedoms = [self._freedom[rows].sum() for rows in self._folds]
        coefficients = _stepwise(
            self._grams_without, *(np.sum(each, axis=0) - each for each in (crosses, squares, freedoms))
        )
        predicted = np.zeros_like(flat)
        for rows, x, own in zip(self._folds, self._parts, coefficients, strict=True):
            predicted[rows] = x @ own.reshape(count * models, x.shape[1]).T
        # A feature that is rare among the other stories could predict shares far outside 0 and 1.
        even = self.guess[:, None]
        return self._centre(predicted.clip(-even, 1 - even)).reshape(targets.shape)

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self._starts, axis=0)

    def _centre(self, values: np.ndarray) -> np.ndarray:
        """A choice is between one question's options, so only their differences count."""
        return np.asarray(values - np.repeat((self._sum(values).T / self._counts).T, self._counts, axis=0))


def _stepwise(grams: np.ndarray, cross: np.ndarray, squares: np.ndarray, freedoms: np.ndarray) -> np.ndarray:
    """Least squares for each target, on the features that predict any of them (Belloni et al., 2014).

    Nothing is shrunk. Shrinking would leave a trace of a strong habit in every answer, to be taken for a small ability.
    `cross` and the result are (folds, targets, models, features). Each fold and model is a regression of its own, and
    they all take their steps together.
    """
    fold, model = np.indices(cross.shape[::2]).reshape(2, -1)
    left, unexplained = cross[fold, :, model], squares[fold, :, model]
    spread = grams.diagonal(axis1=1, axis2=2)[fold]
    chosen, basis = np.zeros((len(fold), 0), int), np.zeros((len(fold), 0, cross.shape[3]))
    coefficients = np.zeros_like(cross)
    while len(fold) and cross.size:
        steps, usable = chosen.shape[1], spread > _LEAST_SPREAD
        gains = left**2 / np.where(usable, spread, np.inf)[:, None]
        evidence = (gains * (freedoms[fold, None, None] - steps) / np.maximum(unexplained, 1e-6)[..., None]).max(axis=1)
        best = evidence.round(6).argmax(axis=1)
        going = (evidence[np.arange(len(fold)), best] >= _ENOUGH_EVIDENCE) & (steps < freedoms[fold] / 4)
        if not going.all():
            for f, m, own in zip(fold[~going], model[~going], chosen[~going], strict=True):
                coefficients[f, :, m, own] = np.linalg.solve(grams[f][own][:, own], cross[f, :, m, own])
            state = (fold, model, left, unexplained, spread, chosen, basis, gains, best)
            fold, model, left, unexplained, spread, chosen, basis, gains, best = (each[going] for each in state)
        each = np.arange(len(fold))
        size = np.sqrt(spread[each, best])[:, None]
        direction = (grams[fold, best] - (basis[each, :, best][:, None] @ basis)[:, 0]) / size
        unexplained = unexplained - gains[each, :, best]
        left = left - (left[each, :, best] / size)[..., None] * direction[:, None]
        spread, basis = spread - direction**2, np.concatenate([basis, direction[:, None]], axis=1)
        chosen = np.column_stack([chosen, best])
    return coefficients
