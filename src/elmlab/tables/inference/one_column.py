"""Parse one column by itself. Where its cells allow two conventions, `across_columns.py` decides.

A convention is a decimal separator for numbers, and an order of day and month for dates.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from elmlab.common.errors import InputError, first_few
from elmlab.common.messages import DROP, DataWarning, Message, Option, WarningKind
from elmlab.tables import clocks
from elmlab.tables.cells import dates, durations, numbers, units
from elmlab.tables.cells.text import RawValue, as_text, category_order, folded, is_missing_token
from elmlab.tables.inference.decimal_separators import could_be_lists
from elmlab.tables.inference.missing import MissingTokens
from elmlab.tables.inference.plain_numbers import SAMPLE_CELLS, plain_readings
from elmlab.tables.options import ReadOptions
from elmlab.tables.raw import RawColumn
from elmlab.tables.table import Column

Readings = dict[str, float]  # a cell's value under each convention that can explain it

# For each kind that has conventions: the option that chooses one, and its choices.
CONVENTION_OPTIONS = {"number": ("decimal", (".", ",")), "date": ("date_order", dates.ORDERS)}

_CODE = re.compile(r"0\d+|\d+[eE]\d+")  # Read as a number, it loses its zeros, or becomes another code.
_FEW_VALUES = 50  # A column with no more distinct cells may hold codes or lists.
_STRAY_VALUES = 10  # More of them among words are worth a warning.
_FEWEST_MEASUREMENTS = 3  # Two values, such as 2WD and 4WD, come to the same as categories.
_SHOWN_LETTERS = 60  # of a cell, in a message of one line


def _number_or_flag(cell: RawValue) -> Readings:
    """Read a number, or true and false as 1 and 0, since another program may have saved 1 as TRUE."""
    return numbers.readings(numbers.FLAGS.get(folded(cell), cell))


_Reader = Callable[[RawValue], Readings]
# Inference tries them in this order, since a sheet's durations are also numbers, and times of day are also dates.
_READERS_TO_TRY: dict[str, _Reader] = {
    "duration": durations.readings,
    "number": numbers.readings,
    "date": dates.readings,
}
_READERS_OF_KNOWN_KINDS: dict[str, _Reader] = {
    "time": durations.readings,
    "duration": durations.readings,
    "number": _number_or_flag,
    "date": dates.readings,
}


def is_value(cell: RawValue) -> bool:
    """Return whether the cell can be a number, a date or a time."""
    return numbers.looks_numeric(cell) or dates.looks_like_date(cell) or bool(durations.readings(cell))


@dataclass(frozen=True)
class Candidates:
    """Candidates are a column's numbers or dates under each convention that fits all its cells."""

    column: RawColumn
    kind: str
    values: dict[str, np.ndarray]
    sample: list[str]  # some distinct cells
    may_be_lists: bool = False
    utc_offsets: np.ndarray | None = None  # of dates, in days


def _as_raw(value: Any) -> RawValue:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str | float) else str(value)  # Long identifiers keep their digits.


def where(column: RawColumn, position: int) -> str:
    """Describe a cell for a message, as in "line 3 has 'x' in column 'age'"."""
    lines = column.cells.index
    cell = as_text(_as_raw(column.cells.iloc[position]))[:_SHOWN_LETTERS]
    return f"{lines.name or 'line'} {lines[position]} has {cell!r} in column {column.name!r}"


def _misfit_error(location: str, cell: RawValue, kind: str, could_be_text: str | None = None) -> InputError:
    """Return the error for a word among values. `could_be_text` names the column, if its kind was only inferred."""
    advice = [Message("pass ", Option("missing", as_text(cell)[:_SHOWN_LETTERS]), " to read it as missing")]
    if could_be_text:
        advice.append(Message(", or pass ", Option("categorical", could_be_text), " to read the column as text"))
    return InputError(f"{location}, which otherwise holds {kind}s. Mend it, or ", *advice, ".")


def _has_finite_value(readings: Readings) -> bool:
    return bool(readings) and math.isfinite(next(iter(readings.values())))


