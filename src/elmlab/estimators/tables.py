"""Checks for an estimator that takes a table as it is, with text, dates and gaps."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from elmlab.auto import Integers
from elmlab.auto.columns import Column, Inputs, learn_columns, read_inputs
from elmlab.auto.sample import MIN_ROWS, Sample
from elmlab.core import Array

_BATCH_VALUES, _MIN_BATCH_ROWS = 1 << 20, 8192  # A batch pays once for each expert that it visits.


def checked_table(estimator: BaseEstimator, X: Any, reset: bool) -> Array | pd.DataFrame:
    """An array of floats, or a DataFrame whose columns may hold anything."""
    if isinstance(X, pd.DataFrame):
        table = X
        if not table.size:
            raise ValueError(f"X has {len(X)} rows and {X.shape[1]} columns, while a minimum of 1 is required.")
    else:
        if isinstance(X, list | tuple):  # NumPy would spell the numbers of rows that also hold text.
            X = np.array(X, dtype=object) if np.asarray(X).dtype.kind in "US" else X
        table = check_array(X, dtype=None, ensure_all_finite=False, estimator=estimator, input_name="X")
        if table.dtype.kind in "biuf":
            table = check_array(table, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")
        else:
            table = pd.DataFrame(table, columns=getattr(X, "column_names", getattr(X, "columns", None)))
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return table


def checked_targets(estimator: BaseEstimator, y: Any, n_rows: int) -> Array:
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    targets = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
    if len(targets) != n_rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_rows} and {len(targets)}.")
    return targets


def _column(name: str, values: Any, n_rows: int) -> pd.Series:
    if np.shape(values) != (n_rows,):
        raise ValueError(f"{name} has shape {np.shape(values)}, expected {(n_rows,)}.")
    return pd.Series(values)


def group_numbers(groups: Any, n_rows: int) -> Integers:
    """A row without a group is one of its own."""
    if groups is None:
        return np.arange(n_rows)
    numbers = pd.factorize(_column("groups", groups, n_rows))[0]
    return np.where(numbers < 0, n_rows + np.arange(n_rows), numbers)


def order_ranks(order: Any, n_rows: int) -> Integers:
    times = _column("order_by", order, n_rows)
    if times.isna().any():
        raise ValueError(f"order_by is missing in {times.isna().sum()} rows.")
    if pd.api.types.infer_dtype(times) in ("string", "mixed", "mixed-integer"):
        raise ValueError(f"order_by must hold numbers or dates, but holds text such as {times.iloc[0]!r}.")
    return pd.factorize(times, sort=True)[0]


def counted_sample(
    estimator: BaseEstimator, table: Array | pd.DataFrame, weights: Array | None, groups: Any
) -> tuple[list[Column], Sample, Integers | slice]:
    """The columns, the rows of positive weight with a target of zeros, and which rows those are."""
    weights = np.ones(len(table)) if weights is None else weights
    counted: Integers | slice = slice(None) if weights.all() else np.flatnonzero(weights)
    if (n_rows := np.count_nonzero(weights)) < MIN_ROWS:
        raise ValueError(f"{type(estimator).__name__} needs at least {MIN_ROWS} rows, got n_samples={n_rows}.")
    numbers = group_numbers(groups, len(table))[counted]
    if not np.ptp(numbers):
        raise ValueError("groups puts every row in one group, so none can be left out. Fit without groups.")
    table = table[counted] if isinstance(table, np.ndarray) else table.iloc[counted]
    columns = learn_columns(table)
    return columns, Sample(read_inputs(table, columns), np.zeros(n_rows), weights[counted], numbers), counted


def input_batches(estimator: BaseEstimator, X: Any, columns: list[Column]) -> list[Inputs]:
    inputs = read_inputs(checked_table(estimator, X, reset=False), columns)
    step = max(_MIN_BATCH_ROWS, _BATCH_VALUES // len(columns))
    return [inputs.take(slice(start, start + step)) for start in range(0, len(inputs.codes), step)]
