"""A cell as a file holds it, before its column has a type."""

import datetime
import unicodedata
from typing import Any

RawValue = str | float  # A float is a number that the format itself had typed.

DAY = datetime.timedelta(days=1)
MISSING_MARKS = frozenset(
    "na n/a n.a. nan -nan null none nil missing <na> nat \\n ? - -- --- . \N{EN DASH} \N{EM DASH} "
    "#n/a #na #div/0! #value! #ref! #num! #name? #null!".split()
) | {""}
_PLAIN_SIGNS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'", "\u200b": "", "\ufeff": ""}
    | dict.fromkeys("\xa0\u202f\u2009", " ")
)


class Days(float):
    """A number that the format had typed as a length of time."""


def raw_value(value: Any) -> RawValue:
    """Of a value that a workbook or a DataFrame has typed."""
    match value:
        case bool():
            return str(value)
        case int() | float():
            return float(value) if isinstance(value, float) or abs(value) < 2**53 else str(value)  # a long identifier
        case datetime.timedelta():
            return Days(value / DAY)
        case datetime.date() | datetime.time():
            return value.isoformat()
    return str(value).strip()


def tidy(text: str) -> str:
    return " ".join(text.translate(_PLAIN_SIGNS).split())


def as_text(cell: RawValue) -> str:
    return unicodedata.normalize("NFC", tidy(cell)) if isinstance(cell, str) else f"{cell:.16g}"


def folded(cell: RawValue) -> str:
    """For matching whatever the case and spacing."""
    return as_text(cell).casefold()


def is_mark(cell: RawValue) -> bool:
    """Whether it is blank, or a usual way to write that a value is missing."""
    return folded(cell) in MISSING_MARKS
