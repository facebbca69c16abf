"""Tabulate what single runs reported: their rows, failures, tuned arguments, and the coverage of intervals."""

from collections.abc import Iterator

import pandas as pd

from elmlab.analysis.report_table import Cell, ReportTable, count, number
from elmlab.analysis.results import StudyResults
from elmlab.analysis.summary import Failure
from elmlab.evaluation.splits import SPLIT_KINDS

_CELL = ["dataset", "split", "entry"]
_LEAST_COVERAGE = 0.8  # Below it, a 90% interval misses more than twice as often as it promises.


def datasets_table(results: StudyResults) -> ReportTable:
    sizes = results.runs[results.runs["split"] == results.splits[0]].groupby("dataset")[["n_train", "n_test"]].mean()
    has_classes = any(facts.classes for facts in results.datasets.values())
    rows: list[list[Cell | str]] = []
    for dataset, facts in results.datasets.items():
        counts = [facts.rows, facts.inputs, *[len(facts.classes)] * has_classes, *sizes.reindex([dataset]).iloc[0]]
        rows.append([facts.title, *map(count, counts), facts.target, facts.credit])
    header = ["Data set", "Rows", "Inputs", *["Classes"] * has_classes, "Training", "Test", "Target", "Source"]
    caption = f"Training and test rows are means over the runs, with {SPLIT_KINDS[results.splits[0]].title}."
    return ReportTable("datasets", "Data sets", caption, header, rows, folded=True)


def failures(results: StudyResults) -> list[Failure]:
    """Return the failed runs by their cause, the most frequent first."""
    failed = results.runs[results.runs["status"] != "ok"]
    return [
        Failure(dataset=dataset, split=split, entry=entry, cause=status, n_runs=int(n_runs))
        for (dataset, split, entry, status), n_runs in failed.value_counts([*_CELL, "status"]).items()
    ]


def failure_tables(results: StudyResults) -> Iterator[ReportTable]:
    rows: list[list[Cell | str]] = [
        [
            results.title(failure.dataset),
            failure.split,
            results.cell(failure.entry),
            count(failure.n_runs),
            failure.cause,
        ]
        for failure in failures(results)
    ]
    if not rows:
        return
    n_failed = len(results.runs) - len(results.ok)
    caption = f"{n_failed} of {len(results.runs)} runs gave no result. Tracebacks are in the jobs' logs."
    yield ReportTable("failures", "Failed runs", caption, ["Data set", "Split", "Method", "Runs", "Cause"], rows)


def tuning_tables(results: StudyResults) -> Iterator[ReportTable]:
    if (tuned := results.detail("tuned")) is None:
        return
    keys = ["dataset", "split", "method", "architecture"]
    choices = results.runs.drop_duplicates(keys)[[*keys, "entry"]].merge(tuned, on=keys)
    rows: list[list[Cell | str]] = []
    for (dataset, split, entry, argument), own in choices.groupby(
        ["dataset", "split", "entry", "argument"], sort=False
    ):
        counts = ", ".join(f"{value} ({n})" for value, n in own["value"].value_counts().items())
        rows.append([results.title(dataset), split, results.cell(entry), argument, counts])
    caption = (
        "What cross-validation inside the training rows chose, and in how many runs. Each choice is in "
        "details/tuned.csv. The time of tuning counts as fit time."
    )
    header = ["Data set", "Split", "Method", "Argument", "Chosen"]
    yield ReportTable("tuned", "Tuned arguments", caption, header, rows)


def coverages(results: StudyResults) -> pd.Series:
    """Return the mean coverage of the 90% intervals, for each data set, split and entry that has them."""
    runs = results.ok.reindex(columns=[*_CELL, "coverage_90"]).dropna()
    return runs.groupby(_CELL, sort=False)["coverage_90"].mean()


def falls_short(coverage: float) -> bool:
    return coverage < _LEAST_COVERAGE


def interval_tables(results: StudyResults) -> Iterator[ReportTable]:
    if (covered := coverages(results)).empty:
        return
    task = results.description.task
    metric, by_cell = task.own_metric, results.ok.groupby(_CELL)
    rows: list[list[Cell | str]] = []
    for (dataset, split, entry), share in covered.items():
        runs = by_cell.get_group((dataset, split, entry))
        worst = (runs[metric.column("test")] / runs[task.baseline_column(metric)]).max()
        coverage = number(share, ".1%", bold=falls_short(share), star=falls_short(share))
        rows.append([results.title(dataset), split, results.cell(entry), coverage, number(worst, ".2f")])
    caption = (
        "The share of test rows inside the nominal 90% interval, and the worst split's "
        f"{metric.title} over that of the {task.baseline_name}."
    )
    if covered.map(falls_short).any():
        caption += f" Star: under {_LEAST_COVERAGE:.0%}, far less than promised."
    header = ["Data set", "Split", "Method", "Covered", f"Worst / {task.baseline_name}"]
    yield ReportTable("intervals", "Prediction intervals", caption, header, rows)
