"""Solve for the output weights that minimise sum_i w_i |y_i - intercept - h_i' coef|^2 + ridge |coef|^2.

The normal equations are the fast way, and square the condition number. So their condition is estimated,
and decides between taking their solution, refining it, and starting over with QR and an SVD.
"""

from functools import cache, lru_cache
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from elmlab.core import Array
from elmlab.core.blas import product, solve_positive
from elmlab.core.layers.hidden import HiddenLayer
from elmlab.core.repeats import merge_repeats
from elmlab.core.ridge.design import Design, triangular
from elmlab.core.ridge.loo import (
    EXACT_RIDGE_FLOOR,
    NEAR_THE_FLOOR,
    loo_residuals,
    ridge_by_gcv,
    ridge_by_loo,
    ridge_grid,
    testable_ridges,
    total_squares,
)
from elmlab.core.ridge.probes import Probes, is_negligible
from elmlab.core.ridge.spectrum import Spectrum, centred_gram, exact_spectrum, gram_spectrum, wide_spectrum
from elmlab.core.ridge.validation import Validation
from elmlab.core.shortcuts import logistic_gram, quick_ridge

Ridge = float | Literal["loo"]

# Reciprocal conditions of H'H. Predictions are off by at most eps / rcond, and typically 1000 times less.
RCOND_DIRECT = 1e-11  # Down to here, the solution of the normal equations is taken as it is.
RCOND_REFINED = 1e-13  # Down to here, one step of refinement mends it.
_N_PROBES = 4  # random vectors that estimate the condition; `cholesky_solve` says how well
_QUICK_NODES = 50  # With fewer, the exact way costs little.
_QUICK_ROWS_PER_NODE = 2  # With fewer, the leverages are too near 1 for float32.


class Solution(NamedTuple):
    """The output weights of one fit, and what else it found on the way."""

    coef: Array  # nodes x outputs
    intercept: Array
    ridge: Array  # one an output
    # What continuing with more rows needs: the upper triangle of A'A, or a matrix M with M'M = A'A.
    gram: Array | None = None
    factor: Array | None = None
    loo_residuals: Array | None = None


def solve(
    design: Design,
    ridge: Ridge = 0.0,
    with_loo: bool = False,
    loo_as_given: bool = True,
    validation: Validation | None = None,
) -> Solution:
    """Return the design's output weights. With ridge="loo", each output's leave-one-out error chooses its ridge.

    That choice follows `validation`, which by default only treats repeated rows as `repeats.py` says. So do the
    residuals of `with_loo`, unless `loo_as_given`.
    """
    validates_residuals = with_loo and not loo_as_given
    if ridge != "loo" and not validates_residuals:
        return _solve_at(design, np.full(design.Y.shape[1], float(ridge)), with_loo)

    validation = validation or Validation(merge_repeats(design.X, design.Y, design.weights))
    merged = design.with_merged_repeats(validation.repeats)
    if validation.groups is not None:
        solution = _solve_by_groups(merged, ridge, validates_residuals, validation)
    elif merged is design:
        return _solve_distinct(design, ridge, with_loo, validation)
    else:
        solution = _solve_distinct(merged, ridge, validates_residuals, validation)

    if with_loo and loo_as_given:
        spectrum, _ = exact_spectrum(design, for_loo=True)
        return solution._replace(loo_residuals=loo_residuals(design, spectrum, solution.ridge))
    return solution


def _solve_distinct(design: Design, ridge: Ridge, with_loo: bool, validation: Validation) -> Solution:
    """Return the solution, where each row is left out alone."""
    if ridge == "loo":
        return _solve_distinct_by_loo(design, with_loo, validation)
    return _solve_at(design, np.full(design.Y.shape[1], float(ridge)), with_loo)


def _solve_by_groups(design: Design, ridge: Ridge, with_loo: bool, validation: Validation) -> Solution:
    """Fit all rows, at the ridge that the groups' means choose. A row's residual is from the fit without its group."""
    groups = np.asarray(validation.groups)
    means = design.of_group_means(groups)
    validated = _solve_distinct(means, ridge, with_loo, validation.through(design.layer.outputs))
    solution = _solve_at(design, validated.ridge, with_loo=False)
    if validated.loo_residuals is None:
        return solution
    held_out_predictions = means.Y - validated.loo_residuals
    return solution._replace(loo_residuals=design.Y - held_out_predictions[groups])


