"""Read numbers that are followed by a unit, such as "1248 CC" or "20°C"."""

import re
from collections.abc import Collection

from elmlab.tables.cells.text import RawValue, as_text, is_mark

# A unit is one or two words, and has no digit but that of m2. "4th" is a rank, "5 pm" a time and "007A" a code.
_MEASUREMENT = re.compile(
    r"(?!0\d)(?P<number>[-+]?[.,]?\d[\d.,' ]*?) ?"
    r"(?!(?i:st|nd|rd|th|[ap]m|jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec)$)"
    r"(?P<unit>(?:[^\W\d_]|°)[^\s\d]{0,14}(?: [^\s\d]{1,14})?(?:(?<=[mt])[23])?)"
)
_LONGEST_SYMBOL = 3  # A longer unit that ends in s is a plural. A shorter one may be ms beside m.
_MOST_WITHOUT_UNIT = 10  # spellings of zero and of a gap. Ordinary text is known by then, without reading all of it.


def _key(unit: str) -> str:
    """Return what the spellings of one unit share. Letter case tells Gb from GB, and m from M."""
    keeps_case = len(unit) <= _LONGEST_SYMBOL and (unit[0] in "mM" or not unit.isupper())
    folded = unit if keeps_case else unit.casefold()
    return folded.removesuffix("s") if len(folded) > _LONGEST_SYMBOL else folded


def without_unit(cell: RawValue, unit: str) -> RawValue:
    """Return the number of a cell in that unit, a blank for one such as "null bhp", and any other cell as it is."""
    text = as_text(cell)
    if match := _MEASUREMENT.fullmatch(text):
        return match["number"] if _key(match["unit"]) == _key(unit) else cell
    return "" if is_mark(text.removesuffix(unit)) else cell


def units_of(cells: Collection[RawValue]) -> list[str]:
    """Return the units of the cells, or none unless each cell has one. Only a zero or a gap can do without."""
    units: dict[str, str] = {}
    others: list[str] = []
    for text in map(as_text, cells):
        if match := _MEASUREMENT.fullmatch(text):
            units.setdefault(_key(match["unit"]), match["unit"])
        elif len(others) < _MOST_WITHOUT_UNIT:
            others.append(text)
        else:
            return []
    found = list(units.values())
    return found if found and all(without_unit(text, found[0]) in ("", "0") for text in others) else []