class _Distinct:
    """This class holds a column's distinct cells, so that each is read once."""

    def __init__(self, column: RawColumn) -> None:
        self.column = column
        self._codes, uniques = pd.factorize(column.cells)  # The code of a null is -1.
        self.cells = [_as_raw(cell) for cell in uniques.tolist()]
        counts = np.bincount(self._codes[self._codes >= 0])
        self.counts = dict(zip(self.cells, counts.tolist(), strict=True))

    def where(self, cell: RawValue) -> str:
        """Describe the first row that has the cell."""
        has_cell = self._codes == self.cells.index(cell)
        return where(self.column, int(has_cell.argmax()))

    def spread(self, values: dict[RawValue, float]) -> np.ndarray:
        """Give every row the value of its cell. A null, or a cell with no value, gets NaN."""
        by_code = [values.get(cell, np.nan) for cell in self.cells]
        return np.array([*by_code, np.nan], float)[self._codes]

    def without_unit(self, unit: str) -> RawColumn:
        by_code = [units.without_unit(cell, unit) for cell in self.cells]
        cells = pd.Series(np.array([*by_code, ""], object)[self._codes], self.column.cells.index, dtype=object)
        return RawColumn(self.column.name, cells, unit=unit, trained=self.column.trained)

    def utc_offsets(self) -> np.ndarray:
        return self.spread({cell: dates.utc_offset(cell) for cell in self.cells})


