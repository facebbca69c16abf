"""Estimate a fit's rough cost from the data's shape alone. The constants were measured on one AVX-512 core."""

from collections.abc import Sequence
from typing import Any, NamedTuple

_PRODUCT_SECONDS = 1.7e-11  # for a multiplication in a matrix product
_FACTOR_SECONDS = 1e-10  # for one in a factorisation
_UNIT_SECONDS = 2e-9  # for one hidden unit's output
_CALL_SECONDS = 5e-4  # for a fit of any size
_LOO_FITS = 2.5  # Choosing the ridge costs as much as this many plain fits.
_MAX_WORKSPACE_VALUES = 2e7  # A larger hidden layer is computed in tiles, and not kept.

# The kernel ELM
_EIGEN_SECONDS = 1.5e-10  # for an eigendecomposition, times the cube of the centres
_GAMMAS_TRIED = 5  # with all centres, in a typical search

# The searches
_EVALUATION_FITS = 0.8  # Evaluating one layer of a population costs this share of a plain fit,
_EVALUATION_SECONDS = 5e-6  # and this much at any size.
_GENE_SECONDS = 8e-9  # for moving or breeding one weight

# Levenberg-Marquardt
_TYPICAL_EPOCHS = 30  # before the validation rows stop it
_STEP_SECONDS = 3e-11  # for a multiplication in solving for a step
_JACOBIAN_SECONDS = 5e-9  # for one entry of the Jacobian
_JACOBIAN_COPIES = 6  # held at once


class FitCost(NamedTuple):
    """The time and the memory that one fit takes."""

    seconds: float
    values: float  # how many floats it holds, beside the data


def solve_seconds(n_rows: int, n_inputs: int, n_hidden: int) -> float:
    """Estimate the seconds to compute the hidden layer, its Gram matrix and the Cholesky factor."""
    seconds_per_output = _PRODUCT_SECONDS * (n_hidden + 2 * n_inputs) + _UNIT_SECONDS
    return n_rows * n_hidden * seconds_per_output + _FACTOR_SECONDS * n_hidden**3 / 3


def solve_values(n_rows: int, n_hidden: int) -> float:
    """Estimate how many floats a least-squares fit holds at its peak."""
    square_matrices = 12 * n_hidden**2
    workspace = min(4.5 * n_rows * n_hidden, _MAX_WORKSPACE_VALUES)
    row_vectors = 90 * n_rows
    return square_matrices + workspace + row_vectors


def least_squares_cost(n_rows: int, n_inputs: int, n_hidden: int, ridge: Any) -> FitCost:
    n_fits = _LOO_FITS if ridge == "loo" else 1
    seconds = n_fits * solve_seconds(n_rows, n_inputs, n_hidden) + _CALL_SECONDS
    return FitCost(seconds, solve_values(n_rows, n_hidden))


def kernel_cost(n_rows: int, n_centres: int, searches_gamma: bool) -> FitCost:
    """Estimate the cost of the exact fit to the centres, and of the fit to all rows if there are more."""
    n_gammas = _GAMMAS_TRIED if searches_gamma else 1
    seconds = n_gammas * _EIGEN_SECONDS * n_centres**3 + _CALL_SECONDS

    on_all_rows = least_squares_cost(n_rows, n_inputs=n_centres, n_hidden=n_centres, ridge="loo")
    if n_rows > n_centres:
        seconds += on_all_rows.seconds
    return FitCost(seconds, on_all_rows.values)


def search_cost(n_rows: int, n_inputs: int, widths: Sequence[int], n_evaluations: int) -> FitCost:
    """Estimate the cost of a search with `n_evaluations` evaluations at each width."""
    seconds = 0.0
    for width in widths:
        fit_seconds = solve_seconds(n_rows, n_inputs, width)
        n_genes = width * (n_inputs + 2)
        seconds += _EVALUATION_FITS * fit_seconds + _GENE_SECONDS * n_genes + _EVALUATION_SECONDS
    return FitCost(n_evaluations * seconds, solve_values(n_rows, max(widths)))


def jacobian_cost(n_rows: int, n_parameters: int) -> FitCost:
    """Estimate the cost of training a network by Levenberg-Marquardt."""
    n_entries = n_rows * n_parameters
    epoch_seconds = n_entries * (_STEP_SECONDS * min(n_rows, n_parameters) + _JACOBIAN_SECONDS)
    return FitCost(_TYPICAL_EPOCHS * epoch_seconds, _JACOBIAN_COPIES * n_entries)
