"""Decide a file's decimal separator for the columns whose own cells leave it open, such as 1,234 or 5.840.

A wrong one is off by a factor of 1000. So another column can overrule the reading that a cell suggests only with many
values, and only toward the separator that is usual with the file's delimiter. Otherwise the user is asked.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

_MOST_CHOICES = 20  # that a question of a survey offers
_MANY_VALUES = 10  # Fewer cells with a separator may be something else, such as section numbers.
_WHOLE_NUMBERS = re.compile(r"(0|[1-9]\d*)(,(0|[1-9]\d*))*")


def could_be_lists(cells: Collection[str]) -> bool:
    """Return whether the cells could be answers to a question of several choices, such as "1,3", "2,3" and "1,2".

    Such lists draw on few items, and have none twice in a cell.
    """
    if not all(_WHOLE_NUMBERS.fullmatch(cell) for cell in cells):
        return False
    lists = [cell.split(",") for cell in cells]
    if any(len(set(items)) < len(items) for items in lists):
        return False

    first_items = {items[0] for items in lists}
    later_items = {item for items in lists for item in items[1:]}
    if later_items == {"5"}:  # These are halves.
        return False
    return bool(first_items & later_items) and len(first_items | later_items) <= _MOST_CHOICES


class Proof(NamedTuple):
    """A proof is a column that only one separator explains."""

    separator: str
    cells: Collection[str]  # some distinct ones

    @property
    def is_strong(self) -> bool:
        with_separator = [cell for cell in self.cells if "." in cell or "," in cell]
        return len(with_separator) >= _MANY_VALUES or any("." in cell and "," in cell for cell in with_separator)


class Verdict(NamedTuple):
    separator: str | None  # None if the user has to say
    is_doubtful: bool = False


@dataclass(frozen=True)
class DecimalEvidence:
    """The evidence is what a file's unambiguous columns, its delimiter and the training file say of its separator."""

    strong: str | None  # the separator of all strong proofs, if they agree
    seen: frozenset[str]  # every separator that some column needs
    delimiter: str
    presumed: str | None  # the training file's

    @classmethod
    def of(cls, proofs: Sequence[Proof], delimiter: str, presumed: str | None) -> Self:
        strong = {proof.separator for proof in proofs if proof.is_strong}
        return cls(
            strong=strong.pop() if len(strong) == 1 else None,
            seen=frozenset(proof.separator for proof in proofs),
            delimiter=delimiter,
            presumed=presumed,
        )

    @property
    def _usual(self) -> str:
        """Return the separator that goes with the delimiter: files with decimal commas use semicolons."""
        return "," if self.delimiter == ";" else "."

    @property
    def likely(self) -> str:
        return self.strong or self.presumed or self._usual

    def verdict(self, cell: str) -> Verdict:
        """Decide the separator of a cell that has two readings."""
        if self.presumed and self.seen <= {self.presumed}:
            return Verdict(self.presumed)

        has_comma = "," in cell
        is_comma_file = self.delimiter == ","
        suggested = "," if has_comma and not is_comma_file else "."  # by the cell alone

        if self.strong:
            if self.strong in (suggested, self._usual):
                return Verdict(self.strong, is_doubtful=self.strong != suggested)
        elif self.seen - {suggested}:  # Weak evidence contradicts the cell.
            if is_comma_file and not has_comma:
                return Verdict(".", is_doubtful=True)
        elif self.seen:  # Weak evidence confirms it.
            return Verdict(suggested, is_doubtful=suggested != self._usual)
        elif suggested == self._usual == ".":
            return Verdict(".", is_doubtful=has_comma)
        return Verdict(None)
