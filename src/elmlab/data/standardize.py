"""Turn a source into a `Dataset`: read it, give its columns their roles, and check that it can be learned from."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from elmlab.common.errors import InputError, naming
from elmlab.common.messages import DataWarning, Message, Option, WarningKind
from elmlab.data.audit import audit, required_inputs
from elmlab.data.dataset import Dataset
from elmlab.data.generated import generate
from elmlab.data.given_test import with_test_file
from elmlab.data.series.reading import check_series_keys, read_series
from elmlab.data.sources import Source, raw_path
from elmlab.data.targets import (
    CLASSIFICATION,
    REGRESSION,
    are_grades,
    as_classes,
    check_classes,
    hint_at_classes,
    rows_with_values,
)
from elmlab.data.weights import rows_with_weight
from elmlab.io.reading import open_table
from elmlab.tables.table import Table
from elmlab.tables.untyped import UntypedTable


def standardize(source: Source) -> Dataset:
    """Read or generate the source's data set, with its test file if it has one. No value is scaled."""
    if source.generator:
        table = generate(source.generator, source.rows or 0)
        return Dataset(table, str(source.target), [name for name in table.names if name != source.target])
    path = Path(source.path or raw_path(source))
    if not (copy := source.copy_in(path)):
        if source.url:
            raise InputError(f"{path} is damaged: its checksum is wrong. Delete it and run again.")
        raise InputError(f"{path} does not have the checksum {source.sha256}; it has changed.")
    dataset, file = read_dataset(path, copy)
    if source.url and dataset.classes and not source.task:  # A study is planned before its downloads are read.
        raise InputError(f"The target {dataset.target!r} of {source.url} holds classes; add `task: classification`.")
    if source.test_path:
        dataset = with_test_file(dataset, file, copy)
    if copy.url != source.url:
        warning = DataWarning(WarningKind.SOURCE, f"It was read from the alternative source {copy.url}.")
        dataset = dataset.with_warnings([warning])
    return dataset


def read_dataset(path: Path, source: Source) -> tuple[Dataset, UntypedTable]:
    check_series_keys(source)
    with naming(path):
        file = open_table(path, source.reading, wanted=source.targets)
        if source.column_names and len(source.column_names) != len(file.names):
            raise InputError(f"it has {len(file.names)} columns, but {len(source.column_names)} are declared.")
        file.names = list(source.column_names) or [source.rename.get(name, name) for name in file.names]
        if source.lags:
            return read_series(file, source), file
        targets = list(map(file.find, source.targets))
        group = next(map(file.find, source.groups), None)
        order_by = None if source.order_by is None else file.find(source.order_by)
        weight = None if source.weight is None else file.find(source.weight)
        if weight and weight in [*targets, group, order_by]:
            raise InputError(f"the weight {weight!r} cannot also be a target, or group or order the rows.")
        dropped = {file.find(column) for column in source.drop} - {group, order_by, weight}
        for position, target in enumerate(targets):
            if target in [*dropped, group, order_by]:
                raise InputError(f"the target {target!r} cannot also be dropped, or group or order the rows.")
            if target in targets[:position]:
                raise InputError(f"the target {target!r} is named twice.")
        kinds: dict[str, str | None] = {name: None for name in file.names if name not in dropped}
        if group and group != order_by:
            kinds[group] = "text"

        if source.task == CLASSIFICATION:
            kinds |= dict.fromkeys(targets, "text")

        need_values = [*targets, *filter(None, [order_by, weight])]
        table = file.table(kinds, need_values)
        if not (source.task or source.reading.numeric) and (graded := [t for t in targets if are_grades(table[t])]):
            table = file.table(kinds | dict.fromkeys(graded, "text"), need_values)
        if weight:
            table = rows_with_weight(table, weight)
        table = _with_checked_targets(table, targets, source)
        if order_by:
            table = rows_with_values(table, "order_by", [order_by], ["number", "date", "time", "duration"])
        if source.distinct_rows:
            table = _distinct_rows(table)
        table = table.with_warnings(_check_order_as_input(source, order_by))
        with_roles = {*targets, group, order_by, weight}
        if source.order_is_input:
            with_roles.remove(order_by)
        others = [name for name in table.names if name not in with_roles]
        inputs, left_out = required_inputs(table, others, file.starts_unnamed, is_ordered=bool(order_by))
        table = table.with_warnings(left_out)
        for what, found, declared in (("rows", len(table), source.rows), ("inputs", len(inputs), source.inputs)):
            if declared not in (None, found):
                raise InputError(f"it has {found} {what}, but {declared} are declared.")
    used = {*targets, group, order_by, weight, *inputs}
    table = replace(table, columns=[column for column in table.columns if column.name in used])
    unused = [name for name in file.names if name not in used]
    dataset = Dataset(table, targets[0], inputs, group, order_by, targets[1:], dropped=unused, weight=weight)
    with_targets = [dataset.for_target(position).table for position in range(len(targets))]
    audits = (
        audit(own[target], [own[name] for name in inputs]) for own, target in zip(with_targets, targets, strict=True)
    )
    return dataset.with_warnings(dict.fromkeys(warning for warnings in audits for warning in warnings)), file


def _check_order_as_input(source: Source, order_by: str | None) -> list[DataWarning]:
    """Return a warning if the order column is left out of the inputs without the user's word."""
    if source.order_is_input and not order_by:
        raise InputError(Option("order_is_input"), " needs ", Option("order_by"), ".")
    if not order_by or source.order_is_input is not None:
        return []
    message = Message(
        f"Column {order_by!r} orders the rows and is no input, so no trend or season can be learned from it; ",
        Option("order_is_input"),
        " makes it one.",
    )
    return [DataWarning(WarningKind.INPUT_LEFT_OUT, message, order_by)]


def _with_checked_targets(table: Table, targets: list[str], source: Source) -> Table:
    """Check the targets, and drop the rows that have none. Text holds classes, unless the task says otherwise."""
    with_classes = [target for target in targets if table[target].kind == "text" and source.task != REGRESSION]
    if not with_classes:
        table = rows_with_values(table, "target", targets, ["number"])
        if not source.task:
            for target in targets:
                table = table.with_warnings(hint_at_classes(table[target]))
        return table
    if others := [target for target in targets if target not in with_classes]:
        raise InputError(
            f"the target {with_classes[0]!r} holds classes, but {others[0]!r} holds {table[others[0]].kind}s; "
            "take them one at a time, or pass --task classification."
        )
    for target in targets:
        table = as_classes(table, target, source.reading)
    table = rows_with_values(table, "target", targets, ["text"])
    for target in targets:
        table = table.with_warnings(check_classes(table[target], table.warnings))
    return table


def _distinct_rows(table: Table) -> Table:
    """Keep the first of each set of rows that agree in every column that was not dropped."""
    return table.take(np.sort(np.unique(table.row_keys(table.names), return_index=True)[1]))
