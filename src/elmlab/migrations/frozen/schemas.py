"""Read new rows for the models that were fitted before format 3, by the rules under which those read their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from elmlab.common.messages import DataWarning, WarningKind
from elmlab.common.records import stored
from elmlab.tables.column_schema import BLANK, UNSEEN, ColumnSchema
from elmlab.tables.frames import FROM_READ_TABLE, as_data_frame, has_names, is_frame
from elmlab.tables.new_row_warnings import new_row_warnings
from elmlab.tables.options import ReadOptions
from elmlab.tables.schema import Schema
from elmlab.tables.table import Column, Table
from elmlab.tables.untyped import UntypedTable

_DAY = pd.Timedelta(days=1)
_EPOCH = pd.Timestamp(0, unit="s")


@dataclass(frozen=True)
class _Format1Options(ReadOptions):
    given_for_new_rows: Sequence[str | float] = ()

    @property
    def missing_by_value(self) -> Sequence[str | float]:
        return self.given_for_new_rows


@stored
@dataclass(frozen=True)
class Format2Schema(Schema):
    """The schema of a model from `elmlab fit`, or of a `TableEncoder`, of format 1 or 2.

    A column of dates that has no zone on record was converted to UTC in training, and so is a new one.
    """

    tokens_match_by_text: bool = False  # In format 1, the missing token -999 did not match -999.0.
    frames_as_format_2: bool = False  # for another library's estimator that takes a DataFrame

    def read_options(self, options: ReadOptions) -> ReadOptions:
        with_tokens = super().read_options(options)
        if not self.tokens_match_by_text:
            return with_tokens
        return _Format1Options(**vars(with_tokens), given_for_new_rows=options.missing)

    def _on_training_clocks(self, table: Table) -> Table:
        table = super()._on_training_clocks(table)
        in_utc = {column.name for column in self.columns if column.kind == "date" and column.zone is None}
        columns = [replace(column, zone="") if column.name in in_utc else column for column in table.columns]
        return replace(table, columns=columns)

    def to_frame(self, table: Table) -> pd.DataFrame:
        """Such an estimator knows missing text as the category "", and all new categories as a single one."""
        if not self.frames_as_format_2:
            return super().to_frame(table)
        columns = []
        for schema in self.columns:
            column = replace(table[schema.name], zone="")
            if schema.kind == "text":
                categories = [*schema.categories, UNSEEN]
                column = Column(column.name, "text", schema.positions(column) % len(categories), categories)
            columns.append(column)
        return Table(columns, table.row_numbers).to_frame()


class _ExactColumn(ColumnSchema):
    @cached_property
    def _indices_by_meaning(self) -> dict[object, int]:
        return self._indices_by_number


@stored
@dataclass(frozen=True)
class Format2AutoSchema(Schema):
    """The schema of an AutoELM of format 1 or 2, which typed a DataFrame by rules of its own.

    A date is read on its own clock. The ranges and time zones of the training rows are not known.
    """

    def table(self, untyped: UntypedTable, falls_back_to_text: bool = False) -> Table:
        table = super().table(untyped, falls_back_to_text)
        return table.with_warnings(
            warning for column in table.columns for warning in _own_clock_warnings(column.name, column.zone)
        )

    def table_of(self, X: Any) -> Table:
        frame = as_data_frame(X)
        if self.has_names and has_names(frame) and list(frame.columns) != self.names:
            frame = self.select(frame)
        if frame.shape[1] != len(self.columns):
            raise ValueError(f"X has {frame.shape[1]} columns, but the model was fitted to {len(self.columns)}.")

        columns = []
        warnings: list[DataWarning] = []
        for (label, values), schema in zip(frame.items(), self.columns, strict=True):
            if schema.kind == "text":
                columns.append(_text_column(schema.name, values))
            else:
                column, about_it = _number_column(schema, label, values)
                columns.append(column)
                warnings += about_it
        return Table(columns, np.arange(1, len(frame) + 1), tuple(warnings))

    def new_rows(self, X: Any) -> Table:
        """The estimator itself matches a category only as it was written, unlike a loaded model around it."""
        if is_frame(X) and not isinstance(X, pd.DataFrame):
            X = check_array(X, dtype=None, ensure_all_finite=False)  # It was fitted to such a table as an array.
        table = self.table_of(X)
        exact = [_ExactColumn(column.name, column.kind, column.categories) for column in self.columns]
        columns = [_with_unseen_merged(table[schema.name], schema) for schema in exact]
        return Table(columns, table.row_numbers, (*table.warnings, *new_row_warnings(table, exact)))


def _with_unseen_merged(column: Column, schema: _ExactColumn) -> Column:
    """Return the column with one category for all that have no exact match, so that nothing matches them later."""
    if column.kind != "text":
        return column
    categories = [*schema.categories, UNSEEN]
    return Column(column.name, "text", 1.0 * (schema.positions(column) % len(categories)), categories)


def _as_category(value: Any) -> str:
    """A missing value turns a column of whole numbers into floats, so 7.0 is the category 7."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value)) if is_whole else str(value)


def _text_column(name: str, values: pd.Series) -> Column:
    if values.dtype == object:
        values = values.map(_as_category, na_action="ignore")
    codes, distinct = pd.factorize(values)
    categories = [_as_category(value) for value in distinct]
    return Column(name, "text", np.where(codes < 0, np.nan, codes), categories or [BLANK])


def _number_column(schema: ColumnSchema, label: object, values: pd.Series) -> tuple[Column, list[DataWarning]]:
    warnings: list[DataWarning] = []
    try:
        if schema.kind == "date":
            converted, warnings = _days(values)
        else:
            converted = _numbers(values, schema.kind)
        numbers = converted.to_numpy(float, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise ValueError(f"Column {label!r} must hold {schema.kind}s, as in training: {error}") from error
    if np.isinf(numbers).any():
        raise ValueError(f"Input X contains infinity, in column {label!r}.")
    return Column(schema.name, schema.kind, numbers), warnings


def _numbers(values: pd.Series, kind: str) -> pd.Series:
    if kind == "number":
        if values.dtype.kind in "mMc":
            raise TypeError(f"its dtype is {values.dtype}")
        return values.astype(object).where(values.notna(), np.nan) if values.dtype.kind == "O" else values
    return pd.to_timedelta(values.map(str, na_action="ignore") if kind == "time" else values) / _DAY


def _days(values: pd.Series) -> tuple[pd.Series, list[DataWarning]]:
    if pd.api.types.is_numeric_dtype(values) and values.notna().any():
        raise TypeError("it holds numbers")
    dates = pd.to_datetime(values, format="ISO8601")
    if dates.dt.tz and values.attrs.items() >= FROM_READ_TABLE.items():  # `read_table` gave such a model UTC.
        dates = dates.dt.tz_convert("UTC")
    zone = str(dates.dt.tz or "")
    return (dates.dt.tz_localize(None) - _EPOCH) / _DAY, _own_clock_warnings(str(values.name), zone)


def _own_clock_warnings(name: str, zone: str) -> list[DataWarning]:
    if zone in ("", "UTC"):
        return []
    message = (
        f"Column {name!r} is read on its own clock, {zone}, since the model is too old to know the "
        "training rows' time zone. Convert the column if that was another, or fit the model again."
    )
    return [DataWarning(WarningKind.TIME_ZONE, message, name)]