def _solve_at(design: Design, ridges: Array, with_loo: bool) -> Solution:
    """Return the solution, given one ridge value for each output."""
    is_tall = design.n_counted_rows > design.n_unknowns
    if is_tall and not with_loo and len(set(ridges.tolist())) == 1:
        solution = _solve_normal_equations(design, ridges)
        if solution is not None:
            return solution

    spectrum, R = exact_spectrum(design, for_loo=with_loo)
    residuals = loo_residuals(design, spectrum, ridges) if with_loo else None
    coef, intercept = spectrum.solve(ridges)
    return Solution(coef, intercept, ridges, factor=R, loo_residuals=residuals)


@lru_cache(maxsize=16)
def _probes(size: int) -> Array:
    return np.random.default_rng(0).standard_normal((size, _N_PROBES)) / np.sqrt(_N_PROBES)


def cholesky_solve(upper: Array, right_sides: Array) -> tuple[Array, Array, float]:
    """Return the lower Cholesky factor of G, G^-1 right_sides, and 1 / condition, from G's upper triangle.

    The condition is trace(G) |G^-1|_F, which bounds the usual one. Random probes that ride along with the right
    sides estimate that norm, for far less than LAPACK's estimator costs. The chance that they are 100 times too
    low, which the thresholds allow for, is 2e-8.
    """
    stacked = np.concatenate([right_sides, _probes(len(upper))], axis=1)
    lower, solved, failed = solve_positive(upper, stacked)
    solutions = solved[:, :-_N_PROBES]
    if failed:
        return lower, solutions, 0.0
    inverse_norm = blas.dnrm2(solved[:, -_N_PROBES:].ravel("K"))
    return lower, solutions, 1 / (upper.trace() * inverse_norm)


def _solve_normal_equations(design: Design, ridges: Array) -> Solution | None:
    """Return the solution for a ridge that all outputs share, or None if H'H is too ill-conditioned."""
    gram = design.gram()
    n = design.n_unknowns
    penalty = np.full(n, ridges[0])
    penalty[: design.first_node] = 0
    system = gram[:n, :n]
    if ridges[0]:
        system = system + np.diag(penalty)

    lower, unknowns, rcond = cholesky_solve(system, gram[:n, n:])
    if not rcond >= RCOND_REFINED:  # It may be NaN.
        return None
    if rcond < RCOND_DIRECT:
        gradient = -penalty[:, None] * unknowns
        for _, tile in design.tiles():
            residuals = tile[n:] - product(unknowns.T, tile[:n])
            gradient += product(tile[:n], residuals.T)
        unknowns += lapack.dpotrs(lower, gradient, lower=True)[0]

    intercept = unknowns[0] if design.intercept else np.zeros(len(ridges))
    return Solution(unknowns[design.first_node :], intercept, ridges, gram)


def _solve_by_quick_ridge(design: Design, gram: Array, with_loo: bool, probes: Probes | None) -> Solution | None:
    """Return the solution at the shortcut's ridge, or None if the shortcut is missing, unsuited or unsure."""
    n_hidden = design.layer.n_hidden
    is_tall = design.n_counted_rows > _QUICK_ROWS_PER_NODE * n_hidden
    if not quick_ridge or design.Y.shape[1] > 1 or n_hidden < _QUICK_NODES or not is_tall:
        return None

    centred, means, energy = centred_gram(gram, n_hidden, design.intercept)

    @cache
    def factorised(ridge: float) -> tuple[Array, Array, bool]:
        return solve_positive(centred[:-1, :-1], centred[:-1, -1:], ridge)

    def solution_at(ridge: float) -> Solution | None:
        _, coef, failed = factorised(ridge)
        if failed:
            return None
        intercept = means[-1:] - means[:-1] @ coef
        return Solution(coef, intercept, np.array([ridge]), gram)

    def is_tame(ridge: float, loo_error: float) -> bool:
        solution = solution_at(ridge)
        if solution is None or probes is None:
            return True
        predictions = design.layer.predict(probes.X, solution.coef) + solution.intercept
        errors = np.array([[loo_error]])
        return is_negligible(probes.risks(errors, probes.excess_squares(predictions.T[None])), errors).item()

    ridge = quick_ridge(design, centred, means, energy, RCOND_DIRECT, is_tame)
    if ridge is None:
        return None
    solution = solution_at(ridge)
    if solution is None or not with_loo:
        return solution

    # With L L' = H'H + ridge, the columns of H L^-T have the leverages of the ridge fit, as U has those of a plain one.
    inverse = lapack.dtrtri(np.tril(factorised(ridge)[0]), lower=True)[0]
    whitened = Spectrum(
        values=np.ones(n_hidden),
        right=inverse.T,
        projected=product(inverse, centred[:-1, -1:]),
        means=means,
        intercept_weight=1 / gram[0, 0] if design.intercept else 0.0,
        energy=energy / ridge,
    )
    return solution._replace(loo_residuals=loo_residuals(design, whitened, np.zeros(1)))


