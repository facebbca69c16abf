"""Parse one column by itself. Where its cells allow two conventions, `across_columns.py` decides."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from elmlab.common.errors import InputError, first_few
from elmlab.common.messages import DROP, DataWarning, Message, Option, WarningKind
from elmlab.tables import clocks
from elmlab.tables.cells import dates, durations, numbers, units
from elmlab.tables.cells.text import RawValue, as_text, category_order, folded, is_mark
from elmlab.tables.inference.decimal_marks import could_be_lists
from elmlab.tables.inference.missing import MissingMarks
from elmlab.tables.inference.plain_numbers import SAMPLE_CELLS, plain_readings
from elmlab.tables.options import ReadOptions
from elmlab.tables.raw import RawColumn
from elmlab.tables.table import Column

Readings = dict[str, float]  # a cell's value under each convention that can explain it

_READERS: dict[str, Callable[[RawValue], Readings]] = {
    "duration": durations.readings,
    "number": numbers.readings,
    "date": dates.readings,
}
_CODE = re.compile(r"0\d+|\d+[eE]\d+")  # Read as a number, it loses its zeros, or becomes another code.
_FEW_VALUES = 50
_STRAY_VALUES = 10  # more of them among words are worth a warning
_FEWEST_MEASUREMENTS = 3  # Two values, such as 2WD and 4WD, come to the same as categories.


@dataclass(frozen=True)
class Candidates:
    """Candidates are a column's numbers or dates under each decimal mark, or order of day and month, that fits."""

    column: RawColumn
    kind: str
    values: dict[str, np.ndarray]
    sample: list[str]  # some distinct cells
    may_be_lists: bool = False
    utc_offsets: np.ndarray | None = None  # of dates, in days


def where(name: str, cells: pd.Series, position: int) -> str:
    """Describe a cell for a message, as in "line 3 has 'x' in column 'age'"."""
    cell = as_text(_raw(cells.iloc[position]))[:60]
    return f"{cells.index.name or 'line'} {cells.index[position]} has {cell!r} in column {name!r}"


def _raw(value: Any) -> RawValue:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str | float) else str(value)  # Long identifiers keep their digits.


def _number_or_flag(cell: RawValue) -> Readings:
    """Read a number, or true and false as 1 and 0, since another program may have saved 1 as TRUE."""
    return numbers.readings(numbers.FLAGS.get(folded(cell), cell))


class _Distinct:
    """This class holds a column's distinct cells, so that each is read once."""

    def __init__(self, column: RawColumn) -> None:
        self._column = column
        self._codes, uniques = pd.factorize(column.cells)
        self.cells = list(map(_raw, uniques.tolist()))
        self.counts = dict(zip(self.cells, np.bincount(self._codes[self._codes >= 0]).tolist(), strict=True))

    def where(self, cell: RawValue) -> str:
        return where(self._column.name, self._column.cells, int(np.argmax(self._codes == self.cells.index(cell))))

    def spread(self, values: dict[RawValue, float]) -> np.ndarray:
        """Give every row the value of its cell. A null, or a cell with no value, gets NaN."""
        return np.array([*(values.get(cell, np.nan) for cell in self.cells), np.nan], float)[self._codes]

    def without_unit(self, unit: str) -> RawColumn:
        cells = np.array([*(units.without_unit(cell, unit) for cell in self.cells), ""], object)[self._codes]
        spelled = pd.Series(cells, self._column.cells.index, dtype=object)
        return RawColumn(self._column.name, spelled, unit=unit, trained=self._column.trained)

    def utc_offsets(self) -> np.ndarray:
        return self.spread({cell: dates.utc_offset(cell) for cell in self.cells})


