"""A condition spoils or thins a run's training rows, before anything is learned from them.

It acts on the typed table, so every method gets the same rows, whatever form it takes them in. A run draws the same
random numbers at every level. So the rows that a low level spoils or keeps are among those of a higher one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from elmlab.common.errors import InputError, nearest
from elmlab.common.importing import imported, is_import_path, split_path
from elmlab.data.dataset import Dataset
from elmlab.evaluation.folds import RowRoles
from elmlab.evaluation.splits import MIN_TRAINING_ROWS, stratified_order
from elmlab.tables.table import Table

TRAIN_SHARE = "train_share"
_OUTLIER_SIZES = (5, 10)  # standard deviations of the target: far enough that no ordinary row looks the same


def _with_values(rows: Dataset, values: dict[str, np.ndarray]) -> Dataset:
    columns = [replace(column, values=values.get(column.name, column.values)) for column in rows.table.columns]
    return replace(rows, table=Table(columns, rows.table.row_numbers))


def _chosen(n_rows: int, share: float, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(n_rows) < round(share * n_rows)


def _with_outliers(rows: Dataset, share: float, rng: np.random.Generator) -> Dataset:
    y = rows.target_values
    shifts = y.std() * rng.uniform(*_OUTLIER_SIZES, len(y)) * rng.choice([-1, 1], len(y))
    return _with_values(rows, {rows.target: y + shifts * _chosen(len(y), share, rng)})


def _with_wrong_labels(rows: Dataset, share: float, rng: np.random.Generator) -> Dataset:
    y, n_classes = rows.target_values, len(rows.classes)
    steps = rng.integers(1, n_classes, len(y))
    return _with_values(rows, {rows.target: (y + steps * _chosen(len(y), share, rng)) % n_classes})


def _with_noisy_inputs(rows: Dataset, size: float, rng: np.random.Generator) -> Dataset:
    columns = [rows.table[name] for name in rows.inputs if name not in (rows.group, rows.order_by)]
    if not (numbers := [c for c in columns if c.kind == "number" and not np.isnan(c.values).all()]):
        raise InputError("The condition input_noise needs an input of numbers, and there is none.")
    noisy = {c.name: c.values + size * np.nanstd(c.values) * rng.normal(size=len(c.values)) for c in numbers}
    return _with_values(rows, noisy)


def _places_in_line(roles: RowRoles, rng: np.random.Generator) -> np.ndarray:
    """Return each row's place in the order in which rows join. Those of one group, or else one time, share theirs."""
    together = next((key for key in (roles.groups, roles.order) if key is not None), np.arange(roles.n_rows))
    _, firsts, units = np.unique(together, return_index=True, return_inverse=True)
    if roles.order is not None:  # The latest come first, so that no gap opens before the test rows.
        latest = np.full(len(firsts), -np.inf)
        np.maximum.at(latest, units, roles.order)
        line = np.argsort(-latest, kind="stable")
    elif roles.classes is None:
        line = rng.permutation(len(firsts))
    else:
        line = stratified_order(roles.classes[firsts], rng)
        opens_a_class = np.isin(np.arange(len(line)), np.unique(roles.classes[firsts][line], return_index=True)[1])
        line = np.r_[line[opens_a_class], line[~opens_a_class]]
    return np.argsort(line)[units]


def _with_fewer_rows(rows: Dataset, share: float, rng: np.random.Generator) -> Dataset:
    places = _places_in_line(RowRoles.of(rows), rng)
    sizes = np.bincount(places).cumsum()
    last = np.abs(sizes - share * len(places)).argmin()
    if sizes[last] < MIN_TRAINING_ROWS:
        raise InputError(f"A {TRAIN_SHARE} of {share:g} leaves {sizes[last]} of the {len(places)} training rows.")
    return rows.where(places <= last)


