"""Warnings about inputs that would make a comparison look better, or worse, than it is."""

import re
from collections.abc import Iterator
from unicodedata import normalize

import numpy as np

from elmlab.data.placeholders import placeholders
from elmlab.tables.table import Column, Table

_EXACT = 1e-6  # the share of the target's variance that an exact relation leaves, with rounded values
_MAX_ROWS, _MAX_INPUTS = 5000, 500


def is_label(column: Column) -> bool:
    """Text that is different in nearly every row can teach nothing."""
    n_present = np.count_nonzero(~np.isnan(column.values))
    return column.kind == "text" and len(column.categories) > max(20, 0.9 * n_present)


def is_row_name(column: Column) -> bool:
    """Whether every row has its own whole number or text."""
    if column.kind not in ("number", "text") or len(column.values) < 3:
        return False
    parts = column.values[:_MAX_ROWS], column.values  # Most columns fail within their first rows.
    return all((part == np.rint(part)).all() and len(np.unique(part)) == len(part) for part in parts)


def is_row_id(column: Column) -> bool:
    values = column.values
    if column.kind != "number" or len(values) < 8 or not is_row_name(column):
        return False
    is_named_so = re.search(r"(?i)(^|[^a-z])(id|index|row|no|nr)$", column.name)
    return bool(is_named_so or np.ptp(values) < 1.2 * len(values) or (np.diff(values) > 0).all())


def _leaks(target: Column, inputs: list[Column]) -> Iterator[str]:
    step = 1 + len(target.values) // _MAX_ROWS
    y, others = target.values[::step], []
    for column in inputs:
        x = column.values[::step]
        present = ~np.isnan(x)
        if present.sum() < 5 or not np.ptp(x[present]) or not np.ptp(y[present]):
            continue
        if 1 - np.corrcoef(x[present], y[present])[0, 1] ** 2 < 100 * _EXACT:
            yield f"The input {column.name!r} is the target {target.name!r}, up to units; leave it out with --drop."
        elif present.mean() > 0.8:
            others.append(column)
    if not 1 < len(others) <= _MAX_INPUTS:
        return
    values = np.column_stack([*(column.values[::step] for column in others), y])
    values = values[~np.isnan(values).any(axis=1)]
    if len(values) > len(others) + 5 and np.ptp(values[:, -1]):
        values = (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0), values.std(axis=0), np.inf)
        weights = np.linalg.lstsq(values[:, :-1], values[:, -1], rcond=1e-10)[0]
        if np.mean((values[:, :-1] @ weights - values[:, -1]) ** 2) < _EXACT:
            names = ", ".join(repr(c.name) for c, weight in zip(others, weights, strict=True) if abs(weight) > 1e-3)
            yield f"The target {target.name!r} is a weighted sum of the inputs {names}; leave out any that leak it."


def audit(table: Table, target: str, inputs: list[str]) -> Iterator[str]:
    if not np.ptp(table[target].values):
        yield f"The target {target!r} is constant."
    yield from _leaks(table[target], [table[name] for name in inputs if table[name].kind == "number"])
    for name in [*inputs, target]:
        column = table[name]
        if name != target and is_row_id(column):
            yield f"The input {name!r} looks like a row id; leave it out with --drop."
        spellings = {normalize("NFKC", category).casefold().rstrip(".") for category in column.categories}
        if len(spellings) < len(column.categories):
            yield f"Column {name!r} has categories that differ only in case or a full stop; they are kept apart."
        for mark in map(column.spelled, placeholders(column)):
            yield f"Column {name!r} has the value {mark}; if that means missing, pass --missing={mark}."
