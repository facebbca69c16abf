"""Fit the stack's linear member: a ridge regression on the features, with the ridge chosen by leave-one-out error."""

from dataclasses import dataclass

import numpy as np

from elmlab.auto import Integers
from elmlab.auto.target_encoding import look_up_columns
from elmlab.auto.training_rows import TrainingRows, draw_folds
from elmlab.common.records import stored
from elmlab.core import EPS, Array
from elmlab.core.layers.hidden import Layer
from elmlab.core.ridge.design import Design
from elmlab.core.ridge.least_squares import solve
from elmlab.core.ridge.loo import loo_residuals, ridge_by_loo
from elmlab.core.ridge.spectrum import exact_spectrum
from elmlab.core.scaling import standard_scaling

# The commonest levels of a text column have indicators, and the rarer ones no effect.
_LEAST_INDICATORS = 24  # for each column
_INDICATORS = 100  # for the columns with more levels than that to share, if it gives each more
_FOLDS = 5  # With groups, they take the place of leaving out one row.
_RIDGES = np.logspace(1, -13, 29)  # of the features' sum of squares; low enough for a target without noise

# A target is linear if the line's squared error exceeds the stack's by at most both of these.
_EXCESS = 0.2  # of the stack's squared error
_EXCESS_OF_EXPLAINED = 0.1  # of the variance that the line explains

_SLOPE_POWER = 8  # A line that explains 92% of what the stack does keeps half of its slopes.
_LEAST_SLOPE_SHARE = 0.05  # One that explains 69% keeps none.
_CURVED_REACH = 0.5  # widths of the training range, for a target that is only nearly linear


@stored
@dataclass(frozen=True, eq=False)
class LinearMember:
    """A line in the features, with an effect for each common level of a text column."""

    coef: Array  # for the features as they are
    coef_errors: Array  # their standard errors, if the noise had a standard deviation of 1
    level_coef: Array  # text columns x levels
    intercept: float
    low: Array  # each feature's training range
    high: Array

    def predict(self, values: Array, codes: Integers) -> tuple[Array, Array]:
        """Return the prediction with each feature held within its training range, and what the excess would add."""
        within = values.clip(self.low, self.high)
        of_levels = look_up_columns(self.level_coef, codes).sum(axis=1)
        return self.intercept + within @ self.coef + of_levels, (values - within) @ self.coef

    def extrapolation_errors(self, values: Array) -> Array:
        """Return the standard error of what the excess would add, in standard deviations of the noise."""
        return np.linalg.norm((values - values.clip(self.low, self.high)) * self.coef_errors, axis=1)


@stored
@dataclass(frozen=True, eq=False)
class Trend:
    """How a line carries the predictions on beyond the training range, where kernels and trees stay flat."""

    line: LinearMember
    error: float  # the line's root mean squared error, out of fold
    reach: float  # how far it goes on beyond a feature's training range, in widths of that range
    slope_share: float | None  # of the slopes that go on, if the target is only nearly linear

    def extrapolate(self, predictions: Array, values: Array, codes: Integers) -> tuple[Array, np.ndarray]:
        """Return the predictions carried on beyond the training range, and the rows in which the line takes over.

        For a linear target, it does so wholly once its excess is as large as its error.
        """
        line = self.line
        farthest = self.reach * (line.high - line.low)
        within, beyond = line.predict(values.clip(line.low - farthest, line.high + farthest), codes)
        if self.slope_share is not None:
            return predictions + self.slope_share * beyond, np.zeros(len(beyond), bool)
        share = np.minimum(np.abs(beyond) / self.error, 1)
        return predictions + share * (within + beyond - predictions), share > 0


@dataclass(frozen=True)
class _DirectLinks(Layer):
    """This layer passes the standardized features on, and turns the text codes after them into indicators.

    `n_levels` holds the number of indicators for each text column.
    """

    n_features: int
    n_levels: list[int]

    @property
    def n_hidden(self) -> int:
        return self.n_features + sum(self.n_levels)

    def fill(self, X: Array, out: Array) -> Array:
        features, *indicators = np.split(out, np.cumsum([self.n_features, *self.n_levels])[:-1])
        features[:] = X.T[: self.n_features]
        for codes, of_column in zip(X.T[self.n_features :], indicators, strict=True):
            of_column[:] = codes == np.arange(len(of_column))[:, None]
        return out


