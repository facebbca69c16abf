"""A run's rows in the form that a method takes: a scaled matrix, or the typed table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from elmlab.common.errors import InputError, naming
from elmlab.core import Array
from elmlab.core.scaling import Scaling, identity_scaling, range_scaling, standard_scaling
from elmlab.data.dataset import Dataset
from elmlab.data.encoding import check_category_codes, encode, learn_encoding
from elmlab.study.folds import RowRoles, Split
from elmlab.study.protocol import Protocol
from elmlab.study.splits import GIVEN, MIN_ROWS
from elmlab.study.units import ClassUnits, Units


@dataclass(frozen=True)
class Part:
    """The training rows, or the test rows."""

    X: Any  # an array or a DataFrame
    y: np.ndarray
    target: np.ndarray  # y before any scaling
    row_numbers: np.ndarray  # in the source file
    groups: np.ndarray | None
    order: np.ndarray | None
    classes: tuple[str, ...] = ()  # y numbers them from 0

    @classmethod
    def of(cls, dataset: Dataset, X: Any, target: Array) -> "Part":
        """All of the data set's rows."""
        roles, y = RowRoles.of(dataset), target.astype(int) if dataset.classes else target
        return cls(X, y, y, dataset.table.row_numbers, roles.groups, roles.order, tuple(dataset.classes))

    def __len__(self) -> int:
        return len(self.y)

    @property
    def roles(self) -> RowRoles:
        return RowRoles(len(self), self.groups, self.order, self.y if self.classes else None)

    def take(self, rows: np.ndarray) -> "Part":
        X = self.X[rows] if isinstance(self.X, np.ndarray) else self.X.iloc[rows].reset_index(drop=True)
        groups, order = (None if values is None else values[rows] for values in (self.groups, self.order))
        return Part(X, self.y[rows], self.target[rows], self.row_numbers[rows], groups, order, self.classes)

    def copy(self) -> "Part":
        return self.take(np.arange(len(self)))


@dataclass(frozen=True)
class Sample:
    train: Part
    test: Part
    units: Units


class Sampler:
    """All methods get the same rows in a run. With `as_table`, nothing is encoded, imputed or scaled."""

    def __init__(self, dataset: Dataset, protocol: Protocol, as_table: bool = False) -> None:
        self._protocol, self._as_table, name = protocol, as_table, protocol.table_name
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

    def sample(self, run: int) -> Sample:
        protocol, (train, test) = self._protocol, self.split(run)
        everything, units = self._prepared_on_all if protocol.scaling_scope == "all" else self._prepared_on(train)
        return Sample(everything.take(train), everything.take(test), units)

    @cached_property
    def _prepared_on_all(self) -> tuple[Part, Units]:
        return self._prepared_on(np.arange(len(self._dataset.table)))

    def _prepared_on(self, rows: np.ndarray) -> tuple[Part, Units]:
        """Every row, with the encoding and the scaling learned from `rows`."""
        table, inputs = self._dataset.table, self._dataset.inputs
        y = table[self._dataset.target].values
        target = self._learn_scaling(y[rows, None])
        scaled_unit = float(target.unit[0]) or 1.0  # of the study's scaling, in the target's units
        if self._as_table:
            X, offset, unit = table.to_frame(inputs), 0.0, 1.0
        else:
            X = encode(table, learn_encoding(table.take(rows), inputs, self._protocol.category_codes))
            X, offset, unit = self._learn_scaling(X[rows]).apply(X), float(target.offset[0]), scaled_unit
        if self._dataset.classes:
            return Part.of(self._dataset, X, y), ClassUnits(classes=tuple(self._dataset.classes))
        everything, y = Part.of(self._dataset, X, y), (y - offset) / unit
        reported_unit = 1.0 if self._protocol.error_units == "target" else scaled_unit
        error_unit = unit / reported_unit
        units = Units(offset, unit, error_unit, range_unit=float(1 / (np.ptp(y) or np.nan)))
        return replace(everything, y=y), units

    def _learn_scaling(self, values: Array) -> Scaling:
        if self._protocol.scaling == "none":
            return identity_scaling(values.shape[1])
        return standard_scaling(values) if self._protocol.scaling == "standard" else range_scaling(values)
