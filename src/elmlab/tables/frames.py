"""Type a table in memory like a file: a dtype declares the kind as in Parquet, and strings are read as in CSV."""

import os
from typing import Any

import narwhals.stable.v2 as narwhals
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elmlab.common.messages import DataWarning, Message, Option, WarningKind
from elmlab.tables.arrow import NOT_SINGLE_VALUES, arrow_column
from elmlab.tables.cells import numbers
from elmlab.tables.cells.text import raw_value
from elmlab.tables.options import ReadOptions
from elmlab.tables.raw import RawColumn, RawTable, arrow_series
from elmlab.tables.table import Column, Table
from elmlab.tables.untyped import UntypedTable

FROM_READ_TABLE = {"read_by": "elmlab.read_table"}  # in the `attrs` of its DataFrames
# What pandas finds in a column of objects that Arrow converts without loss.
_UNIFORM_OBJECTS = ("string", "date", "time", "decimal", "empty")
_WHOLE_NUMBER_OR_BLANK = r"^(0|[1-9]\d*|)$"


def is_frame(X: Any) -> bool:
    """Return whether X is a DataFrame of pandas, polars, pyarrow or another library that Narwhals knows."""
    return bool(narwhals.dependencies.is_into_dataframe(X))


def as_data_frame(X: Any) -> pd.DataFrame:
    """Convert a DataFrame of any library, a dict of columns, one record or a list of them, or an array."""
    if hasattr(X, "toarray"):
        raise TypeError("Sparse input is not supported; use X.toarray().")
    if isinstance(X, str | os.PathLike):
        raise TypeError(f"X must be a table, not the name of a file; use elmlab.read_table({os.fspath(X)!r}).")

    if isinstance(X, dict) and not any(pd.api.types.is_list_like(value) for value in X.values()):  # one record
        return pd.DataFrame([X])
    if isinstance(X, pd.DataFrame):
        return X
    if is_frame(X):
        return narwhals.from_native(X, eager_only=True).to_pandas()
    if hasattr(X, "to_pandas"):  # such as a record batch, or a data set of another library
        return pd.DataFrame(X.to_pandas())
    are_records = isinstance(X, list) and len(X) > 0 and isinstance(X[0], dict)
    if isinstance(X, dict) or are_records:
        return pd.DataFrame(X)

    cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)  # A list may mix kinds.
    if cells.ndim != 2:
        raise ValueError(f"X must be a table of rows and columns, but has {cells.ndim} dimensions. Reshape your data.")
    return pd.DataFrame(cells)


def has_names(frame: pd.DataFrame) -> bool:
    """Return whether the columns have other labels than the 0, 1, 2, ... that pandas puts in place of names."""
    return list(frame.columns) != list(range(frame.shape[1]))


def _are_uniform_objects(values: pd.Series) -> bool:
    if pd.api.types.infer_dtype(values) not in _UNIFORM_OBJECTS:
        return False
    # Arrow takes a datetime among dates for a date.
    return not any(hasattr(value, "hour") and hasattr(value, "day") for value in values.unique())


def _through_arrow(name: str, values: pd.Series) -> RawColumn | None:
    """Convert the column as a whole, or return None if Arrow has no single type for its values."""
    if values.dtype == object and not _are_uniform_objects(values):
        return None
    try:
        cells = pa.array(values, from_pandas=True)
        if not isinstance(cells, pa.ChunkedArray):
            cells = pa.chunked_array([cells])
        if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
            strings = pc.utf8_trim_whitespace(cells.cast(pa.string())).fill_null("")
            return RawColumn(name, arrow_series(strings, values.index))
        column = arrow_column(name, cells, values.index)
    except (pa.ArrowException, TypeError, UnicodeError):  # such as a sparse dtype, or a time zone without a name
        return None
    return None if column.fault else column


def _value_by_value(name: str, values: pd.Series, kind: str | None = None) -> RawColumn:
    """Convert each distinct value, as a workbook's cells are."""
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:  # They cannot be hashed.
        return RawColumn(name, values.astype(object).map(str, na_action="ignore"), fault=NOT_SINGLE_VALUES)
    cells = [raw_value(value) for value in distinct.tolist()]
    cell_of_code = np.array([*cells, ""], dtype=object)  # The code of a missing value is -1.
    return RawColumn(name, pd.Series(cell_of_code[codes], values.index, dtype=object), kind)


def _raw_column(name: str, values: pd.Series) -> RawColumn:
    if values.dtype == object:
        values = values.infer_objects()
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {name!r}.")

    if isinstance(values.dtype, pd.CategoricalDtype):
        return _value_by_value(name, values, kind="text")
    return _through_arrow(name, values) or _value_by_value(name, values)


def raw_table(frame: pd.DataFrame) -> RawTable:
    if not frame.size:
        what = "feature" if len(frame) else "sample"
        raise ValueError(f"Found 0 {what}(s) (shape={frame.shape}) while a minimum of 1 is required.")

    is_named = has_names(frame)
    numbered = frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))  # for messages
    columns = [_raw_column(str(name) if is_named else "", values) for name, values in numbered.items()]
    return RawTable(columns, "DataFrame", has_names=is_named, is_file=False)


def _may_be_codes(raw: RawColumn, column: Column) -> bool:
    """Return whether the column has repeating whole numbers that were kept as strings, as postcodes often are."""
    if column.kind != "number" or raw.kind or not isinstance(raw.cells.dtype, pd.ArrowDtype):
        return False
    are_whole = pc.all(pc.match_substring_regex(pa.array(raw.cells), _WHOLE_NUMBER_OR_BLANK)).as_py()
    return are_whole and 2 < raw.cells.nunique() <= len(raw.cells) / 2


def typed_frame(frame: pd.DataFrame, falls_back_to_text: bool = False) -> tuple[Table, UntypedTable]:
    """Type every column of a training table. The second result has the names, and the conventions that were found."""
    raw = raw_table(frame)
    untyped = UntypedTable(raw, ReadOptions())
    table = untyped.table(dict.fromkeys(untyped.names), falls_back_to_text=falls_back_to_text)

    warnings = []
    for raw_column, column in zip(raw.columns, table.columns, strict=True):
        if _may_be_codes(raw_column, column):
            doubt = f"Column {column.name!r} holds strings, which are read as numbers; if they are codes, pass "
            message = Message(doubt, Option("categorical", column.name), ".")
            warnings.append(DataWarning(WarningKind.COLUMN_KIND, message, column.name))
    return table.with_warnings(warnings), untyped


def with_booleans(column: Column) -> Any:
    """Return the column for pandas, with true and false as booleans and not as categories."""
    if len(column.categories) != 2 or not numbers.are_flags(column.categories):
        return column.for_pandas()
    flags = pd.array([label.casefold() == "true" for label in column.categories], dtype="boolean")
    values = flags.take(column.codes, allow_fill=True)
    return values if values.isna().any() else values.to_numpy(bool)
