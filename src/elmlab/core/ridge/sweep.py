"""Compute the validation and leave-one-out (LOO) errors at every width of a layer, from one factorisation.

The first k columns of H are an ELM of width k, and the leading block of R is their factor. With Q = H R^-1
and c = Q'y, node k adds Q[:, k] c[k] to the predictions and Q[:, k]^2 to the leverages.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from elmlab.common.compiled import compiled
from elmlab.core import EPS, Array
from elmlab.core.layers.composite import Selected
from elmlab.core.layers.hidden import HiddenLayer, Layer
from elmlab.core.ridge.design import Design, Workspace, triangular
from elmlab.core.ridge.least_squares import RCOND_DIRECT, cholesky_solve
from elmlab.core.ridge.loo import MIN_SLACK, loo_residuals
from elmlab.core.ridge.spectrum import factor_spectrum

_MAX_CONDITION = 1e9  # of H; past it a width may be rank deficient, and gets its own SVD
_QR_SAFETY = 100  # Without the square, the condition number alone leaves no room for the error's constants.
_TILE_ROWS = 2040  # BLAS repacks R^-1 for every tile, so long tiles pay here.


@dataclass(frozen=True)
class WidthSweep:
    """A sweep holds the errors of width k in entry k - 1. The LOO error is infinite where a leverage is 1."""

    loo_rmse: Array
    validation_rmse: Array | None


@compiled(reorder_sums=True)
def _add_loo_errors(Q: Array, c: Array, residuals: Array, min_slack: Array, errors: Array) -> None:
    slack = np.ones(len(residuals))
    for k in range(len(c)):
        total, undefined, step, limit = 0.0, 0, c[k], min_slack[k]
        for i in range(len(residuals)):
            residual, room = residuals[i] - Q[k, i] * step, slack[i] - Q[k, i] * Q[k, i]
            residuals[i], slack[i] = residual, room
            total += (residual / room) ** 2
            undefined += room <= limit
        errors[k] += np.inf if undefined else total


@compiled(reorder_sums=True)
def _add_errors(Q: Array, c: Array, residuals: Array, errors: Array) -> None:
    for k in range(len(c)):
        total, step = 0.0, c[k]
        for i in range(len(residuals)):
            residual = residuals[i] - Q[k, i] * step
            residuals[i] = residual
            total += residual * residual
        errors[k] += total


def _factorise(design: Design) -> tuple[Array, Array, bool]:
    """Return R with the targets' columns, the inverse of its sound leading block, and whether they come from H'H."""
    n = design.n_unknowns
    if design.n_rows > n:
        gram = design.gram()
        lower, _, rcond = cholesky_solve(gram[:n, :n], gram[:n, n:])
        if rcond >= RCOND_DIRECT:
            gram[:n, :n] = lower.T
            for column in range(n, design.n_columns):
                gram[:n, column] = blas.dtrsv(lower, gram[:n, column], lower=True)
            return gram[:n], lapack.dtrtri(lower, lower=True, overwrite_c=True)[0].T, True
    R = design.factor()
    pivots = np.abs(R.diagonal()[:n])
    size = int(np.cumprod(pivots > pivots.max() / _MAX_CONDITION).sum())
    inverse = lapack.dtrtri(R[:size, :size])[0] if size else np.empty((0, 0))
    size = int(np.count_nonzero(_conditions(R, inverse) < _MAX_CONDITION))
    return R, np.ascontiguousarray(inverse[:size, :size]), False


def _conditions(R: Array, inverse: Array) -> Array:
    """Return the Frobenius condition number of each leading block of R."""
    block = R[: len(inverse), : len(inverse)]
    return np.sqrt(np.einsum("ij,ij->j", block, block).cumsum() * np.einsum("ij,ij->j", inverse, inverse).cumsum())


def _leverage_errors(conditions: Array, is_from_gram: bool) -> Array:
    """Return how far rounding may move a leverage. Forming H'H squares the condition number; QR does not."""
    return EPS * conditions**2 if is_from_gram else EPS * conditions * _QR_SAFETY


def _orthonormalise(tile: Array, inverse: Array) -> Array:
    head = tile[: len(inverse)]
    return blas.dtrmm(1.0, inverse.T, head.T, side=1, lower=True, trans_a=True, overwrite_b=True).T


def width_sweep(
    layer: Layer,
    X: Array,
    y: Array,
    validation: tuple[Array, Array] | None = None,
    intercept: bool = False,
    workspace: Workspace | None = None,
) -> WidthSweep:
    """Return the errors of the minimum-norm least-squares fits on the first 1, 2, ... nodes of `layer`.

    The squared errors of several outputs add up. `validation` is for one output.
    """
    Y = y.reshape(len(y), -1)
    design = Design(layer, X, Y, None, intercept, workspace or Workspace(), _TILE_ROWS)
    R, inverse, is_from_gram = _factorise(design)
    size, n = len(inverse), design.n_unknowns
    loo, held_out = np.zeros(n), np.zeros(n)
    if size:
        steps = np.ascontiguousarray(R[:size, n:].T)
        min_slack = np.maximum(MIN_SLACK, _leverage_errors(_conditions(R, inverse), is_from_gram))
        for _, tile in design.scratch_tiles():
            Q = _orthonormalise(tile, inverse)
            for c, targets in zip(steps, tile[n:], strict=True):
                _add_loo_errors(Q, c, targets, min_slack, loo)
        if validation is not None:
            new_rows = Design(layer, validation[0], validation[1][:, None], None, intercept, None, _TILE_ROWS)
            for _, tile in new_rows.scratch_tiles():
                _add_errors(_orthonormalise(tile, inverse), steps[0], tile[n], held_out)

    for last in range(max(size, intercept), n):
        width = last + 1 - intercept
        narrow = layer.first(width) if isinstance(layer, HiddenLayer) else Selected(layer, np.arange(width))
        factor = triangular(R[:, [*range(last + 1), *range(n, design.n_columns)]])
        spectrum = factor_spectrum(factor, narrow.n_hidden, intercept, len(X))
        loo[last] = np.square(
            loo_residuals(Design(narrow, X, Y, None, intercept), spectrum, np.zeros(Y.shape[1]))
        ).sum()
        if validation is not None:
            coef, offset = spectrum.solve(np.zeros(1))
            held_out[last] = np.square(validation[1] - narrow.predict(validation[0], coef)[:, 0] - offset).sum()

    return WidthSweep(
        np.sqrt(loo[intercept:] / len(X)),
        None if validation is None else np.sqrt(held_out[intercept:] / len(validation[1])),
    )
