"""The ridge with the lowest leave-one-out error, for one output and many rows, at about half the cost of `loo.py`.

No eigenvectors are needed. With H centred, H'H = Q T Q' for a tridiagonal T, and T + ridge = C C' for a bidiagonal C.
For a row h, let u = C^-1 Q'h, and let c be the same of H'y. The row's leverage is |u|^2 and its fitted value u . c, and
solving with C is a recurrence of two terms.

Q'h is most of the work, and is done in float32: it only ranks the ridges, and the fit itself is in float64. Where that
precision is too coarse for the table, there is no answer, and the caller goes the exact way.
"""

import numpy as np
from scipy.linalg import lapack

from elmlab.common.compiled import kernel
from elmlab.core import Array
from elmlab.core.blas import aligned, product, tridiagonal_form
from elmlab.core.design import Design
from elmlab.core.loo import NEAR_THE_FLOOR, ridges_between

_ROUNDING = float(np.finfo(np.float32).eps)
_MARGIN = 30  # A residual, and 1 minus a leverage, must be this many times what rounding could add to them.
_STEPS_AT_ONCE = 4  # of the recurrence, so that its sums stay in registers
_ROWS_AT_ONCE = 512  # Their values of Q'h stay in the cache for all ridges.
_LIKELY_EXCESS = 1.5  # of the best LOO error over what equal leverages give. If it is more, a second pass follows.
_DIGITS = 1e-4  # of the extreme eigenvalues, which only set the ends of the grid
_BY_POSITION = 2  # SciPy's code for choosing eigenvalues so


@kernel()
def _recurrences(
    diagonal: Array, beside: Array, projected: Array, ridges: Array, steps: Array, explained: Array
) -> None:
    """For each ridge and k, `steps` gets (a, b, c), where u_k = a z_k - b u_(k-1), and c is u_k of `projected`.

    `explained` gets the sum of squares that the fit takes from y's: |c|^2 + ridge |coef|^2.
    """
    a, below, c = np.zeros((3, len(diagonal) + 1, len(ridges)))  # Ridges come last, so that the loops vectorise.
    for k in range(len(diagonal)):
        for r in range(len(ridges)):
            a[k + 1, r] = 1 / np.sqrt(diagonal[k] + ridges[r] - below[k, r] ** 2)
            c[k + 1, r] = a[k + 1, r] * (projected[k] - below[k, r] * c[k, r])
            below[k + 1, r] = a[k + 1, r] * beside[k] if k < len(beside) else 0.0
    coef = np.zeros(len(ridges))
    for k in range(len(diagonal), 0, -1):
        for r in range(len(ridges)):
            steps[r, k - 1, 0], steps[r, k - 1, 1], steps[r, k - 1, 2] = a[k, r], a[k, r] * below[k - 1, r], c[k, r]
            coef[r] = a[k, r] * (c[k, r] - below[k, r] * coef[r])
            explained[r] += c[k, r] ** 2 + ridges[r] * coef[r] ** 2


@kernel()
def _centre(hidden: Array, means: Array, ones: Array, out: Array) -> None:
    for k in range(len(out)):
        for i in range(len(ones)):
            out[k, i] = hidden[k, i] - means[k] * ones[i]


@kernel(reorder_sums=True)
def _add_errors(Z: Array, y: Array, room: Array, steps: Array, errors: Array, least_slack: Array) -> None:
    """Z is Q'H' for a tile, and `room` is 1 minus the intercept's share of each leverage."""
    last = np.empty(_ROWS_AT_ONCE, np.float32)
    leverage, fitted = np.empty_like(last), np.empty_like(last)
    for start in range(0, len(y), _ROWS_AT_ONCE):
        n = min(_ROWS_AT_ONCE, len(y) - start)
        for r in range(len(steps)):
            last[:], leverage[:], fitted[:] = 0, 0, 0
            for k in range(0, len(Z), _STEPS_AT_ONCE):
                z0, z1, z2, z3 = Z[k, start:], Z[k + 1, start:], Z[k + 2, start:], Z[k + 3, start:]
                a0, b0, c0 = steps[r, k, 0], steps[r, k, 1], steps[r, k, 2]
                a1, b1, c1 = steps[r, k + 1, 0], steps[r, k + 1, 1], steps[r, k + 1, 2]
                a2, b2, c2 = steps[r, k + 2, 0], steps[r, k + 2, 1], steps[r, k + 2, 2]
                a3, b3, c3 = steps[r, k + 3, 0], steps[r, k + 3, 1], steps[r, k + 3, 2]
                for i in range(n):
                    u0 = a0 * z0[i] - b0 * last[i]
                    u1 = a1 * z1[i] - b1 * u0
                    u2 = a2 * z2[i] - b2 * u1
                    u3 = last[i] = a3 * z3[i] - b3 * u2
                    leverage[i] += u0 * u0 + u1 * u1 + u2 * u2 + u3 * u3
                    fitted[i] += u0 * c0 + u1 * c1 + u2 * c2 + u3 * c3
            total, n_too_small = 0.0, 0
            for i in range(n):
                slack = room[start + i] - leverage[i]
                total += ((y[start + i] - fitted[i]) / slack) ** 2
                n_too_small += not slack > least_slack[r]
            errors[r] += np.inf if n_too_small else total


