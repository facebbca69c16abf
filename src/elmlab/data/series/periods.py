"""Read a series' times where they are written as periods or packed into numbers: 1998 Q1, 2022-W52 or 202312.

As plain numbers, 202312 and 202401 would lie 89 steps apart.
"""

import datetime
import re
from contextlib import suppress
from functools import partial

import numpy as np

from elmlab.common.errors import InputError
from elmlab.tables.table import Column

_YEAR = r"(?P<year>1[7-9]\d\d|2[01]\d\d)"
# They are tried in this order. Models store the names.
_SPELLINGS = {
    "2023Q1": rf"{_YEAR}\W?Q(?P<quarter>[1-4])",
    "Q1 2023": rf"Q(?P<quarter>[1-4])\W?{_YEAR}",
    "202312": rf"{_YEAR}-?M?(?P<month>\d\d)",
    "2023.12": rf"{_YEAR}\.(?P<month>\d\d)",
    "202352": rf"{_YEAR}-?W?(?P<week>\d\d)",
    "20231231": rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
}
_EPOCH = datetime.date(1970, 1, 1)


def _day(spelling: str, value: str | float) -> int:
    if not isinstance(value, str):
        value = f"{value:.2f}" if "." in spelling and value == round(value, 2) else f"{value:.15g}"
    with suppress(ValueError):
        if match := re.fullmatch(_SPELLINGS[spelling], value, re.IGNORECASE):
            parts = {name: int(digits) for name, digits in match.groupdict().items()}
            if "week" in parts:
                return (datetime.date.fromisocalendar(parts["year"], parts["week"], 1) - _EPOCH).days
            month = parts.get("month", 3 * parts.get("quarter", 1) - 2)
            return (datetime.date(parts["year"], month, parts.get("day", 1)) - _EPOCH).days
    raise InputError(f"the time {value!r} is not written like {spelling}, as the training rows' were.")


def as_dates(times: Column, spelling: str) -> Column:
    """Return periods as their first days. Without a spelling, or if they are dates already, the times stay."""
    if not spelling or times.kind == "date":
        return times
    distinct, of_row = np.unique(times.values, return_inverse=True)
    present = distinct[~np.isnan(distinct)]
    values = [times.categories[int(code)] for code in present] if times.kind == "text" else present.tolist()
    days = np.array([*map(partial(_day, spelling), values), np.nan])
    return Column(times.name, "date", days[of_row])


def find_spelling(times: Column) -> str:
    """Return the first spelling that all the times have, or an empty string."""
    for spelling in _SPELLINGS if times.kind in ("text", "number") else ():
        with suppress(InputError):
            as_dates(times, spelling)
            return spelling
    return ""
