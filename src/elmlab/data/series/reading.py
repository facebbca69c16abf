"""Give the columns of a file of series their roles."""

from dataclasses import replace

import numpy as np

from elmlab.common.errors import InputError
from elmlab.common.messages import DataWarning, Option, WarningKind
from elmlab.data.audit import is_row_id, usable_inputs
from elmlab.data.dataset import Dataset
from elmlab.data.series.calendar import cycles_of
from elmlab.data.series.history import History, series_numbers
from elmlab.data.series.lagging import Lagging
from elmlab.data.series.periods import as_dates, find_spelling
from elmlab.data.series.steps import WORKING_DAYS, find_step
from elmlab.data.sources import Source
from elmlab.data.targets import CLASSIFICATION, rows_with_values
from elmlab.tables.table import Table
from elmlab.tables.untyped import UntypedTable


def check_series_keys(source: Source) -> None:
    """Refuse keys that need `lags` without them, and keys that do not go with them."""
    if not source.lags:
        needs_lags = {"horizons": source.horizons, "season": source.season, "known_in_advance": source.known_in_advance}
        if key := next((key for key, value in needs_lags.items() if value), None):
            raise InputError(Option(key), " needs ", Option("lags"), ".")
        if len(source.groups) > 1:
            raise InputError(
                Option("group"), " names one column, unless they tell series apart for ", Option("lags"), "."
            )
    elif source.order_by is None:
        raise InputError(Option("lags"), " needs ", Option("order_by"), ", the column of the times.")
    elif source.order_is_input:
        raise InputError(Option("order_is_input"), " does not go with lags, which give the calendar as inputs.")
    elif source.weight is not None:
        raise InputError(Option("weight"), " does not go with lags.")
    elif source.test_path or source.distinct_rows or source.task == CLASSIFICATION:
        raise InputError(Option("lags"), " forecasts numbers, from one file with all its rows.")


def _past_columns(
    table: Table, names: list[str], known: list[str], starts_unnamed: bool
) -> tuple[list[str], list[DataWarning]]:
    """Return the other columns that are lagged. One that only counts time would take every test row out of range."""
    usable, warnings = usable_inputs(table, names, starts_unnamed)
    past = []
    for name in usable:
        column = table[name]
        counts_rows = is_row_id(column) and (np.diff(column.values) == 1).all()
        if name not in known and (column.kind == "date" or counts_rows):
            message = f"Column {name!r} only counts the rows or the time, and was left out."
            warnings.append(DataWarning(WarningKind.INPUT_LEFT_OUT, message, name))
        else:
            past.append(name)
    return past, warnings


def with_times(table: Table, time: str, spelling: str) -> Table:
    """Return the rows that have a time, with periods as dates."""
    columns = [as_dates(column, spelling) if column.name == time else column for column in table.columns]
    if (table := replace(table, columns=columns))[time].kind == "text":
        raise InputError(
            f"the order_by column {time!r} holds text, such as {table[time].categories[-1][:40]!r}. Times are numbers, "
            "or are written like 2023-12-31, 2023-12, 2023-W52 or 2023 Q4."
        )
    return rows_with_values(table, "order_by", [time], [table[time].kind])


def read_series(file: UntypedTable, source: Source) -> Dataset:
    """Return the file's rows with the way to lag them. A row without a target stays, since its inputs are known."""
    targets, series, known = (
        list(map(file.find, own)) for own in (source.targets, source.groups, source.known_in_advance)
    )
    time, dropped = file.find(source.order_by or ""), set(map(file.find, source.drop))
    roles = [*targets, time, *series]
    named = [*roles, *known, *dropped - {time, *series}]
    if twice := next((name for name in named if named.count(name) > 1), None):
        raise InputError(f"the column {twice!r} has two roles: as a target, time, group, known or dropped column.")
    kinds: dict[str, str | None] = {name: None for name in file.names if name not in dropped - set(roles)}
    table = file.table(kinds | dict.fromkeys(series, "text"), [*targets, time])
    table = with_times(table, time, spelling := find_spelling(table[time]))
    rows_with_values(table, "target", targets, ["number"])
    past, warnings = _past_columns(
        table, [name for name in table.names if name not in roles], known, file.starts_unnamed
    )
    step = find_step(table[time], series_numbers(table, series))
    cycles, known = cycles_of(table[time], step, source.season), [name for name in known if name in past]
    lagging = Lagging(targets[0], time, spelling, series, past, known, source.lags or 0, source.season, step, cycles)
    table = replace(table, columns=[table[name] for name in [*roles, *past]])
    n_missing, n_empty = History(table, lagging).n_missing_times, np.isnan(table[targets[0]].values).sum()
    if n_missing or n_empty:
        message = f"{n_missing + n_empty} times have no row or no {targets[0]!r}. They are gaps among the lags."
        warnings.append(DataWarning(WarningKind.SERIES, message, targets[0]))
    if step.unit == WORKING_DAYS and source.season == len(step.weekmask):
        message = f"The series steps by working days, so a week is a season of {step.weekmask.count('1')}."
        warnings.append(DataWarning(WarningKind.SERIES, message, time))
    table = table.with_warnings(warnings)
    unused = [name for name in file.names if name not in table.names]
    return Dataset(table, targets[0], past, None, time, targets[1:], unused, lagging=lagging)


def history_of(dataset: Dataset, target: int = 0) -> History:
    """Return the history of one of the targets of a data set that `read_series` gave."""
    assert dataset.lagging
    return History(dataset.table, replace(dataset.lagging, target=dataset.targets[target]))
