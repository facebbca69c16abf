"""A repetition's rows in the form that a method takes: a scaled matrix, or the typed table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from elmlab.common.errors import InputError, naming
from elmlab.core import Array
from elmlab.core.scaling import Scaling, identity_scaling, range_scaling, standard_scaling
from elmlab.data.encoding import check_category_codes, encode, learn_encoding
from elmlab.data.table import Dataset
from elmlab.study.protocol import Protocol
from elmlab.study.splits import MIN_ROWS, SPLIT_KINDS, group_numbers
from elmlab.study.units import Units


@dataclass(frozen=True)
class Part:
    """The training rows, or the test rows."""

    X: Any  # an array or a DataFrame
    y: Array
    groups: np.ndarray | None
    row_numbers: np.ndarray  # in the source file
    order: np.ndarray | None = None

    @classmethod
    def of(cls, dataset: Dataset, X: Any, y: Array) -> "Part":
        """All of the data set's rows."""
        groups = group_numbers(dataset) if dataset.group else None
        order = dataset.table[dataset.order_by].values if dataset.order_by else None
        return cls(X, y, groups, dataset.table.row_numbers, order)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray) -> "Part":
        X = self.X[rows] if isinstance(self.X, np.ndarray) else self.X.iloc[rows].reset_index(drop=True)
        groups, order = (None if values is None else values[rows] for values in (self.groups, self.order))
        return Part(X, self.y[rows], groups, self.row_numbers[rows], order)

    def copy(self) -> "Part":
        return self.take(np.arange(len(self)))


@dataclass(frozen=True)
class Sample:
    train: Part
    test: Part
    units: Units


class Sampler:
    """All methods get the same rows in a repetition. With `as_table`, nothing is encoded, imputed or scaled."""

    def __init__(self, dataset: Dataset, name: str, protocol: Protocol, as_table: bool = False) -> None:
        self._name, self._protocol, self._as_table = name, protocol, as_table
        with naming(name):
            check_category_codes(dataset.table, dataset.inputs, protocol.category_codes)
        if protocol.complete_rows:
            gaps = np.isnan([dataset.table[column].values for column in dataset.inputs])
            dataset = replace(dataset, table=dataset.table.take(np.flatnonzero(~gaps.any(axis=0))))
            if len(dataset.table) < MIN_ROWS:
                raise InputError(f"complete_rows leaves {name} only {len(dataset.table)} rows; turn it off.")
        self._dataset = dataset

    def sample(self, repetition: int) -> Sample:
        protocol = self._protocol
        train, test = SPLIT_KINDS[protocol.split].split(self._dataset, (protocol.seed, self._name), repetition)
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
        y = (y - offset) / unit
        reported_unit = 1.0 if self._protocol.error_units == "target" else scaled_unit
        error_unit = unit / reported_unit
        units = Units(offset, unit, error_unit, range_unit=float(1 / (np.ptp(y) or np.nan)))
        return Part.of(self._dataset, X, y), units

    def _learn_scaling(self, values: Array) -> Scaling:
        if self._protocol.scaling == "none":
            return identity_scaling(values.shape[1])
        return standard_scaling(values) if self._protocol.scaling == "standard" else range_scaling(values)
