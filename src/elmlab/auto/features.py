"""Turn inputs into features with no missing value, and a feature's value into its position among its quantiles.

A missing number is filled with the median, and gets an indicator. A text column becomes the target's mean in the row's
level (its category), and also keeps its code.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.inputs import EncodedInputs
from elmlab.auto.target_encoding import level_means, look_up_columns, sums_elsewhere
from elmlab.auto.training_rows import TrainingRows, draw_folds
from elmlab.common.records import stored
from elmlab.core import Array
from elmlab.core.scaling import standard_scaling
from elmlab.core.threads import Workers

BINS = 24  # of a feature, between its quantiles. A metric learns a length for each.
_FARTHEST = 1e6  # ranges. Its square must fit a float32.

# A number gets an indicator if it is missing in so many rows or, since rows are merged, in so much of the weight.
_MIN_MISSING_ROWS = 5
_MIN_MISSING_SHARE = 0.05

_MEAN_PRIOR = 5  # rows, by which a level's mean is shrunk toward that of all rows
# With more levels and fewer rows in each, a row's own target would show in its level's mean.
_FEW_LEVELS = 12
_MANY_ROWS_A_LEVEL = 100
_FOLDS = 10  # A training row then gets its level's mean in the other folds.


class Rows(NamedTuple):
    """Rows as the kernels and the trees see them."""

    positions: Floats  # rows x features: the bin, plus the fraction of it
    codes: Integers  # rows x text columns

    def take(self, rows: Integers | slice) -> "Rows":
        return Rows(self.positions[rows], self.codes[rows])


@stored
@dataclass(frozen=True, eq=False)
class Features:
    """The features are the filled numbers, the indicators and the levels' means, less those that are constant."""

    medians: Array  # of each number, which fill its missing values
    indicated: Integers  # the numbers whose missing values have an indicator
    level_means: list[Array]  # for each target, for each text column
    kept: Integers  # the features that vary
    knots: list[Array]  # for each of those, the edges of its bins

    def values(self, inputs: EncodedInputs) -> Array:
        """Return the features of new rows (rows x features)."""
        n_columns = max(inputs.codes.shape[1], 1)
        means = [
            look_up_columns(self.level_means[start : start + n_columns], inputs.codes)
            for start in range(0, len(self.level_means), n_columns)
        ]
        return _assemble(inputs.numbers, self.medians, self.indicated, means)[:, self.kept]

    def locate(self, values: Array, codes: Integers, workers: Workers | None = None) -> Rows:
        """Return each value's position among its feature's quantiles. One beyond the training range goes to its end."""
        positions = np.empty(values.shape, np.float32)

        def locate_feature(j: int) -> None:
            knots = self.knots[j]
            positions[:, j] = np.interp(values[:, j], knots, np.arange(len(knots)))

        (workers or Workers()).map(locate_feature, range(values.shape[1]))
        return Rows(positions, np.ascontiguousarray(codes))

    def excess(self, values: Array) -> Floats:
        """Return how far each value lies beyond its feature's training range, in widths of that range, with a sign."""
        low = np.array([knots[0] for knots in self.knots])
        high = np.array([knots[-1] for knots in self.knots])
        return ((values - values.clip(low, high)) / (high - low)).clip(-_FARTHEST, _FARTHEST).astype(np.float32)


def _assemble(numbers: Array, medians: Array, indicated: Integers, means: list[Array]) -> Array:
    is_missing = np.isnan(numbers)
    filled = np.where(is_missing, medians, numbers)
    return np.column_stack([filled, is_missing[:, indicated], *means]).astype(np.float64, copy=False)


def _median(values: Array) -> float:
    return 0.0 if np.isnan(values).all() else float(np.nanmedian(values))


def _needs_indicator(values: Array, weight_shares: Array) -> bool:
    is_missing = np.isnan(values)
    return bool(is_missing.sum() >= _MIN_MISSING_ROWS or weight_shares @ is_missing >= _MIN_MISSING_SHARE)


def _training_means(codes: Integers, target: Array, weights: Array, folds: Integers, grouped: bool) -> Array:
    """Return the mean of the target in each training row's level, out of fold if the levels are small."""
    n_levels = len(np.unique(codes))
    n_independent = len(np.unique(folds)) if grouped else len(codes)
    if n_levels <= _FEW_LEVELS or n_independent >= _MANY_ROWS_A_LEVEL * n_levels:
        return level_means(codes, target, weights, _MEAN_PRIOR)[codes]
    return sums_elsewhere(codes, weights * target, folds) / (sums_elsewhere(codes, weights, folds) + _MEAN_PRIOR)


def _knots(values: Array) -> Array:
    distinct = np.unique(values)
    if len(distinct) <= BINS + 1:
        return distinct
    return np.unique(np.quantile(values, np.linspace(0, 1, BINS + 1)))


def learn_features(
    sample: TrainingRows, targets: Array, rng: np.random.Generator, workers: Workers
) -> tuple[Features, Array]:
    """Return how to compute the features, and their values in the training rows.

    The levels of text columns are encoded by their means of `targets`, whose columns are centred.
    """
    numbers, codes = sample.inputs
    weight_shares = sample.weights / sample.weights.sum()
    indicated = np.flatnonzero([_needs_indicator(column, weight_shares) for column in numbers.T])
    medians = np.nan_to_num(np.array(workers.map(_median, numbers.T), np.float64))

    folds = draw_folds(sample.groups, _FOLDS, rng)
    grouped = sample.has_groups
    means_by_level = []
    means_by_row = []
    for target in targets.T:
        for column in codes.T:
            means_by_level.append(level_means(column, target, sample.weights, _MEAN_PRIOR))
            means_by_row.append(_training_means(column, target, sample.weights, folds, grouped))

    values = _assemble(numbers, medians, indicated, means_by_row)
    del means_by_row  # A large table has no room for another copy.
    kept = np.flatnonzero(standard_scaling(values).factor)
    values = values[:, kept]
    knots = workers.map(_knots, values.T)
    return Features(medians=medians, indicated=indicated, level_means=means_by_level, kept=kept, knots=knots), values
