"""Give each column its type.

A cell such as 1,234 or 01/02/2024 has a reading under each of two conventions. A column keeps those that explain all
its cells. Where that leaves two, the other columns decide; where they cannot, the user is asked.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from elmlab.common.errors import InputError
from elmlab.data import dates, numbers
from elmlab.data.grid import RawValue, ReadOptions
from elmlab.data.layout import as_text
from elmlab.data.table import Column

_THOUSANDS_OR_DECIMALS = re.compile(r"\s*[-+]?(?:[1-9]\d{0,2}\.\d{3}|\d+)\s*")


@dataclass(frozen=True)
class _Kind:
    readings: Callable[[RawValue], dict[str, float]]
    conventions: tuple[str, str]
    option: str  # the field of ReadOptions that names the convention

    @property
    def advice(self) -> str:
        return " or ".join(f"--{self.option.replace('_', '-')} '{name}'" for name in self.conventions)


_KINDS = {
    "number": _Kind(numbers.readings, (".", ","), "decimal"),
    "date": _Kind(dates.readings, ("dmy", "mdy"), "date_order"),
}


@dataclass(frozen=True)
class _Draft:
    name: str
    kind: str
    cells: tuple[RawValue, ...]
    candidates: dict[str, np.ndarray]  # the values under each convention that explains every cell


class ColumnTyper:
    def __init__(self, lines: list[int], options: ReadOptions, warnings: list[str]) -> None:
        self._lines, self._options, self._warnings = lines, options, warnings
        self._marks = numbers.MISSING_MARKS | {as_text(str(mark)).casefold() for mark in options.missing}
        self.conventions: dict[str, str] = {}  # what the file proved, by option

    def type_all(
        self,
        columns: Iterable[tuple[str, tuple[RawValue, ...], str | None]],
        presumed: dict[str, str],
        delimiter: str | None,
    ) -> list[Column]:
        """Each column comes as name, cells and its kind if that is known. `presumed` settles what the file does not."""
        drafts = [self._draft(*column) for column in columns]
        for kind_name, kind in _KINDS.items():
            typed = [d for d in drafts if isinstance(d, _Draft) and d.kind == kind_name]
            proven = {next(iter(draft.candidates)) for draft in typed if len(draft.candidates) == 1}
            if len(proven) == 1:
                self.conventions[kind.option] = proven.pop()
        known = presumed | self.conventions
        return [self._settle(draft, known, delimiter) if isinstance(draft, _Draft) else draft for draft in drafts]

    def _where(self, name: str, cells: tuple[RawValue, ...], cell: RawValue) -> str:
        return f"line {self._lines[cells.index(cell)]} has {as_text(cell)[:60]!r} in column {name!r}"

    def _plain_numbers(self, cells: tuple[RawValue, ...]) -> dict[str, np.ndarray] | None:
        """The common case, at C speed."""
        if self._options.missing or self._options.decimal == ",":
            return None
        try:
            values = np.array(cells, dtype=np.float64)
        except ValueError:
            return None
        texts = [cell for cell in cells if isinstance(cell, str)]
        joined = "".join(texts)
        if np.isinf(values).any() or "_" in joined:
            return None
        if "." not in joined:
            return {".": values, ",": values}
        return None if all(map(_THOUSANDS_OR_DECIMALS.fullmatch, texts)) else {".": values}

    def _draft(self, name: str, cells: tuple[RawValue, ...], known_kind: str | None) -> _Draft | Column:
        if known_kind in (None, "number") and (plain := self._plain_numbers(cells)):
            return _Draft(name, "number", cells, plain)
        counts = {cell: n for cell, n in Counter(cells).items() if not numbers.is_missing(cell, self._marks)}
        for kind_name, kind in _KINDS.items():
            if known_kind not in (None, kind_name):
                continue
            readings = {cell: kind.readings(cell) for cell in counts}
            n_read = sum(n for cell, n in counts.items() if readings[cell])
            if known_kind or 2 * n_read >= sum(counts.values()):
                return _Draft(name, kind_name, cells, self._candidates(name, cells, readings, kind_name, known_kind))
            if sum(map(bool, readings.values())) > 10:
                self._warnings.append(f"Column {name!r} mixes {kind_name}s and words, and is read as categories.")
        texts = {cell: as_text(cell) for cell in counts}
        categories = sorted(set(texts.values()))
        codes = {category: code for code, category in enumerate(categories)}
        return Column(name, "text", np.array([codes.get(texts.get(cell), np.nan) for cell in cells], float), categories)  # type: ignore[arg-type]

    def _candidates(
        self,
        name: str,
        cells: tuple[RawValue, ...],
        readings: dict[RawValue, dict[str, float]],
        kind_name: str,
        known: str | None,
    ) -> dict[str, np.ndarray]:
        kind = _KINDS[kind_name]
        for cell, values in readings.items():
            if not values or not np.isfinite(next(iter(values.values()))):
                otherwise = "" if known else f", or pass --categorical {name!r} to read the column as text"
                raise InputError(
                    f"{self._where(name, cells, cell)}, which otherwise holds {kind_name}s. Mend it, or pass "
                    f"--missing {as_text(cell)[:60]!r} to read it as missing{otherwise}."
                )
        if kind_name == "date" and (short := next(filter(dates.has_short_year, readings), None)):
            self._warnings.append(
                f"The last number is read as a year from 1969 to 2068 where {self._where(name, cells, short)}."
            )
        percents = [cell for cell in readings if "%" in str(cell)]
        if 0 < len(percents) < len(readings):
            self._warnings.append(f"Only some cells are divided by 100: {self._where(name, cells, percents[0])}.")
        chosen = getattr(self._options, kind.option)
        misfits = {
            c: [cell for cell in readings if c not in readings[cell]]
            for c in ([chosen] if chosen else kind.conventions)
        }
        if all(misfits.values()):
            convention = min(misfits, key=lambda c: len(misfits[c]))
            raise InputError(
                f"{self._where(name, cells, misfits[convention][0])}, which does not fit "
                f"--{kind.option.replace('_', '-')} '{convention}' as the column is otherwise read. Mend it."
            )
        return {
            convention: np.array([readings[cell][convention] if cell in readings else np.nan for cell in cells])
            for convention, misfit in misfits.items()
            if not misfit
        }

    def _settle(self, draft: _Draft, known: dict[str, str], delimiter: str | None) -> Column:
        kind, (first, *others) = _KINDS[draft.kind], draft.candidates.values()
        differing = np.flatnonzero(np.abs(first - (others[0] if others else first)) > 0)
        if not len(differing):
            return Column(draft.name, draft.kind, first)
        cell, convention = draft.cells[differing[0]], known.get(kind.option)
        where = self._where(draft.name, draft.cells, cell)
        if not convention and draft.kind == "number":
            # Files with decimal commas are parted by semicolons, hardly ever by commas.
            if delimiter != ";" and "," not in str(cell):
                convention = "."
                if delimiter != "," and (np.abs(first) >= 100).any() and (first == others[0]).any():
                    self._warnings.append(
                        f"The point is read as a decimal mark where {where}; --decimal ',' changes that."
                    )
            elif delimiter == ",":
                convention = "."
                self._warnings.append(
                    f"The comma is read as a thousands mark where {where}; --decimal ',' changes that."
                )
        if not convention:
            raise InputError(f"{where}, which can be read in two ways; settle it with {kind.advice}.")
        return Column(draft.name, draft.kind, draft.candidates[convention])
