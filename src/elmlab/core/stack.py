"""Grow diverse ELMs of radial units, and weigh them by their leave-one-out predictions.

1. Small probes find the directions in which the target changes: the average outer product of their gradients.
2. Members measure distance along those directions, in different views and with different units.
3. One more member is fitted to the LOO residuals of their stack, on the two inputs along which they cluster most.

A member's output weights are penalised by coef' K coef, with K its units' outputs at their own centres. That is the
norm of the fitted function, and unlike |coef|^2 it does not depend on how densely the centres lie.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import nnls

from elmlab.core import EPS, Array
from elmlab.core.blas import product
from elmlab.core.design import Design, Workspace, triangular
from elmlab.core.least_squares import solve
from elmlab.core.loo import lowest_loo, ridge_grid
from elmlab.core.radial import RadialLayer, negative_distances
from elmlab.core.spectrum import gram_spectrum
from elmlab.core.views import VIEWS, Views

Member = dict[str, Any]  # plain values and arrays, so that a model file can hold it

_JITTER = 1e-5  # added to K, which is singular where centres coincide
_GRADIENT_ROWS = 2000
_PROBE_ROWS_A_NODE = 7
_PAIR_CANDIDATES = 24
_MAX_ROTATED_INPUTS = 300
_SHRINKAGE = 40  # in rows: pulls the stack's weights toward each other on small tables
_LOG_MARGIN = 0.3  # of the distance from the lowest target to the median
_LOG_MARGIN_IF_TIED = 1e-2  # of the standard deviation, for when half the targets equal the lowest
_LOG_MARGIN_IF_CONSTANT = 1e-9


class Kind(NamedTuple):
    view: str
    unit: str
    bandwidth: float  # in mean distances between rows
    focus: float  # the power of the gradient outer product that scales the inputs; 0 ignores it
    rotates: bool = False  # whether that mixes inputs, or only scales each
    log_target: bool = False
    share: float = 1.0  # of the nodes
    plain_ridge: bool = False  # on |coef|^2, which can go far lower, for targets with little noise


@dataclass(frozen=True)
class Recipe:
    """The ablation in `benchmarks/` leaves out one ingredient at a time."""

    kinds: tuple[Kind, ...] = (
        Kind("linear", "matern", 0.6, 0.25, rotates=True),
        Kind("normal", "matern", 0.6, 0.25, rotates=True),
        Kind("linear", "manhattan", 1.5, 0.5),
        Kind("uniform", "manhattan", 1.5, 0.15),
        Kind("normal", "matern", 0.8, 0.35, log_target=True),
        Kind("linear", "matern", 4.0, 0.5, share=0.5, plain_ridge=True),
    )
    probe_rounds: int = 2
    fits_residuals: bool = True
    penalises_norm: bool = True
    cross_fits: bool = True


def _transform(inputs: Array, metric: Array) -> Array:
    return inputs * metric if metric.ndim == 1 else product(inputs, metric)


def _metric(gradients: Array, focus: float, rotates: bool) -> Array:
    """(G'G)^focus, or that of its diagonal."""
    if not gradients.any():
        return np.ones(gradients.shape[1])
    if not rotates or gradients.shape[1] > _MAX_ROTATED_INPUTS:
        energies = np.square(gradients).sum(axis=0)
        return (energies / energies.max()) ** focus
    energies, directions = eigh(product(gradients.T, gradients))
    return product(directions * (energies.clip(0) / energies[-1]) ** focus, directions.T)


def _most_structured_pair(ranked: Array, residuals: Array, gradients: Array) -> Array:
    """An indicator row for the two inputs on whose grid a residual agrees best with the others in its cell."""
    n_bins = max(2, int(np.sqrt(len(residuals) / 8)))
    candidates = np.argsort(-np.square(gradients).sum(axis=0), kind="stable")[:_PAIR_CANDIDATES]
    bins = {
        j: ((ranked[:, j] - ranked[:, j].min()) / (np.ptp(ranked[:, j]) + 1e-9) * n_bins).astype(int)
        for j in candidates
    }

    def agreement(pair: tuple[int, ...]) -> float:
        cells = bins[pair[0]] * n_bins + bins[pair[-1]]
        others = (np.bincount(cells, residuals)[cells] - residuals) / (np.bincount(cells)[cells] + 3)
        return float(others @ residuals / (np.linalg.norm(others) or 1))

    indicator = np.zeros((1, ranked.shape[1]))
    indicator[0, max(combinations(candidates, min(2, len(candidates))), key=agreement)] = 1
    return indicator


def _log_origin(y: Array) -> float:
    """A point below every target, far enough that the logarithm does not turn the lowest ones into outliers."""
    lowest = y.min()
    lower_half = np.median(y) - lowest
    return float(lowest - _LOG_MARGIN * lower_half - _LOG_MARGIN_IF_TIED * y.std() - _LOG_MARGIN_IF_CONSTANT)


def _from_log(values: Array, member: Member) -> Array:
    if "log_origin" not in member:
        return values
    return member["log_origin"] + member["log_factor"] * np.exp(np.minimum(values, member["log_ceiling"]))


def predict_member(member: Member, inputs: Array) -> Array:
    """From the inputs in the member's view."""
    layer = RadialLayer(member["centres"], member["unit"])
    values = layer.predict(_transform(inputs, member["metric"]), member["coef"][:, None])[:, 0]
    return _from_log(values + member["intercept"], member)


def stack_weights(predictions: Array, y: Array, counts: Array) -> Array:
    """Non-negative weights that sum to one, for honest predictions (rows x members)."""
    errors = triangular((predictions - y[:, None]) * np.sqrt(counts[:, None]))
    errors = errors / (np.linalg.norm(errors, axis=0).min() or 1)
    n_members = predictions.shape[1]
    # A member that is far from the best one is shrunk more.
    gaps = np.linalg.norm(errors - errors[:, [np.linalg.norm(errors, axis=0).argmin()]], axis=0)
    penalty = np.sqrt(_SHRINKAGE / len(y)) * np.diag(np.maximum(gaps, 1))
    # Any positive weight on the last row gives the exact constrained solution, once rescaled.
    system = np.vstack([errors, penalty, np.ones(n_members)])
    weights = nnls(system, np.r_[np.zeros(len(system) - 1), 1])[0]
    return weights / weights.sum()


class Stack:
    """The members for distinct rows that occur `counts` times.

    The candidates for weighing are the members, and last their own stack plus the residual member.
    """

    def __init__(
        self,
        X: Array,
        y: Array,
        counts: Array,
        n_hidden: int,
        rng: np.random.Generator,
        standardize: bool,
        recipe: Recipe,
    ) -> None:
        self._n_hidden, self._rng, self._recipe, self._workspace = n_hidden, rng, recipe, Workspace()
        self.views = Views.learn(X, standardize)
        self._inputs = {view: self.views.apply(X, view) for view in VIEWS}

        gradients = {view: self._probe(view, y, counts) for view in ("linear", "normal")}
        gradients["uniform"] = gradients["normal"]
        fits = [self._fit(kind, self._inputs[kind.view], gradients[kind.view], y, counts) for kind in recipe.kinds]
        self.members = [member for member, _ in fits]
        self.loo = np.column_stack([loo for _, loo in fits])
        self._mixing = np.eye(len(fits))  # members x candidates
        if recipe.fits_residuals:
            weights = stack_weights(self.loo, y, counts)
            residuals = y - self.loo @ weights
            pair = _most_structured_pair(self._inputs["uniform"], residuals, gradients["normal"])
            member, loo = self._fit(
                Kind("linear", "laplace", 0.3, 0.5), self._inputs["linear"], pair, residuals, counts
            )
            self.members.append(member)
            self.loo = np.column_stack([self.loo, y - residuals + loo])
            self._mixing = np.eye(len(self.members))
            self._mixing[:-1, -1] = weights
        del self._inputs, self._workspace

    def member_weights(self, candidate_weights: Array) -> Array:
        return self._mixing @ candidate_weights

    def predict_candidates(self, X: Array) -> Array:
        inputs = {view: self.views.apply(X, view) for view in VIEWS}
        return (
            np.column_stack([predict_member(member, inputs[member["view"]]) for member in self.members]) @ self._mixing
        )

    def _probe(self, view: str, y: Array, counts: Array) -> Array:
        """Gradients at some training rows, of a small member that has itself been focused by an earlier one."""
        rows = self._rng.permutation(len(y))[: _PROBE_ROWS_A_NODE * self._n_hidden]
        inputs, y, counts = self._inputs[view][rows], y[rows], counts[rows]
        gradients: Array = np.zeros((1, inputs.shape[1]))
        for _ in range(self._recipe.probe_rounds):
            probe, _ = self._fit(Kind(view, "laplace", 2, 0.5, rotates=True, share=0.5), inputs, gradients, y, counts)
            points = _transform(inputs[:_GRADIENT_ROWS], probe["metric"])
            in_metric = RadialLayer(probe["centres"], "laplace").laplace_gradients(points, probe["coef"])
            gradients = _transform(in_metric, probe["metric"])
        return gradients

    def _fit(self, kind: Kind, inputs: Array, gradients: Array, y: Array, counts: Array) -> tuple[Member, Array]:
        """A member and its LOO predictions."""
        n_hidden, metric = round(kind.share * self._n_hidden), _metric(gradients, kind.focus, kind.rotates)
        order = self._rng.permutation(len(y))
        sample = _transform(inputs[order[:200]], metric)
        metric = metric / (-kind.bandwidth * negative_distances(sample, sample, kind.unit).mean() or 1)
        X = _transform(inputs, metric)
        layer = RadialLayer(X[order[:n_hidden]], kind.unit)
        member: Member = {"view": kind.view, "unit": kind.unit, "metric": metric, "centres": layer.centres}

        origin = _log_origin(y)
        target = np.log(y - origin) if kind.log_target else y
        design = Design(layer, X, target[:, None], counts if counts.max() > 1 else None, True, self._workspace)
        if kind.plain_ridge or not self._recipe.penalises_norm:
            solution = solve(design, "loo", with_loo=True)
            coef, intercept, residuals = solution.coef, solution.intercept, np.ravel(solution.loo_residuals)  # type: ignore[arg-type]
        else:
            penalty = layer.outputs(layer.centres) + _JITTER * np.eye(layer.n_hidden)
            spectrum = gram_spectrum(design.gram(), layer.n_hidden, True, penalty)
            # Dividing by K magnifies the rounding of H'H; the ridge has to stay well above that.
            floor = 30 * EPS * counts.sum() * np.sqrt(layer.n_hidden) / _JITTER
            ridges = ridge_grid(spectrum, floor / spectrum.energy)
            ridge, residuals = lowest_loo(design, spectrum, np.maximum(ridges, floor))
            coef, intercept = spectrum.solve(np.array([ridge]))
        member |= {"coef": coef[:, 0], "intercept": float(intercept[0])}
        loo = target - np.where(np.isfinite(residuals), residuals, target - target.mean())
        if kind.log_target:
            ceiling = float(target.max() + 0.5)
            # The exponential of a mean of logarithms is too low, so it is rescaled to the targets' mean.
            factor = counts @ (y - origin) / (counts @ np.exp(np.minimum(loo, ceiling)))
            member |= {"log_origin": float(origin), "log_factor": float(factor), "log_ceiling": ceiling}
        return member, _from_log(loo, member)
