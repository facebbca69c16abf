"""Show a study's results in the terminal. Methods go by their labels, which is what one types."""

import math
from collections.abc import Iterator
from dataclasses import replace

from elmlab.analysis.report_table import count, number
from elmlab.analysis.summary import Standing, Summary
from elmlab.cli.display import console_width, say, show_table, warn
from elmlab.evaluation.metrics import Metric

_GAP = 3  # characters between two columns


def _by_method(standings: list[Standing], metrics: list[Metric]) -> None:
    """Show one data set's results, with a row for each method, the best first, and a column for each metric."""

    def loss(standing: Standing) -> float:
        mean = standing.scores[0].mean
        return math.inf if mean is None or math.isnan(mean) else metrics[0].sign * mean

    first, *others = [metric.title for metric in metrics]
    header = ["Method", f"Test {first}", *others, "Nodes", "CPU seconds", "Failed"]
    rows = [_row(standing) for standing in sorted(standings, key=loss)]
    _show_in_parts([header, *rows])


def _row(standing: Standing) -> list[str]:
    row = [standing.entry]
    for position, score in enumerate(standing.scores):
        if position > 0:  # With every spread, lines would wrap.
            score = replace(score, spread=None)
        padding = "" if score.mark else "  "
        row.append(score.cell().plain + padding)

    if standing.n_failed is None:
        return [*row, "", "", ""]
    return [*row, count(standing.n_hidden).text, number(standing.fit_seconds, ".2g").text, str(standing.n_failed)]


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
    say(f"{summary.study.settings.title}: {summary.protocol}")
    _verdicts(summary)
    for main in (table for table in summary.tables if table.is_main):
        if main.name in summary.standings:
            _by_method(summary.standings[main.name], summary.study.metrics)
        elif main.folded:
            continue
        else:
            _show_in_parts(
                [main.csv_header or main.header, *([cell.plain for cell in row] for row in main.cells)],
                main.n_key_columns,
            )
        say(f"{main.title}. {main.plain_caption}")
    for finding in summary.findings:
        say(finding)
    warn(summary.notices)
    warn(f"{failure.entry}, {failure.n_runs} runs: {failure.cause}" for failure in summary.failures)
