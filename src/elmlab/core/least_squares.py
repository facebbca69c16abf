"""Output weights: minimise sum_i w_i |y_i - intercept - h_i' coef|^2 + ridge |coef|^2.

The normal equations are the fast way, and square the condition number. So their condition is estimated,
and decides between taking their solution, refining it, and starting over with QR and an SVD.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import lapack

from elmlab.core import EPS, Array
from elmlab.core.blas import product
from elmlab.core.design import Design
from elmlab.core.loo import loo_residuals, ridge_by_loo, ridge_grid
from elmlab.core.spectrum import exact_spectrum, gram_spectrum, kernel_spectrum

Ridge = float | Literal["loo"]

# Reciprocal conditions of H'H. Predictions are off by at most eps / rcond, and typically 1000 times less.
RCOND_DIRECT = 1e-11
RCOND_REFINED = 1e-13


@dataclass(frozen=True)
class Solution:
    coef: Array  # nodes x outputs
    intercept: Array
    ridge: Array  # one an output
    # What continuing with more rows needs: the upper triangle of A'A, or a matrix M with M'M = A'A.
    gram: Array | None = None
    factor: Array | None = None
    loo_residuals: Array | None = None


def solve(design: Design, ridge: Ridge = 0.0, with_loo: bool = False) -> Solution:
    if ridge == "loo":
        return _solve_by_loo(design, with_loo)
    ridges = np.full(design.Y.shape[1], float(ridge))
    is_tall = design.n_counted_rows > design.n_unknowns
    if is_tall and not with_loo and (solution := _solve_normal_equations(design, ridges)):
        return solution
    spectrum, R = exact_spectrum(design, with_loo)
    residuals = loo_residuals(design, spectrum, ridges) if with_loo else None
    return Solution(*spectrum.solve(ridges), ridges, factor=R, loo_residuals=residuals)


def cholesky(upper: Array) -> tuple[Array, float]:
    """The lower Cholesky factor of a matrix given by its upper triangle, and its reciprocal condition."""
    lower, failed = lapack.dpotrf(upper.T, lower=True, clean=False)
    if failed:
        return lower, 0.0
    # The trace bounds the 2-norm, and is within a few percent of it for a hidden layer.
    return lower, lapack.dpocon(lower, upper.trace(), uplo="L")[0]


def _solve_normal_equations(design: Design, ridges: Array) -> Solution | None:
    gram, n = design.gram(), design.n_unknowns
    penalty = np.full(n, ridges[0])
    penalty[: design.intercept] = 0
    lower, rcond = cholesky(gram[:n, :n] + np.diag(penalty) if ridges[0] else gram[:n, :n])
    if not rcond >= RCOND_REFINED:
        return None
    unknowns = lapack.dpotrs(lower, gram[:n, n:], lower=True)[0]
    if rcond < RCOND_DIRECT:
        gradient = -penalty[:, None] * unknowns
        for _, tile in design.tiles():
            gradient += product(tile[:n], (tile[n:] - product(unknowns.T, tile[:n])).T)
        unknowns += lapack.dpotrs(lower, gradient, lower=True)[0]
    intercept = unknowns[0] if design.intercept else np.zeros(len(ridges))
    return Solution(unknowns[design.intercept :], intercept, ridges, gram=gram)


def _solve_by_loo(design: Design, with_loo: bool) -> Solution:
    n_hidden, gram, factor = design.layer.n_hidden, None, None
    if design.n_rows < n_hidden:
        factor = design.dense()
        spectrum = kernel_spectrum(factor, n_hidden, design.intercept)
    else:
        gram = design.gram()
        spectrum = gram_spectrum(gram, n_hidden, design.intercept)
    ridges = ridge_by_loo(design, spectrum, ridge_grid(spectrum, RCOND_DIRECT))

    # A ridge near the floor may want directions that the Gram matrix cannot resolve, as on one smooth input.
    floor = RCOND_DIRECT * spectrum.energy
    n_resolved = np.count_nonzero(np.square(spectrum.values) > floor)
    if n_resolved < min(n_hidden, design.n_counted_rows - design.intercept) and ridges.min() < 1e3 * floor:
        gram, (spectrum, factor) = None, exact_spectrum(design, for_loo=True)
        ridges = ridge_by_loo(design, spectrum, ridge_grid(spectrum, (1e4 * EPS) ** 2))
    residuals = loo_residuals(design, spectrum, ridges) if with_loo else None
    return Solution(*spectrum.solve(ridges), ridges, gram, factor, residuals)
