"""Compute leave-one-out (LOO) residuals in closed form, and find the ridge that minimises them.

Leaving out row i turns its residual e_i into e_i / (1 - h_i), where h_i is its leverage. In the singular
basis, with g = ridge / (s^2 + ridge), both are the least-squares value plus a term in g:

    e = (y - U z) + U (g z)          1 - h = (1 - |U_i|^2) + U^2 g

If U spans all rows the brackets are exactly zero, which keeps the ratio accurate at the smallest ridges.
A weighted row is left out whole, unless it stands for c observations. Each of those has the leverage h / c.
"""

from collections.abc import Iterator

import numpy as np

from elmlab.core import EPS, Array
from elmlab.core.blas import product
from elmlab.core.ridge.design import Design
from elmlab.core.ridge.spectrum import Spectrum

# A leverage this close to 1 is 1 within rounding; the residual is then undefined, and reported as infinite.
MIN_SLACK = 1e-10
# The lowest ridge on a spectrum from QR, over |H|^2: it damps the singular values that have under four right digits.
EXACT_RIDGE_FLOOR = (1e4 * EPS) ** 2
NEAR_THE_FLOOR = 1e3  # A ridge within this factor of its floor may want directions that H'H cannot resolve.
_STEPS_PER_DECADE = 3


def slack_of_one(slack: Array, counts: Array) -> Array:
    """Return 1 minus the leverage of one observation, given that of a row which stands for `counts` of them."""
    return (counts - 1 + slack) / counts


def _residual_tiles(design: Design, spectrum: Spectrum, ridges: Array) -> Iterator[tuple[slice, Array]]:
    """Yield the LOO residuals (outputs x ridges x rows), a tile at a time."""
    s, z, n_hidden = spectrum.values, spectrum.projected, design.layer.n_hidden
    g = ridges[:, None] / (s * s + ridges[:, None])
    damped = (z.T[:, None, :] * g).reshape(z.shape[1] * len(ridges), len(s))
    to_left = np.ascontiguousarray((spectrum.right / s).T)
    spans_rows = len(s) + design.intercept >= design.n_counted_rows
    min_slack = np.full((len(ridges), 1), 0.0 if spans_rows else MIN_SLACK)
    if spectrum.left is None and len(s) and not spans_rows:  # U = H V / s magnifies rounding.
        growth = np.sqrt(spectrum.energy) * (s / (s * s + ridges[:, None])).max(axis=1, keepdims=True)
        min_slack = np.clip(1e3 * EPS * growth, MIN_SLACK, 1e-3)

    for rows, tile in design.tiles():
        centred = tile[1:] - spectrum.means[:, None] * tile[0] if design.intercept else tile
        U = product(to_left, centred[:n_hidden]) if spectrum.left is None else spectrum.left[rows].T
        residuals = product(damped, U).reshape(z.shape[1], len(ridges), -1)
        squares = np.square(U)
        slack = product(g, squares)
        weights = 1.0 if design.weights is None else design.weights[rows]
        if not spans_rows:
            residuals += (centred[n_hidden:] - product(z.T, U))[:, None, :]
            slack += 1 - weights * spectrum.intercept_weight - squares.sum(axis=0)
        if design.counts is not None:
            slack = slack_of_one(slack, design.counts[rows])
        with np.errstate(divide="ignore", invalid="ignore"):
            if design.weights is not None:
                residuals /= np.sqrt(weights)
            residuals /= slack
        residuals[:, slack <= min_slack] = np.inf
        if design.weights is not None:
            residuals[..., weights == 0] = 0
        yield rows, residuals


def loo_residuals(design: Design, spectrum: Spectrum, ridge: Array) -> Array:
    """Return the LOO residuals (rows x outputs), given one ridge value for each output."""
    distinct, position = np.unique(ridge, return_inverse=True)
    residuals = np.empty(design.Y.shape)
    for rows, tile in _residual_tiles(design, spectrum, distinct):
        residuals[rows] = tile[np.arange(len(ridge)), position].T
    if design.weights is not None and (absent := design.weights == 0).any():
        coef, intercept = spectrum.solve(ridge)
        residuals[absent] = design.Y[absent] - design.layer.predict(design.X[absent], coef) - intercept
    return residuals


def ridges_between(least: float, largest: float, energy: float, relative_floor: float) -> Array:
    """Return falling ridge values, from well above the largest squared singular value to well below the least."""
    largest, least = largest / energy, least / energy
    top, bottom = np.log10([100 * largest, max(least / 1000, min(relative_floor, largest))]) * _STEPS_PER_DECADE
    return energy * 10 ** (np.arange(np.ceil(top), np.floor(bottom) - 1, -1) / _STEPS_PER_DECADE)


def ridge_grid(spectrum: Spectrum, relative_floor: float) -> Array:
    """Return the ridge values to try on a spectrum. `relative_floor` is a share of its energy, |H|^2."""
    if not spectrum.values.size:
        return np.ones(1)
    return ridges_between(spectrum.values[-1] ** 2, spectrum.values[0] ** 2, spectrum.energy, relative_floor)


def ridge_by_loo(design: Design, spectrum: Spectrum, ridges: Array) -> Array:
    """Return each output's ridge with the lowest LOO error. Among equals, the largest ridge wins."""
    errors = np.zeros((design.Y.shape[1], len(ridges)))
    for rows, residuals in _residual_tiles(design, spectrum, ridges):
        squares = np.square(residuals, out=residuals)
        errors += (squares if design.weights is None else squares * design.weights[rows]).sum(axis=2)
    return ridges[errors.argmin(axis=1)]


def ridge_by_gcv(spectrum: Spectrum, total_squares: Array, n_free: float) -> Array:
    """Return each output's best ridge by generalised cross-validation.

    That is leave-one-out with every leverage replaced by their mean, so it needs no rows.
    """
    ridges = ridge_grid(spectrum, EXACT_RIDGE_FLOOR)
    damping = ridges[:, None] / (np.square(spectrum.values) + ridges[:, None])
    z_squares, n_left = np.square(spectrum.projected), max(n_free - len(spectrum.values), 0)
    unexplained = np.maximum(total_squares - z_squares.sum(axis=0), EPS * total_squares) * (n_left > 0)
    residual_squares = unexplained + np.square(damping) @ z_squares
    residual_freedom = np.maximum(n_left + damping.sum(axis=1), EPS)
    return ridges[(residual_squares / residual_freedom[:, None] ** 2).argmin(axis=0)]
