"""From what the user has, an array or a DataFrame with text, dates and gaps, to numbers and level codes."""

import warnings
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd
from pandas.api import types

from elmlab.auto import Integers
from elmlab.core import Array

_DAY = pd.Timedelta(days=1)
_EPOCH = pd.Timestamp(0, unit="s")
_ISO_DATE = r"\d{4}-\d\d-\d\d([T ].+)?"
_ANY_DATE = r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})([T ].+)?"
_GAP = ""  # the level of missing text
_KINDS = {
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"], "number"),
    **dict.fromkeys(["datetime64", "datetime", "date"], "date"),
    **dict.fromkeys(["timedelta64", "timedelta"], "duration"),
    "time": "time",
}


class Column(TypedDict):
    kind: str  # "number", "date", "time", "duration" or "text"
    levels: list[str]  # of text, the commonest first


class Inputs(NamedTuple):
    numbers: Array  # rows x numbers, with NaN for a gap
    codes: Integers  # rows x text columns: the level's place, or the number of levels for one that is new

    def take(self, rows: Integers | slice) -> "Inputs":
        return Inputs(self.numbers[rows], self.codes[rows])


def _spelling(value: Any) -> str:
    """A gap turns a column of whole numbers into floats, so 7.0 is the level 7."""
    return str(int(value)) if isinstance(value, float | np.floating) and float(value).is_integer() else str(value)


def _spelled(values: pd.Series) -> tuple[Integers, list[str]]:
    """Each row's place in a list of spellings."""
    places, distinct = pd.factorize(values.map(_spelling, na_action="ignore") if values.dtype == object else values)
    return np.where(places < 0, len(distinct), places), [*map(_spelling, distinct), _GAP]


def _spells_measurements(values: pd.Series) -> bool:
    """Whether text is numbers that mostly differ. Those that repeat, such as postcodes, are levels."""
    present = values.dropna().astype(str)
    return 2 * present.nunique() > len(present) and pd.to_numeric(present, errors="coerce").notna().all()


def _spells_dates(values: pd.Series) -> bool:
    """Whether text is ISO dates, as pandas reads them from a CSV file. Other dates are left as text, with a warning."""
    distinct = pd.Series(values.dropna().astype(str).unique())
    distinct = distinct[distinct != _GAP]
    if distinct.empty or not distinct.str.fullmatch(_ANY_DATE).all():
        return False
    if distinct.str.fullmatch(_ISO_DATE).all():
        with suppress(ValueError, AttributeError):  # No such day, or several time zones
            _calendar(distinct)
            return True
    advice = "Use elmlab.read_table or pandas.to_datetime for dates, or the dtype 'category' for text."
    warnings.warn(f"Column {values.name!r} looks like dates, but is used as text. {advice}", UserWarning, stacklevel=2)
    return False


def _learn(values: pd.Series) -> Column:
    if types.is_complex_dtype(values):
        raise ValueError(f"Complex data not supported: column {values.name!r}.")
    if not isinstance(values.dtype, pd.CategoricalDtype):
        if kind := _KINDS.get(types.infer_dtype(values)):
            return Column(kind=kind, levels=[])
        if _spells_measurements(values):
            return Column(kind="number", levels=[])
        if _spells_dates(values):
            return Column(kind="date", levels=[])
    places, spellings = _spelled(values)
    counts: Counter[str] = Counter()
    for place, count in zip(*np.unique(places, return_counts=True), strict=True):
        counts[spellings[place]] += count
    return Column(kind="text", levels=sorted(counts, key=lambda level: (-counts[level], level)))


def learn_columns(X: Array | pd.DataFrame) -> list[Column]:
    if isinstance(X, np.ndarray):
        return [Column(kind="number", levels=[]) for _ in range(X.shape[1])]
    return [_learn(values) for _, values in X.items()]


def _codes(values: pd.Series, levels: list[str]) -> Integers:
    places, spellings = _spelled(values)
    found = pd.Index(levels).get_indexer(spellings)
    return np.where(found < 0, len(levels), found)[places]


def _calendar(values: pd.Series) -> list[Any]:
    """A date is a point in time, and a place in the year, the week and the day, all on its own clock."""
    if types.is_numeric_dtype(values) and values.notna().any():
        raise TypeError("it holds numbers")
    dates = pd.to_datetime(values, format="ISO8601").dt.tz_localize(None)
    return [(dates - _EPOCH) / _DAY, dates.dt.day_of_year, dates.dt.day_of_week, (dates - dates.dt.normalize()) / _DAY]


def _numbers(values: pd.Series, kind: str) -> list[Any]:
    if kind == "date":
        return _calendar(values)
    if kind == "number":
        if values.dtype.kind in "mMc":
            raise TypeError(f"its dtype is {values.dtype}")
        return [values.astype(object).where(values.notna(), np.nan) if values.dtype.kind == "O" else values]
    return [pd.to_timedelta(values.map(str, na_action="ignore") if kind == "time" else values) / _DAY]


def read_inputs(X: Array | pd.DataFrame, columns: list[Column]) -> Inputs:
    if isinstance(X, np.ndarray) and all(column["kind"] == "number" for column in columns):
        return Inputs(X, np.zeros((len(X), 0), np.int32))
    numbers, codes = [], []
    for (name, values), column in zip(pd.DataFrame(X).items(), columns, strict=True):
        if column["kind"] != "text":
            try:
                parts = [part.to_numpy(float, na_value=np.nan) for part in _numbers(values, column["kind"])]
            except (ValueError, TypeError) as error:
                raise ValueError(f"Column {name!r} must hold {column['kind']}s, as in training: {error}") from error
            if np.isinf(parts[0]).any():
                raise ValueError(f"Input X contains infinity, in column {name!r}.")
            numbers += parts
        elif len(column["levels"]) > 2:
            codes.append(_codes(values, column["levels"]))
        else:  # Two levels are one number, and a new third level is a gap in it.
            code = _codes(values, column["levels"])
            numbers.append(np.where(code < len(column["levels"]), code, np.nan))
    return Inputs(np.reshape(numbers, (-1, len(X))).T, np.array(codes, np.int32).reshape(-1, len(X)).T)
