"""Define a report's table, and render it as CSV and Markdown. Every text is escaped here, whoever wrote it."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from elmlab.common.csv_files import guard

MISSING = "\N{EN DASH}"
BETTER, WORSE = "+", "\N{MINUS SIGN}"
PLUS_MINUS = "\N{PLUS-MINUS SIGN}"
_MARK_WORDS = {BETTER: "better", WORSE: "worse", "": ""}
_MOST_SPREADS_IN_LINE = 5  # With more such columns, each standard deviation goes under its mean.
_MOST_METHODS_IN_LINE = 9


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # A number's full precision, for the CSV.
    bold: bool = False
    star: bool = False
    spread: float | None = None  # a standard deviation
    spread_text: str = ""
    mark: str = ""  # BETTER or WORSE than a reference
    label: str = ""  # for the CSV, in place of the text

    @property
    def plain(self) -> str:
        spread = self.spread_text and f"{PLUS_MINUS} {self.spread_text}"
        return " ".join(filter(None, [self.text + ("*" if self.star else ""), spread, self.mark]))


UNDEFINED = Cell("undefined", math.nan)


def _with_trailing_zeros(value: float, digits: int) -> str:
    """Return the format for so many significant digits. Unlike "g", it keeps zeros and writes large numbers out."""
    exponent = math.floor(math.log10(abs(value)))
    if -5 < exponent < 8:
        return f".{max(0, digits - 1 - exponent)}f"
    return f".{digits - 1}e"


def number(value: Any, spec: str = ".4g", bold: bool = False, star: bool = False) -> Cell:
    if value is None or math.isnan(value):
        return Cell(MISSING, math.nan)
    if spec.endswith("g") and value and math.isfinite(value):
        spec = _with_trailing_zeros(value, digits=int(spec[1:-1]))
    return Cell(format(value, spec), float(value), bool(bold), bool(star))


@dataclass(frozen=True)
class Score:
    """A method's test score on one data set, over the runs that all methods completed."""

    mean: float | None  # None without such runs, and NaN if the metric is undefined in any
    spread: float | None = None  # the standard deviation, given two runs
    mark: str = ""  # BETTER or WORSE than the reference

    @classmethod
    def of(cls, scores: object, mark: str = "") -> "Score":
        values = np.asarray(scores, dtype=float).ravel()
        if not values.size:
            return cls(None, mark=mark)
        if np.isnan(values).any():
            return cls(math.nan, mark=mark)
        spread = float(values.std(ddof=1)) if values.size > 1 else None
        return cls(float(values.mean()), spread, mark)

    def cell(self, bold: bool = False) -> Cell:
        """Return the mean and the standard deviation, both to the same decimals."""
        if self.mean is not None and math.isnan(self.mean):
            return replace(UNDEFINED, bold=bold, mark=self.mark)
        cell = replace(number(self.mean), bold=bold, mark=self.mark)
        if self.spread is None:
            return cell

        spec = _with_trailing_zeros(self.mean, digits=4) if self.mean and math.isfinite(self.mean) else ".0f"
        if spec.endswith("e"):
            spec = ".1e"
        return replace(cell, spread=self.spread, spread_text=format(self.spread, spec))


def count(value: Any) -> Cell:
    """Return a cell for a whole number, or for a mean of whole numbers."""
    return number(value, ".0f" if value is None or math.isnan(value) or value % 1 == 0 else ".1f")


def p_value(value: float) -> Cell:
    return Cell("< 0.0001", float(value)) if value < 1e-4 else number(value, ".4f")


@dataclass(frozen=True)
class ReportTable:
    name: str
    title: str
    caption: str
    header: list[str]
    rows: list[list[Cell | str]]
    folded: bool = False  # The report shows it on request.
    csv_header: list[str] | None = None  # where the header has methods' titles, with their labels
    n_footer_rows: int = 0
    n_key_columns: int = 1  # that say what a row is
    is_main: bool = False  # It stands at the top of the report, and ends a run in the terminal.
    plain_caption: str = ""  # of such a table, for the terminal, where nothing is bold

    @property
    def cells(self) -> list[list[Cell]]:
        return [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        cells = self.cells
        return [any(row[i].value is not None for row in cells) for i in range(len(self.header))]

    @property
    def _n_spreads(self) -> int:
        return max((sum(cell.spread is not None for cell in row) for row in self.cells), default=0)

    @property
    def stacks_spreads(self) -> bool:
        return self._n_spreads > _MOST_SPREADS_IN_LINE

    @property
    def parts(self) -> list["ReportTable"]:
        """Split a table of too many methods for a page into narrower ones, each of which has the key columns."""
        keys, n_columns = range(self.n_key_columns), len(self.header) - self.n_key_columns
        if not self.csv_header or n_columns <= _MOST_METHODS_IN_LINE:
            return [self]
        runs = np.array_split(np.arange(len(keys), len(self.header)), math.ceil(n_columns / _MOST_METHODS_IN_LINE))
        return [
            replace(
                self,
                header=[self.header[i] for i in (*keys, *run)],
                rows=[[row[i] for i in (*keys, *run)] for row in self.rows],
            )
            for run in runs
        ]

    def csv(self) -> str:
        stream = io.StringIO()
        csv.writer(stream, lineterminator="\n").writerows(zip(*self._csv_columns(), strict=True))
        return stream.getvalue()

    def _csv_columns(self) -> Iterator[list[Any]]:
        """Yield each column, its name first. Numbers stay numbers, so spreads, marks and stars get extra columns."""
        cells, names = self.cells, self.csv_header or self.header
        for position, name in enumerate(names):
            column = [row[position] for row in cells]
            yield [guard(name), *map(_csv_value, column)]
            if any(cell.spread is not None for cell in column):
                yield [guard(f"{name} SD"), *(_csv_value(number(cell.spread)) for cell in column)]
            if any(cell.mark for cell in column):
                yield [guard(f"{name} mark"), *(_MARK_WORDS[cell.mark] for cell in column)]
        starred = ["; ".join(name for name, cell in zip(names, row, strict=True) if cell.star) for row in cells]
        if any(starred):
            yield ["Starred", *map(guard, starred)]

    def markdown(self) -> str:
        lines = [
            [markdown_text(name) for name in self.header],
            ["--:" if numeric else ":--" for numeric in self.numeric],
            *(list(map(_markdown_cell, row)) for row in self.cells),
        ]
        body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        return f"**{markdown_text(self.title)}.** {markdown_text(self.caption)}\n\n{body}"


def markdown_text(text: str) -> str:
    text = " ".join(text.splitlines()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore inside a word is plain text already.
    return re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])|^#", r"\\\g<0>", text)


def _markdown_cell(cell: Cell) -> str:
    text = markdown_text(cell.text)
    return replace(cell, text=(f"**{text}**" if cell.bold else text) + (r"\*" if cell.star else ""), star=False).plain


def _csv_value(cell: Cell) -> Any:
    if cell.value is None:
        return guard(cell.label or cell.text)
    return "" if math.isnan(cell.value) else f"{cell.value:.10g}"
