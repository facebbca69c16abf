"""Fit gradient-boosted oblivious trees, which follow jumps and thresholds.

Each round adds one tree, fitted to the residuals, much as the incremental ELM adds hidden nodes. All the nodes of a
tree's level share one split, the best among some random features. No row is in two leaves, so the ridge solution for a
leaf's value is a shrunken mean. Each fold of the rows is predicted by trees that were grown without it. Those
out-of-fold predictions say when to stop, and new rows get the mean over the folds.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.boosting.binning import MAX_BINS, Binned
from elmlab.auto.boosting.growing import grow_tree
from elmlab.auto.boosting.losses import Loss, squared_loss
from elmlab.auto.training_rows import TrainingRows, draw_folds
from elmlab.common.records import stored
from elmlab.core import Array
from elmlab.core.threads import Workers

_CHOOSING_ROWS, _CHOOSING_SHARE = 5000, 0.25  # A tree's splits are chosen on a run of rows, whose order is random.
_ROUNDS_A_CHECK = 5


class Boosting(NamedTuple):
    title: str
    depth: int
    rate: float
    ridge: float  # in rows
    loss: Loss = squared_loss
    folds: int = 4
    candidates: float = 1.7  # features tried for a split, times the square root of the number of features
    patience: int = 3  # Boosting stops after that many checks without a gain.


@stored
@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """A sum of oblivious trees. Bit d of a row's leaf says whether it is above the threshold at depth d."""

    features: Integers  # trees x depth
    thresholds: Floats  # trees x depth
    leaf_values: Floats  # trees x leaves


class _Fold:
    """A fold holds the trees that are grown without its rows, and their predictions for all rows."""

    def __init__(self, held_out: np.ndarray, weights: Array, start: Floats, rng: np.random.Generator) -> None:
        self.held_out, self._rng = np.flatnonzero(held_out), rng
        self._weights = np.where(held_out, 0, weights).astype(np.float32)
        self.predictions = start.copy()
        self.rounds: list[tuple[Integers, Integers, Floats]] = []

    def grow(self, bins: Integers, n_bins: Integers, pool: Integers, y: Floats, boosting: Boosting) -> None:
        n_candidates = round(boosting.candidates * np.sqrt(len(pool)))
        n_choosing = min(len(y), max(_CHOOSING_ROWS, int(_CHOOSING_SHARE * len(y))))
        pools = np.tile(pool, (boosting.depth, 1))
        for _ in range(_ROUNDS_A_CHECK):
            candidates = self._rng.permuted(pools, axis=1)[:, :n_candidates].copy()
            start = int(self._rng.integers(len(y) - n_choosing + 1))
            _, residuals, *curvatures = boosting.loss(y, self.predictions)
            features, splits, coef, leaves = grow_tree(
                bins,
                n_bins,
                candidates,
                (start, start + n_choosing),
                residuals,
                self._weights * curvatures[0] if curvatures else self._weights,
                np.float32(boosting.ridge),
            )
            coef *= np.float32(boosting.rate)
            self.predictions += coef.take(leaves)
            self.rounds.append((features, splits, coef))


def fit_trees(
    features: list[Binned],
    pool: Integers,
    sample: TrainingRows,
    boosting: Boosting,
    max_rounds: int,
    rng: np.random.Generator,
    workers: Workers,
    start: Array | None = None,
) -> tuple[BoostedTrees, Array]:
    """Return the boosted trees and their out-of-fold predictions, which add to `start`.

    The features to try for a split are drawn from `pool`, where a feature may stand several times.
    """
    bins, n_bins = np.array([f.bins for f in features]), np.array([len(f.thresholds) + 1 for f in features])
    y, fold_of = sample.y.astype(np.float32), draw_folds(sample.groups, boosting.folds, rng)
    first = np.zeros_like(y) if start is None else start.astype(np.float32)
    folds = [_Fold(fold_of == fold, sample.weights, first, rng.spawn(1)[0]) for fold in np.unique(fold_of)]
    out_of_fold = first.copy()
    best, best_loss, n_best = out_of_fold.copy(), sample.weights @ boosting.loss(y, out_of_fold)[0], 0
    for check in workers.counted(range(1, max_rounds // _ROUNDS_A_CHECK + 1), boosting.title):
        workers.map(lambda fold: fold.grow(bins, n_bins, pool, y, boosting), folds)
        for fold in folds:
            out_of_fold[fold.held_out] = fold.predictions[fold.held_out]
        if (loss := sample.weights @ boosting.loss(y, out_of_fold)[0]) < best_loss:
            best, best_loss, n_best = out_of_fold.copy(), loss, check
        elif check >= n_best + boosting.patience:
            break
    if not _is_clear(boosting.loss(y, first)[0] - boosting.loss(y, best)[0], sample):
        best, n_best = first, 0
    rounds = [found for fold in folds for found in fold.rounds[: n_best * _ROUNDS_A_CHECK]]
    return _member(rounds, features, boosting.depth, len(folds)), (best - first).astype(np.float64)


def _is_clear(gains: Array, sample: TrainingRows) -> bool:
    """Say whether the mean gain exceeds its standard error. Stopping at the best round finds a small gain in noise."""
    by_group = np.bincount(sample.groups, sample.weights * gains)
    return bool(by_group.mean() > by_group.std() / np.sqrt(len(by_group)))


def _member(
    rounds: list[tuple[Integers, Integers, Floats]], features: list[Binned], depth: int, n_folds: int
) -> BoostedTrees:
    thresholds = np.full((len(features), MAX_BINS), np.inf, np.float32)  # No row is above a feature's last bin.
    for row, feature in zip(thresholds, features, strict=True):
        row[: len(feature.thresholds)] = feature.thresholds
    chosen, splits = (np.array([found[part] for found in rounds], np.int32).reshape(-1, depth) for part in (0, 1))
    coef = np.array([coef for *_, coef in rounds], np.float32).reshape(-1, 1 << depth) / np.float32(n_folds)
    return BoostedTrees(features=chosen, thresholds=thresholds[chosen, splits], leaf_values=coef)