class ColumnParser:
    """A parser reads one column, and collects in `warnings` what is doubtful about it."""

    def __init__(self, options: ReadOptions, marks: MissingMarks) -> None:
        self._marks = marks
        self._chosen = {"number": options.decimal, "date": options.date_order}
        self.warnings: list[DataWarning] = []

    def _warn(self, kind: WarningKind, name: str, *parts: str | Option) -> None:
        self.warnings.append(DataWarning(kind, Message(*parts), name))

    def parse(self, column: RawColumn, kind: str | None) -> Candidates | Column:
        """Read the column as `kind`, or infer that if it is None."""
        if column.fault:
            raise InputError(f"its column {column.name!r} {column.fault}; leave it out with ", DROP, ".")
        if kind == "text":
            return self.text(column)
        is_in_days = column.kind in durations.KINDS and kind in ("number", *durations.KINDS)
        if column.values is not None and (kind == column.kind or is_in_days):
            if is_in_days and kind == "number":
                message = f"Column {column.name!r} holds times in place of numbers; they count in days."
                self._warn(WarningKind.COLUMN_KIND, column.name, message)
            return self._declared(column, str(kind), column.values)
        if kind in (None, "number") and (plain := self._plain(column, kind)):
            return plain
        distinct = _Distinct(column)
        if column.trained and column.trained.unit and not column.unit:
            return self.parse(distinct.without_unit(column.trained.unit), "number")
        if kind == "date" and column.date_format:
            return self._in_declared_format(column, distinct)
        present = [cell for cell in distinct.cells if not self._marks.is_missing(cell)]
        if kind == "number" and not column.unit and (unit := units.shared_unit(present)):
            message = f"Column {column.name!r} is read as plain numbers, without its unit {unit!r}."
            self._warn(WarningKind.NOTATION, column.name, message)
            return self.parse(distinct.without_unit(unit), kind)
        if kind:
            read = _READERS["duration" if kind in durations.KINDS else kind]
            read = _number_or_flag if kind == "number" else read
            return self._read(column, kind, distinct, {cell: read(cell) for cell in present}, is_known=True)
        return self._infer(column, distinct, present)

    def text(self, column: RawColumn) -> Column:
        distinct = _Distinct(column)
        texts = {cell: as_text(cell) for cell in distinct.cells if cell == cell}  # NaN is a null.
        texts = {cell: text for cell, text in texts.items() if not self._marks.is_missing(cell, among_text=True)}
        categories = sorted(set(texts.values()), key=category_order)
        codes = {category: float(code) for code, category in enumerate(categories)}
        return Column(column.name, "text", distinct.spread({c: codes[text] for c, text in texts.items()}), categories)

    def finish(self, raw: RawColumn, kind: str, values: np.ndarray, utc_offsets: np.ndarray | None = None) -> Column:
        """Return the typed column, without the user's marks for missing values and with the zone of its dates."""
        column = Column(raw.name, kind, self._marks.without_marks(values, kind), zone=raw.zone, unit=raw.unit)
        if utc_offsets is None:
            return column
        if raw.trained and raw.trained.zone == "":  # Each time keeps its own clock, whatever the other rows have.
            return replace(column, values=column.values + np.nan_to_num(utc_offsets))
        if in_one_zone := clocks.with_written_offsets(column, utc_offsets):
            return in_one_zone
        if not raw.trained:
            message = f"Column {raw.name!r} has times of several zones, and is read on the clock of UTC."
            self._warn(WarningKind.TIME_ZONE, raw.name, message)
        return replace(column, zone=clocks.UTC)

    def _declared(self, column: RawColumn, kind: str, values: np.ndarray) -> Column:
        for infinity in (np.inf, -np.inf):
            if (is_infinite := values == infinity).any():
                if not self._marks.is_missing(infinity):
                    self._refuse(where(column.name, column.cells, int(is_infinite.argmax())), infinity, kind)
                values = np.where(is_infinite, np.nan, values)
        return self.finish(column, kind, values)

    def _in_declared_format(self, column: RawColumn, distinct: _Distinct) -> Column:
        days = {}
        for cell in (cell for cell in distinct.cells if not self._marks.is_missing(cell)):
            try:
                days[cell] = dates.in_format(as_text(cell), column.date_format)
            except (ValueError, OverflowError) as error:
                raise InputError(f"{distinct.where(cell)}, which is no date of the declared format.") from error
        return self.finish(column, "date", distinct.spread(days), distinct.utc_offsets())

    def _plain(self, column: RawColumn, kind: str | None) -> Candidates | None:
        candidates, chosen = plain_readings(column.cells, self._marks), self._chosen["number"]
        if not candidates or np.isnan(next(iter(candidates.values()))).all():
            return None
        if (chosen and chosen not in candidates) or "nan" in self._marks.kept:
            return None
        sample = column.cells.iloc[:SAMPLE_CELLS].dropna().unique().tolist()
        if len(sample) <= _FEW_VALUES:  # Then all of them are cheap to find, and may show codes or lists.
            sample = column.cells.dropna().unique()[:SAMPLE_CELLS].tolist()
        sample = [cell for cell in sample if not is_mark(cell)]
        if kind is None and not chosen and could_be_lists(sample):
            return None
        if kind is None:
            self._hint_at_codes(column.name, sample)
        return Candidates(column, "number", {chosen: candidates[chosen]} if chosen else candidates, sample)

    def _hint_at_codes(self, name: str, sample: list[str]) -> None:
        codes = [cell for cell in sample if _CODE.fullmatch(cell) and (cell[0] == "0" or len(sample) <= _FEW_VALUES)]
        if codes:
            doubt = f"Column {name!r} is read as numbers, but has values like {codes[0]!r}; if they are codes, pass "
            self._warn(WarningKind.COLUMN_KIND, name, doubt, Option("categorical", name), ".")

    def _infer(self, column: RawColumn, distinct: _Distinct, present: list[RawValue]) -> Candidates | Column:
        """Give the column the first kind that explains half of its cells. The other cells are then errors."""
        has_only_marks = not present and len(distinct.cells) > 1  # such as None beside blanks
        if has_only_marks or self._marks.kept & set(map(folded, present)):
            return self.text(column)
        texts = [cell for cell in present if isinstance(cell, str)]
        if not self._chosen["number"] and could_be_lists(texts) and not all(map(numbers.looks_numeric, texts)):
            return self.text(column)
        if len(present) >= _FEWEST_MEASUREMENTS and (unit := units.usual_unit(present)):
            if not (others := units.cells_without(present, unit)):
                return self.parse(distinct.without_unit(unit), "number")
            if len(present) > _STRAY_VALUES:
                doubt = f"Column {column.name!r} is read as categories, though many cells are numbers in {unit!r}"
                self._warn(WarningKind.COLUMN_KIND, column.name, f"{doubt}, since {distinct.where(others[0])}.")
        n_present = sum(distinct.counts[cell] for cell in present)
        for kind, read in _READERS.items() if present else [("number", numbers.readings)]:
            readings = {cell: read(cell) for cell in present}
            if 2 * sum(distinct.counts[cell] for cell in present if readings[cell]) >= n_present:
                return self._read(column, kind, distinct, readings, is_known=False)
            if sum(map(bool, readings.values())) > _STRAY_VALUES and kind != "duration":
                message = f"Column {column.name!r} mixes {kind}s and words, and is read as categories."
                self._warn(WarningKind.COLUMN_KIND, column.name, message)
        return self.text(column)

    def _read(
        self, column: RawColumn, kind: str, distinct: _Distinct, readings: dict[RawValue, Readings], is_known: bool
    ) -> Candidates | Column:
        if words := [cell for cell, values in readings.items() if not np.isfinite(next(iter(values.values()), np.nan))]:
            if not (column.trained and column.trained.skips_words):
                self._refuse(distinct.where(words[0]), words[0], kind, None if is_known else column.name)
            message = f"Column {column.name!r} held {kind}s in training, so these count as missing: {first_few(words)}"
            self._warn(WarningKind.COLUMN_KIND, column.name, message)
            for word in words:
                del readings[word]
        if kind in durations.KINDS:
            return self._times(column.name, kind if is_known else None, distinct, readings)
        self._announce_doubts(column.name, kind, distinct, readings)
        option, conventions = ("decimal", ".,") if kind == "number" else ("date_order", ["dmy", "mdy"])
        chosen = self._chosen[kind]
        misfits = {
            c: [cell for cell in readings if c not in readings[cell]] for c in ([chosen] if chosen else conventions)
        }
        if all(misfits.values()):
            nearest = min(misfits, key=lambda convention: len(misfits[convention]))
            raise InputError(
                f"{distinct.where(misfits[nearest][0])}, which does not fit ",
                Option(option, nearest),
                " as the column is otherwise read. Mend it.",
            )
        candidates = {
            convention: distinct.spread({cell: values[convention] for cell, values in readings.items()})
            for convention, misfit in misfits.items()
            if not misfit
        }
        texts = [cell for cell in readings if isinstance(cell, str)]
        is_guess = kind == "number" and not is_known
        if is_guess:
            self._hint_at_codes(column.name, texts[:SAMPLE_CELLS])
        may_be_lists = is_guess and not chosen and could_be_lists(texts)
        utc_offsets = distinct.utc_offsets() if kind == "date" else None
        return Candidates(column, kind, candidates, texts[:SAMPLE_CELLS], may_be_lists, utc_offsets)

    def _times(self, name: str, kind: str | None, distinct: _Distinct, readings: dict[RawValue, Readings]) -> Column:
        if has_fractions := [cell for cell, values in readings.items() if "time" not in values]:
            if kind == "time":
                raise InputError(f"{distinct.where(has_fractions[0])}, where hours and minutes are expected.")
            kind = "duration"
        kind = kind or durations.likely_kind(readings)
        short, long = durations.short_and_long(readings)
        if short and (long or kind == "duration") and not has_fractions:
            fields = "hours and minutes" if kind == "time" else "minutes and seconds"
            doubt = f"Two fields are read as {fields} where {distinct.where(short[0])}"
            self._warn(WarningKind.NOTATION, name, f"{doubt}; to change that, write all three.")
        return Column(name, kind, distinct.spread({cell: values[kind] for cell, values in readings.items()}))

    def _announce_doubts(self, name: str, kind: str, distinct: _Distinct, readings: dict[RawValue, Readings]) -> None:
        if kind == "date" and (short := next(filter(dates.has_short_year, readings), None)):
            message = f"The last number is read as a year from 1969 to 2068 where {distinct.where(short)}."
            self._warn(WarningKind.NOTATION, name, message)
        percents = [cell for cell in readings if "%" in str(cell)]
        if 0 < len(percents) < len(readings):
            self._warn(
                WarningKind.NOTATION, name, f"Only some cells are divided by 100: {distinct.where(percents[0])}."
            )

    def _refuse(self, place: str, cell: RawValue, kind: str, could_be_text: str | None = None) -> NoReturn:
        missing = Message("pass ", Option("missing", as_text(cell)[:60]), " to read it as missing")
        as_categories = Message(", or pass ", Option("categorical", could_be_text), " to read the column as text")
        raise InputError(
            f"{place}, which otherwise holds {kind}s. Mend it, or ",
            missing,
            as_categories if could_be_text else "",
            ".",
        )


def is_value(cell: RawValue) -> bool:
    """Return whether the cell can be a number, a date or a time."""
    return numbers.looks_numeric(cell) or dates.looks_like_date(cell) or bool(durations.readings(cell))
