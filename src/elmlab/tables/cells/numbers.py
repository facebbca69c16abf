"""Read numbers as people write them: with thousands separators, a currency, a percent sign or brackets for minus."""

import re
from collections.abc import Iterable
from functools import lru_cache

from elmlab.tables.cells.text import RawValue, tidy

FLAGS = {"true": "1", "false": "0"}  # as a program that has no booleans saves them
_LONGEST_NUMBER = 400  # characters. No float needs so many, and a long note would be slow to match.
_REMEMBERED_CELLS = 4096  # Finding the delimiter and the header reads the same cells again and again.

_CURRENCY = r"(?:[$€£¥₹]|R\$|US\$|USD|EUR|GBP|CHF)"
_WRITTEN_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])?(?:{_CURRENCY} ?)?(?P<inner_sign>[-+])? ?(?P<digits>[.,]?[0-9][0-9.,' ]*?)"
    rf"(?:(?:[eE]|[dD](?=[-+]))(?P<exponent>[-+]?[0-9]+))?"
    rf"(?P<late_minus>-)? ?(?:(?P<percent>%)|{_CURRENCY})?(?(open)\))"
)


def _digits_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    ungrouped = "[0-9]*"
    in_threes = rf"[1-9][0-9]{{0,2}}(?:[{thousands}' ][0-9]{{3}})+"
    as_in_india = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"  # twos before the last three
    return re.compile(rf"(?:{ungrouped}|{in_threes}|{as_in_india})(?:[{decimal}][0-9]*)?")


_DIGITS_BY_SEPARATOR = {".": _digits_pattern(".", thousands=","), ",": _digits_pattern(",", thousands=".")}


def are_flags(labels: Iterable[str]) -> bool:
    """Return whether the labels are both true and false, in any letter case, and nothing else."""
    return {label.casefold() for label in labels} == FLAGS.keys()


@lru_cache(maxsize=_REMEMBERED_CELLS, typed=True)
def readings(cell: RawValue) -> dict[str, float]:
    """Return the cell's value under each decimal separator that can explain it."""
    if isinstance(cell, float):
        return {".": cell, ",": cell}
    if len(cell) >= _LONGEST_NUMBER:
        return {}
    match = _WRITTEN_NUMBER.fullmatch(tidy(cell).removeprefix("'"))
    if not match:
        return {}

    is_negative = match["open"] or "-" in (match["sign"], match["inner_sign"], match["late_minus"])
    sign = "-" if is_negative else ""
    exponent = int(match["exponent"] or 0)
    if match["percent"]:  # Dividing by 100 would round a second time.
        exponent -= 2

    values = {}
    digits = match["digits"].rstrip()
    for separator, pattern in _DIGITS_BY_SEPARATOR.items():
        if pattern.fullmatch(digits):
            mantissa = re.sub(f"[^0-9{separator}]", "", digits).replace(",", ".")
            values[separator] = float(f"{sign}{mantissa}e{exponent}")
    return values


def looks_numeric(cell: RawValue) -> bool:
    return bool(readings(cell))
