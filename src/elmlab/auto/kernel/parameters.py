"""Express a metric as a function of free parameters, and put Gaussian priors on those.

bin length = first length x exp(the feature's scale + its bends, smoothed along the bins)
mixing = identity + free entries
"""

import numpy as np

from elmlab.auto.features import BINS, Features, Rows
from elmlab.auto.kernel.metric import LearnedMetric
from elmlab.auto.recipe import Recipe
from elmlab.core import Array

Parameters = dict[str, Array]

# Standard deviations of the priors. That of the scales is about their mean.
_PRIOR_SPREADS = {"scales": 1.0, "bends": 0.35, "levels": 0.4, "mixing": 0.1, "amplitude": np.inf}
_FIRST_DISTANCE = {"manhattan": 0.5, "matern": 0.7}  # between rows that differ by a standard deviation in everything
_MAX_MIXED_FEATURES = 150  # The mixing's parameters and its cost grow with the square of the features.
_BEND_REACH = 2  # bins, over which a bend fades, so that a warp is smooth
_SMOOTHING = np.exp(-np.abs(np.arange(BINS)[:, None] - np.arange(BINS)) / _BEND_REACH)
_SMOOTHING /= np.linalg.norm(_SMOOTHING, axis=1, keepdims=True)
_INDICATOR_LENGTH = 2  # as if half of the rows had it. Standardized, a rare indicator would be far from everything.


def first_lengths(features: Features, values: Array, rows: Rows, standardize: bool) -> Array:
    """Return the first lengths (features x bins): a warp halfway between a feature and its rank, both standardized."""
    spreads = values.std(axis=0)
    lengths = np.zeros((len(features.knots), BINS))
    for j, knots in enumerate(features.knots):
        n_bins = len(knots) - 1
        if n_bins == 1:
            lengths[j, 0] = _INDICATOR_LENGTH
            continue
        linear = np.diff(knots) / spreads[j]
        ranked = 1 / rows.positions[:, j].std(dtype=np.float64)
        lengths[j, :n_bins] = np.sqrt(linear * ranked)

    if standardize or not spreads.size:
        return lengths
    return lengths * (spreads / spreads.mean())[:, None]


class FreeMetric:
    """A metric while it is learned. The optimiser changes its `parameters`, which have no bounds."""

    def __init__(self, kernel: str, lengths: Array, n_text_columns: int, recipe: Recipe) -> None:
        self._kernel = kernel
        self._first_lengths = lengths
        self._warps = recipe.warps
        self._power = 1 if kernel == "manhattan" else 2  # in which lengths add up to a distance

        n_features = len(lengths)
        n_scales = n_features + n_text_columns
        mixes = recipe.mixes and kernel == "matern" and n_features <= _MAX_MIXED_FEATURES
        n_mixed = n_features if mixes else 0
        self.parameters: Parameters = {
            "scales": np.full(n_scales, np.log(_FIRST_DISTANCE[kernel]) - np.log(n_scales) / self._power),
            "bends": np.zeros((n_features, BINS)),
            "levels": np.zeros((n_text_columns, BINS)),
            "mixing": np.zeros((n_mixed, n_mixed)),
            "amplitude": np.zeros(1),
        }

    def metric(self) -> LearnedMetric:
        """Return the metric that the present parameters stand for."""
        free = self.parameters
        n_features = len(self._first_lengths)
        feature_scales = free["scales"][:n_features, None]
        text_scales = free["scales"][n_features:, None]
        return LearnedMetric(
            kernel=self._kernel,
            amplitude=float(np.exp(free["amplitude"][0])),
            bin_lengths=self._first_lengths * np.exp(feature_scales + free["bends"] @ _SMOOTHING.T),
            mixing=(np.eye(len(free["mixing"])) + free["mixing"]).astype(np.float32),
            level_lengths=(np.exp(self._power * (text_scales + free["levels"])) / 2).astype(np.float32),
        )

    def gradient(self, metric: LearnedMetric, in_metric: LearnedMetric, prior_share: float) -> Parameters:
        """Turn the gradient in the metric into that in the parameters, and add `prior_share` of the priors' own."""
        in_log_bins = in_metric.bin_lengths * metric.bin_lengths
        in_log_levels = self._power * in_metric.level_lengths * metric.level_lengths
        gradient: Parameters = {
            "scales": np.concatenate([in_log_bins.sum(axis=1), in_log_levels.sum(axis=1)]),
            "bends": in_log_bins @ _SMOOTHING if self._warps else np.zeros_like(in_log_bins),
            "levels": in_log_levels,
            "mixing": in_metric.mixing,
            "amplitude": np.array([in_metric.amplitude * metric.amplitude]),
        }

        scales = self.parameters["scales"]
        deviations = self.parameters | {"scales": scales - scales.mean()}
        return {
            name: gradient[name] + 2 * prior_share / spread**2 * deviations[name]
            for name, spread in _PRIOR_SPREADS.items()
        }
