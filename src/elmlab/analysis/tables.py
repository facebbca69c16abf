"""A table, and its CSV, Markdown and LaTeX. Every text is escaped here, whoever wrote it."""

import csv
import io
import math
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from elmlab.common.csv_files import guard
from elmlab.common.files import write_text

MISSING = "\N{EN DASH}"
BETTER, WORSE = "+", "\N{MINUS SIGN}"
_PLUS_MINUS = "\N{PLUS-MINUS SIGN}"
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
        spread = self.spread_text and f"{_PLUS_MINUS} {self.spread_text}"
        return " ".join(filter(None, [self.text + ("*" if self.star else ""), spread, self.mark]))


UNDEFINED = Cell("undefined", math.nan)


def number(value: Any, spec: str = ".4g", bold: bool = False, star: bool = False) -> Cell:
    if value is None or math.isnan(value):
        return Cell(MISSING, math.nan)
    text = format(value, spec)
    if spec.endswith("g") and value and math.isfinite(value):  # Keep trailing zeros, and spell out large numbers.
        digits, exponent = int(spec[1:-1]), math.floor(math.log10(abs(value)))
        text = f"{value:.{max(0, digits - 1 - exponent)}f}" if -5 < exponent < 8 else f"{value:.{digits - 1}e}"
    return Cell(text, float(value), bool(bold), bool(star))


def mean_and_spread(values: np.ndarray) -> Cell:
    """Both have the same decimals."""
    mean = number(values.mean())
    if len(values) < 2:
        return mean
    spread, decimals = float(values.std(ddof=1)), len(mean.text.partition(".")[2])
    return replace(mean, spread=spread, spread_text=format(spread, ".1e" if "e" in mean.text else f".{decimals}f"))


def count(value: Any) -> Cell:
    """A whole number, or a mean of them."""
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
    is_main: bool = False  # It stands at the top of the report, and ends a run in the terminal.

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
        """A table of many methods is too wide for a page, and continues below. Each part has the first column."""
        n_columns = len(self.header) - 1
        if not self.csv_header or n_columns <= _MOST_METHODS_IN_LINE:
            return [self]
        runs = np.array_split(np.arange(1, n_columns + 1), math.ceil(n_columns / _MOST_METHODS_IN_LINE))
        return [
            replace(
                self,
                header=[self.header[i] for i in (0, *run)],
                rows=[[row[i] for i in (0, *run)] for row in self.rows],
            )
            for run in runs
        ]

    def write(self, folder: Path, study: str) -> None:
        stream = io.StringIO()
        csv.writer(stream, lineterminator="\n").writerows(zip(*self._csv_columns(), strict=True))
        for suffix, text in (("csv", stream.getvalue()), ("md", self.markdown()), ("tex", self.latex(study))):
            write_text(folder / f"{self.name}.{suffix}", text)

    def _csv_columns(self) -> Iterator[list[Any]]:
        """Each with its name first. Numbers stay numbers, so spreads, marks and stars get columns of their own."""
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

    def latex(self, study: str) -> str:
        """Wide tables shrink to the line, and long ones continue in further floats."""
        label, floats = f"tab:{study}:{self.name}", []
        caption = rf"\caption{{{latex_text(self.title)}. {latex_text(self.caption)}}}\label{{{label}}}"
        rows_a_page = _ROWS_A_PAGE // (len(self.parts) * (1 + self.stacks_spreads)) or 1
        for start in range(0, max(len(self.rows), 1), rows_a_page):
            tabulars = (part._tabular(slice(start, start + rows_a_page), self.stacks_spreads) for part in self.parts)
            floats += [
                r"\begin{table}[tbp]",
                r"\centering\footnotesize",
                caption if start == 0 else rf"Table~\ref{{{label}}}, continued\par\smallskip",
                "\n\\par\\medskip\n".join(tabulars),
                r"\end{table}",
            ]
        return "\n".join([r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}.", *floats, ""])

    def _tabular(self, shown: slice, is_stacked: bool) -> str:
        cells = self.cells
        is_prose = [max((len(row[i].text) for row in cells), default=0) > 45 for i in range(len(self.header))]
        prose = rf"p{{{0.8 / max(2, sum(is_prose)):.2f}\linewidth}}"
        columns = "".join(prose if long else "r" if n else "l" for long, n in zip(is_prose, self.numeric, strict=True))
        # The braces keep a row that starts with [ or * from being read as an option of the line break before it.
        rows = ["{}" + " & ".join(_latex_cell(cell, is_stacked) for cell in row) + r" \\" for row in cells]
        if self.n_footer_rows:
            rows[-self.n_footer_rows] = "\\midrule\n" + rows[-self.n_footer_rows]
        names = [
            textwrap.wrap(name, _HEADER_WIDTH, break_long_words=False) if self.csv_header else [name]
            for name in self.header
        ]
        lines = [
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            "{}" + " & ".join(map(_latex_lines, names)) + r" \\",
            r"\midrule",
            *rows[shown],
            r"\bottomrule",
            r"\end{tabular}}",
        ]
        return "\n".join(lines)


_ROWS_A_PAGE = 45
_HEADER_WIDTH = 12  # characters in a line of a method's title
_MARK_WORDS = {BETTER: "better", WORSE: "worse", "": ""}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", MISSING: "--", "\n": " ", "\r": " "}
    | {WORSE: "$-$", _PLUS_MINUS: r"$\pm$", "\N{SUPERSCRIPT TWO}": r"\textsuperscript{2}"}
)


def latex_text(text: str) -> str:
    return text.translate(_LATEX)


def markdown_text(text: str) -> str:
    text = " ".join(text.splitlines()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore inside a word is plain text already.
    return re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])|^#", r"\\\g<0>", text)


def _markdown_cell(cell: Cell) -> str:
    text = markdown_text(cell.text)
    return replace(cell, text=(f"**{text}**" if cell.bold else text) + (r"\*" if cell.star else ""), star=False).plain


def _latex_lines(lines: list[str]) -> str:
    return _latex_stack(list(map(latex_text, lines))) if len(lines) > 1 else latex_text("".join(lines))


def _latex_stack(lines: list[str]) -> str:
    return r"\begin{tabular}[t]{@{}r@{}}" + r"\\".join(f"{{}}{line}" for line in lines) + r"\end{tabular}"


def _latex_cell(cell: Cell, is_stacked: bool) -> str:
    text = rf"\textbf{{{latex_text(cell.text)}}}" if cell.bold else latex_text(cell.text)
    text += "$^{*}$" if cell.star else ""
    # A mark hangs in the gap between the columns, so that the digits stay in line.
    mark = cell.mark and rf"\rlap{{$^{{{'+' if cell.mark == BETTER else '-'}}}$}}"
    if not cell.spread_text:
        return text + mark
    spread = rf"$\pm$\,{cell.spread_text}"
    return _latex_stack([text + mark, rf"{{\scriptsize {spread}}}"]) if is_stacked else rf"{text}\,{spread}{mark}"


def _csv_value(cell: Cell) -> Any:
    if cell.value is None:
        return guard(cell.label or cell.text)
    return "" if math.isnan(cell.value) else f"{cell.value:.10g}"
