"""Give each column of a table its type.

A cell such as 1,234 or 01/02/2024 has a reading under each of two conventions. A column keeps those that explain all
its cells. Where that leaves two, the other columns may decide; where they cannot, the user is asked.
"""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from elmlab.common.errors import InputError
from elmlab.common.messages import DataWarning, Message, Option, WarningKind
from elmlab.common.records import stored
from elmlab.tables.inference.decimal_marks import DecimalEvidence, could_be_lists
from elmlab.tables.inference.missing import MissingMarks
from elmlab.tables.inference.one_column import Candidates, ColumnParser, where
from elmlab.tables.options import ReadOptions
from elmlab.tables.raw import RawColumn, RawTable
from elmlab.tables.table import Column

_MARK_NAMES = {".": "point", ",": "comma"}
_ROWS_FOR_THREADS = 10_000  # Fewer are parsed before the threads have started.


@stored
@dataclass(frozen=True)
class Conventions:
    """Conventions are the ways of writing that a file has shown. They settle a later file of the same kind."""

    decimal: str | None = None
    date_order: str | None = None
    delimiter: str = ""


class WantedColumn(NamedTuple):
    raw: RawColumn
    kind: str | None  # None is inferred.


def _only(conventions: Collection[str]) -> str | None:
    return next(iter(conventions)) if len(conventions) == 1 else None


