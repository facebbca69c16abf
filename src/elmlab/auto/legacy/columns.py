"""Read a DataFrame for an AutoELM that was stored before model format 3.

Such a model typed a DataFrame by rules of its own, and keeps their meaning: a category matches only as it was spelled,
and a date is read on its own clock. It knows no names, ranges or time zones of its columns.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from elmlab.tables.frames import FROM_READ_TABLE
from elmlab.tables.schema import BLANK, ColumnSchema
from elmlab.tables.table import Column, Table

_DAY = pd.Timedelta(days=1)
_EPOCH = pd.Timestamp(0, unit="s")


class ExactSchema(ColumnSchema):
    @cached_property
    def _places_by_meaning(self) -> dict[object, int]:
        return self._places_by_number


def _spelling(value: Any) -> str:
    """Spell a value as a category. A gap turns a column of whole numbers into floats, so 7.0 is the category 7."""
    return str(int(value)) if isinstance(value, float | np.floating) and float(value).is_integer() else str(value)


def _text_column(name: str, values: pd.Series) -> Column:
    codes, distinct = pd.factorize(values.map(_spelling, na_action="ignore") if values.dtype == object else values)
    return Column(name, "text", np.where(codes < 0, np.nan, codes), list(map(_spelling, distinct)) or [BLANK])


def _numbers(values: pd.Series, kind: str, warnings: list[str]) -> pd.Series:
    if kind == "number":
        if values.dtype.kind in "mMc":
            raise TypeError(f"its dtype is {values.dtype}")
        return values.astype(object).where(values.notna(), np.nan) if values.dtype.kind == "O" else values
    if kind != "date":
        return pd.to_timedelta(values.map(str, na_action="ignore") if kind == "time" else values) / _DAY
    if pd.api.types.is_numeric_dtype(values) and values.notna().any():
        raise TypeError("it holds numbers")
    dates = pd.to_datetime(values, format="ISO8601")
    if dates.dt.tz and values.attrs.items() >= FROM_READ_TABLE.items():  # `read_table` gave such a model UTC.
        dates = dates.dt.tz_convert("UTC")
    if str(dates.dt.tz) not in ("None", "UTC"):
        warnings.append(
            f"Column {values.name!r} is read on its own clock, {dates.dt.tz}, since the model is too old to know the "
            "training rows' time zone. Convert the column if that was another, or fit the model again."
        )
    return (dates.dt.tz_localize(None) - _EPOCH) / _DAY


def legacy_table(frame: pd.DataFrame, schemas: Sequence[ColumnSchema]) -> Table:
    """Type the columns, which are matched by position."""
    columns, warnings = [], list[str]()
    for (label, values), schema in zip(frame.items(), schemas, strict=True):
        if schema.kind == "text":
            columns.append(_text_column(schema.name, values))
            continue
        try:
            numbers = _numbers(values, schema.kind, warnings).to_numpy(float, na_value=np.nan)
        except (ValueError, TypeError) as error:
            raise ValueError(f"Column {label!r} must hold {schema.kind}s, as in training: {error}") from error
        if np.isinf(numbers).any():
            raise ValueError(f"Input X contains infinity, in column {label!r}.")
        columns.append(Column(schema.name, schema.kind, numbers))
    return Table(columns, np.arange(1, len(frame) + 1), warnings)
