"""Check a column of row weights."""

import numpy as np

from elmlab.common.errors import InputError, first_few, rows_in_words
from elmlab.common.messages import DataWarning, WarningKind
from elmlab.tables.table import Table


def rows_with_weight(table: Table, name: str) -> Table:
    """Return the rows of positive weight. A weight that is missing or negative is refused, with its row."""
    column = table[name]
    if column.kind != "number":
        found = f"text, such as {column.categories[-1][:40]!r}" if column.categories else f"{column.kind}s"
        raise InputError(f"the weight column {name!r} holds {found}; it must hold numbers.")
    for fault, has_it in (("missing", np.isnan(column.values)), ("negative", column.values < 0)):
        if has_it.any():
            rows = first_few(table.row_numbers[has_it].tolist())
            raise InputError(f"the weight {name!r} is {fault} in these rows of data: {rows}")
    if not column.values.any():
        raise InputError(f"the weight {name!r} is zero in every row.")
    n_zeros = int((column.values == 0).sum())
    if not n_zeros:
        return table
    message = f"The weight {name!r} is zero in {rows_in_words(n_zeros)}, which therefore play no part."
    warning = DataWarning(WarningKind.ROWS_LEFT_OUT, message, name)
    return table.take(np.flatnonzero(column.values)).with_warnings([warning])
