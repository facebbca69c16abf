"""Give a method a run's rows in the form that it takes: a scaled matrix, a typed table or a DataFrame."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from elmlab.common.errors import InputError, naming
from elmlab.core import Array
from elmlab.data.dataset import LAST_VALUE, ORIGIN, SERIES, Dataset
from elmlab.data.matrix import check_category_codes
from elmlab.data.preparation import InputForm, Preparation, learn_scaling
from elmlab.data.series.reading import history_of
from elmlab.study.folds import RowRoles, Split
from elmlab.study.protocol import Protocol
from elmlab.study.seeds import seed_of
from elmlab.study.splits import GIVEN, MIN_ROWS, MIN_TRAINING_ROWS, ONLINE
from elmlab.study.units import ClassUnits, Units
from elmlab.tables.table import Table


@dataclass(frozen=True)
class Part:
    """A part holds the training rows or the test rows of a run."""

    X: Any  # an array, a DataFrame or a typed table
    y: np.ndarray
    target: np.ndarray  # as the file has it
    row_numbers: np.ndarray  # in the source file
    groups: np.ndarray | None
    order: np.ndarray | None
    classes: tuple[str, ...] = ()  # y numbers them from 0
    origins: np.ndarray | None = None  # as in `RowRoles`
    weights: np.ndarray | None = None
    # For forecasts, whose y is the change from the last value:
    last_values: np.ndarray | None = None
    series: np.ndarray | None = None
    naive_errors: np.ndarray | None = None  # of each row's series, on the training rows

    @classmethod
    def of(cls, dataset: Dataset, X: Any, target: Array) -> "Part":
        """Return all of the data set's rows as one part."""
        roles, y = RowRoles.of(dataset), target.astype(int) if dataset.classes else target
        last, series = map(dataset.values_if_any, (LAST_VALUE, SERIES))
        rows = cls(X, y, y, dataset.table.row_numbers, roles.groups, roles.order, tuple(dataset.classes), roles.origins)
        rows = replace(rows, weights=dataset.weights)
        if last is None or series is None:
            return rows
        return replace(rows, target=y + last, last_values=last, series=series.astype(int))

    @classmethod
    def prepared(cls, dataset: Dataset, preparation: Preparation) -> "Part":
        """Return all of the data set's rows, as a method gets them."""
        rows = cls.of(dataset, preparation.inputs(dataset.table), dataset.target_values)
        return replace(rows, y=preparation.scaled_target(rows.y))

    def __len__(self) -> int:
        return len(self.y)

    @property
    def roles(self) -> RowRoles:
        return RowRoles(len(self), self.groups, self.order, self.y if self.classes else None, self.origins)

    def take(self, rows: np.ndarray) -> "Part":
        if isinstance(self.X, np.ndarray | Table):
            X = self.X.take(rows) if isinstance(self.X, Table) else self.X[rows]
        else:
            X = self.X.iloc[rows].reset_index(drop=True)
        by_row: dict[str, Any] = {k: v[rows] for k, v in vars(self).items() if k != "X" and isinstance(v, np.ndarray)}
        return replace(self, X=X, **by_row)

    def copy(self) -> "Part":
        return self.take(np.arange(len(self)))


@dataclass(frozen=True)
class Sample:
    """A sample holds one run's training and test rows, and the units in which its errors are reported."""

    train: Part
    test: Part
    units: Units
    stream: Part | None = None  # of an online split with a gap: the rows in that gap, and then the test rows


