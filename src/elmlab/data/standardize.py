"""From a source to a `Dataset`: read it, give its columns their roles, and check that it can be learned from."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from elmlab.common.errors import InputError, naming
from elmlab.data.audit import audit, is_label, is_row_name
from elmlab.data.generated import generate
from elmlab.data.reading import TableFile
from elmlab.data.sources import Source, raw_path
from elmlab.data.table import Dataset, Table


def standardize(source: Source) -> Dataset:
    if source.generator:
        table = generate(source.generator, source.rows or 0)
        return Dataset(table, str(source.target), [name for name in table.names if name != source.target])
    path = Path(source.path or raw_path(source))
    if not (copy := source.copy_in(path)):
        if source.url:
            raise InputError(f"{path} is damaged: its checksum is wrong. Delete it and run again.")
        raise InputError(f"{path} does not have the checksum {source.sha256}; it has changed.")
    dataset = read_dataset(path, copy)[0]
    if copy.url != source.url:
        dataset.table.warnings.append(f"It was read from the alternative source {copy.url}.")
    return dataset


def read_dataset(path: Path, source: Source) -> tuple[Dataset, TableFile]:
    with naming(path):
        file = TableFile(path, source.reading, wanted=[source.target])
        if source.column_names and len(source.column_names) != len(file.names):
            raise InputError(f"it has {len(file.names)} columns, but {len(source.column_names)} are declared.")
        file.names = list(source.column_names) or [source.rename.get(name, name) for name in file.names]
        named = {"target": source.target, "group": source.group, "order_by": source.order_by}
        roles = {role: file.find(column) for role, column in named.items() if column is not None}
        dropped = {file.find(column) for column in source.drop} - {roles.get("group"), roles.get("order_by")}
        if roles["target"] in [*dropped, roles.get("group"), roles.get("order_by")]:
            raise InputError(f"the target {roles['target']!r} cannot also be dropped, or group or order the rows.")
        kinds: dict[str, str | None] = {name: None for name in file.names if name not in dropped}
        if "group" in roles and roles["group"] != roles.get("order_by"):
            kinds[roles["group"]] = "text"

        table = _usable_rows(file.table(kinds, need_values=[roles[r] for r in roles if r != "group"]), roles)
        if source.distinct_rows:
            table = _distinct_rows(table)
        inputs = _usable_inputs(table, [name for name in table.names if name not in roles.values()], file.has_names)
        table.warnings.extend(audit(table, roles["target"], inputs))
        for what, found, declared in (("rows", len(table), source.rows), ("inputs", len(inputs), source.inputs)):
            if declared not in (None, found):
                raise InputError(f"it has {found} {what}, but {declared} are declared.")
    table = replace(table, columns=[c for c in table.columns if c.name in inputs or c.name in roles.values()])
    return Dataset(table, inputs=inputs, **roles), file


def _usable_rows(table: Table, roles: dict[str, str]) -> Table:
    for role, kinds in (("target", ["number"]), ("order_by", ["number", "date", "time", "duration"])):
        if role not in roles:
            continue
        column = table[roles[role]]
        if column.kind not in kinds:
            found = f"text, such as {column.categories[-1][:40]!r}" if column.categories else f"{column.kind}s"
            raise InputError(
                f"the {role} column {column.name!r} holds {found}; it must hold {'s or '.join(kinds[:2])}s."
            )
        present = np.flatnonzero(~np.isnan(column.values))
        if not present.size:
            raise InputError(f"the {role} column {column.name!r} has no values.")
        if len(present) < len(table):
            table.warnings.append(f"{len(table) - len(present)} rows have no {column.name!r}, and were dropped.")
            table = table.take(present)
    return table


def _distinct_rows(table: Table) -> Table:
    """The first of each set of rows that agree in every column that was not dropped."""
    values = np.nan_to_num([column.values for column in table.columns], nan=np.inf)
    return table.take(np.sort(np.unique(values, axis=1, return_index=True)[1]))


def _usable_inputs(table: Table, names: list[str], has_header: bool) -> list[str]:
    usable = []
    for name in names:
        column = table[name]
        if np.isnan(column.values).all():
            table.warnings.append(f"The input {name!r} is empty, and was left out.")
        elif has_header and name == "column_1" and is_row_name(column):
            table.warnings.append("The unnamed first column is a row id, and was left out.")
        elif is_label(column):
            table.warnings.append(f"The input {name!r} is text that hardly repeats, like a row id, and was left out.")
        else:
            usable.append(name)
    if not usable:
        raise InputError(
            " ".join(["no column is left as an input; check --drop and --delimiter.", *table.warnings[-2:]])
        )
    return usable
