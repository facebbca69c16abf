"""Tables of what single runs reported: failures, and the coverage of intervals."""

from collections.abc import Iterator

from elmlab.analysis.results import StudyResults
from elmlab.analysis.tables import Cell, ReportTable, count, number


def failure_tables(results: StudyResults) -> Iterator[ReportTable]:
    failed = results.runs[results.runs["status"] != "ok"]
    if failed.empty:
        return
    rows: list[list[Cell | str]] = [
        [results.title(dataset), split, entry, count(n), status]
        for (dataset, split, entry, status), n in failed.value_counts(["dataset", "split", "entry", "status"]).items()
    ]
    caption = f"{len(failed)} of {len(results.runs)} runs gave no result. Tracebacks are in the jobs' logs."
    yield ReportTable("failures", "Failed runs", caption, ["Data set", "Split", "Method", "Runs", "Cause"], rows)


def interval_tables(results: StudyResults) -> Iterator[ReportTable]:
    if "coverage_90" not in results.ok:
        return
    task, metric = results.description.task, results.metric
    rows: list[list[Cell | str]] = []
    with_intervals = results.ok.dropna(subset="coverage_90")
    for (dataset, split, entry), runs in with_intervals.groupby(["dataset", "split", "entry"], sort=False):
        worst = (runs[results.score] / runs[task.baseline_column(metric)]).max() if metric.is_an_error else None
        coverage = runs["coverage_90"].mean()
        rows.append([results.title(dataset), split, entry, number(coverage, ".1%"), number(worst, ".2f")])
    caption = (
        "The share of test rows inside the nominal 90% interval, and the worst split's "
        f"{metric.title} over that of the {task.baseline_name}."
    )
    header = ["Data set", "Split", "Method", "Covered", f"Worst / {task.baseline_name}"]
    yield ReportTable("intervals", "Prediction intervals", caption, header, rows)
