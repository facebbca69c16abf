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
from elmlab.tables.inference.decimal_separators import DecimalEvidence, Proof, could_be_lists
from elmlab.tables.inference.missing import MissingTokens
from elmlab.tables.inference.one_column import CONVENTION_OPTIONS, Candidates, ColumnParser, where
from elmlab.tables.inference.plain_numbers import OTHER_SEPARATOR
from elmlab.tables.options import ReadOptions
from elmlab.tables.raw import RawColumn, RawTable
from elmlab.tables.table import Column

_SEPARATOR_NAMES = {".": "point", ",": "comma"}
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
    """Return the convention if there is exactly one."""
    return next(iter(conventions)) if len(conventions) == 1 else None


def _first_differing_row(candidates: Candidates) -> int | None:
    """Return the first row that two conventions read differently, or None if the choice does not matter."""
    if len(candidates.values) == 1:
        return None
    one, other = candidates.values.values()
    if one is other:
        return None
    differs = np.abs(one - other) > 0  # It is false for missing values.
    return int(differs.argmax()) if differs.any() else None


def _has_plain_hundreds(candidates: Candidates) -> bool:
    """Return whether a number such as 950 has no separator, which suggests that 1.200 beside it is in thousands."""
    with_point = candidates.values["."]
    has_no_separator = with_point == candidates.values[","]
    return bool((has_no_separator & (np.abs(with_point) >= 100)).any())