class ColumnTyper:
    """A typer gives a table's columns their types, and lets the clear columns settle the ambiguous ones.

    With `falls_back_to_text`, a column that would be refused becomes text, and the cause becomes a warning.
    """

    def __init__(self, options: ReadOptions, table: RawTable, falls_back_to_text: bool) -> None:
        self._options = options
        self._marks = MissingMarks(options)
        self.warnings: list[DataWarning] = []
        self._falls_back_to_text, self._is_frame = falls_back_to_text, not table.is_file
        self.conventions = Conventions(options.decimal, options.date_order, table.delimiter)
        self._marks_chosen: set[str] = set()  # for columns that had two readings

    def type_all(
        self, wanted: Sequence[WantedColumn], presumed: Conventions, need_values: Collection[str]
    ) -> list[Column]:
        """Return the typed columns. Those in `need_values` are never taken for lists."""
        with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow parses without the GIL.
            is_long = wanted and len(wanted[0].raw.cells) >= _ROWS_FOR_THREADS
            parsed = list((pool.map if is_long else map)(self._parse, wanted))
        columns = [column for column, _ in parsed]
        self.warnings += [warning for _, warnings in parsed for warning in warnings]
        proofs = [(c, next(iter(c.values))) for c in columns if isinstance(c, Candidates) and len(c.values) == 1]
        delimiter = self.conventions.delimiter
        marks = [(mark, c.sample) for c, mark in proofs if c.kind == "number" and not could_be_lists(c.sample)]
        is_like_csv = self._is_frame and "," not in dict(marks)  # The strings of a DataFrame mostly come from one.
        evidence = DecimalEvidence.of(
            marks,
            "," if is_like_csv else delimiter,
            # Another kind of file may well have another decimal mark.
            self._options.decimal or (presumed.decimal if presumed.delimiter == delimiter else None),
        )
        orders = {order for column, order in proofs if column.kind == "date"}
        date_order = self._options.date_order or (_only(orders) if orders else presumed.date_order)
        self.conventions = replace(self.conventions, date_order=date_order)
        typed = []
        for own, column in zip(wanted, columns, strict=True):
            try:
                typed.append(self._settle(column, evidence, need_values) if isinstance(column, Candidates) else column)
            except InputError as error:
                text, warning = self._as_text_instead(own, error)
                typed.append(text)
                self.warnings.append(warning)
        decimal = self._options.decimal or evidence.strong or _only(evidence.seen | self._marks_chosen)
        self.conventions = replace(self.conventions, decimal=decimal)
        return typed

    def _new_parser(self) -> ColumnParser:
        return ColumnParser(self._options, self._marks)

    def _warn(self, kind: WarningKind, name: str, *parts: str | Option) -> None:
        self.warnings.append(DataWarning(kind, Message(*parts), name))

    def _parse(self, wanted: WantedColumn) -> tuple[Candidates | Column, list[DataWarning]]:
        """Return the column with warnings of its own, so that their order does not depend on the threads."""
        parser = self._new_parser()
        try:
            return parser.parse(*wanted), parser.warnings
        except InputError as error:
            text, warning = self._as_text_instead(wanted, error)
            return text, [*parser.warnings, warning]

    def _as_text_instead(self, wanted: WantedColumn, error: InputError) -> tuple[Column, DataWarning]:
        if not self._falls_back_to_text or wanted.kind not in (None, "text"):
            raise error
        name = wanted.raw.name
        message = Message(f"Column {name!r} is used as text, since ", error.message)
        return self._new_parser().text(wanted.raw), DataWarning(WarningKind.COLUMN_KIND, message, name)

    def _settle(self, candidates: Candidates, evidence: DecimalEvidence, need_values: Collection[str]) -> Column:
        raw, kind, name = candidates.column, candidates.kind, candidates.column.name
        if candidates.may_be_lists and name not in need_values and evidence.likely != ",":
            example = next(cell for cell in candidates.sample if "," in cell)
            doubt = f"Column {name!r} looks like lists such as {example!r}, and is read as categories; "
            self._warn(WarningKind.COLUMN_KIND, name, doubt, Option("decimal", ","), " reads it as numbers.")
            return self._new_parser().text(raw)
        if kind == "number" and len(evidence.seen) > 1 and list(candidates.values) == [","]:
            doubt = f"Column {name!r} is read with a decimal comma, though others have a point; "
            advice = Message("if it holds no numbers, pass ", Option("categorical", name), ".")
            self._warn(WarningKind.NOTATION, name, doubt, advice)
        values, *others = candidates.values.values()
        if others and others[0] is not values and len(differing := np.flatnonzero(np.abs(values - others[0]) > 0)):
            values = candidates.values[self._convention(candidates, int(differing[0]), evidence)]
        parser = self._new_parser()
        column = parser.finish(raw, kind, values, candidates.utc_offsets)
        self.warnings += parser.warnings
        return column

    def _convention(self, candidates: Candidates, row: int, evidence: DecimalEvidence) -> str:
        """Choose between two conventions that read the cell in `row` differently."""
        place = where(candidates.column.name, candidates.column.cells, row)
        if candidates.kind == "date":
            convention, choices = self.conventions.date_order, [Option("date_order", o) for o in ("dmy", "mdy")]
        else:
            convention = self._decimal_mark(candidates, candidates.column.cells.iloc[row], evidence, place)
            choices = [Option("decimal", mark) for mark in ".,"]
        if not convention:
            raise InputError(
                f"{place}, which can be read in two ways; settle it with ", choices[0], " or ", choices[1], "."
            )
        return convention

    def _decimal_mark(self, candidates: Candidates, cell: str, evidence: DecimalEvidence, place: str) -> str | None:
        decimal, is_doubtful = evidence.mark_for(cell)
        if not (evidence.seen or evidence.presumed or self.conventions.delimiter == ","):
            # 950 beside 1.200 suggests thousands.
            as_point, as_comma = candidates.values["."], candidates.values[","]
            is_doubtful |= bool(((as_point == as_comma) & (np.abs(as_point) >= 100)).any())
        self._marks_chosen.update(filter(None, [decimal]))
        if decimal and is_doubtful:
            mark, other = "," if "," in cell else ".", "." if decimal == "," else ","
            role = "decimal" if mark == decimal else "thousands"
            doubt = f"The {_MARK_NAMES[mark]} is read as a {role} mark where {place}; "
            self._warn(WarningKind.NOTATION, candidates.column.name, doubt, Option("decimal", other), " changes that.")
        return decimal