def _ridges_of_typical_rows(design: Design, spectrum: Spectrum) -> Array:
    """Return the ridges that equal leverages would give. One outlying row can hide these behind a local minimum."""
    ridges = ridge_grid(spectrum, EXACT_RIDGE_FLOOR)
    return ridge_by_gcv(spectrum, ridges, total_squares(design, spectrum), design.n_free_rows)


def _needs_exact_spectrum(design: Design, spectrum: Spectrum, ridges: Array) -> bool:
    """Say whether the ridge may want directions that H'H does not resolve, as on one smooth input."""
    floor = RCOND_DIRECT * spectrum.energy
    if ridges.min() < 2 * floor:  # It is the grid's last value, since the next is 2.15 times that.
        return True

    n_resolved = np.count_nonzero(np.square(spectrum.values) > floor)
    if n_resolved >= min(design.layer.n_hidden, design.n_free_rows):
        return False
    lowest_ridge = min(*ridges, *_ridges_of_typical_rows(design, spectrum))
    return bool(lowest_ridge < NEAR_THE_FLOOR * floor)


def _choose_ridges(design: Design, spectrum: Spectrum, relative_floor: float, validation: Validation) -> Array:
    """Return each output's best ridge among those that leave-one-out can judge."""
    grid = ridge_grid(spectrum, relative_floor)
    ridges = testable_ridges(spectrum, grid, design.n_free_rows, validation.least_freedom)
    return ridge_by_loo(design, spectrum, ridges, validation.probes)


def _solve_distinct_by_loo(design: Design, with_loo: bool, validation: Validation) -> Solution:
    """Choose the ridge for a design in which no row repeats, by the cheapest way that is accurate enough."""
    n_hidden = design.layer.n_hidden
    gram = None
    factor = None
    if design.n_rows < n_hidden:
        rows = design.dense()
        spectrum = wide_spectrum(rows, n_hidden, design.intercept)
        factor = triangular(rows)  # The rows themselves would do, but a stored model must not hold their targets.
    else:
        gram = design.gram()
        solution = _solve_by_quick_ridge(design, gram, with_loo, validation.probes)
        if solution is not None:
            return solution
        spectrum = gram_spectrum(gram, n_hidden, design.intercept)
    ridges = _choose_ridges(design, spectrum, RCOND_DIRECT, validation)

    if _needs_exact_spectrum(design, spectrum, ridges):
        gram = None
        spectrum, factor = exact_spectrum(design, for_loo=True)
        ridges = _choose_ridges(design, spectrum, EXACT_RIDGE_FLOOR, validation)

    residuals = loo_residuals(design, spectrum, ridges) if with_loo else None
    coef, intercept = spectrum.solve(ridges)
    return Solution(coef, intercept, ridges, gram=gram, factor=factor, loo_residuals=residuals)


@cache
def load_solvers() -> None:
    """Run each compiled path once, so that no timed fit pays for loading it."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (4 * _QUICK_ROWS_PER_NODE * _QUICK_NODES, _QUICK_NODES))
    tied_targets = np.sign(X[:, :1])  # With ties, the rows are hashed too.
    layer = HiddenLayer.draw(rng, n_inputs=X.shape[1], n_hidden=_QUICK_NODES)
    design = Design(layer, X, tied_targets)
    solve(design, ridge="loo")
    if logistic_gram:  # `solve` takes it only for more rows.
        logistic_gram(design, layer)
