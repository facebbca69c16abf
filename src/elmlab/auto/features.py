"""Turn inputs into features without gaps, and a feature's value into its position among its quantiles.

A gap is filled with the median, and marked by an indicator. A text column becomes the target's mean in the row's level
(its category), and also keeps its code.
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

BINS = 24
_FARTHEST = 1e6  # ranges. Its square must fit a float32.
_MIN_GAPS, _MIN_GAP_SHARE = 5, 0.05  # for an indicator: so many rows, or, since rows are merged, so much weight
_MEAN_PRIOR = 5  # rows
# With more levels and fewer rows in each, a row's own target would show in its level's mean.
_FEW_LEVELS, _MANY_ROWS_A_LEVEL, _FOLDS = 12, 100, 10


class Rows(NamedTuple):
    positions: Floats  # rows x features: the bin, plus the fraction of it
    codes: Integers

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
        tables, n_columns = self.level_means, inputs.codes.shape[1] or 1
        means = [look_up_columns(tables[i : i + n_columns], inputs.codes) for i in range(0, len(tables), n_columns)]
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


def _assemble(numbers: Array, fills: Array, marked: Integers, means: list[Array]) -> Array:
    gaps = np.isnan(numbers)
    return np.column_stack([np.where(gaps, fills, numbers), gaps[:, marked], *means]).astype(np.float64, copy=False)


def _training_means(codes: Integers, target: Array, weights: Array, folds: Integers, grouped: bool) -> Array:
    n_levels = len(np.unique(codes))
    n_independent = len(np.unique(folds)) if grouped else len(codes)
    if n_levels <= _FEW_LEVELS or n_independent >= _MANY_ROWS_A_LEVEL * n_levels:
        return level_means(codes, target, weights, _MEAN_PRIOR)[codes]
    return sums_elsewhere(codes, weights * target, folds) / (sums_elsewhere(codes, weights, folds) + _MEAN_PRIOR)


def _knots(values: Array) -> Array:
    distinct = np.unique(values)
    return distinct if len(distinct) <= BINS + 1 else np.unique(np.quantile(values, np.linspace(0, 1, BINS + 1)))


def learn_features(
    sample: TrainingRows, targets: Array, rng: np.random.Generator, workers: Workers
) -> tuple[Features, Array]:
    """Return how to compute the features, and their values in the training rows.

    The levels of text columns are encoded by their means of `targets`, whose columns are centred.
    """
    numbers, codes = sample.inputs
    shares = sample.weights / sample.weights.sum()
    has_gaps = [gaps.sum() >= _MIN_GAPS or shares @ gaps >= _MIN_GAP_SHARE for gaps in np.isnan(numbers.T)]
    fills = np.array(workers.map(lambda x: np.nan if np.isnan(x).all() else np.nanmedian(x), numbers.T), np.float64)
    fills, marked = np.nan_to_num(fills), np.flatnonzero(has_gaps)
    folds, grouped = draw_folds(sample.groups, _FOLDS, rng), sample.has_groups
    pairs = [(code, target) for target in targets.T for code in codes.T]
    values = _assemble(numbers, fills, marked, [_training_means(*p, sample.weights, folds, grouped) for p in pairs])
    kept = np.flatnonzero(standard_scaling(values).factor)
    values = values[:, kept]
    means = [level_means(*pair, sample.weights, _MEAN_PRIOR) for pair in pairs]
    knots = workers.map(_knots, values.T)
    return Features(medians=fills, indicated=marked, level_means=means, kept=kept, knots=knots), values
