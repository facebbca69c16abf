"""A column's schema says what its training rows had, and recognises their categories in new rows."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from elmlab.common.look_up import look_up
from elmlab.common.records import stored
from elmlab.tables.cells import dates, numbers, units
from elmlab.tables.cells.text import as_text, folded, is_mark
from elmlab.tables.table import Column

BLANK = ""  # the category of missing text
UNSEEN = "\0"  # stands for any category that training did not have; no cell is read as this
ANY_KIND = ""  # of an input whose estimator, fitted in Python, does not say what it takes
_EXACT_UP_TO = 2**53
_REMEMBERED_CATEGORIES = 1 << 16  # A model with thousands of categories would parse them all for each prediction.


@lru_cache(_REMEMBERED_CATEGORIES)
def _meaning(category: str) -> object:
    """Return what is left of a category after another program has saved it: 01234 is 1234, TRUE is 1, NA is blank."""
    if len(category) > 1 and category[0] == category[-1] == "'":  # A file's reader takes these quotes off.
        category = re.sub(r"['\\]'", "'", category[1:-1])
    if is_mark(category):
        return BLANK
    text = numbers.FLAGS.get(folded(category), as_text(category))
    readings = numbers.readings(text)
    if readings and abs(value := readings.get(".", readings.get(",", 0))) < _EXACT_UP_TO:
        return value
    days = set(dates.readings(text).values())
    return ("date", days.pop()) if len(days) == 1 else text.casefold()


def _unique_places(meanings: Iterable[object]) -> dict[object, int]:
    """Return each meaning's place, or -1 if it has several."""
    places: dict[object, int] = {}
    for place, meaning in enumerate(meanings):
        places[meaning] = -1 if meaning in places else place
    return places


@stored
@dataclass(frozen=True)
class ColumnSchema:
    """A column's schema records its kind, and the categories or the range of its training rows."""

    name: str
    kind: str
    categories: list[str] = field(default_factory=list)  # with BLANK if text was missing
    low: float | None = None  # the range of the values, if it is known
    high: float | None = None
    zone: str | None = None  # of dates; "" if they had none, and None if that is not known
    unit: str = ""
    skips_words: bool = False  # A word among its new numbers or dates is a gap with a warning, and no error.
    # For an estimator that takes a matrix:
    fill: float = 0.0  # in place of a missing number
    flags_missing: bool = False  # A second feature says where the number is missing.
    shares: list[float] = field(default_factory=list)  # of the categories among the training rows
    ordinal: bool = False  # The categories are one feature of ranks.

    @classmethod
    def of(cls, column: Column) -> Self:
        """Describe the column's rows. Categories that none of them has are left out."""
        if column.kind == "text":
            seen = [BLANK if code < 0 else column.categories[code] for code in np.unique(column.codes)]
            return cls(column.name, "text", seen)
        low, high = float(np.fmin.reduce(column.values)), float(np.fmax.reduce(column.values))
        schema = cls(column.name, column.kind, zone=column.zone, unit=column.unit)
        return schema if math.isnan(low) else replace(schema, low=low, high=high)

    def widened(self, column: Column) -> Self:
        """Return the schema with a range that holds the column's values too. One that has no range gets none."""
        if self.low is None or self.high is None:
            return self
        low = float(np.fmin.reduce(column.values, initial=self.low))
        high = float(np.fmax.reduce(column.values, initial=self.high))
        return replace(self, low=low, high=high)

    def places(self, categories: Iterable[str]) -> list[int]:
        """Return each category's place among ours, or -1. A respelled one matches if only one can be meant."""
        exact = self._exact_places
        return [exact[c] if c in exact else self._places_by_meaning.get(_meaning(c), -1) for c in categories]

    @cached_property
    def _exact_places(self) -> dict[str, int]:
        return {category: place for place, category in enumerate(self.categories)}

    @cached_property
    def _places_by_meaning(self) -> dict[object, int]:
        return self._places_by_number | _unique_places(map(_meaning, self.categories))

    @property
    def _places_by_number(self) -> dict[object, int]:
        """Categories such as "30 kg" also match their bare numbers, which is what `read_table` gives for them."""
        if not (unit := units.shared_unit(self.categories)):
            return {}
        return _unique_places(_meaning(str(units.without_unit(category, unit))) for category in self.categories)

    def positions(self, column: Column) -> np.ndarray:
        """Return each row's place in `categories`, or -1."""
        return look_up(column.codes, np.array(self.places([*column.categories, BLANK])))

    def respelled(self, column: Column) -> Column:
        """Return text with our categories first and in our spelling, and then those that are new."""
        if self.kind != "text":
            return column
        found = [*column.categories, BLANK]
        places = self.places(found)
        spelled = [self.categories[place] if place >= 0 else new for new, place in zip(found, places, strict=True)]
        codes = {
            category: code for code, category in enumerate(filter(None, dict.fromkeys([*self.categories, *spelled])))
        }
        values = np.array([codes.get(category, np.nan) for category in spelled], float)[column.codes]
        return Column(column.name, "text", values, list(codes))
