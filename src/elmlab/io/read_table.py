"""`elmlab.read_table` gives a file as a DataFrame."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from elmlab.common.errors import naming, nearest
from elmlab.common.in_python import errors_in_python, warn_in_python
from elmlab.io.reading import open_table
from elmlab.tables.frames import FROM_READ_TABLE, with_booleans
from elmlab.tables.options import ReadOptions

_OPTIONS = [*(field.name for field in fields(ReadOptions)), "drop", "no_header"]
_LISTS = ("missing", "not_missing", "categorical", "numeric", "drop")


_CHOICES = {"decimal": (".", ","), "date_order": ("dmy", "mdy")}


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    """Validate the options and return them normalized. One value stands for a list of one."""
    for name, value in options.items():
        if name not in _OPTIONS:
            raise TypeError(f"read_table has no option {name!r}; {nearest(name, _OPTIONS)}")
        if name in _CHOICES and value not in (None, *_CHOICES[name]):
            raise ValueError(f"{name} must be {' or '.join(map(repr, _CHOICES[name]))}, got {value!r}.")
    checked = {name: value for name, value in options.items() if value is not None}
    for name in checked.keys() & _LISTS:
        if not (name == "numeric" and isinstance(checked[name], str) and checked[name] == "all"):
            checked[name] = np.atleast_1d(np.array(checked[name], dtype=object)).tolist()
    return checked | ({"header_line": 0} if checked.pop("no_header", False) else {})


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, ARFF or Parquet file as the command does.

    Numbers are floats, dates are datetimes with their time zone, times and durations are timedeltas, true and false are
    booleans, and text is categorical. What is doubtful gives a UserWarning, and what is ambiguous a ValueError that
    names the option.

    Parameters
    ----------
    path : str or Path
    **options
        The command's options, with underscores: `sheet`, `delimiter`, `decimal`, `date_order`, `encoding`,
        `header_line`, `no_header`, `missing`, `not_missing`, `categorical`, `numeric` and `drop`. docs/files.md
        explains them.
    """
    options = _checked(options)
    drop = options.pop("drop", ())
    with errors_in_python(of_frame=False), naming(os.fspath(path)):
        file = open_table(Path(path).expanduser(), ReadOptions(**options))
        dropped = set(map(file.find, drop))
        table = file.table({name: None for name in file.names if name not in dropped})
    warn_in_python(table.warnings, of_frame=False)
    frame = pd.DataFrame({column.name: with_booleans(column) for column in table.columns})
    if any(column.zone for column in table.columns):
        frame.attrs = FROM_READ_TABLE
    return frame
