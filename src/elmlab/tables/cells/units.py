"""Read numbers that are followed by a unit, such as "1248 CC" or "20°C"."""

import re
from collections.abc import Collection

from elmlab.tables.cells.text import RawValue, as_text, is_mark

# A unit is one or two words, and has no digit but that of m2. "4th" is a rank, and "007A" a code.
_MEASUREMENT = re.compile(
    r"(?!0\d)(?P<number>[-+]?[.,]?\d[\d.,' ]*?) ?(?!(?:st|nd|rd|th)$)"
    r"(?P<unit>(?:[^\W\d_]|°)[^\s\d]{0,14}(?: [^\s\d]{1,14})?(?:(?<=[mt])[23])?)"
)
_LONGEST_SYMBOL = 3  # A longer unit that ends in s is a plural. A shorter one may be ms beside m.


def _key(unit: str) -> str:
    """Return what the spellings of one unit share. The case of a first m tells milli from mega."""
    folded = unit if unit[:1] in "mM" and len(unit) <= _LONGEST_SYMBOL else unit.casefold()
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
    others = []
    for text in map(as_text, cells):
        if match := _MEASUREMENT.fullmatch(text):
            units.setdefault(_key(match["unit"]), match["unit"])
        else:
            others.append(text)
    found = list(units.values())
    return found if found and all(without_unit(text, found[0]) in ("", "0") for text in others) else []
