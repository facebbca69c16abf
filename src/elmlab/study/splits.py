"""A repetition's training and test rows, encoded and scaled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from elmlab.common.errors import InputError
from elmlab.core import Array
from elmlab.core.scaling import identity_scaling, range_scaling, standard_scaling
from elmlab.data.encoding import encode, learn_encoding
from elmlab.data.table import Dataset, Table
from elmlab.pipeline.job import Job
from elmlab.study.seeds import seed_of

_MIN_ROWS = 6
_ORDERED_CUT = (0.6, 0.75)  # The share of early rows varies, so that repetitions differ in their split too.
_SCALINGS = {"standard": standard_scaling, "range": range_scaling, "none": lambda X: identity_scaling(X.shape[1])}


@dataclass(frozen=True)
class Split:
    X_train: Array
    y_train: Array
    X_test: Array
    y_test: Array
    test_row_numbers: np.ndarray
    target_offset: float  # The target is target_offset + target_unit * y.
    target_unit: float
    error_unit: float  # turns an error in y into the units that the study reports
    range_unit: float  # turns it into a share of the target's range

    @property
    def facts(self) -> dict[str, float]:
        """The columns of a result row that all methods share."""
        of_the_mean = float(np.sqrt(np.mean(np.square(self.y_test - self.y_train.mean())))) * self.error_unit
        return {"n_train": len(self.y_train), "n_test": len(self.y_test), "rmse_of_mean": of_the_mean}

    def in_target_units(self, y: Array) -> Array:
        return self.target_offset + self.target_unit * y

    def errors(self, train: float, test: float) -> dict[str, float]:
        """The error columns of a result row, from RMSEs in y."""
        return {
            "rmse_train": train * self.error_unit,
            "rmse_test": test * self.error_unit,
            "rmse_train_per_range": train * self.range_unit,
            "rmse_test_per_range": test * self.range_unit,
        }


def _groups(dataset: Dataset, table: Table) -> np.ndarray:
    """Each row's group, numbered from 0. A row that has none is its own."""
    if not dataset.group:
        return np.arange(len(table))
    return np.unique(table[dataset.group].values, return_inverse=True, equal_nan=False)[1]


def _nearest_cut(sizes: np.ndarray, wanted: float) -> int:
    """How many leading parts come nearest to `wanted` rows, leaving at least one part."""
    return int(np.abs(sizes.cumsum()[:-1] - wanted).argmin()) + 1


def split_rows(dataset: Dataset, table: Table, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Two thirds of the rows for training, as nearly as groups and order allow, and the rest for testing."""
    rng, groups, n_train = np.random.default_rng(seed), _groups(dataset, table), 2 * len(table) // 3
    if dataset.order_by:
        times = table[dataset.order_by].values
        distinct, sizes = np.unique(times, return_counts=True)
        is_early = times < distinct[_nearest_cut(sizes, rng.uniform(*_ORDERED_CUT) * len(table))]
        # A group that began before the cut must not be tested on, so its later rows sit out.
        test = np.flatnonzero(~np.isin(groups, groups[is_early]))
        if not test.size:
            raise InputError(f"No group of {dataset.group!r} starts late enough in {dataset.order_by!r} to test on.")
        return rng.permutation(np.flatnonzero(is_early)), test
    order = rng.permutation(groups.max() + 1)
    if not dataset.group:
        return order[:n_train], order[n_train:]
    is_training = np.isin(groups, order[: _nearest_cut(np.bincount(groups)[order], n_train)])
    return rng.permutation(np.flatnonzero(is_training)), np.flatnonzero(~is_training)


def check_splittable(dataset: Dataset) -> None:
    table = dataset.table
    if len(table) < _MIN_ROWS:
        raise InputError(f"A comparison needs at least {_MIN_ROWS} rows with a target; there are {len(table)}.")
    for name in filter(None, (dataset.group, dataset.order_by)):
        if len(np.unique(table[name].values)) < 2:
            raise InputError(f"The column {name!r} has one value only, so it cannot split the rows.")
    split_rows(dataset, table, seed=0)


class Splitter:
    """All methods get the same split in a repetition."""

    def __init__(self, job: Job) -> None:
        self._job, self._protocol = job, job.protocol
        self._dataset = Dataset.load(job.table)
        self._table = self._dataset.table
        if self._protocol["complete_rows"]:
            gaps = np.isnan([self._table[name].values for name in self._dataset.inputs])
            self._table = self._table.take(np.flatnonzero(~gaps.any(axis=0)))
            if len(self._table) < _MIN_ROWS:
                raise InputError(f"complete_rows leaves {job.dataset} only {len(self._table)} rows; turn it off.")

    def split(self, repetition: int) -> Split:
        protocol = self._protocol
        draw = repetition if protocol["split"] == "resampled" else "fixed"
        train, test = split_rows(self._dataset, self._table, seed_of(protocol["seed"], self._job.dataset, draw))
        X, y, offset, unit = self._scaled_on_all if protocol["scaling_scope"] == "all" else self._scaled_on(train)
        return Split(
            X[train],
            y[train],
            X[test],
            y[test],
            self._table.row_numbers[test],
            target_offset=offset,
            target_unit=unit,
            error_unit=unit if protocol["error_units"] == "target" else 1.0,
            range_unit=float(1 / (np.ptp(y) or np.nan)),
        )

    @cached_property
    def _scaled_on_all(self) -> tuple[Array, Array, float, float]:
        return self._scaled_on(np.arange(len(self._table)))

    def _scaled_on(self, rows: np.ndarray) -> tuple[Array, Array, float, float]:
        encodings = learn_encoding(self._table.take(rows), self._dataset.inputs, self._protocol["category_codes"])
        X, y = encode(self._table, encodings), self._table[self._dataset.target].values
        learn = _SCALINGS[self._protocol["scaling"]]
        target = learn(y[rows, None])
        offset, unit = float(target.offset[0]), float(target.unit[0]) or 1.0
        return learn(X[rows]).apply(X), (y - offset) / unit, offset, unit