class ColumnParser:
    """A parser reads one column, and collects in `warnings` what is doubtful about it."""

    def __init__(self, options: ReadOptions, tokens: MissingTokens) -> None:
        self._tokens = tokens
        self._chosen = {"number": options.decimal, "date": options.date_order}  # the user's conventions
        self.warnings: list[DataWarning] = []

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
                self._warn(WarningKind.COLUMN_KIND, column, message)
            return self._from_typed_values(column, str(kind), column.values)

        if kind in (None, "number"):
            candidates = self._from_plain_numbers(column, is_known=kind is not None)
            if candidates:
                return candidates
        return self._from_distinct_cells(_Distinct(column), kind)

    def text(self, column: RawColumn) -> Column:
        """Read the column as categories."""
        distinct = _Distinct(column)
        texts = {}
        for cell in distinct.cells:
            is_nan = isinstance(cell, float) and math.isnan(cell)
            if not is_nan and not self._tokens.is_missing(cell, among_text=True):
                texts[cell] = as_text(cell)

        categories = sorted(set(texts.values()), key=category_order)
        codes = {category: float(code) for code, category in enumerate(categories)}
        values = distinct.spread({cell: codes[text] for cell, text in texts.items()})
        return Column(column.name, "text", values, categories)

    def finish(self, raw: RawColumn, kind: str, values: np.ndarray, utc_offsets: np.ndarray | None = None) -> Column:
        """Return the typed column, with NaN for the user's missing tokens and with the zone of its dates."""
        column = Column(raw.name, kind, self._tokens.as_nan(values, kind), zone=raw.zone, unit=raw.unit)
        if utc_offsets is None:
            return column
        if raw.trained and raw.trained.zone == "":  # Each time keeps its own clock, whatever the other rows have.
            return replace(column, values=column.values + np.nan_to_num(utc_offsets))

        in_one_zone = clocks.with_written_offsets(column, utc_offsets)
        if in_one_zone:
            return in_one_zone
        if not raw.trained:
            message = f"Column {raw.name!r} has times of several zones, and is read on the clock of UTC."
            self._warn(WarningKind.TIME_ZONE, raw, message)
        return replace(column, zone=clocks.UTC)

    def _warn(self, kind: WarningKind, column: RawColumn, message: str) -> None:
        self.warnings.append(DataWarning(kind, message, column.name))

    def _from_typed_values(self, column: RawColumn, kind: str, values: np.ndarray) -> Column:
        """Take the values that the format has typed, of which only an infinity can be wrong."""
        for infinity in (np.inf, -np.inf):
            is_infinite = values == infinity
            if not is_infinite.any():
                continue
            if not self._tokens.is_missing(infinity):
                raise _misfit_error(where(column, int(is_infinite.argmax())), infinity, kind)
            values = np.where(is_infinite, np.nan, values)
        return self.finish(column, kind, values)

    def _from_plain_numbers(self, column: RawColumn, is_known: bool) -> Candidates | None:
        """Read the column through Arrow, or return None if it needs a closer look."""
        values = plain_readings(column.cells, self._tokens)
        if not values or np.isnan(next(iter(values.values()))).all():
            return None
        if "nan" in self._tokens.kept:  # Arrow has read it as missing.
            return None
        chosen = self._chosen["number"]
        if chosen:
            if chosen not in values:
                return None
            values = {chosen: values[chosen]}

        sample = column.cells.iloc[:SAMPLE_CELLS].dropna().unique().tolist()
        if len(sample) <= _FEW_VALUES:  # Then all of them are cheap to find, and may show codes or lists.
            sample = column.cells.dropna().unique()[:SAMPLE_CELLS].tolist()
        sample = [cell for cell in sample if not is_missing_token(cell)]
        if not is_known:
            if not chosen and could_be_lists(sample):
                return None
            self._warn_of_codes(column, sample)
        return Candidates(column, "number", values, sample)

    def _from_distinct_cells(self, distinct: _Distinct, kind: str | None) -> Candidates | Column:
        column = distinct.column
        if column.trained and column.trained.unit and not column.unit:
            return self.parse(distinct.without_unit(column.trained.unit), "number")

        present = [cell for cell in distinct.cells if not self._tokens.is_missing(cell)]
        if kind is None:
            return self._infer(distinct, present)
        if kind == "date" and column.date_format:
            return self._in_declared_format(distinct, present)
        if kind == "number" and not column.unit:
            unit = units.shared_unit(present)
            if unit:
                message = f"Column {column.name!r} is read as plain numbers, without its unit {unit!r}."
                self._warn(WarningKind.NOTATION, column, message)
                return self.parse(distinct.without_unit(unit), kind)

        read = _READERS_OF_KNOWN_KINDS[kind]
        return self._from_readings(distinct, kind, {cell: read(cell) for cell in present}, is_known=True)

    def _in_declared_format(self, distinct: _Distinct, present: list[RawValue]) -> Column:
        days = {}
        for cell in present:
            try:
                days[cell] = dates.in_format(as_text(cell), distinct.column.date_format)
            except (ValueError, OverflowError) as error:
                raise InputError(f"{distinct.where(cell)}, which is no date of the declared format.") from error
        return self.finish(distinct.column, "date", distinct.spread(days), distinct.utc_offsets())

    def _is_plainly_text(self, distinct: _Distinct, present: list[RawValue]) -> bool:
        has_only_tokens = not present and len(distinct.cells) > 1  # such as None beside blanks
        has_kept_token = any(folded(cell) in self._tokens.kept for cell in present)
        if has_only_tokens or has_kept_token:
            return True
        texts = [cell for cell in present if isinstance(cell, str)]
        are_lists = not self._chosen["number"] and could_be_lists(texts)
        return are_lists and not all(numbers.looks_numeric(text) for text in texts)

    def _infer(self, distinct: _Distinct, present: list[RawValue]) -> Candidates | Column:
        """Give the column the first kind that explains half of its cells. The other cells are then errors."""
        column = distinct.column
        if self._is_plainly_text(distinct, present):
            return self.text(column)
        if not present:
            return self._from_readings(distinct, "number", {}, is_known=False)

        unit = units.usual_unit(present) if len(present) >= _FEWEST_MEASUREMENTS else ""
        if unit:
            others = units.cells_without(present, unit)
            if not others:
                return self.parse(distinct.without_unit(unit), "number")
            if len(present) > _STRAY_VALUES:
                doubt = f"Column {column.name!r} is read as categories, though many cells are numbers in {unit!r}"
                self._warn(WarningKind.COLUMN_KIND, column, f"{doubt}, since {distinct.where(others[0])}.")

        n_rows = sum(distinct.counts[cell] for cell in present)
        for kind, read in _READERS_TO_TRY.items():
            readings = {cell: read(cell) for cell in present}
            explained = [cell for cell in present if readings[cell]]
            if 2 * sum(distinct.counts[cell] for cell in explained) >= n_rows:
                return self._from_readings(distinct, kind, readings, is_known=False)
            if len(set(explained)) > _STRAY_VALUES and kind != "duration":
                message = f"Column {column.name!r} mixes {kind}s and words, and is read as categories."
                self._warn(WarningKind.COLUMN_KIND, column, message)
        return self.text(column)

    def _from_readings(
        self, distinct: _Distinct, kind: str, readings: dict[RawValue, Readings], is_known: bool
    ) -> Candidates | Column:
        """Build the column from each present cell's readings. `is_known` says that the kind was not inferred."""
        column = distinct.column
        readings = self._without_words(distinct, kind, readings, is_known)
        if kind in durations.KINDS:
            return self._times(distinct, kind if is_known else None, readings)

        self._warn_of_notation(distinct, kind, readings)
        values = {
            convention: distinct.spread({cell: reading[convention] for cell, reading in readings.items()})
            for convention in self._fitting_conventions(distinct, kind, readings)
        }
        texts = [cell for cell in readings if isinstance(cell, str)]
        sample = texts[:SAMPLE_CELLS]
        if kind == "date":
            return Candidates(column, kind, values, sample, utc_offsets=distinct.utc_offsets())
        if is_known:
            return Candidates(column, kind, values, sample)
        self._warn_of_codes(column, sample)
        return Candidates(column, kind, values, sample, may_be_lists=not self._chosen[kind] and could_be_lists(texts))

    def _without_words(
        self, distinct: _Distinct, kind: str, readings: dict[RawValue, Readings], is_known: bool
    ) -> dict[RawValue, Readings]:
        """Refuse cells that have no finite value, or leave them out where the model takes them for missing."""
        column = distinct.column
        words = [cell for cell, reading in readings.items() if not _has_finite_value(reading)]
        if not words:
            return readings
        if not (column.trained and column.trained.skips_words):
            could_be_text = None if is_known else column.name
            raise _misfit_error(distinct.where(words[0]), words[0], kind, could_be_text)

        message = f"Column {column.name!r} held {kind}s in training, so these count as missing: {first_few(words)}"
        self._warn(WarningKind.COLUMN_KIND, column, message)
        return {cell: reading for cell, reading in readings.items() if _has_finite_value(reading)}

    def _fitting_conventions(self, distinct: _Distinct, kind: str, readings: dict[RawValue, Readings]) -> list[str]:
        """Return the conventions that explain every cell, of which there must be one."""
        option, choices = CONVENTION_OPTIONS[kind]
        chosen = self._chosen[kind]
        conventions = [chosen] if chosen else choices
        misfits = {
            convention: [cell for cell, reading in readings.items() if convention not in reading]
            for convention in conventions
        }
        fitting = [convention for convention in conventions if not misfits[convention]]
        if fitting:
            return fitting

        nearest = min(conventions, key=lambda convention: len(misfits[convention]))
        raise InputError(
            f"{distinct.where(misfits[nearest][0])}, which does not fit ",
            Option(option, nearest),
            " as the column is otherwise read. Mend it.",
        )

    def _times(self, distinct: _Distinct, kind: str | None, readings: dict[RawValue, Readings]) -> Column:
        """Return the column as times or as durations. Unless `kind` says which, the cells decide."""
        with_fractions = [cell for cell, reading in readings.items() if "time" not in reading]
        if with_fractions:
            if kind == "time":
                raise InputError(f"{distinct.where(with_fractions[0])}, where hours and minutes are expected.")
            kind = "duration"
        kind = kind or durations.likely_kind(readings)

        short, long = durations.short_and_long(readings)
        if short and (long or kind == "duration") and not with_fractions:
            fields = "hours and minutes" if kind == "time" else "minutes and seconds"
            doubt = f"Two fields are read as {fields} where {distinct.where(short[0])}"
            self._warn(WarningKind.NOTATION, distinct.column, f"{doubt}; to change that, write all three.")

        values = distinct.spread({cell: reading[kind] for cell, reading in readings.items()})
        return Column(distinct.column.name, kind, values)

    def _warn_of_codes(self, column: RawColumn, sample: list[str]) -> None:
        # Among many values, one such as 4E2 is a number.
        has_few_values = len(sample) <= _FEW_VALUES
        codes = [cell for cell in sample if _CODE.fullmatch(cell) and (cell.startswith("0") or has_few_values)]
        if codes:
            message = Message(
                f"Column {column.name!r} is read as numbers, but has values like {codes[0]!r}; ",
                "if they are codes, pass ",
                Option("categorical", column.name),
                ".",
            )
            self._warn(WarningKind.COLUMN_KIND, column, message)

    def _warn_of_notation(self, distinct: _Distinct, kind: str, readings: dict[RawValue, Readings]) -> None:
        if kind == "date":
            for cell in readings:
                if dates.has_short_year(cell):
                    message = f"The last number is read as a year from 1969 to 2068 where {distinct.where(cell)}."
                    self._warn(WarningKind.NOTATION, distinct.column, message)
                    break

        percentages = [cell for cell in readings if "%" in str(cell)]
        if 0 < len(percentages) < len(readings):
            message = f"Only some cells are divided by 100: {distinct.where(percentages[0])}."
            self._warn(WarningKind.NOTATION, distinct.column, message)