class ColumnTyper:
    """A typer gives a table's columns their types, and lets the clear columns settle the ambiguous ones.

    With `falls_back_to_text`, a column that would be refused becomes text, and the cause becomes a warning.
    After `type_all`, it has the table's `conventions`, and `warnings` about its columns.
    """

    def __init__(self, options: ReadOptions, table: RawTable, falls_back_to_text: bool) -> None:
        self._options = options
        self._tokens = MissingTokens(options)
        self._falls_back_to_text = falls_back_to_text
        self._is_frame = not table.is_file
        self._chosen_separators: set[str] = set()  # for columns that had two readings
        self.conventions = Conventions(options.decimal, options.date_order, table.delimiter)
        self.warnings: list[DataWarning] = []

    def type_all(
        self, wanted: Sequence[WantedColumn], presumed: Conventions, need_values: Collection[str]
    ) -> list[Column]:
        """Return the typed columns. Those in `need_values` are never taken for lists."""
        parsed = self._parse_all(wanted)
        unsettled = [column for column in parsed if isinstance(column, Candidates)]
        evidence = self._decimal_evidence(unsettled, presumed)
        self.conventions = replace(self.conventions, date_order=self._date_order(unsettled, presumed))

        typed = []
        for wanted_column, column in zip(wanted, parsed, strict=True):
            if isinstance(column, Candidates):
                try:
                    column = self._settle(column, evidence, need_values)
                except InputError as error:
                    column, warning = self._as_text_instead(wanted_column, error)
                    self.warnings.append(warning)
            typed.append(column)

        decimal = self._options.decimal or evidence.strong or _only(evidence.seen | self._chosen_separators)
        self.conventions = replace(self.conventions, decimal=decimal)
        return typed

    def _new_parser(self) -> ColumnParser:
        return ColumnParser(self._options, self._tokens)

    def _warn(self, kind: WarningKind, name: str, *parts: str | Option) -> None:
        self.warnings.append(DataWarning(kind, Message(*parts), name))

    def _parse_all(self, wanted: Sequence[WantedColumn]) -> list[Candidates | Column]:
        if wanted and len(wanted[0].raw.cells) >= _ROWS_FOR_THREADS:
            with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow parses without the GIL.
                results = list(pool.map(self._parse, wanted))
        else:
            results = [self._parse(column) for column in wanted]

        for _, warnings in results:
            self.warnings += warnings
        return [column for column, _ in results]

    def _parse(self, wanted: WantedColumn) -> tuple[Candidates | Column, list[DataWarning]]:
        """Return the column with its warnings, so that their order does not depend on the threads."""
        parser = self._new_parser()
        try:
            return parser.parse(wanted.raw, wanted.kind), parser.warnings
        except InputError as error:
            text, warning = self._as_text_instead(wanted, error)
            return text, [*parser.warnings, warning]

    def _as_text_instead(self, wanted: WantedColumn, error: InputError) -> tuple[Column, DataWarning]:
        """Return the column as text and the error as a warning, or raise the error if text will not do."""
        if not self._falls_back_to_text or wanted.kind not in (None, "text"):
            raise error
        name = wanted.raw.name
        message = Message(f"Column {name!r} is used as text, since ", error.message)
        return self._new_parser().text(wanted.raw), DataWarning(WarningKind.COLUMN_KIND, message, name)

    def _decimal_evidence(self, columns: list[Candidates], presumed: Conventions) -> DecimalEvidence:
        proofs = []
        for column in columns:
            separator = _only(column.values)
            if column.kind == "number" and separator and not could_be_lists(column.sample):
                proofs.append(Proof(separator, column.sample))

        delimiter = self.conventions.delimiter
        # Another kind of file may well have another decimal separator.
        earlier = presumed.decimal if presumed.delimiter == delimiter else None
        if self._is_frame and all(proof.separator == "." for proof in proofs):
            delimiter = ","  # The strings of a DataFrame mostly come from a CSV file.
        return DecimalEvidence.of(proofs, delimiter, presumed=self._options.decimal or earlier)

    def _date_order(self, columns: list[Candidates], presumed: Conventions) -> str | None:
        """Return the user's order, or else the one that the clear columns agree on, or else the earlier table's."""
        if self._options.date_order:
            return self._options.date_order
        proven: set[str] = set()
        for column in columns:
            if column.kind == "date" and len(column.values) == 1:
                proven.update(column.values)
        return _only(proven) if proven else presumed.date_order

    def _settle(self, candidates: Candidates, evidence: DecimalEvidence, need_values: Collection[str]) -> Column:
        name = candidates.column.name
        parser = self._new_parser()
        if candidates.may_be_lists and name not in need_values and evidence.likely != ",":
            example = next(cell for cell in candidates.sample if "," in cell)
            doubt = f"Column {name!r} looks like lists such as {example!r}, and is read as categories; "
            self._warn(WarningKind.COLUMN_KIND, name, doubt, Option("decimal", ","), " reads it as numbers.")
            return parser.text(candidates.column)

        if candidates.kind == "number" and len(evidence.seen) > 1 and _only(candidates.values) == ",":
            doubt = f"Column {name!r} is read with a decimal comma, though others have a point; "
            advice = Message("if it holds no numbers, pass ", Option("categorical", name), ".")
            self._warn(WarningKind.NOTATION, name, doubt, advice)

        row = _first_differing_row(candidates)
        if row is None:
            values = next(iter(candidates.values.values()))
        else:
            values = candidates.values[self._convention(candidates, row, evidence)]
        column = parser.finish(candidates.column, candidates.kind, values, candidates.utc_offsets)
        self.warnings += parser.warnings
        return column

    def _convention(self, candidates: Candidates, row: int, evidence: DecimalEvidence) -> str:
        """Choose between two conventions that read the cell in `row` differently."""
        if candidates.kind == "date":
            convention = self.conventions.date_order
        else:
            convention = self._decimal_separator(candidates, row, evidence)
        if convention:
            return convention

        option, (one, other) = CONVENTION_OPTIONS[candidates.kind]
        raise InputError(
            f"{where(candidates.column, row)}, which can be read in two ways; settle it with ",
            Option(option, one),
            " or ",
            Option(option, other),
            ".",
        )

    def _decimal_separator(self, candidates: Candidates, row: int, evidence: DecimalEvidence) -> str | None:
        cell = candidates.column.cells.iloc[row]
        decimal, is_doubtful = evidence.verdict(cell)
        if not decimal:
            return None
        self._chosen_separators.add(decimal)

        has_evidence = evidence.seen or evidence.presumed or self.conventions.delimiter == ","
        if is_doubtful or (not has_evidence and _has_plain_hundreds(candidates)):
            separator = "," if "," in cell else "."
            role = "decimal" if separator == decimal else "thousands"
            doubt = (
                f"The {_SEPARATOR_NAMES[separator]} is read as a {role} mark where {where(candidates.column, row)}; "
            )
            advice = Option("decimal", OTHER_SEPARATOR[decimal])
            self._warn(WarningKind.NOTATION, candidates.column.name, doubt, advice, " changes that.")
        return decimal
