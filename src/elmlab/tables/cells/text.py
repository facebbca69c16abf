"""Tidy and compare cells as a file holds them, before their column has a type."""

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
    """A `Days` value is a number that the file's format had typed as a length of time."""


def raw_value(value: Any) -> RawValue:
    """Convert a value that a workbook or a DataFrame has typed to a cell, which is a string or a float."""
    match value:
        case bool():
            return str(value)
        case int() | float():
            return float(value) if isinstance(value, float) or abs(value) < 2**53 else str(value)  # a long identifier
        case datetime.timedelta():
            return Days(value / DAY)
        case datetime.date() | datetime.time():
            return value.isoformat()
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def tidy(text: str) -> str:
    """Replace typographic signs with plain ones, and collapse the white space."""
    return " ".join(text.translate(_PLAIN_SIGNS).split())


def as_text(cell: RawValue) -> str:
    return unicodedata.normalize("NFC", tidy(cell)) if isinstance(cell, str) else f"{cell:.16g}"


def folded(cell: RawValue) -> str:
    """Return the cell's text in a form that matches whatever its case and spacing."""
    return as_text(cell).casefold()


def is_mark(cell: RawValue) -> bool:
    """Return whether the cell is blank, or a usual way to write that a value is missing."""
    return folded(cell) in MISSING_MARKS


def category_order(text: str) -> tuple[bool, str]:
    """Sort marks such as NA first, as the blank is, so that respelling one does not reorder the encoded inputs."""
    return not is_mark(text), text
