"""Continue a fit with more rows, when the earlier ones cannot be seen again.

The QR factor of [1, H, Y] is updated. Summing H'H would be twice as fast, but would lose the minimum-norm fit.
"""

import numpy as np
from scipy.linalg import eigh

from elmlab.core import Array
from elmlab.core.ridge.design import Design
from elmlab.core.ridge.least_squares import Ridge, Solution
from elmlab.core.ridge.loo import ridge_by_gcv
from elmlab.core.ridge.spectrum import factor_spectrum


def gram_root(upper: Array) -> Array:
    """Return a matrix M with M'M equal to the matrix whose upper triangle is given."""
    lengths = np.sqrt(upper.diagonal())
    lengths[lengths == 0] = 1  # Equilibrated, so that a large target does not drown the hidden layer.
    squares, vectors = eigh(upper / np.outer(lengths, lengths), lower=False)
    return (vectors * np.sqrt(squares.clip(0))).T * lengths


def solve_with_earlier_rows(
    design: Design, earlier: Array | None, ridge: Ridge, n_rows: int, n_copies: float
) -> Solution:
    """Return the solution for the design's rows together with the earlier ones.

    `earlier` stands for the rows before; `n_rows` counts all rows, and `n_copies` sums their weights.
    """
    R = design.factor(earlier)
    spectrum = factor_spectrum(R, design.layer.n_hidden, design.intercept, n_rows)
    if ridge == "loo":
        total_squares = np.square(R[design.intercept :, design.n_unknowns :]).sum(axis=0)
        ridges = ridge_by_gcv(spectrum, total_squares, max(n_rows, n_copies) - design.intercept)
    else:
        ridges = np.full(design.Y.shape[1], float(ridge))
    return Solution(*spectrum.solve(ridges), ridges, factor=R)
