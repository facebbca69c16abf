"""Step units, grown one round at a time on the residuals, as in the incremental ELM. They follow jumps and thresholds.

A round picks a few steps, each the best among some random features. Their products are the round's hidden units: the
cells of an oblivious tree. No row is in two cells, so the ridge solution for their output weights is a shrunken mean.
Each fold of the rows is predicted by units that were grown without it. Those predictions say when to stop, and new rows
get the mean over the folds.
"""

from collections.abc import Callable
from typing import NamedTuple, TypedDict

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.sample import Sample, draw_folds
from elmlab.common.compiled import compiled
from elmlab.core import Array
from elmlab.core.threads import Workers

_ROWS_A_BIN, _MIN_BINS, _MAX_BINS = 48, 32, 256
_CHOOSING_ROWS, _CHOOSING_SHARE = 5000, 0.25  # A round's steps are chosen on a run of rows, whose order is random.
_ROUNDS_A_CHECK = 5

_LEAST_CURVATURE = np.float32(1e-4)

# From targets and predictions to each row's loss, the residual that the next round fits, and its weight if that varies.
Loss = Callable[[Array, Array], tuple[Array, ...]]


def squared_loss(y: Array, predictions: Array) -> tuple[Array, Array]:
    residuals = y - predictions
    return np.square(residuals), residuals


def logistic_loss(y: Array, logits: Array) -> tuple[Array, Array, Array]:
    """For targets of 0 and 1. A round is a step of Newton's method."""
    small = np.exp(-np.abs(logits))
    probabilities = np.where(logits > 0, 1, small) / (1 + small)
    curvatures = np.maximum(probabilities * (1 - probabilities), _LEAST_CURVATURE)
    return np.log1p(small) + np.maximum(logits, 0) - y * logits, (y - probabilities) / curvatures, curvatures


class Growth(NamedTuple):
    title: str
    depth: int
    rate: float
    ridge: float  # in rows
    loss: Loss = squared_loss
    folds: int = 4
    candidates: float = 1.7  # for a step, times the square root of the number of features
    patience: int = 3  # It stops after that many checks without a gain.


class StepMember(TypedDict):
    unit: str  # "step"
    features: Integers  # rounds x depth
    thresholds: Floats  # rounds x depth
    coef: Floats  # rounds x cells


class Binned(NamedTuple):
    """A feature of the training rows. It is above thresholds[b] where its bin is above b."""

    bins: Integers
    thresholds: Floats


