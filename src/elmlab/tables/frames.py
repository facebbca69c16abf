"""The reader in Python: a file as a DataFrame, and a DataFrame as a source of typed columns."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack
from typing import Any

import numpy as np
import pandas as pd

from elmlab.common.errors import InputError
from elmlab.tables.cells import numbers
from elmlab.tables.cells.text import DAY, raw_value
from elmlab.tables.options import ReadOptions
from elmlab.tables.raw import RawColumn, RawTable
from elmlab.tables.table import Column

_OPTIONS = [*(field.name for field in fields(ReadOptions) if field.name != "missing_as_spelled"), "drop", "no_header"]
_FLAG = re.compile(rf"(?<= )--({'|'.join(name.replace('_', '-') for name in _OPTIONS)})\b([ =](?=['\"\d-]))?")
_EPOCH = pd.Timestamp(0, unit="s")
_FRAME_HEADER = "of a DataFrame"


def _in_keywords(message: str) -> str:
    """The reader's advice names the command's flags: --date-order 'dmy' becomes date_order='dmy'."""
    return _FLAG.sub(lambda flag: flag[1].replace("-", "_") + ("=" if flag[2] else ""), message)


def warn_in_python(messages: Iterable[str]) -> None:
    """The warnings point to the user's own line, however deep the call."""
    packages = (frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in walk_stack(currentframe()))
    n_inner_frames = len(list(takewhile(lambda package: package in ("elmlab", "sklearn"), packages)))
    for message in dict.fromkeys(messages):
        warnings.warn(_in_keywords(message), UserWarning, stacklevel=n_inner_frames + 1)


@contextmanager
def errors_in_python(is_frame: bool = False) -> Iterator[None]:
    """A DataFrame takes no options, so advice on them points to `read_table`."""
    try:
        yield
    except InputError as error:
        message = _in_keywords(str(error))
        if is_frame:
            where_options_go = " The options are those of elmlab.read_table." if message != str(error) else ""
            message = re.sub(r"^line (?=\d)", "row ", message).replace(f" (header: {_FRAME_HEADER})", "")
            message = f"X: {message}{where_options_go}"
        raise InputError(message) from None


def for_users(column: Column) -> Any:
    if len(column.categories) == 2 and numbers.are_flags(column.categories):
        flags = pd.array([label.casefold() == "true" for label in column.categories], dtype="boolean")
        values = flags.take(np.nan_to_num(column.values, nan=-1).astype(int), allow_fill=True)
        return values if values.isna().any() else values.to_numpy(bool)
    return column.for_pandas()


def as_data_frame(X: Any) -> pd.DataFrame:
    """Of a DataFrame of any library, a dict of columns, one record or a list of them, or an array."""
    if hasattr(X, "toarray"):
        raise TypeError("Sparse input is not supported; use X.toarray().")
    if isinstance(X, str | os.PathLike):
        raise TypeError(f"X must be a table, not the name of a file; use elmlab.read_table({os.fspath(X)!r}).")
    if isinstance(X, dict) and not any(map(pd.api.types.is_list_like, X.values())):
        return pd.DataFrame([X])
    if hasattr(X, "to_pandas"):
        return pd.DataFrame(X.to_pandas())
    if isinstance(X, pd.DataFrame | dict) or (isinstance(X, list) and X and isinstance(X[0], dict)):
        return pd.DataFrame(X)
    cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)  # A list may mix kinds.
    if cells.ndim != 2:
        raise ValueError(f"X must be a table of rows and columns, but has {cells.ndim} dimensions. Reshape your data.")
    return pd.DataFrame(cells)


def has_names(frame: pd.DataFrame) -> bool:
    """Not the 0, 1, 2, ... that pandas puts in their place."""
    return list(frame.columns) != list(range(frame.shape[1]))


def _cells(values: pd.Series) -> pd.Series:
    """As a workbook has them."""
    codes, distinct = pd.factorize(values)
    cells = np.array([*map(raw_value, distinct.tolist()), ""], dtype=object)
    return pd.Series(cells[codes], values.index, dtype=object)


def _raw_column(name: str, values: pd.Series) -> RawColumn:
    """A dtype declares the kind, as in Parquet. Only strings and objects are read as a text file's cells are."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if values.dtype == object:
        values = values.infer_objects()
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {name!r}.")
    if values.dtype.kind in "iuf":
        return RawColumn(name, values, "number", values.to_numpy(float, na_value=np.nan))
    if values.dtype.kind == "M":
        moments = pd.to_datetime(values, utc=True).dt.tz_localize(None)
        return RawColumn(name, values, "date", ((moments - _EPOCH) / DAY).to_numpy(float, na_value=np.nan))
    try:
        return RawColumn(name, _cells(values), "text" if isinstance(values.dtype, pd.CategoricalDtype) else None)
    except TypeError:  # They cannot be hashed.
        return RawColumn(name, values, fault="holds lists or records, not single values")


def raw_table(frame: pd.DataFrame) -> RawTable:
    rows, is_named = pd.RangeIndex(1, len(frame) + 1), has_names(frame)
    columns = [_raw_column(str(name) if is_named else "", values.set_axis(rows)) for name, values in frame.items()]
    return RawTable(columns, "DataFrame", _FRAME_HEADER, is_named)
