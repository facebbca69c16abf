"""From a study's result rows to its tables, figures and summary."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.comparison_figures import comparison_figures
from elmlab.analysis.extension import ReportExtension, Reproduction
from elmlab.analysis.results import StudyResults
from elmlab.analysis.run_tables import failure_tables, interval_tables
from elmlab.analysis.study_figures import errors_figure
from elmlab.analysis.style import Colours, Plot
from elmlab.analysis.summary import FigureText, Summary, Verdict
from elmlab.analysis.tables import Cell, ReportTable
from elmlab.common.csv_files import read_csv
from elmlab.common.files import atomic
from elmlab.study.splits import SPLIT_KINDS


def _verdict_table(verdicts: Iterable[Verdict]) -> ReportTable:
    rows: list[list[Cell | str]] = [[verdict.claim, verdict.outcome, verdict.evidence] for verdict in verdicts]
    return ReportTable("verdicts", "Verdicts", "Computed from the result rows.", ["Claim", "Verdict", "Evidence"], rows)


def _write_all(items: Iterable[ReportTable | Plot], folder: Path) -> None:
    with atomic(folder) as temporary:
        temporary.mkdir()
        for item in items:
            item.write(temporary)


def analyse(folder: Path, extensions: Mapping[str, ReportExtension]) -> None:
    results = StudyResults(folder)
    paper, colours = results.description.paper, Colours(results.methods)
    reproduction = extensions[paper].reproduce(folder) if paper else Reproduction()
    comparisons = [Comparison(results, split) for split in SPLIT_KINDS if split in results.splits]

    tables = [*failure_tables(results), *reproduction.tables]
    tables += [table for comparison in comparisons for table in comparison.tables()]
    tables += interval_tables(results)
    plots = [errors_figure(results, split, colours, reproduction.published_error) for split in results.splits]
    for extension in extensions.values():
        tables += extension.tables(results)
        plots += extension.figures(results, colours)
    plots += [plot for comparison in comparisons for plot in comparison_figures(comparison, colours)]

    # The report lays out the verdicts in its own way, so their table is a file only.
    _write_all([*tables, _verdict_table(reproduction.verdicts)] if paper else tables, folder / "tables")
    _write_all(plots, folder / "figures")
    jobs = read_csv(folder / "details" / "jobs.csv")
    Summary(
        study=results.description,
        citation=reproduction.citation,
        verdicts=list(reproduction.verdicts),
        findings=[finding for comparison in comparisons for finding in comparison.findings()],
        tables=tables,
        figures=[FigureText(plot.name, plot.title, plot.caption) for plot in plots],
        n_runs=len(results.runs),
        n_failed=len(results.runs) - len(results.ok),
        n_jobs=len(jobs),
        cpu_seconds=jobs["cpu_seconds"].sum(),
        startup_seconds=jobs["startup_seconds"].sum(),
        longest_job_seconds=jobs["cpu_seconds"].max(),
        blas=sorted({name for names in jobs["blas"] for name in names.split("; ") if name}),
    ).write(folder)
