"""Read a series' times where they are written as periods or packed into numbers: 1998 Q1, 2022-W52 or 202312.

As plain numbers, 202312 and 202401 would lie 89 steps apart.
"""

import datetime
import re
from contextlib import suppress

import numpy as np

from elmlab.common.errors import InputError
from elmlab.tables.table import Column

_YEAR = r"(?P<year>1[7-9]\d\d|2[01]\d\d)"
# Each notation is named by an example, which models store. They are tried in this order.
_NOTATIONS = {
    "2023Q1": rf"{_YEAR}\W?Q(?P<quarter>[1-4])",
    "Q1 2023": rf"Q(?P<quarter>[1-4])\W?{_YEAR}",
    "202312": rf"{_YEAR}-?M?(?P<month>\d\d)",
    "2023.12": rf"{_YEAR}\.(?P<month>\d\d)",
    "202352": rf"{_YEAR}-?W?(?P<week>\d\d)",
    "20231231": rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
}
_EPOCH = datetime.date(1970, 1, 1)


def _first_day(parts: dict[str, int]) -> datetime.date:
    year = parts["year"]
    if "week" in parts:
        return datetime.date.fromisocalendar(year, parts["week"], 1)
    if "quarter" in parts:
        return datetime.date(year, 3 * parts["quarter"] - 2, 1)
    return datetime.date(year, parts["month"], parts.get("day", 1))


def _as_written(value: str | float, notation: str) -> str:
    if isinstance(value, str):
        return value
    if "." in notation and value == round(value, 2):  # As a number, 2023.10 has lost its zero.
        return f"{value:.2f}"
    return f"{value:.15g}"


def _days_since_1970(value: str | float, notation: str) -> int:
    text = _as_written(value, notation)
    match = re.fullmatch(_NOTATIONS[notation], text, re.IGNORECASE)
    if match:
        parts = {name: int(digits) for name, digits in match.groupdict().items()}
        with suppress(ValueError):  # such as the month 13
            return (_first_day(parts) - _EPOCH).days
    raise InputError(f"the time {text!r} is not written like {notation}, as the training rows' were.")


def as_dates(times: Column, notation: str) -> Column:
    """Return periods as their first days. Without a notation, or if they are dates already, the times stay."""
    if not notation or times.kind == "date":
        return times
    distinct, index_of_row = np.unique(times.values, return_inverse=True)
    present = distinct[~np.isnan(distinct)]
    values = [times.categories[int(code)] for code in present] if times.kind == "text" else present.tolist()
    days = [_days_since_1970(value, notation) for value in values]
    return Column(times.name, "date", np.array([*days, np.nan])[index_of_row])  # NaN is sorted last.


def find_notation(times: Column) -> str:
    """Return the first notation that all the times have, or an empty string."""
    if times.kind not in ("text", "number"):
        return ""
    for notation in _NOTATIONS:
        with suppress(InputError):
            as_dates(times, notation)
            return notation
    return ""