def to_bins(feature: Array) -> Binned:
    values = feature.astype(np.float32)
    n_bins = int(np.clip(len(values) // _ROWS_A_BIN, _MIN_BINS, _MAX_BINS))
    ordered = np.sort(values)
    distinct = np.unique(ordered)
    below = distinct[:-1]
    if len(distinct) > n_bins:
        below = np.intersect1d(below, ordered[np.arange(1, n_bins) * len(values) // n_bins])
    above = distinct[np.searchsorted(distinct, below, side="right")]
    thresholds = np.minimum((below + above) / 2, np.nextafter(above, below))
    return Binned(np.searchsorted(thresholds, values).astype(np.uint8), thresholds)


@compiled(reorder_sums=True)
def _gains(bins: Integers, n_bins: int, cells: Integers, n_cells: int, pairs: np.ndarray, ridge: np.float32) -> Floats:
    """By how much a step above each bin would lower the penalised squared error, up to a constant."""
    sums = np.zeros((n_bins, n_cells), np.complex64)
    for i in range(len(bins)):
        sums[bins[i], cells[i]] += pairs[i]
    for b in range(1, n_bins):
        earlier, own = sums[b - 1], sums[b]
        for cell in range(n_cells):
            own[cell] += earlier[cell]
    gains, whole = np.empty(n_bins, np.float32), sums[n_bins - 1]
    for b in range(n_bins):
        gain, own = np.float32(0), sums[b]
        for cell in range(n_cells):
            below, above = own[cell], whole[cell] - own[cell]
            gain += below.real * below.real / (below.imag + ridge) + above.real * above.real / (above.imag + ridge)
        gains[b] = gain
    return gains


@compiled()
def grow_round(
    bins: Integers,
    n_bins: Integers,
    candidates: Integers,
    window: tuple[int, int],
    residuals: Floats,
    weights: Floats,
    ridge: np.float32,
) -> tuple[Integers, Integers, Floats, Integers]:
    """Returns the steps' features and bins, the output weights, and each row's cell.

    `candidates` are depth x features to try. The rows in the `window` choose the steps, and all rows the weights.
    """
    depth, n_rows, (start, stop) = len(candidates), len(residuals), window
    features, steps, cells = np.zeros(depth, np.int32), np.zeros(depth, np.int32), np.zeros(n_rows, np.uint8)
    pairs = np.empty(n_rows, np.complex64)  # A weighted residual and its weight, so that one addition sums both.
    for i in range(n_rows):
        pairs[i] = complex(weights[i] * residuals[i], weights[i])
    for level in range(depth):
        best = -1.0
        for j in candidates[level]:
            gains = _gains(bins[j][start:stop], n_bins[j], cells[start:stop], 1 << level, pairs[start:stop], ridge)
            for b in range(len(gains)):
                if gains[b] > best:
                    best, features[level], steps[level] = gains[b], j, b
        chosen, step, bit = bins[features[level]], np.uint8(steps[level]), np.uint8(1 << level)
        for i in range(n_rows):
            cells[i] |= bit if chosen[i] > step else np.uint8(0)
    sums, coef = np.zeros(1 << depth, np.complex128), np.empty(1 << depth, np.float32)
    for i in range(n_rows):
        sums[cells[i]] += pairs[i]
    for cell in range(len(sums)):
        coef[cell] = sums[cell].real / (sums[cell].imag + ridge)
    return features, steps, coef, cells


class _Fold:
    """The units that grow without one fold of the rows."""

    def __init__(self, held_out: np.ndarray, weights: Array, start: Floats, rng: np.random.Generator) -> None:
        self.held_out, self._rng = np.flatnonzero(held_out), rng
        self._weights = np.where(held_out, 0, weights).astype(np.float32)
        self.predictions = start.copy()
        self.rounds: list[tuple[Integers, Integers, Floats]] = []

    def grow(self, bins: Integers, n_bins: Integers, pool: Integers, y: Floats, growth: Growth) -> None:
        n_candidates = round(growth.candidates * np.sqrt(len(pool)))
        n_choosing = min(len(y), max(_CHOOSING_ROWS, int(_CHOOSING_SHARE * len(y))))
        for _ in range(_ROUNDS_A_CHECK):
            candidates = self._rng.permuted(np.tile(pool, (growth.depth, 1)), axis=1)[:, :n_candidates].copy()
            start = int(self._rng.integers(len(y) - n_choosing + 1))
            _, residuals, *curvatures = growth.loss(y, self.predictions)
            features, steps, coef, cells = grow_round(
                bins,
                n_bins,
                candidates,
                (start, start + n_choosing),
                residuals,
                self._weights * curvatures[0] if curvatures else self._weights,
                np.float32(growth.ridge),
            )
            coef *= np.float32(growth.rate)
            self.predictions += coef.take(cells)
            self.rounds.append((features, steps, coef))


def fit_steps(
    features: list[Binned],
    pool: Integers,
    sample: Sample,
    growth: Growth,
    max_rounds: int,
    rng: np.random.Generator,
    workers: Workers,
    start: Array | None = None,
) -> tuple[StepMember, Array]:
    """With the out-of-fold predictions, which add to `start`.

    Candidates are drawn from `pool`, where a feature may stand several times.
    """
    bins, n_bins = np.array([f.bins for f in features]), np.array([len(f.thresholds) + 1 for f in features])
    y, fold_of = sample.y.astype(np.float32), draw_folds(sample.groups, growth.folds, rng)
    first = np.zeros_like(y) if start is None else start.astype(np.float32)
    folds = [_Fold(fold_of == fold, sample.weights, first, rng.spawn(1)[0]) for fold in np.unique(fold_of)]
    honest = first.copy()
    best, best_loss, n_best = honest.copy(), sample.weights @ growth.loss(y, honest)[0], 0
    for check in workers.counted(range(1, max_rounds // _ROUNDS_A_CHECK + 1), growth.title):
        workers.map(lambda fold: fold.grow(bins, n_bins, pool, y, growth), folds)
        for fold in folds:
            honest[fold.held_out] = fold.predictions[fold.held_out]
        if (loss := sample.weights @ growth.loss(y, honest)[0]) < best_loss:
            best, best_loss, n_best = honest.copy(), loss, check
        elif check >= n_best + growth.patience:
            break
    if not _is_clear(growth.loss(y, first)[0] - growth.loss(y, best)[0], sample):
        best, n_best = first, 0
    rounds = [found for fold in folds for found in fold.rounds[: n_best * _ROUNDS_A_CHECK]]
    return _member(rounds, features, growth.depth, len(folds)), (best - first).astype(np.float64)


def _is_clear(gains: Array, sample: Sample) -> bool:
    """Whether the rows' gains exceed their standard error. Stopping at the best round finds a small gain in noise."""
    by_group = np.bincount(sample.groups, sample.weights * gains)
    return bool(by_group.mean() > by_group.std() / np.sqrt(len(by_group)))


def _member(
    rounds: list[tuple[Integers, Integers, Floats]], features: list[Binned], depth: int, n_folds: int
) -> StepMember:
    thresholds = np.full((len(features), _MAX_BINS), np.inf, np.float32)  # No row is above a feature's last bin.
    for row, feature in zip(thresholds, features, strict=True):
        row[: len(feature.thresholds)] = feature.thresholds
    chosen, steps = (np.array([found[part] for found in rounds], np.int32).reshape(-1, depth) for part in (0, 1))
    coef = np.array([coef for *_, coef in rounds], np.float32).reshape(-1, 1 << depth) / np.float32(n_folds)
    return StepMember(unit="step", features=chosen, thresholds=thresholds[chosen, steps], coef=coef)


@compiled(checked=True)
def _sum_rounds(values: Floats, features: Integers, thresholds: Floats, coef: Floats) -> Array:
    sums = np.zeros(len(values))
    for i in range(len(values)):
        row, total = values[i], 0.0
        for round_ in range(len(coef)):
            cell = 0
            for level in range(features.shape[1]):
                cell |= int(row[features[round_, level]] > thresholds[round_, level]) << level
            total += coef[round_, cell]
        sums[i] = total
    return sums


def predict_steps(member: StepMember, values: Array) -> Array:
    """For the features that were binned, rows x features."""
    values = np.ascontiguousarray(values, np.float32)
    return _sum_rounds(values, member["features"], member["thresholds"], member["coef"])