def _eigenvalue(diagonal: Array, beside: Array, position: int, scale: float) -> float:
    """Counted from 1, the least first."""
    return float(lapack.dstebz(diagonal, beside, _BY_POSITION, 0, 0, position, position, _DIGITS * scale, "E")[1][0])


def _loo_errors(
    design: Design, means: Array, total_weight: float, rotation: Array, steps: Array, least_slack: Array
) -> Array:
    n_hidden, errors = design.layer.n_hidden, np.zeros(len(steps))
    buffer: Array = np.empty(0)
    for rows, tile in design.tiles():
        n_rows = rows.stop - rows.start
        if not buffer.size:
            buffer = aligned(len(rotation) * n_rows).view(np.float32).reshape(2, -1)
        centred = buffer[0, : n_hidden * n_rows].reshape(-1, n_rows)
        Z = buffer[1, : len(rotation) * n_rows].reshape(-1, n_rows)
        ones = tile[0] if design.intercept else np.zeros(n_rows)  # times the root of the row's weight
        _centre(tile[design.intercept : design.n_unknowns], means, ones, centred)
        y, room = tile[-1] - means[n_hidden] * ones, 1 - ones * ones / total_weight
        _add_errors(product(rotation, centred, Z), y, room, steps, errors, least_slack)
    return errors


def quick_ridge(design: Design, gram: Array, means: Array, energy: float, relative_floor: float) -> float | None:
    """`gram` is the upper triangle for [H, y] less their `means`; `energy` and the floor are as in `ridge_grid`."""
    n_hidden, y_squares = design.layer.n_hidden, gram[-1, -1]
    spread = gram.trace() - y_squares
    if not (spread > relative_floor * energy and _ROUNDING**2 < y_squares < _ROUNDING**-4):  # They must fit a float32.
        return None
    diagonal, beside, Q_transposed, projected = tridiagonal_form(gram[:-1, :-1], gram[:-1, -1])
    least = _eigenvalue(diagonal, beside, 1, scale=relative_floor * energy)
    largest = _eigenvalue(diagonal, beside, n_hidden, scale=diagonal.max())
    ridges = ridges_between(max(least, 0), largest, energy, relative_floor)

    padding = -n_hidden % _STEPS_AT_ONCE
    steps = np.zeros((len(ridges), n_hidden + padding, 3), np.float32)
    rotation = np.zeros((n_hidden + padding, n_hidden), np.float32)
    rotation[:n_hidden] = Q_transposed
    _recurrences(diagonal, beside, projected, ridges, steps, explained := np.zeros(len(ridges)))
    # Rounding changes Q'h by a share of its length, and C^-1 magnifies that.
    rounding = _MARGIN * _ROUNDING * np.sqrt(spread / design.n_counted_rows / (max(least, 0) + ridges))
    total_weight = design.n_rows if design.weights is None else float(design.weights.sum())
    least_slack, errors = np.maximum(rounding, _MARGIN * _ROUNDING), np.full(len(ridges), np.nan)

    # The LOO error is never below the training error, which rules out most of the large ridges unseen.
    training_errors = y_squares - explained
    bound = _LIKELY_EXCESS * training_errors[-1] / (1 - n_hidden / design.n_counted_rows) ** 2
    while (is_open := np.isnan(errors) & (training_errors <= bound)).any():
        errors[is_open] = _loo_errors(design, means, total_weight, rotation, steps[is_open], least_slack[is_open])
        bound = np.nanmin(errors)
    errors[np.isnan(errors)] = np.inf

    best = int(errors.argmin())
    is_ranked = np.isfinite(errors[best : best + 2]).all()  # A better one may hide among the undefined.
    is_above_rounding = errors[best] > y_squares * max(rounding[best] ** 2 * design.n_counted_rows, _MARGIN * _ROUNDING)
    may_want_more = least <= relative_floor * energy and ridges[best] < NEAR_THE_FLOOR * relative_floor * energy
    return float(ridges[best]) if is_ranked and is_above_rounding and not may_want_more else None
