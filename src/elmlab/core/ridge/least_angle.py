"""Find the order in which least-angle regression (Efron, Hastie, Johnstone and Tibshirani, 2004) takes its columns.

The fit moves along the direction that keeps the active columns' correlations with the residual equal, until another
column correlates as much. With L L' the active columns' Gram matrix, B = L^-1 G[active, :] and u = L^-1 signs, that
direction lowers the correlations by B'u a unit step. Each new column adds one row to B and one entry to u.

scikit-learn's `lars_path` gives the same order until a coefficient changes its sign. It then leaves this path, and on
columns as correlated as hidden units it can overflow.
"""

import numpy as np

from elmlab.common.compiled import compiled
from elmlab.core import Array

_DEPENDENT = 1e-12  # A column of which the active ones leave a smaller share of the variance is passed over.
_EXPLAINED = 1e-10  # of the first correlation. Below it, what is left is rounding.


@compiled()
def least_angle_order(gram: Array, with_target: Array) -> np.ndarray:
    """Return the order in which standardized columns enter, from their correlations with each other and the target."""
    n = len(with_target)
    correlations, slopes, unexplained = with_target.copy(), np.zeros(n), np.ones(n)
    B, order, is_open = np.empty((n, n)), np.empty(n, np.int64), np.ones(n, np.bool_)
    n_active, entering = 0, int(np.argmax(np.abs(correlations)))
    level = abs(correlations[entering])  # of the active columns
    floor = _EXPLAINED * level
    while entering >= 0 and level > floor:
        row, pivot = B[n_active], np.sqrt(unexplained[entering])
        row[:] = gram[entering]
        for earlier in range(n_active):
            share = B[earlier, entering]
            for j in range(n):
                row[j] -= share * B[earlier, j]
        u = (np.sign(correlations[entering]) - slopes[entering]) / pivot
        order[n_active], is_open[entering] = entering, False
        n_active += 1

        step, entering = level, -1
        for j in range(n):
            row[j] /= pivot
            slopes[j] += u * row[j]
            unexplained[j] -= row[j] * row[j]
            if is_open[j] and unexplained[j] > _DEPENDENT:
                for sign in (1.0, -1.0):
                    gap, closing = level - sign * correlations[j], 1 - sign * slopes[j]
                    if closing > 0 and gap < step * closing:
                        step, entering = max(gap / closing, 0.0), j
        for j in range(n):
            correlations[j] -= step * slopes[j]
        level -= step
    return order[:n_active]