def fit_linear(sample: TrainingRows, values: Array, rng: np.random.Generator) -> tuple[LinearMember, Array]:
    """Return the linear member and its predictions for the training rows, each made without the row's group."""
    n_features = values.shape[1]
    codes = sample.inputs.codes
    scaling = standard_scaling(values)
    X = np.column_stack([scaling.apply(values), codes])

    n_long_columns = int(np.count_nonzero(codes.max(axis=0) >= _LEAST_INDICATORS))
    n_indicated = max(_LEAST_INDICATORS, _INDICATORS // max(n_long_columns, 1))
    layer = _DirectLinks(n_features, np.minimum(codes.max(axis=0) + 1, n_indicated).tolist())

    def design(weights: Array) -> Design:
        return Design(layer, X, sample.y[:, None], weights, intercept=True)

    whole = design(sample.weights)
    spectrum = exact_spectrum(whole, for_loo=True)[0]
    ridge = ridge_by_loo(whole, spectrum, spectrum.energy * _RIDGES)

    out_of_fold = sample.y - loo_residuals(whole, spectrum, ridge)[:, 0]
    if sample.has_groups:
        folds = draw_folds(sample.groups, _FOLDS, rng)
        for fold in np.unique(folds):
            held_out = folds == fold
            rest = solve(design(np.where(held_out, 0, sample.weights)), float(ridge[0]))
            out_of_fold[held_out] = layer.predict(X[held_out], rest.coef)[:, 0] + rest.intercept[0]
    out_of_fold = np.where(np.isfinite(out_of_fold), out_of_fold, 0)  # A row that no other can predict gets the mean.

    solved, intercept = spectrum.solve(ridge)
    coef = solved[:n_features, 0] * scaling.factor
    level_coef = np.zeros((codes.shape[1], n_indicated + 1))
    has_indicator = np.arange(n_indicated + 1) < np.reshape(layer.n_levels, (-1, 1))
    level_coef[has_indicator] = solved[n_features:, 0]
    gains = spectrum.right[:n_features] * spectrum.values / (np.square(spectrum.values) + ridge)
    member = LinearMember(
        coef=coef,
        coef_errors=np.linalg.norm(gains, axis=1) * scaling.factor,
        level_coef=level_coef,
        intercept=float(intercept[0] - scaling.offset @ coef),
        low=values.min(axis=0),
        high=values.max(axis=0),
    )
    return member, out_of_fold


def find_trend(line: LinearMember, by_line: Array, by_stack: Array, sample: TrainingRows) -> Trend | None:
    """Return how the line goes on beyond the training range, given its and the stack's out-of-fold predictions.

    It takes over if it predicts about as well as the whole stack. If it comes close, a share of its slopes goes on.
    """

    def squared_error(predictions: Array | float) -> float:
        return float(np.average(np.square(sample.y - predictions), weights=sample.weights))

    of_line = squared_error(by_line)
    of_stack = squared_error(by_stack)
    of_mean = squared_error(0.0)
    explained = of_mean - of_line
    if explained <= 0:
        return None

    error = max(of_line**0.5, EPS)
    # The noisier a line, the less it is trusted far out, where an input is more likely mistyped than extreme.
    reach = explained / max(of_line, EPS)
    if of_line - of_stack <= min(_EXCESS * of_stack, _EXCESS_OF_EXPLAINED * explained):
        return Trend(line=line, error=error, reach=reach, slope_share=None)

    slope_share = (explained / (of_mean - of_stack)) ** _SLOPE_POWER
    if slope_share > _LEAST_SLOPE_SHARE:
        return Trend(line=line, error=error, reach=min(reach, _CURVED_REACH), slope_share=slope_share)
    return None
