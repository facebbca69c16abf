"""Find the inputs that can teach nothing, and warn of those that make a model look better or worse than it is."""

import re
from collections.abc import Iterator
from unicodedata import normalize

import numpy as np

from elmlab.common.errors import InputError
from elmlab.common.messages import DROP, DataWarning, Message, Option, WarningKind
from elmlab.data.far_targets import far_targets
from elmlab.data.placeholders import placeholders
from elmlab.tables.table import Column, Table

_EXACT = 1e-6  # the share of the target's variance that an exact relation leaves, with rounded values
_MAX_ROWS, _MAX_INPUTS = 5000, 500  # that are searched for a leak
_ROWS_A_VALUE = 5  # With fewer, an input could match the target's values one to one by chance.
_ID_NAME = re.compile(r"(?i)(^|[^a-z])(id|index|row|no|nr|row.?names?)$|^unnamed: 0$")
_EXPECTED_TIES = 10  # Measurements that should tie this often fail to with a chance of 1 in 20,000.
# A wrong delimiter leaves only the target, with whole lines as its rare classes.
_CAUSES_OF_NO_INPUT = (WarningKind.LAYOUT, WarningKind.INPUT_LEFT_OUT, WarningKind.RARE_CLASS)
_CAUSES_SHOWN = 2  # More would not fit an error of one line.


def _hardly_repeats(column: Column) -> bool:
    if column.kind != "text":
        return False
    present = column.values[~np.isnan(column.values)]
    return len(np.unique(present)) > max(20, 0.9 * len(present))


def _is_row_name(column: Column) -> bool:
    """Return whether every row has its own whole number or text."""
    if column.kind not in ("number", "text") or len(column.values) < 3:
        return False
    parts = column.values[:_MAX_ROWS], column.values  # Most columns fail within their first rows.
    return all((part == np.rint(part)).all() and len(np.unique(part)) == len(part) for part in parts)


def is_row_id(column: Column) -> bool:
    values, n_rows = column.values, len(column.values)
    if column.kind != "number" or n_rows < 8 or not _is_row_name(column):
        return False
    is_dense = np.ptp(values) < max(1.2 * n_rows, n_rows**2 / (2 * _EXPECTED_TIES))
    return bool(_ID_NAME.search(column.name) or is_dense or (np.diff(values) > 0).all())


def usable_inputs(table: Table, names: list[str], starts_unnamed: bool) -> tuple[list[str], list[DataWarning]]:
    """Return the names without those of empty columns, ids and notes, and a warning for each of those."""
    usable = []
    warnings = []
    for name in names:
        column = table[name]
        if np.isnan(column.values).all():
            message = f"The input {name!r} is empty, and was left out."
        elif starts_unnamed and name == "column_1" and _is_row_name(column):
            message = "The unnamed first column is a row id, and was left out."
        elif _hardly_repeats(column):
            message = f"The input {name!r} is text that hardly repeats, like an id or a note, and was left out."
        else:
            usable.append(name)
            continue
        warnings.append(DataWarning(WarningKind.INPUT_LEFT_OUT, message, name))
    return usable, warnings


def required_inputs(
    table: Table, names: list[str], starts_unnamed: bool, is_ordered: bool = False
) -> tuple[list[str], list[DataWarning]]:
    """Return what `usable_inputs` does. If no input is left, raise an error with the warnings that may say why."""
    usable, warnings = usable_inputs(table, names, starts_unnamed)
    if usable:
        return usable, warnings

    causes = [
        Message(" ", warning.message)
        for warning in [*table.warnings, *warnings]
        if warning.kind in _CAUSES_OF_NO_INPUT or warning.column in names
    ]
    problem = Message("no column is left as an input; check ", DROP, " and ", Option("delimiter"), ".")
    hint = Message(" To forecast the target from its own past, add ", Option("lags"), ".") if is_ordered else ""
    raise InputError(problem, *causes[-_CAUSES_SHOWN:], hint)


def _are_one_to_one(x: np.ndarray, y: np.ndarray) -> bool:
    """Return whether the two have a few values that always come in the same pairs. Gaps count as one value."""
    n_values = len(np.unique(y))
    if not 1 < n_values <= len(y) / _ROWS_A_VALUE or len(np.unique(x)) != n_values:
        return False
    return np.unique(np.nan_to_num([x, y], nan=np.inf), axis=1).shape[1] == n_values


