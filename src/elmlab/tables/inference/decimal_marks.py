"""Decide a file's decimal mark for the columns whose own cells leave it open, such as 1,234 or 5.840.

A wrong mark is off by a factor of 1000. So another column can overrule the reading that a cell suggests only with many
values, and only toward the mark that is usual with the file's delimiter. Otherwise the user is asked.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

_MOST_CHOICES = 20
_MANY_VALUES = 10
_WHOLE_NUMBERS = re.compile(r"(0|[1-9]\d*)(,(0|[1-9]\d*))*")


def could_be_lists(cells: Collection[str]) -> bool:
    """Return whether the cells could be answers to a question of several choices, such as "1,3", "2,3" and "1,2".

    Such lists draw on few items, and have none twice in a cell.
    """
    if not all(map(_WHOLE_NUMBERS.fullmatch, cells)):
        return False
    lists = [cell.split(",") for cell in cells]
    first, later = {items[0] for items in lists}, {item for items in lists for item in items[1:]}
    has_no_repeat = all(len(set(items)) == len(items) for items in lists)
    could_be_halves = later == {"5"}
    return has_no_repeat and not could_be_halves and bool(first & later) and len(first | later) <= _MOST_CHOICES


def _is_strong(cells: Collection[str]) -> bool:
    marked = [cell for cell in cells if "." in cell or "," in cell]
    return len(marked) >= _MANY_VALUES or any("." in cell and "," in cell for cell in marked)


@dataclass(frozen=True)
class DecimalEvidence:
    """The evidence is what a file's unambiguous columns, its delimiter and the training file say of its mark."""

    strong: str | None
    seen: frozenset[str]  # every mark that some column needs
    delimiter: str
    presumed: str | None  # the training file's

    @classmethod
    def of(
        cls, proofs: Iterable[tuple[str, Collection[str]]], delimiter: str, presumed: str | None
    ) -> "DecimalEvidence":
        """Weigh the columns that only one mark explains. Each proof is that mark and some of the distinct cells."""
        proofs = list(proofs)
        strong = {mark for mark, cells in proofs if _is_strong(cells)}
        return cls(strong.pop() if len(strong) == 1 else None, frozenset(m for m, _ in proofs), delimiter, presumed)

    @property
    def likely(self) -> str:
        return self.strong or self.presumed or self._usual

    def mark_for(self, cell: str) -> tuple[str | None, bool]:
        """Return the decimal mark for a cell with two readings, or None to ask the user, and whether to warn."""
        has_comma, is_comma_file = "," in cell, self.delimiter == ","
        suggested = "," if has_comma and not is_comma_file else "."  # by the cell alone
        if self.presumed and self.seen <= {self.presumed}:
            return self.presumed, False
        if self.strong:
            return (self.strong if self.strong in (suggested, self._usual) else None), self.strong != suggested
        if self.seen - {suggested}:  # Weak evidence contradicts the cell.
            return ("." if is_comma_file and not has_comma else None), True
        if self.seen:  # Weak evidence confirms it.
            return suggested, suggested != self._usual
        return ("." if suggested == self._usual == "." else None), has_comma

    @property
    def _usual(self) -> str:
        """Return the mark that goes with the delimiter: files with decimal commas use semicolons, hardly commas."""
        return "," if self.delimiter == ";" else "."