def _by_users_function(path: str, rows: Dataset, level: float, rng: np.random.Generator) -> Dataset:
    """Return the rows as f(X, y, level, rng) leaves them. X has a column of floats for each input."""
    X, y = np.column_stack([rows.table[name].values for name in rows.inputs]), rows.target_values
    try:
        returned = imported(path)(X, y.astype(int if rows.classes else float), level, rng)
        X, y = (np.asarray(part, dtype=float) for part in returned)
    except Exception as error:
        raise InputError(f"The condition {path} gave no X and y: {type(error).__name__}: {error}") from error
    if y.ndim != 1 or X.shape != (len(y), len(rows.inputs)) or len(y) < MIN_TRAINING_ROWS:
        raise InputError(f"The condition {path} gave X of shape {X.shape} and y of shape {y.shape}.")
    if np.isinf(X).any() or not np.isfinite(y).all():
        raise InputError(f"The condition {path} gave an infinite value, or a row without a target.")
    if len(y) != len(rows.table):
        if rows.group or rows.order_by or rows.weight:
            raise InputError(
                f"The condition {path} changed the number of rows, which loses their groups, order or weights."
            )
        rows = rows.take(np.arange(len(y)) % len(rows.table))
    values = dict(zip([*rows.inputs, rows.target], [*X.T, y], strict=True))
    for name, own in values.items():
        column = rows.table[name]
        if column.kind == "text" and not np.isin(own[~np.isnan(own)], range(len(column.categories))).all():
            raise InputError(f"The condition {path} gave {name!r} a number that stands for none of its categories.")
    return _with_values(rows, values)


class _Kind(NamedTuple):
    apply: Callable[[Dataset, float, np.random.Generator], Dataset]
    level_title: str
    highest: float = 1
    for_classes: bool | None = None  # None suits both tasks.


_KINDS = {
    "outliers": _Kind(_with_outliers, "Share of outlying targets", for_classes=False),
    "label_noise": _Kind(_with_wrong_labels, "Share of wrong labels", for_classes=True),
    "input_noise": _Kind(_with_noisy_inputs, "Input noise, in standard deviations", highest=np.inf),
    TRAIN_SHARE: _Kind(_with_fewer_rows, "Share of the training rows"),
}


def level_title(name: str) -> str:
    return _KINDS[name].level_title if name in _KINDS else f"Level of {split_path(name)[1]}"


@dataclass(frozen=True)
class Condition:
    name: str  # of a built-in kind, or the import path of a user's function
    level: float

    @property
    def import_paths(self) -> list[str]:
        return [] if self.name in _KINDS else [self.name]

    def check(self, has_classes: bool) -> None:
        if self.name not in _KINDS:
            self._check_function()
            return
        kind = _KINDS[self.name]
        if kind.for_classes not in (None, has_classes):
            needed, held = ("numbers", "classes") if has_classes else ("classes", "numbers")
            raise InputError(f"it is for a target of {needed}, and the study's targets hold {held}.")
        if not 0 <= self.level <= kind.highest or (self.name == TRAIN_SHARE and not self.level):
            least = "above 0" if self.name == TRAIN_SHARE else "at least 0"
            most = f" and at most {kind.highest:g}" if np.isfinite(kind.highest) else ""
            raise InputError(f"the level {self.level:g} is impossible; it must be {least}{most}.")

    def _check_function(self) -> None:
        if not is_import_path(self.name):
            raise InputError(f"it is no condition or import path; {nearest(self.name, _KINDS)}")
        try:
            function = imported(self.name)
        except Exception as error:
            raise InputError(f"cannot import it ({type(error).__name__}: {error}).") from error
        if not callable(function):
            raise InputError("it is no function.")

    def apply(self, rows: Dataset, seed: int) -> Dataset:
        rng = np.random.default_rng(seed)
        if self.name in _KINDS:
            return _KINDS[self.name].apply(rows, self.level, rng)
        return _by_users_function(self.name, rows, self.level, rng)
