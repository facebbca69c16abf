"""Add a data set's own test file to it, and warn if its rows overlap with the training rows."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from elmlab.common.errors import InputError, naming
from elmlab.common.messages import DataWarning, Message, WarningKind
from elmlab.data.dataset import Dataset
from elmlab.data.sources import Source
from elmlab.data.targets import as_classes, dropped_rows
from elmlab.data.weights import rows_with_weight
from elmlab.io.reading import open_table
from elmlab.tables.column_schema import ColumnSchema
from elmlab.tables.schema import Schema
from elmlab.tables.table import Column, Table
from elmlab.tables.untyped import UntypedTable

_SUSPICIOUS_SHARE = 0.5  # of test rows that are also training rows; a table of few levels has some by chance


def with_test_file(dataset: Dataset, file: UntypedTable, source: Source) -> Dataset:
    """Append the test file's rows to the training rows. The training file alone decides the columns and their kinds."""
    path, table = Path(source.test_path), dataset.table
    is_alike = path.suffix.lower() == Path(source.path).suffix.lower()
    sheet = source.test_sheet or (source.reading.sheet if is_alike else None)
    options = replace(source.reading, sheet=sheet, categorical=(), numeric=())
    optional = [name for name in (dataset.group, dataset.order_by) if name and name not in dataset.inputs]
    schema = Schema([ColumnSchema.of(column) for column in table.columns], file.names, conventions=file.conventions)
    with naming(path):
        test_file = open_table(path, options, table.names)
        lacking = set(optional) - set(test_file.names) if test_file.has_names else set()
        present = [column for column in schema.columns if column.name not in lacking]
        test = replace(schema, columns=present).table(test_file)
        test = rows_with_weight(test, dataset.weight) if dataset.weight else test
    for target in dataset.targets:
        if dataset.classes:
            test = as_classes(test, target, options)
        if (n_missing := np.isnan(test[target].values).sum()) == len(test):
            raise InputError(f"{path}: the target column {target!r} has no values.")
        if n_missing:
            test = test.with_warnings([dropped_rows(n_missing, target)])
    both = replace(dataset, table=_stacked(table, test), is_test=np.arange(len(table) + len(test)) >= len(table))
    warnings = [*test.warnings, *_leaks(both)]
    return both.with_warnings(
        replace(warning, message=Message(f"{path.name}: ", warning.message)) for warning in warnings
    )


def _leaks(dataset: Dataset) -> Iterator[DataWarning]:
    table, is_test = dataset.table, dataset.is_test
    rows = table.row_keys([*dataset.inputs, *dataset.targets])
    if (is_known := np.isin(rows[is_test], rows[~is_test])).mean() > _SUSPICIOUS_SHARE:
        message = f"{is_known.sum()} of its {len(is_known)} rows are also training rows, which flatters every method."
        yield DataWarning(WarningKind.LEAK, message)
    if dataset.group:
        groups = table[dataset.group].values
        if n_shared := np.isin(groups[is_test], groups[~is_test]).sum():
            message = f"{n_shared} of its rows have a value of {dataset.group!r} that training rows have too."
            yield DataWarning(WarningKind.LEAK, message, dataset.group)
    if dataset.order_by:
        times = table[dataset.order_by].values
        if n_early := (times[is_test] <= times[~is_test].max()).sum():
            message = f"{n_early} of its rows are no later in {dataset.order_by!r} than the last training row."
            yield DataWarning(WarningKind.LEAK, message, dataset.order_by)


def _stacked(first: Table, second: Table) -> Table:
    """Return the first table's columns, for the rows of both. Where the second lacks a column, its rows have gaps."""
    gaps = np.full(len(second), np.nan)
    columns = [
        _joined(column, second[column.name] if column.name in second.names else Column(column.name, column.kind, gaps))
        for column in first.columns
    ]
    return Table(columns, np.r_[first.row_numbers, second.row_numbers], first.warnings)


def _joined(first: Column, second: Column) -> Column:
    categories, values = list(first.categories), second.values
    if first.kind == "text":
        places = ColumnSchema(first.name, "text", categories=first.categories).places(second.categories)
        for code in np.flatnonzero(np.less(places, 0)):
            places[code] = len(categories)
            categories.append(second.categories[code])
        values = np.array([*places, np.nan])[second.codes]
    return replace(first, values=np.r_[first.values, values], categories=categories)
