"""Find the inputs that can teach nothing, and warn of those that make a model look better or worse than it is."""

import re
from collections.abc import Iterator
from unicodedata import normalize

import numpy as np

from elmlab.common.errors import InputError
from elmlab.common.messages import DROP, DataWarning, Message, Option, WarningKind
from elmlab.data.outliers import far_targets, placeholders
from elmlab.tables.table import Column, Table

# Ids and notes
_FEW_CATEGORIES = 20  # So many are kept, even if each has one row.
_MOSTLY_DISTINCT = 0.9  # of the rows. Text with more categories has nothing to say about a new row.
_ID_NAME = re.compile(r"(?i)(^|[^a-z])(id|index|row|no|nr|row.?names?)$|^unnamed: 0$")
_FEWEST_IDS = 8  # Fewer whole numbers may well differ or ascend by chance.
_DENSE_IDS = 1.2  # times the number of rows: the range of row numbers, some of which were filtered out
_EXPECTED_TIES = 10  # Measurements that should tie this often fail to with a chance of 1 in 20,000.

# Leaks
_EXACT = 1e-6  # the share of the target's variance that an exact relation leaves, with rounded values
_MAX_ROWS = 5000  # An exact relation shows in a sample, too.
_MAX_INPUTS = 500  # Solving for a weighted sum of more would take longer than reading them.
_SPARE_ROWS = 5  # With hardly more rows than unknowns, any target is a weighted sum.
_ROWS_A_VALUE = 5  # With fewer, an input could match the target's values one to one by chance.
_MOSTLY_PRESENT = 0.8  # A sparser input leaves too few rows to compare.
_NEGLIGIBLE_WEIGHT = 1e-3  # of a standardized input, which is then not named

# A wrong delimiter leaves only the target, with whole lines as its rare classes.
_CAUSES_OF_NO_INPUT = (WarningKind.LAYOUT, WarningKind.INPUT_LEFT_OUT, WarningKind.RARE_CLASS)
_CAUSES_SHOWN = 2  # More would not fit an error of one line.


def _hardly_repeats(column: Column) -> bool:
    if column.kind != "text":
        return False
    present = column.values[~np.isnan(column.values)]
    return len(np.unique(present)) > max(_FEW_CATEGORIES, _MOSTLY_DISTINCT * len(present))


def _are_distinct_and_whole(values: np.ndarray) -> bool:
    return bool((values == np.rint(values)).all()) and len(np.unique(values)) == len(values)


def _is_row_name(column: Column) -> bool:
    """Return whether every row has its own whole number or text."""
    if column.kind not in ("number", "text") or len(column.values) < 3:
        return False
    # Most columns fail within their first rows.
    return _are_distinct_and_whole(column.values[:_MAX_ROWS]) and _are_distinct_and_whole(column.values)


def is_row_id(column: Column) -> bool:
    """Return whether the column has distinct whole numbers that are named, packed or sorted like an id."""
    values = column.values
    n_rows = len(values)
    if column.kind != "number" or n_rows < _FEWEST_IDS or not _is_row_name(column):
        return False
    is_dense = np.ptp(values) < max(_DENSE_IDS * n_rows, n_rows**2 / (2 * _EXPECTED_TIES))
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


def _standardized(values: np.ndarray) -> np.ndarray:
    """Standardize the columns, however large or small their values. A constant one becomes zeros."""
    values = values / np.abs(values).max(axis=0).clip(np.finfo(float).tiny)
    deviations = np.where(np.ptp(values, axis=0), values.std(axis=0), np.inf)
    return (values - values.mean(axis=0)) / deviations


def _are_alike_up_to_units(x: np.ndarray, y: np.ndarray) -> bool:
    correlation = _standardized(np.column_stack([x, y])).prod(axis=1).mean()
    return bool(1 - correlation**2 < 100 * _EXACT)


def _are_one_to_one(x: np.ndarray, y: np.ndarray) -> bool:
    """Return whether the two have a few values that always come in the same pairs. Missing values count as one."""
    n_values = len(np.unique(y))
    if not 1 < n_values <= len(y) / _ROWS_A_VALUE or len(np.unique(x)) != n_values:
        return False
    pairs = np.unique(np.nan_to_num([x, y], nan=np.inf), axis=1)
    return pairs.shape[1] == n_values


