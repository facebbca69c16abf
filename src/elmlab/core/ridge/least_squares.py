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
from elmlab.core.ridge.design import Design, triangular
from elmlab.core.ridge.loo import (
    EXACT_RIDGE_FLOOR,
    NEAR_THE_FLOOR,
    loo_residuals,
    ridge_by_gcv,
    ridge_by_loo,
    ridge_grid,
)
from elmlab.core.ridge.spectrum import Spectrum, centred_gram, exact_spectrum, gram_spectrum, wide_spectrum
from elmlab.core.shortcuts import quick_ridge

Ridge = float | Literal["loo"]

# Reciprocal conditions of H'H. Predictions are off by at most eps / rcond, and typically 1000 times less.
RCOND_DIRECT = 1e-11
RCOND_REFINED = 1e-13
_N_PROBES = 4
# With fewer nodes the exact way costs little, and with fewer rows the leverages are too near 1 for float32.
_QUICK_NODES, _QUICK_ROWS_A_NODE = 50, 2


class Solution(NamedTuple):
    coef: Array  # nodes x outputs
    intercept: Array
    ridge: Array  # one an output
    # What continuing with more rows needs: the upper triangle of A'A, or a matrix M with M'M = A'A.
    gram: Array | None = None
    factor: Array | None = None
    loo_residuals: Array | None = None


def solve(design: Design, ridge: Ridge = 0.0, with_loo: bool = False, loo_as_given: bool = True) -> Solution:
    """Return the design's output weights. With ridge="loo", each output's leave-one-out error chooses its ridge.

    That choice treats repeated rows as `repeats.py` says. So do the residuals of `with_loo`, unless `loo_as_given`.
    """
    if with_loo and not loo_as_given:
        design = design.with_merged_repeats()
        if ridge == "loo":
            return _solve_distinct_by_loo(design, with_loo)
    elif ridge == "loo":
        return _solve_by_loo(design, with_loo)
    ridges = np.array([float(ridge)] * design.Y.shape[1])
    is_tall = design.n_counted_rows > design.n_unknowns
    if is_tall and not with_loo and (solution := _solve_normal_equations(design, ridges)):
        return solution
    spectrum, R = exact_spectrum(design, with_loo)
    residuals = loo_residuals(design, spectrum, ridges) if with_loo else None
    return Solution(*spectrum.solve(ridges), ridges, factor=R, loo_residuals=residuals)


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
    condition = np.inf if failed else upper.trace() * blas.dnrm2(solved[:, -_N_PROBES:].ravel("K"))
    return lower, solved[:, :-_N_PROBES], 1 / condition


def _solve_normal_equations(design: Design, ridges: Array) -> Solution | None:
    gram, n = design.gram(), design.n_unknowns
    penalty = np.full(n, ridges[0])
    penalty[: design.intercept] = 0
    lower, unknowns, rcond = cholesky_solve(
        gram[:n, :n] + np.diag(penalty) if ridges[0] else gram[:n, :n], gram[:n, n:]
    )
    if not rcond >= RCOND_REFINED:
        return None
    if rcond < RCOND_DIRECT:
        gradient = -penalty[:, None] * unknowns
        for _, tile in design.tiles():
            gradient += product(tile[:n], (tile[n:] - product(unknowns.T, tile[:n])).T)
        unknowns += lapack.dpotrs(lower, gradient, lower=True)[0]
    intercept = unknowns[0] if design.intercept else np.zeros(len(ridges))
    return Solution(unknowns[design.intercept :], intercept, ridges, gram)


def _solve_by_loo(design: Design, with_loo: bool) -> Solution:
    if (merged := design.with_merged_repeats()) is design:
        return _solve_distinct_by_loo(design, with_loo)
    solution = _solve_distinct_by_loo(merged, with_loo=False)
    if with_loo:
        residuals = loo_residuals(design, exact_spectrum(design, for_loo=True)[0], solution.ridge)
        return solution._replace(loo_residuals=residuals)
    return solution


def _solve_by_quick_ridge(design: Design, gram: Array) -> Solution | None:
    n_hidden = design.layer.n_hidden
    is_tall = design.n_counted_rows > _QUICK_ROWS_A_NODE * n_hidden
    if not quick_ridge or design.Y.shape[1] > 1 or n_hidden < _QUICK_NODES or not is_tall:
        return None
    centred, means, energy = centred_gram(gram, n_hidden, design.intercept)
    if (ridge := quick_ridge(design, centred, means, energy, RCOND_DIRECT)) is None:
        return None
    _, coef, failed = solve_positive(centred[:-1, :-1], centred[:-1, -1:], ridge)
    return None if failed else Solution(coef, means[-1:] - means[:-1] @ coef, np.array([ridge]), gram)


def _ridges_of_typical_rows(design: Design, spectrum: Spectrum) -> Array:
    """Return the ridges that equal leverages would give. One outlying row can hide these behind a local minimum."""
    squares = np.square(design.Y - spectrum.means[design.layer.n_hidden :])
    total_squares = squares.sum(axis=0) if design.weights is None else design.weights @ squares
    return ridge_by_gcv(spectrum, total_squares, design.n_counted_rows - design.intercept)


def _solve_distinct_by_loo(design: Design, with_loo: bool) -> Solution:
    n_hidden, gram, factor = design.layer.n_hidden, None, None
    if design.n_rows < n_hidden:
        rows = design.dense()
        spectrum = wide_spectrum(rows, n_hidden, design.intercept)
        factor = triangular(rows)  # The rows themselves would do, but a stored model must not hold their targets.
    else:
        gram = design.gram()
        if not with_loo and (solution := _solve_by_quick_ridge(design, gram)):
            return solution
        spectrum = gram_spectrum(gram, n_hidden, design.intercept)
    ridges = ridge_by_loo(design, spectrum, ridge_grid(spectrum, RCOND_DIRECT))

    # H'H may not resolve what the ridge wants, as on one smooth input.
    floor = RCOND_DIRECT * spectrum.energy
    n_resolved = np.count_nonzero(np.square(spectrum.values) > floor)
    is_unresolved = n_resolved < min(n_hidden, design.n_counted_rows - design.intercept)
    is_at_the_floor = ridges.min() < 2 * floor  # The grid's next value is 2.15 times its last.
    if is_at_the_floor or (
        is_unresolved and min(*ridges, *_ridges_of_typical_rows(design, spectrum)) < NEAR_THE_FLOOR * floor
    ):
        gram, (spectrum, factor) = None, exact_spectrum(design, for_loo=True)
        ridges = ridge_by_loo(design, spectrum, ridge_grid(spectrum, EXACT_RIDGE_FLOOR))
    residuals = loo_residuals(design, spectrum, ridges) if with_loo else None
    return Solution(*spectrum.solve(ridges), ridges, gram, factor, residuals)


@cache
def load_solvers() -> None:
    """Run each compiled path once, so that no timed fit pays for loading it."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (4 * _QUICK_ROWS_A_NODE * _QUICK_NODES, _QUICK_NODES))
    tied_targets = np.sign(X[:, :1])
    solve(Design(HiddenLayer.draw(rng, X.shape[1], _QUICK_NODES), X, tied_targets), "loo")
