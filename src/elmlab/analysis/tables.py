"""A table, and its CSV, Markdown and LaTeX. Every text is escaped here, whoever wrote it."""

import csv
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elmlab.common.csv_files import guard

MISSING = "\N{EN DASH}"


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # A number's full precision, for the CSV.
    bold: bool = False
    star: bool = False


def number(value: Any, spec: str = ".4g", bold: bool = False, star: bool = False) -> Cell:
    if value is None or math.isnan(value):
        return Cell(MISSING, math.nan)
    text = format(value, spec)
    if spec.endswith("g") and value and math.isfinite(value):  # Keep trailing zeros, and spell out large numbers.
        digits, exponent = int(spec[1:-1]), math.floor(math.log10(abs(value)))
        text = f"{value:.{max(0, digits - 1 - exponent)}f}" if -5 < exponent < 8 else f"{value:.{digits - 1}e}"
    return Cell(text, float(value), bool(bold), bool(star))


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

    @property
    def cells(self) -> list[list[Cell]]:
        return [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        cells = self.cells
        return [any(row[i].value is not None for row in cells) for i in range(len(self.header))]

    def write(self, folder: Path) -> None:
        with (folder / f"{self.name}.csv").open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream, lineterminator="\n").writerows(self._csv_rows())
        (folder / f"{self.name}.md").write_text(self.markdown(), encoding="utf-8")
        (folder / f"{self.name}.tex").write_text(self.latex(), encoding="utf-8")

    def _csv_rows(self) -> list[list[Any]]:
        """Numbers stay numbers, so stars get a column of their own."""
        cells = self.cells
        rows = [[_csv_value(cell) for cell in row] for row in cells]
        header = [guard(name) for name in self.header]
        if any(cell.star for row in cells for cell in row):
            header.append("Starred")
            for row, out in zip(cells, rows, strict=True):
                out.append(guard("; ".join(name for name, cell in zip(self.header, row, strict=True) if cell.star)))
        return [header, *rows]

    def markdown(self) -> str:
        lines = [
            [markdown_text(name) for name in self.header],
            ["--:" if numeric else ":--" for numeric in self.numeric],
            *([_marked(cell, markdown_text, "**{}**", r"\*") for cell in row] for row in self.cells),
        ]
        body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        return f"**{markdown_text(self.title)}.** {markdown_text(self.caption)}\n\n{body}"

    def latex(self) -> str:
        """Wide tables shrink to the line, and long ones continue in further floats."""
        cells = self.cells
        is_prose = [max((len(row[i].text) for row in cells), default=0) > 45 for i in range(len(self.header))]
        prose = rf"p{{{0.8 / max(2, sum(is_prose)):.2f}\linewidth}}"
        columns = "".join(prose if long else "r" if n else "l" for long, n in zip(is_prose, self.numeric, strict=True))
        # The braces keep a row that starts with [ or * from being read as an option of the line break before it.
        rows = ["{}" + " & ".join(_marked(c, latex_text, r"\textbf{{{}}}", "$^{*}$") for c in row) for row in cells]
        header = "{}" + " & ".join(map(latex_text, self.header)) + r" \\"
        caption = rf"\caption{{{latex_text(self.title)}. {latex_text(self.caption)}}}\label{{tab:{self.name}}}"
        parts = []
        for start in range(0, max(len(rows), 1), _ROWS_A_PAGE):
            parts += [
                r"\begin{table}[tbp]",
                r"\centering\footnotesize",
                caption if start == 0 else rf"Table~\ref{{tab:{self.name}}}, continued\par\smallskip",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{columns}}}",
                r"\toprule",
                header,
                r"\midrule",
                *(row + r" \\" for row in rows[start : start + _ROWS_A_PAGE]),
                r"\bottomrule",
                r"\end{tabular}}",
                r"\end{table}",
            ]
        return "\n".join([r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}.", *parts, ""])


_ROWS_A_PAGE = 45
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", MISSING: "--", "\n": " ", "\r": " "}
)


def latex_text(text: str) -> str:
    return text.translate(_LATEX)


def markdown_text(text: str) -> str:
    text = " ".join(text.splitlines()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore inside a word is plain text already.
    return re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])|^#", r"\\\g<0>", text)


def _marked(cell: Cell, escape: Any, bold: str, star: str) -> str:
    text = escape(cell.text)
    return (bold.format(text) if cell.bold else text) + (star if cell.star else "")


def _csv_value(cell: Cell) -> Any:
    if cell.value is None:
        return guard(cell.text)
    return "" if math.isnan(cell.value) else f"{cell.value:.10g}"
