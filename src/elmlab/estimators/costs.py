"""Estimate a fit's rough cost from the data's shape alone. The constants were measured on one AVX-512 core."""

from collections.abc import Sequence
from typing import Any, NamedTuple

_PRODUCT_SECONDS = 1.7e-11  # for a multiplication in a matrix product
_FACTOR_SECONDS = 1e-10  # for one in a factorisation
_UNIT_SECONDS = 2e-9  # for one hidden unit's output
_CALL_SECONDS = 5e-4
_LOO_FITS = 2.5  # Choosing the ridge costs as much as this many plain fits.
_EIGEN_SECONDS, _GAMMAS_TRIED = 1.5e-10, 5
_MAX_WORKSPACE_VALUES = 2e7
_EVALUATION_FITS, _EVALUATION_SECONDS, _GENE_SECONDS = 0.8, 5e-6, 8e-9
_TYPICAL_EPOCHS, _STEP_SECONDS, _JACOBIAN_SECONDS = 30, 3e-11, 5e-9


class FitCost(NamedTuple):
    seconds: float
    values: float  # how many floats it holds, beside the data


def solve_seconds(n_rows: int, n_inputs: int, n_hidden: int) -> float:
    """Estimate the seconds to compute the hidden layer, its Gram matrix and the Cholesky factor."""
    an_output = _PRODUCT_SECONDS * (n_hidden + 2 * n_inputs) + _UNIT_SECONDS
    return n_rows * n_hidden * an_output + _FACTOR_SECONDS * n_hidden**3 / 3


def solve_values(n_rows: int, n_hidden: int) -> float:
    square_matrices, a_row = 12 * n_hidden**2, 90
    return square_matrices + min(4.5 * n_rows * n_hidden, _MAX_WORKSPACE_VALUES) + a_row * n_rows


def least_squares_cost(n_rows: int, n_inputs: int, n_hidden: int, ridge: Any) -> FitCost:
    n_fits = _LOO_FITS if ridge == "loo" else 1
    return FitCost(n_fits * solve_seconds(n_rows, n_inputs, n_hidden) + _CALL_SECONDS, solve_values(n_rows, n_hidden))


def kernel_cost(n_rows: int, n_centres: int, searches: bool) -> FitCost:
    exact = (_GAMMAS_TRIED if searches else 1) * _EIGEN_SECONDS * n_centres**3 + _CALL_SECONDS
    on_all_rows = least_squares_cost(n_rows, n_centres, n_centres, "loo")
    return FitCost(exact + (n_rows > n_centres) * on_all_rows.seconds, on_all_rows.values)


def search_cost(n_rows: int, n_inputs: int, widths: Sequence[int], n_evaluations: int) -> FitCost:
    """Estimate the cost of a search with `n_evaluations` evaluations at each width."""
    seconds = 0.0
    for width in widths:
        fit, n_genes = solve_seconds(n_rows, n_inputs, width), width * (n_inputs + 2)
        seconds += _EVALUATION_FITS * fit + _GENE_SECONDS * n_genes + _EVALUATION_SECONDS
    return FitCost(n_evaluations * seconds, solve_values(n_rows, max(widths)))


def jacobian_cost(n_rows: int, n_parameters: int) -> FitCost:
    size, n_copies = n_rows * n_parameters, 6
    epoch = size * (_STEP_SECONDS * min(n_rows, n_parameters) + _JACOBIAN_SECONDS)
    return FitCost(_TYPICAL_EPOCHS * epoch, n_copies * size)
