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
    if is_tall and not with_loo:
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


def _solve_by_loo(design: Design, with_loo: bool) -> Solution:
    """Choose the ridge with repeated rows merged, but give the residuals of the rows as they are."""
    merged = design.with_merged_repeats()
    if merged is design:
        return _solve_distinct_by_loo(design, with_loo)

    solution = _solve_distinct_by_loo(merged, with_loo=False)
    if not with_loo:
        return solution
    spectrum, _ = exact_spectrum(design, for_loo=True)
    return solution._replace(loo_residuals=loo_residuals(design, spectrum, solution.ridge))


def _solve_by_quick_ridge(design: Design, gram: Array) -> Solution | None:
    """Return the solution at the shortcut's ridge, or None if the shortcut is missing, unsuited or unsure."""
    n_hidden = design.layer.n_hidden
    is_tall = design.n_counted_rows > _QUICK_ROWS_PER_NODE * n_hidden
    if not quick_ridge or design.Y.shape[1] > 1 or n_hidden < _QUICK_NODES or not is_tall:
        return None

    centred, means, energy = centred_gram(gram, n_hidden, design.intercept)
    ridge = quick_ridge(design, centred, means, energy, RCOND_DIRECT)
    if ridge is None:
        return None

    _, coef, failed = solve_positive(centred[:-1, :-1], centred[:-1, -1:], ridge)
    if failed:
        return None
    intercept = means[-1:] - means[:-1] @ coef
    return Solution(coef, intercept, np.array([ridge]), gram)


def _ridges_of_typical_rows(design: Design, spectrum: Spectrum) -> Array:
    """Return the ridges that equal leverages would give. One outlying row can hide these behind a local minimum."""
    squares = np.square(design.Y - spectrum.means[design.layer.n_hidden :])
    total_squares = squares.sum(axis=0) if design.weights is None else design.weights @ squares
    return ridge_by_gcv(spectrum, total_squares, design.n_free_rows)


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


def _solve_distinct_by_loo(design: Design, with_loo: bool) -> Solution:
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
        if not with_loo:
            solution = _solve_by_quick_ridge(design, gram)
            if solution is not None:
                return solution
        spectrum = gram_spectrum(gram, n_hidden, design.intercept)
    ridges = ridge_by_loo(design, spectrum, ridge_grid(spectrum, RCOND_DIRECT))

    if _needs_exact_spectrum(design, spectrum, ridges):
        gram = None
        spectrum, factor = exact_spectrum(design, for_loo=True)
        ridges = ridge_by_loo(design, spectrum, ridge_grid(spectrum, EXACT_RIDGE_FLOOR))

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
    solve(Design(layer, X, tied_targets), ridge="loo")
