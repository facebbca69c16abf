"""Give a method a run's rows in the form that it takes: a scaled matrix, a typed table or a DataFrame."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from elmlab.common.errors import InputError, naming
from elmlab.core import Array
from elmlab.data.dataset import Dataset
from elmlab.data.encoding import check_category_codes
from elmlab.study.folds import RowRoles, Split
from elmlab.study.preparation import InputForm, Preparation, learn_scaling
from elmlab.study.protocol import Protocol
from elmlab.study.seeds import seed_of
from elmlab.study.splits import GIVEN, MIN_ROWS
from elmlab.study.units import ClassUnits, Units
from elmlab.tables.table import Table


@dataclass(frozen=True)
class Part:
    """A part holds the training rows or the test rows of a run."""

    X: Any  # an array, a DataFrame or a typed table
    y: np.ndarray
    target: np.ndarray  # y before any scaling
    row_numbers: np.ndarray  # in the source file
    groups: np.ndarray | None
    order: np.ndarray | None
    classes: tuple[str, ...] = ()  # y numbers them from 0

    @classmethod
    def of(cls, dataset: Dataset, X: Any, target: Array) -> "Part":
        """Return all of the data set's rows as one part."""
        roles, y = RowRoles.of(dataset), target.astype(int) if dataset.classes else target
        return cls(X, y, y, dataset.table.row_numbers, roles.groups, roles.order, tuple(dataset.classes))

    @classmethod
    def prepared(cls, dataset: Dataset, preparation: Preparation) -> "Part":
        """Return all of the data set's rows, as a method gets them."""
        rows = cls.of(dataset, preparation.inputs(dataset.table), dataset.target_values)
        return replace(rows, y=preparation.scaled_target(rows.y))

    def __len__(self) -> int:
        return len(self.y)

    @property
    def roles(self) -> RowRoles:
        return RowRoles(len(self), self.groups, self.order, self.y if self.classes else None)

    def take(self, rows: np.ndarray) -> "Part":
        if isinstance(self.X, np.ndarray | Table):
            X = self.X.take(rows) if isinstance(self.X, Table) else self.X[rows]
        else:
            X = self.X.iloc[rows].reset_index(drop=True)
        groups, order = (None if values is None else values[rows] for values in (self.groups, self.order))
        return Part(X, self.y[rows], self.target[rows], self.row_numbers[rows], groups, order, self.classes)

    def copy(self) -> "Part":
        return self.take(np.arange(len(self)))


@dataclass(frozen=True)
class Sample:
    """A sample holds one run's training and test rows, and the units in which its errors are reported."""

    train: Part
    test: Part
    units: Units


class Sampler:
    """A sampler splits and prepares each run's rows. All methods get the same rows, each in the form that it takes."""

    def __init__(self, dataset: Dataset, protocol: Protocol, form: InputForm = InputForm.SCALED_MATRIX) -> None:
        self._protocol, self._form, name = protocol, form, protocol.table_name
        dataset = dataset.for_target(protocol.target)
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
        self._dataset = dataset

    def split(self, run: int) -> Split:
        protocol = self._protocol
        return protocol.split_kind.split(self._dataset, protocol.sizes, (protocol.seed, protocol.table_name), run)

    def rows(self, run: int) -> tuple[Table, Table]:
        """Return a run's training rows, under the protocol's condition, and its test rows."""
        protocol, (train, test) = self._protocol, map(self._dataset.table.take, self.split(run))
        if condition := protocol.condition:
            seed = seed_of(protocol.seed, protocol.table_name, run, condition.name)
            train = condition.apply(replace(self._dataset, table=train, is_test=np.zeros(0, bool)), seed).table
        return train, test

    def sample(self, run: int) -> Sample:
        dataset, (train, test) = self._dataset, self.split(run)
        learns_from_all = self._protocol.scaling_scope == "all"
        if self._protocol.condition:
            unspoiled = dataset.target_values[slice(None) if learns_from_all else train]
            training_rows, test_rows = self.rows(run)
            dataset = replace(dataset, table=training_rows.followed_by(test_rows))
            train, test = np.split(everything := np.arange(len(dataset.table)), [len(training_rows)])
            rows, units = self._prepared_on(dataset, everything if learns_from_all else train, unspoiled)
        else:
            rows, units = self._prepared_on_all if learns_from_all else self._prepared_on(dataset, train)
        return Sample(rows.take(train), rows.take(test), units)

    @cached_property
    def _prepared_on_all(self) -> tuple[Part, Units]:
        return self._prepared_on(self._dataset, np.arange(len(self._dataset.table)))

    def _prepared_on(self, dataset: Dataset, rows: np.ndarray, unspoiled: Array | None = None) -> tuple[Part, Units]:
        """Return every row, with the encoding and the scaling learned from `rows`.

        Errors are measured in units of the `unspoiled` targets, so that the levels of a condition can be compared.
        """
        protocol, y = self._protocol, None if dataset.classes else dataset.target_values[rows]
        preparation = Preparation.learn(
            self._form, dataset.table.take(rows), dataset.inputs, y, protocol.scaling, protocol.category_codes
        )
        everything = Part.prepared(dataset, preparation)
        if y is None:
            return everything, ClassUnits(classes=tuple(dataset.classes))
        own = preparation.target_scaling
        offset, unit = (float(own.offset[0]), float(own.unit[0]) or 1.0) if own else (0.0, 1.0)
        # The study's scaling may be the unit of the errors also where the method gets the target as it is.
        scaled_unit = float(learn_scaling(protocol.scaling, (y if unspoiled is None else unspoiled)[:, None]).unit[0])
        error_unit = unit / (1.0 if protocol.error_units == "target" else scaled_unit or 1.0)
        extent = np.ptp(preparation.scaled_target(self._dataset.target_values))
        return everything, Units(offset, unit, error_unit, range_unit=float(1 / (extent or np.nan)))
