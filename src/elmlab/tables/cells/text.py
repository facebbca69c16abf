"""Tidy and compare cells as a file holds them, before their column has a type."""

import datetime
import unicodedata
from typing import Any

RawValue = str | float  # A float is a number that the format itself had typed.

DAY = datetime.timedelta(days=1)
EXACT_UP_TO = 2**53  # A float loses digits of a larger whole number, which is most likely an identifier.

# The usual ways to write that a value is missing, in lower case
_MISSING_WORDS = ("na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing", "<na>", "nat", "\\n")
_MISSING_SIGNS = ("", "?", "-", "--", "---", ".", "\N{EN DASH}", "\N{EM DASH}")
_SPREADSHEET_ERRORS = ("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
MISSING_TOKENS = frozenset(_MISSING_WORDS + _MISSING_SIGNS + _SPREADSHEET_ERRORS)

_PLAIN_SIGNS = str.maketrans(
    {
        "\N{MINUS SIGN}": "-",
        "\N{EN DASH}": "-",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
        "\N{ZERO WIDTH SPACE}": "",
        "\N{ZERO WIDTH NO-BREAK SPACE}": "",
        "\N{NO-BREAK SPACE}": " ",
        "\N{NARROW NO-BREAK SPACE}": " ",
        "\N{THIN SPACE}": " ",
    }
)


class Days(float):
    """A `Days` value is a number that the file's format had typed as a length of time."""


def raw_value(value: Any) -> RawValue:
    """Convert a value that a workbook or a DataFrame has typed to a cell, which is a string or a float."""
    match value:
        case bool():
            return str(value)
        case float():
            return float(value)
        case int():
            return float(value) if abs(value) < EXACT_UP_TO else str(value)
        case datetime.timedelta():
            return Days(value / DAY)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case bytes():
            return value.decode(errors="replace").strip()
    return str(value).strip()


def tidy(text: str) -> str:
    """Replace typographic signs with plain ones, and collapse the white space."""
    return " ".join(text.translate(_PLAIN_SIGNS).split())


def as_text(cell: RawValue) -> str:
    """Return the cell as a name or a category: tidy, and in one form of Unicode."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", tidy(cell))
    return f"{cell:.16g}"


def folded(cell: RawValue) -> str:
    """Return the cell's text in a form that matches whatever its case and spacing."""
    return as_text(cell).casefold()


def is_missing_token(cell: RawValue) -> bool:
    """Return whether the cell is blank, or a usual way to write that a value is missing."""
    return folded(cell) in MISSING_TOKENS


def category_order(text: str) -> tuple[bool, str]:
    """Sort missing tokens first, as the blank is, so that writing NA for it does not reorder the encoded inputs."""
    return not is_missing_token(text), text
