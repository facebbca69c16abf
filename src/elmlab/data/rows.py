"""Check the columns that have a role, and keep the rows that can be learned from."""

import numpy as np

from elmlab.common.errors import SHOWN_LETTERS, InputError, first_few, rows_in_words
from elmlab.common.messages import DataWarning, WarningKind
from elmlab.tables.table import Column, Table


def _check_kind(column: Column, role: str, kinds: list[str]) -> None:
    if column.kind in kinds:
        return
    found = f"text, such as {column.categories[-1][:SHOWN_LETTERS]!r}" if column.categories else f"{column.kind}s"
    expected = " or ".join(f"{kind}s" for kind in kinds[:2])
    raise InputError(f"the {role} column {column.name!r} holds {found}; it must hold {expected}.")


def dropped_rows(n_rows: int, name: str, scope: str = "") -> DataWarning:
    """Return the warning that rows without a value in the named column were dropped."""
    were = "was" if n_rows == 1 else "were"
    message = f"{rows_in_words(n_rows, 'has', 'have')} no {name!r}, and {were} dropped{scope}."
    return DataWarning(WarningKind.ROWS_LEFT_OUT, message, name)


def rows_with_values(table: Table, role: str, names: list[str], kinds: list[str]) -> Table:
    """Check the kinds of these columns, and return the rows that have a value in any of them."""
    scope = " for that target" if len(names) > 1 else ""
    has_any = np.zeros(len(table), bool)
    warnings = []
    for name in names:
        column = table[name]
        _check_kind(column, role, kinds)
        is_missing = np.isnan(column.values)
        if is_missing.all():
            raise InputError(f"the {role} column {name!r} has no values.")
        if is_missing.any():
            warnings.append(dropped_rows(is_missing.sum(), name, scope))
        has_any |= ~is_missing

    if not has_any.all():
        table = table.take(np.flatnonzero(has_any))
    return table.with_warnings(warnings)


def rows_with_weight(table: Table, name: str) -> Table:
    """Return the rows of positive weight. A weight that is missing or negative is refused, with its row."""
    _check_kind(table[name], "weight", ["number"])
    weights = table[name].values
    faults = {"missing": np.isnan(weights), "negative": weights < 0}
    for fault, has_fault in faults.items():
        if has_fault.any():
            rows = first_few(table.row_numbers[has_fault].tolist())
            raise InputError(f"the weight {name!r} is {fault} in these rows of data: {rows}")
    if not weights.any():
        raise InputError(f"the weight {name!r} is zero in every row.")

    n_zeros = int((weights == 0).sum())
    if not n_zeros:
        return table
    message = f"The weight {name!r} is zero in {rows_in_words(n_zeros)}, which therefore play no part."
    warning = DataWarning(WarningKind.ROWS_LEFT_OUT, message, name)
    return table.take(np.flatnonzero(weights)).with_warnings([warning])


def distinct_rows(table: Table) -> Table:
    """Keep the first row of each duplicate group, whose rows agree in every column."""
    _, first_rows = np.unique(table.row_keys(table.names), return_index=True)
    return table.take(np.sort(first_rows))
