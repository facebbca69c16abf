"""Show a study's results in the terminal. Methods go by their labels, which is what one types."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from elmlab.analysis.report_table import ReportTable
from elmlab.analysis.summary import Summary
from elmlab.cli.display import console_width, say, show_table, warn

_BOLD_NOTE = re.compile(r" The \w+ mean is in bold\.")
_GAP = 3  # characters between two columns
_RUN_COLUMNS = ("Nodes", "CPU seconds", "Failed")


def _by_method(summary: Summary, main: ReportTable) -> None:
    """Show one data set's results, with a row for each method, the best first, and a column for each metric."""
    tables = [table for table in summary.tables if table is main or table.name.startswith(f"{main.name}_")]
    runs = {row["Method"].label: row for row in summary.rows_of(main.name.replace("main", "errors", 1))}
    labels, means, sign = main.csv_header or main.header, main.cells[0], summary.study.metrics[0].sign

    def best_first(position: int) -> tuple[bool, float]:
        value = means[position].value or 0
        return math.isnan(value), sign * value

    rows = []
    for position in sorted(range(1, len(labels)), key=best_first):
        first, *others = (table.cells[0][position] for table in tables)
        cells = [first, *(replace(cell, spread_text="") for cell in others)]  # With every spread, lines would wrap.
        own = runs.get(labels[position])
        scores = [cell.plain if cell.mark else f"{cell.plain}  " for cell in cells]
        rows.append([labels[position], *scores, *(own[name].text if own else "" for name in _RUN_COLUMNS)])
    first_metric, *other_metrics = (metric.title for metric in summary.study.metrics)
    _show_in_parts([["Method", f"Test {first_metric}", *other_metrics, *_RUN_COLUMNS], *rows])


def _fitting_columns(widths: list[int], n_keys: int) -> Iterator[list[int]]:
    """Yield groups of columns that fit the terminal. Each starts with the key columns."""
    part = [*range(n_keys)]
    for position in range(n_keys, len(widths)):
        if len(part) > n_keys and sum(widths[column] + _GAP for column in [*part, position]) > console_width():
            yield part
            part = [*range(n_keys)]
        part.append(position)
    yield part


def _show_in_parts(lines: list[list[str]], n_keys: int = 1) -> None:
    """Show a table in as many parts as the terminal's width needs. The first line is the header."""
    for part in _fitting_columns([max(map(len, column)) for column in zip(*lines, strict=True)], n_keys):
        header, *rows = ([line[position] for position in part] for line in lines)
        show_table(header, rows, n_text_columns=1)


def _verdicts(summary: Summary) -> None:
    if summary.differences:
        say(f"These verdicts are for a variant. {' '.join(summary.differences)}")
        rows = [[v.claim, v.outcome, v.reference_outcome] for v in summary.verdicts]
        show_table(["Claim", "This variant", "The paper's protocol"], rows, n_text_columns=3)
    elif summary.verdicts:
        show_table(["Claim", "Verdict"], ([v.claim, v.outcome] for v in summary.verdicts), n_text_columns=2)


def show_results(summary: Summary) -> None:
    say(f"{summary.study.title}: {summary.protocol}")
    _verdicts(summary)
    for main in (table for table in summary.tables if table.is_main):
        if len(summary.study.datasets) == 1 and main.n_key_columns == 1:
            _by_method(summary, main)
        elif main.folded:
            continue
        else:
            _show_in_parts(
                [main.csv_header or main.header, *([cell.plain for cell in row] for row in main.cells)],
                main.n_key_columns,
            )
        say(f"{main.title}. {_BOLD_NOTE.sub('', main.caption)}")
    for finding in summary.findings:
        say(finding)
    warn(summary.notices)
    warn(f"{row['Method'].label}, {row['Runs'].text} runs: {row['Cause'].text}" for row in summary.rows_of("failures"))
