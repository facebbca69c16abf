"""Give each column its type.

A cell such as 1,234 or 01/02/2024 has a reading under each of two conventions. A column keeps those that explain all
its cells. Where that leaves two, the other columns may decide; where they cannot, the user is asked.
"""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from elmlab.common.errors import InputError
from elmlab.tables.inference.decimal_marks import DecimalEvidence, could_be_lists
from elmlab.tables.inference.one_column import Candidates, ColumnParser, where
from elmlab.tables.options import ReadOptions
from elmlab.tables.raw import RawColumn
from elmlab.tables.table import Column

_MARK_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class Conventions:
    """What a file has shown of its way of writing, which settles a later file of the same kind."""

    decimal: str | None = None
    date_order: str | None = None
    delimiter: str = ""


def _only(conventions: Collection[str]) -> str | None:
    return next(iter(conventions)) if len(conventions) == 1 else None


class ColumnTyper:
    def __init__(self, options: ReadOptions, delimiter: str, warnings: list[str]) -> None:
        self._options, self._warnings, self._parser = options, warnings, ColumnParser(options, warnings)
        self.conventions = Conventions(options.decimal, options.date_order, delimiter)
        self._marks_chosen: set[str] = set()  # for columns that had two readings

    def type_all(
        self, columns: Iterable[tuple[RawColumn, str | None]], presumed: Conventions, need_values: Collection[str]
    ) -> list[Column]:
        """Each column comes with its kind, if that is known. Those in `need_values` are never taken for lists."""
        with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow parses without the GIL.
            parsed = list(pool.map(lambda pair: self._parse(*pair), columns))
        unsettled = [open_column for open_column, _ in parsed]
        self._warnings += [warning for _, warnings in parsed for warning in warnings]
        single = [
            (d, next(iter(d.candidates))) for d in unsettled if isinstance(d, Candidates) and len(d.candidates) == 1
        ]
        delimiter = self.conventions.delimiter
        evidence = DecimalEvidence.of(
            [(mark, d.sample) for d, mark in single if d.kind == "number" and not could_be_lists(d.sample)],
            delimiter,
            # Another kind of file may well have another decimal mark.
            self._options.decimal or (presumed.decimal if presumed.delimiter == delimiter else None),
        )
        orders = {order for open_column, order in single if open_column.kind == "date"}
        date_order = self._options.date_order or (_only(orders) if orders else presumed.date_order)
        self.conventions = replace(self.conventions, date_order=date_order)

        typed = [self._settle(d, evidence, need_values) if isinstance(d, Candidates) else d for d in unsettled]
        decimal = self._options.decimal or evidence.strong or _only(evidence.seen | self._marks_chosen)
        self.conventions = replace(self.conventions, decimal=decimal)
        return typed

    def _parse(self, column: RawColumn, kind: str | None) -> tuple[Candidates | Column, list[str]]:
        """With warnings of its own, so that their order does not depend on the threads."""
        warnings: list[str] = []
        return ColumnParser(self._options, warnings).parse(column, kind), warnings

    def _settle(self, open_column: Candidates, evidence: DecimalEvidence, need_values: Collection[str]) -> Column:
        name, cells = open_column.column.name, open_column.column.cells
        if open_column.may_be_lists and name not in need_values and evidence.likely != ",":
            self._warnings.append(
                f"Column {name!r} looks like lists such as {next(c for c in open_column.sample if ',' in c)!r}, and is read "
                "as categories; --decimal ',' reads it as numbers."
            )
            return self._parser.text(open_column.column)
        if open_column.kind == "number" and len(evidence.seen) > 1 and list(open_column.candidates) == [","]:
            self._warnings.append(
                f"Column {name!r} is read with a decimal comma, though others have a point; if it holds no numbers, "
                f"pass --categorical {name!r}."
            )
        first, *others = open_column.candidates.values()
        has_two_readings = others and others[0] is not first
        differing = np.flatnonzero(np.abs(first - others[0]) > 0) if has_two_readings else np.empty(0, int)
        if not len(differing):
            return self._parser.finish(name, open_column.kind, first)
        place = where(name, cells, differing[0])
        if open_column.kind == "date":
            convention, advice = self.conventions.date_order, "--date-order 'dmy' or --date-order 'mdy'"
        else:
            convention = self._decimal_mark(open_column, cells.iloc[differing[0]], evidence, place)
            advice = "--decimal '.' or --decimal ','"
        if not convention:
            raise InputError(f"{place}, which can be read in two ways; settle it with {advice}.")
        return self._parser.finish(name, open_column.kind, open_column.candidates[convention])

    def _decimal_mark(self, open_column: Candidates, cell: str, evidence: DecimalEvidence, place: str) -> str | None:
        decimal, is_doubtful = evidence.mark_for(cell)
        if not (evidence.seen or evidence.presumed or evidence.delimiter == ","):
            # 950 beside 1.200 suggests thousands.
            as_point, as_comma = open_column.candidates["."], open_column.candidates[","]
            is_doubtful |= bool(((as_point == as_comma) & (np.abs(as_point) >= 100)).any())
        self._marks_chosen.update(filter(None, [decimal]))
        if decimal and is_doubtful:
            mark, other = "," if "," in cell else ".", "." if decimal == "," else ","
            role = "decimal" if mark == decimal else "thousands"
            self._warnings.append(
                f"The {_MARK_NAMES[mark]} is read as a {role} mark where {place}; --decimal '{other}' changes that."
            )
        return decimal