def _weighted_sum(target: Column, y: np.ndarray, inputs: dict[str, np.ndarray]) -> Iterator[DataWarning]:
    if not 1 < len(inputs) <= _MAX_INPUTS:
        return
    values = np.column_stack([*inputs.values(), y])
    values = values[~np.isnan(values).any(axis=1)]
    if len(values) > len(inputs) + 5 and np.ptp(values[:, -1]):
        values = _standardized(values)
        weights = np.linalg.lstsq(values[:, :-1], values[:, -1], rcond=1e-10)[0]
        if np.mean((values[:, :-1] @ weights - values[:, -1]) ** 2) < _EXACT:
            names = ", ".join(repr(name) for name, weight in zip(inputs, weights, strict=True) if abs(weight) > 1e-3)
            message = f"The target {target.name!r} is a weighted sum of the inputs {names}; leave out any that leak it."
            yield DataWarning(WarningKind.LEAK, message, target.name)


def _standardized(values: np.ndarray) -> np.ndarray:
    """Standardize the columns, however large or small their values. A constant one becomes zeros."""
    values = values / np.abs(values).max(axis=0).clip(np.finfo(float).tiny)
    return (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0), values.std(axis=0), np.inf)


def _leaks(target: Column, inputs: list[Column]) -> Iterator[DataWarning]:
    step = 1 + len(target.values) // _MAX_ROWS
    y, summands = target.values[::step], {}
    for column in inputs:
        x = column.values[::step]
        present = ~np.isnan(x)
        is_number = column.kind == "number" and present.sum() >= 5
        correlation = _standardized(np.column_stack([x, y])[present]).prod(axis=1).mean() if is_number else 0
        leak = f"The input {column.name!r} is the target {target.name!r}"
        if 1 - correlation**2 < 100 * _EXACT:
            message = Message(f"{leak}, up to units; leave it out with ", DROP, ".")
            yield DataWarning(WarningKind.LEAK, message, column.name)
        elif _are_one_to_one(x, y) or (present.mean() > 0.8 and _are_one_to_one(x[present], y[present])):
            message = Message(f"{leak} under other names; leave it out with ", DROP, ".")
            yield DataWarning(WarningKind.LEAK, message, column.name)
        elif is_number and present.mean() > 0.8:
            summands[column.name] = x
    yield from _weighted_sum(target, y, summands)


def audit(target: Column, inputs: list[Column]) -> Iterator[DataWarning]:
    """Yield warnings about leaks, row ids, spellings and placeholders, for rows that all have a target."""
    if target.values.min() == target.values.max():
        yield DataWarning(WarningKind.TARGET, f"The target {target.name!r} is constant.", target.name)
    yield from _leaks(target, inputs)
    numbers = [column.values for column in inputs if column.kind != "text"]
    if target.kind == "number" and (is_far := far_targets(target.values, numbers)).any():
        far, others = ", ".join(map(target.spelled, target.values[is_far])), target.values[~is_far]
        message = (
            f"The target {target.name!r} has the value {far}, far from all others ({target.spelled(others.min())} to "
            f"{target.spelled(others.max())}); check it for a typing error."
        )
        yield DataWarning(WarningKind.TARGET, message, target.name)
    for column in [*inputs, target]:
        name = column.name
        if column is not target and is_row_id(column):
            message = Message(f"The input {name!r} looks like a row id; leave it out with ", DROP, ".")
            yield DataWarning(WarningKind.ROW_ID, message, name)
        spellings = {normalize("NFKC", category).casefold().rstrip(".") for category in column.categories}
        if len(spellings) < len(column.categories):
            message = f"Column {name!r} has categories that differ only in case or a full stop; they are kept apart."
            yield DataWarning(WarningKind.SIMILAR_CATEGORIES, message, name)
        for mark in map(column.spelled, placeholders(column)):
            advice = Option("missing", mark, is_joined=True, is_quoted=False)
            message = Message(f"Column {name!r} has the value {mark}; if that means missing, pass ", advice, ".")
            yield DataWarning(WarningKind.PLACEHOLDER, message, name)
