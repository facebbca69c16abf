"""Render a table as LaTeX. Every text is escaped here, whoever wrote it."""

import textwrap

from elmlab.analysis.report_table import BETTER, MISSING, PLUS_MINUS, WORSE, Cell, ReportTable

_ROWS_A_PAGE = 45
_HEADER_WIDTH = 12  # characters in a line of a method's title
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", MISSING: "--", "\n": " ", "\r": " "}
    | {WORSE: "$-$", PLUS_MINUS: r"$\pm$", "\N{SUPERSCRIPT TWO}": r"\textsuperscript{2}"}
)


def escaped(text: str) -> str:
    return text.translate(_LATEX)


def _lines(lines: list[str]) -> str:
    return _stack(list(map(escaped, lines))) if len(lines) > 1 else escaped("".join(lines))


def _stack(lines: list[str]) -> str:
    return r"\begin{tabular}[t]{@{}r@{}}" + r"\\".join(f"{{}}{line}" for line in lines) + r"\end{tabular}"


def _cell(cell: Cell, is_stacked: bool) -> str:
    text = rf"\textbf{{{escaped(cell.text)}}}" if cell.bold else escaped(cell.text)
    text += "$^{*}$" if cell.star else ""
    # A mark hangs in the gap between the columns, so that the digits stay in line.
    mark = cell.mark and rf"\rlap{{$^{{{'+' if cell.mark == BETTER else '-'}}}$}}"
    if not cell.spread_text:
        return text + mark
    spread = rf"$\pm$\,{cell.spread_text}"
    return _stack([text + mark, rf"{{\scriptsize {spread}}}"]) if is_stacked else rf"{text}\,{spread}{mark}"


def latex(table: ReportTable, study: str) -> str:
    """Return the table as LaTeX. Wide tables shrink to the line, and long ones continue in further floats."""
    label, floats = f"tab:{study}:{table.name}", []
    caption = rf"\caption{{{escaped(table.title)}. {escaped(table.caption)}}}\label{{{label}}}"
    rows_a_page = _ROWS_A_PAGE // (len(table.parts) * (1 + table.stacks_spreads)) or 1
    for start in range(0, max(len(table.rows), 1), rows_a_page):
        tabulars = (_tabular(part, slice(start, start + rows_a_page), table.stacks_spreads) for part in table.parts)
        floats += [
            r"\begin{table}[tbp]",
            r"\centering\footnotesize",
            caption if start == 0 else rf"Table~\ref{{{label}}}, continued\par\smallskip",
            "\n\\par\\medskip\n".join(tabulars),
            r"\end{table}",
        ]
    return "\n".join([r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}.", *floats, ""])


def _tabular(table: ReportTable, shown: slice, is_stacked: bool) -> str:
    cells = table.cells
    is_prose = [max((len(row[i].text) for row in cells), default=0) > 45 for i in range(len(table.header))]
    prose = rf"p{{{0.8 / max(2, sum(is_prose)):.2f}\linewidth}}"
    columns = "".join(prose if long else "r" if n else "l" for long, n in zip(is_prose, table.numeric, strict=True))
    # The braces keep a row that starts with [ or * from being read as an option of the line break before it.
    rows = ["{}" + " & ".join(_cell(cell, is_stacked) for cell in row) + r" \\" for row in cells]
    if table.n_footer_rows:
        rows[-table.n_footer_rows] = "\\midrule\n" + rows[-table.n_footer_rows]
    names = [
        textwrap.wrap(name, _HEADER_WIDTH, break_long_words=False) if table.csv_header else [name]
        for name in table.header
    ]
    lines = [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        "{}" + " & ".join(map(_lines, names)) + r" \\",
        r"\midrule",
        *rows[shown],
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    return "\n".join(lines)