class Sampler:
    """A sampler splits and prepares each run's rows. All methods get the same rows, each in the form that it takes."""

    def __init__(self, dataset: Dataset, protocol: Protocol, form: InputForm = InputForm.SCALED_MATRIX) -> None:
        self._protocol, self._form, name = protocol, form, protocol.table_name
        self._history = history_of(dataset, protocol.target) if protocol.horizon else None
        dataset = (
            self._history.training_rows(protocol.horizon) if self._history else dataset.for_target(protocol.target)
        )
        if protocol.split_kind is not GIVEN:
            dataset = dataset.without_test_file()
        with naming(name):
            check_category_codes(dataset.table, dataset.inputs, protocol.category_codes)
        if protocol.complete_rows:
            dataset = dataset.complete_in(dataset.inputs)
            if (n_rows := len(dataset.without_test_file().table)) < MIN_ROWS:
                raise InputError(f"complete_rows leaves {name} only {n_rows} rows; turn it off.")
            if protocol.split_kind is GIVEN and not dataset.is_test.any():
                raise InputError(f"complete_rows leaves {name} no test rows; turn it off.")
        self.dataset = dataset.with_gap(protocol.sizes.gap) if protocol.sizes.gap else dataset

    def split(self, run: int) -> Split:
        protocol = self._protocol
        split = protocol.split_kind.split(self.dataset, protocol.sizes, (protocol.seed, protocol.table_name), run)
        if len(split.train) < MIN_TRAINING_ROWS and ORIGIN in self.dataset.table.names:
            raise InputError(f"The horizon or the gap leaves {len(split.train)} rows to train on.")
        return split

    def _rows_in_the_gap(self, split: Split) -> np.ndarray:
        """Return the rows between the training and the test rows, which an online split learns in due time."""
        if self._protocol.split_kind is not ONLINE or (order := RowRoles.of(self.dataset).order) is None:
            return split.test[:0]
        rows = np.setdiff1d(np.arange(len(order)), np.r_[split])
        return rows[order[rows].argsort(kind="stable")]

    def rows(self, run: int) -> tuple[Table, Table]:
        """Return a run's training rows, under the protocol's condition, and its test rows."""
        protocol, (train, test) = self._protocol, map(self.dataset.table.take, self.split(run))
        if condition := protocol.condition:
            seed = seed_of(protocol.seed, protocol.table_name, run, condition.name)
            train = condition.apply(replace(self.dataset, table=train, is_test=np.zeros(0, bool)), seed).table
        return train, test

    def sample(self, run: int) -> Sample:
        dataset, split = self.dataset, self.split(run)
        train, later = split.train, np.r_[self._rows_in_the_gap(split), split.test]
        learns_from_all = self._protocol.scaling_scope == "all"
        if self._protocol.condition:
            unspoiled = dataset.target_values[slice(None) if learns_from_all else train]
            training_rows = self.rows(run)[0]
            dataset = replace(dataset, table=training_rows.followed_by(dataset.table.take(later)))
            train, later = np.split(everything := np.arange(len(dataset.table)), [len(training_rows)])
            rows, units = self._prepared_on(dataset, everything if learns_from_all else train, unspoiled)
        else:
            rows, units = self._prepared_on_all if learns_from_all else self._prepared_on(dataset, train)
        if self._history and rows.order is not None:
            rows = replace(rows, naive_errors=self._history.naive_errors(until=rows.order[train].max())[rows.series])
        stream = rows.take(later) if len(later) > len(split.test) else None
        return Sample(rows.take(train), rows.take(later[-len(split.test) :]), units, stream)

    @cached_property
    def _prepared_on_all(self) -> tuple[Part, Units]:
        return self._prepared_on(self.dataset, np.arange(len(self.dataset.table)))

    def _prepared_on(self, dataset: Dataset, rows: np.ndarray, unspoiled: Array | None = None) -> tuple[Part, Units]:
        """Return every row, with the encoding and the scaling learned from `rows`.

        Errors are measured in units of the `unspoiled` targets, so that the levels of a condition can be compared.
        """
        protocol, y = self._protocol, None if dataset.classes else dataset.target_values[rows]
        preparation = Preparation.learn(
            self._form,
            dataset.table.take(rows),
            dataset.inputs,
            y,
            scaling=protocol.scaling,
            category_codes=protocol.category_codes,
        )
        everything = Part.prepared(dataset, preparation)
        if y is None:
            return everything, ClassUnits(classes=tuple(dataset.classes))
        own = preparation.target_scaling
        offset, unit = (float(own.offset[0]), float(own.unit[0]) or 1.0) if own else (0.0, 1.0)
        # The study's scaling may be the unit of the errors also where the method gets the target as it is.
        scaled_unit = float(learn_scaling(protocol.scaling, (y if unspoiled is None else unspoiled)[:, None]).unit[0])
        error_unit = unit / (1.0 if protocol.error_units == "target" else scaled_unit or 1.0)
        levels = Part.of(self.dataset, None, self.dataset.target_values).target
        extent = np.ptp(preparation.scaled_target(levels))
        return everything, Units(offset, unit, error_unit, range_unit=float(1 / (extent or np.nan)))
