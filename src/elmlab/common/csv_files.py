"""Write and read result tables as CSV whose text a spreadsheet cannot mistake for formulas."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from elmlab.common.errors import InputError
from elmlab.common.files import atomic

# What can start a formula, and the apostrophe itself, so that reading may always remove one.
_NEEDS_GUARD = ("=", "+", "-", "@", "\t", "\r", "'")
# These are read as text, whatever they hold.
_TEXT_COLUMNS = (
    "dataset",
    "split",
    "method",
    "architecture",
    "condition",
    "status",
    "pick",
    "kind",
    "note",
    "blas",
    "argument",
    "value",
    "true_class",
    "predicted_class",
    "axis",
    "curve",
)
# A lone sign, or a signed number as people write it. It has no bracket, bar or second operand with which to do harm.
_NO_FORMULA = re.compile(
    r"""[-+] (?:
        \ ? (?: (?:[CA]A?|R|US|AU|NZ|HK|MX)?[$£¥₠-₿]\ ? | (?:[A-Z]{3}|Rs\.?)\  )?  # a currency
        [.,]? \d (?: [.,:'\u2019\ \xa0\u202f\u2009]? \d )* \.?  # digits and their separators
        (?: [eEdD][-+]?\d+ )?
        (?: [\ \xa0\u202f\u2009]? (?:[^\W\d_]|[%‰°$£¥₠-₿]) (?:[^\W\d_]|[%°$£¥₠-₿/.·\ ])* [23]? )?  # a unit
        | (?i:inf|infinity)
    )?""",
    re.VERBOSE,
)


def guard(value: Any) -> Any:
    """Put an apostrophe, which marks a cell as text, before a string that a spreadsheet could take for a formula."""
    is_risky = isinstance(value, str) and value.startswith(_NEEDS_GUARD) and not _NO_FORMULA.fullmatch(value)
    return f"'{value}" if is_risky else value


def _map_distinct(column: pd.Series, function: Callable[[Any], Any]) -> pd.Series:
    """Map a column with one call for each distinct value. A few names fill most rows."""
    mapped = {value: function(value) for value in column.unique()}
    is_unchanged = all(new is old for old, new in mapped.items())
    return column if is_unchanged else column.map(mapped)


def _guarded(frame: pd.DataFrame) -> pd.DataFrame:
    text = frame.select_dtypes(["object", "string"])
    return frame.assign(**{name: _map_distinct(frame[name], guard) for name in text})


def csv_text(frame: pd.DataFrame) -> str:
    return _guarded(frame).to_csv(index=False, lineterminator="\n")


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    with atomic(path) as temporary:
        _guarded(frame).to_csv(temporary, index=False, lineterminator="\n")


def read_csv(path: Path) -> pd.DataFrame:
    """Read a table that `write_csv` wrote. A data set called NA or 007 keeps its name."""
    try:
        frame = pd.read_csv(path, dtype=dict.fromkeys(_TEXT_COLUMNS, str), keep_default_na=False, na_values=[""])
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Delete it and run again.") from error

    for name in frame.columns.intersection(_TEXT_COLUMNS):
        frame[name] = _map_distinct(frame[name].fillna(""), lambda value: value.removeprefix("'"))
    return frame
