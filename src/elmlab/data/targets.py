"""Read and check a target that holds classes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from elmlab.common.errors import InputError, first_few, rows_in_words, too_many_classes
from elmlab.common.messages import DataWarning, Message, Option, WarningKind
from elmlab.tables.cells import numbers
from elmlab.tables.cells.text import folded, is_mark
from elmlab.tables.options import ReadOptions
from elmlab.tables.table import Column, Table

REGRESSION, CLASSIFICATION = "regression", "classification"
_FEW_VALUES = 10


def as_classes(table: Table, target: str, options: ReadOptions) -> Table:
    """Return the table with the target's categories as classes.

    A usual mark for a missing value is no class, and 1 and 1.0, or TRUE and True, are one class.
    """
    column, kept = table[target], set(map(folded, options.not_missing))
    words = {"none", "nil"} | ({"-"} if "+" in column.categories else set())  # marks that may well be meant
    spellings: dict[str, str] = {}
    warnings = []
    for category, _ in Counter(class_counts(column)).most_common():  # The commonest spelling names the class.
        if is_mark(category) and folded(category) not in kept | words:
            advice = Option("not_missing", category)
            message = Message(f"The target's {category!r} is read as missing; ", advice, " makes it a class.")
            warnings.append(DataWarning(WarningKind.CLASS_AS_MISSING, message, target))
            continue
        if is_mark(category) and folded(category) not in kept:
            advice = Option("missing", category, is_joined=True)
            message = Message(f"The target's {category!r} is read as a class; ", advice, " drops its rows.")
            warnings.append(DataWarning(WarningKind.MISSING_AS_CLASS, message, target))
        spellings.setdefault(_class_key(category), category)
    values = {key: numbers.readings(key).get(".") for key in spellings}
    keys = sorted(sorted(spellings), key=lambda key: 0 if None in values.values() else values[key] or 0)
    places = {key: float(place) for place, key in enumerate(keys)}
    codes = np.array([*(places.get(_class_key(category), np.nan) for category in column.categories), np.nan])
    classes = Column(target, "text", codes[column.codes], [spellings[k] for k in keys])
    return replace(table, columns=[classes if c.name == target else c for c in table.columns]).with_warnings(warnings)


def _class_key(category: str) -> str:
    """Return a key that 1 and 1.0, or TRUE and True, share. a and A, 1 and 01, or 1.1 and 1.10 may be two classes."""
    return category.casefold() if category.casefold() in numbers.FLAGS else re.sub(r"^(-?\d+)\.0+$", r"\1", category)


def typed_labels(classes: Sequence[str]) -> np.ndarray:
    """Return the classes as Python would have them: as whole numbers, as booleans, or else as text."""
    if numbers.are_flags(classes):
        return np.array([label.casefold() == "true" for label in classes])
    are_whole = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in classes)
    return np.array(classes).astype(int if are_whole else str)


def dropped_rows(n_rows: int, name: str, scope: str = "") -> DataWarning:
    """Return the warning that rows without a value in the named column were dropped."""
    were = "was" if n_rows == 1 else "were"
    message = f"{rows_in_words(n_rows, 'has', 'have')} no {name!r}, and {were} dropped{scope}."
    return DataWarning(WarningKind.ROWS_LEFT_OUT, message, name)


def class_counts(column: Column) -> dict[str, int]:
    counts = np.bincount(column.values[~np.isnan(column.values)].astype(int), minlength=len(column.categories))
    return dict(zip(column.categories, counts.tolist(), strict=True))


def check_classes(column: Column, earlier_warnings: Sequence[DataWarning]) -> Iterator[DataWarning]:
    """Raise an InputError if the classes cannot be learned, and yield warnings about doubtful ones."""
    counts = {label: n for label, n in class_counts(column).items() if n}
    labels, n_rows = list(counts), sum(counts.values())
    if len(labels) < 2:
        lost_classes = [warning for warning in earlier_warnings if warning.kind is WarningKind.CLASS_AS_MISSING]
        raise InputError(
            f"the target {column.name!r} has one class only, {labels[0]!r}; there is nothing to tell apart.",
            *(Message(" ", warning.message) for warning in lost_classes),
        )
    if too_many_classes(len(labels), n_rows):
        raise InputError(
            f"the target {column.name!r} has {len(labels)} classes in {n_rows} rows, such as {labels[-1][:40]!r}. "
            "That is too many to learn; a target to regress on must hold numbers."
        )
    if lonely := [label for label in labels if counts[label] == 1]:
        message = f"These classes of {column.name!r} have one row only, and can hardly be learned: {first_few(lonely)}."
        yield DataWarning(WarningKind.RARE_CLASS, message, column.name)
    spellings: dict[str, list[str]] = {}
    for label in labels:
        spellings.setdefault(label.casefold(), []).append(label)
    for alike in spellings.values():
        if len(alike) > 1:
            listed = " and ".join(map(repr, alike))
            doubt = f"The classes {listed} differ only in case, and are kept apart."
            message = f"{doubt} If they are one, spell them alike."
            yield DataWarning(WarningKind.SIMILAR_CATEGORIES, message, column.name)


def are_grades(column: Column) -> bool:
    """Return whether a target is a few numbers with a word, such as "3 stars", which name classes."""
    return bool(column.unit) and len(np.unique(column.values)) <= _FEW_VALUES


def hint_at_classes(column: Column) -> Iterator[DataWarning]:
    values = np.unique(column.values[~np.isnan(column.values)])
    if 1 < len(values) <= min(_FEW_VALUES, len(column.values) // 4) and (values == np.rint(values)).all():
        message = Message(
            f"The target {column.name!r} has only {len(values)} whole values, and is regressed on. ",
            "If they are classes, pass ",
            Option("task", CLASSIFICATION, is_quoted=False),
            ".",
        )
        yield DataWarning(WarningKind.TARGET, message, column.name)


def rows_with_values(table: Table, role: str, names: list[str], kinds: list[str]) -> Table:
    """Check the kinds of these columns, and return the rows that have a value in any of them."""
    has_any = np.zeros(len(table), bool)
    for column in map(table.__getitem__, names):
        if column.kind not in kinds:
            found = f"text, such as {column.categories[-1][:40]!r}" if column.categories else f"{column.kind}s"
            raise InputError(
                f"the {role} column {column.name!r} holds {found}; it must hold {'s or '.join(kinds[:2])}s."
            )
        gaps = np.isnan(column.values)
        if gaps.all():
            raise InputError(f"the {role} column {column.name!r} has no values.")
        if gaps.any():
            scope = " for that target" if len(names) > 1 else ""
            table = table.with_warnings([dropped_rows(gaps.sum(), column.name, scope)])
        has_any |= ~gaps
    return table if has_any.all() else table.take(np.flatnonzero(has_any))