def _summands(y: np.ndarray, inputs: dict[str, np.ndarray]) -> list[str] | None:
    """Return the inputs of which y is a weighted sum, or None if it is no such sum."""
    if not 1 < len(inputs) <= _MAX_INPUTS:
        return None
    values = np.column_stack([*inputs.values(), y])
    values = values[~np.isnan(values).any(axis=1)]
    if len(values) <= len(inputs) + _SPARE_ROWS or not np.ptp(values[:, -1]):
        return None

    values = _standardized(values)
    X = values[:, :-1]
    y = values[:, -1]
    weights, *_ = np.linalg.lstsq(X, y, rcond=1e-10)
    if np.mean((X @ weights - y) ** 2) < _EXACT:
        return [name for name, weight in zip(inputs, weights, strict=True) if abs(weight) > _NEGLIGIBLE_WEIGHT]
    return None


def _leak(column: Column, target: Column, how: str) -> DataWarning:
    message = Message(f"The input {column.name!r} is the target {target.name!r}{how}; leave it out with ", DROP, ".")
    return DataWarning(WarningKind.LEAK, message, column.name)


def _leaks(target: Column, inputs: list[Column]) -> Iterator[DataWarning]:
    step = 1 + len(target.values) // _MAX_ROWS
    y = target.values[::step]
    other_numbers = {}
    for column in inputs:
        x = column.values[::step]
        is_present = ~np.isnan(x)
        has_numbers = column.kind == "number" and is_present.sum() >= _SPARE_ROWS
        is_mostly_present = is_present.mean() > _MOSTLY_PRESENT
        if has_numbers and _are_alike_up_to_units(x[is_present], y[is_present]):
            yield _leak(column, target, ", up to units")
        elif _are_one_to_one(x, y) or (is_mostly_present and _are_one_to_one(x[is_present], y[is_present])):
            yield _leak(column, target, " under other names")
        elif has_numbers and is_mostly_present:
            other_numbers[column.name] = x

    summands = _summands(y, other_numbers)
    if summands is not None:
        names = ", ".join(map(repr, summands))
        message = f"The target {target.name!r} is a weighted sum of the inputs {names}; leave out any that leak it."
        yield DataWarning(WarningKind.LEAK, message, target.name)


def _typing_errors(target: Column, inputs: list[Column]) -> Iterator[DataWarning]:
    if target.kind != "number":
        return
    is_far = far_targets(target.values, [column.values for column in inputs if column.kind != "text"])
    if not is_far.any():
        return
    far = ", ".join(target.format_value(value) for value in target.values[is_far])
    others = target.values[~is_far]
    low, high = target.format_value(others.min()), target.format_value(others.max())
    message = (
        f"The target {target.name!r} has the value {far}, far from all others ({low} to {high}); "
        "check it for a typing error."
    )
    yield DataWarning(WarningKind.TARGET, message, target.name)


def _doubtful_values(column: Column) -> Iterator[DataWarning]:
    name = column.name
    simplified = {normalize("NFKC", category).casefold().rstrip(".") for category in column.categories}
    if len(simplified) < len(column.categories):
        message = f"Column {name!r} has categories that differ only in case or a full stop; they are kept apart."
        yield DataWarning(WarningKind.SIMILAR_CATEGORIES, message, name)

    for placeholder in placeholders(column):
        token = column.format_value(placeholder)
        advice = Option("missing", token, is_joined=True, is_quoted=False)
        message = Message(f"Column {name!r} has the value {token}; if that means missing, pass ", advice, ".")
        yield DataWarning(WarningKind.PLACEHOLDER, message, name)


def audit(target: Column, inputs: list[Column]) -> Iterator[DataWarning]:
    """Yield warnings about leaks, row ids, similar categories and far values, for rows that all have a target."""
    if target.values.min() == target.values.max():
        yield DataWarning(WarningKind.TARGET, f"The target {target.name!r} is constant.", target.name)
    yield from _leaks(target, inputs)
    yield from _typing_errors(target, inputs)
    for column in inputs:
        if is_row_id(column):
            message = Message(f"The input {column.name!r} looks like a row id; leave it out with ", DROP, ".")
            yield DataWarning(WarningKind.ROW_ID, message, column.name)
        yield from _doubtful_values(column)
    yield from _doubtful_values(target)
