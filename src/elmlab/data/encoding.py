"""Turn typed columns into a matrix, with everything learned from the rows that are given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from elmlab.data.table import Column, Table


@dataclass(frozen=True)
class ColumnEncoding:
    """A missing number becomes `fill`. Text becomes an indicator a category, or its rank if `ordinal`.

    Missing or unseen text gets the categories' `shares`: all zeros would lie outside anything seen in training.
    """

    name: str
    kind: str
    fill: float = 0.0
    categories: list[str] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)
    ordinal: bool = False

    @property
    def width(self) -> int:
        return len(self.categories) if self.kind == "text" and not self.ordinal else 1

    def places(self, column: Column) -> list[int]:
        """Of the column's categories among ours; -1 for one that was not seen."""
        exact = {category: place for place, category in enumerate(self.categories)}
        loose = {_loosely(category): place for category, place in exact.items()}
        return [exact.get(category, loose.get(_loosely(category), -1)) for category in column.categories]

    def positions(self, column: Column) -> np.ndarray:
        """Each row's place in `categories`; -1 where it is missing or was not seen."""
        return np.array([*self.places(column), -1])[np.nan_to_num(column.values, nan=-1).astype(int)]

    def encode(self, column: Column) -> np.ndarray:
        if self.kind != "text":
            return np.where(np.isnan(column.values), self.fill, column.values)[:, None]
        positions = self.positions(column)[:, None]
        return (
            positions + 1.0
            if self.ordinal
            else np.where(positions < 0, self.shares, positions == np.arange(self.width))
        )


def _loosely(category: str) -> str:
    """TRUE is True, and 2.0 is 2, when another program has saved the file."""
    return category.casefold().removesuffix(".0")


def encoded_width(column: Column) -> int:
    """The most inputs that the column can become, whichever rows the encoding is learned from."""
    return len(column.categories) or 1


def learn_encoding(
    table: Table, inputs: Iterable[str], category_codes: Mapping[str, list[str]] | None = None
) -> list[ColumnEncoding]:
    """`category_codes` lists, for a text column, the categories to code as 1, 2, ... in one input."""
    encodings = []
    for name in inputs:
        column = table[name]
        present = column.values[~np.isnan(column.values)]
        if category_codes and name in category_codes:
            encodings.append(ColumnEncoding(name, "text", categories=category_codes[name], ordinal=True))
        elif column.kind == "text":
            codes, counts = np.unique(present.astype(int), return_counts=True)
            seen = [column.categories[code] for code in codes]
            encodings.append(ColumnEncoding(name, "text", categories=seen, shares=(counts / counts.sum()).tolist()))
        else:
            encodings.append(ColumnEncoding(name, column.kind, float(np.median(present)) if present.size else 0.0))
    return encodings


def encode(table: Table, encodings: list[ColumnEncoding]) -> np.ndarray:
    return np.hstack([encoding.encode(table[encoding.name]) for encoding in encodings], dtype=np.float64)
