"""Build the tables of the width sweep and of the sweep over the elastic net's mix."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from elmlab.analysis.report_table import Cell, ReportTable, count, number
from elmlab.analysis.results import StudyResults
from elmlab.papers.published import read_published


def sweep_means(sweep: pd.DataFrame) -> pd.DataFrame:
    """Return the mean errors by data set and width. A width whose LOO error was ever undefined stays undefined."""
    return sweep.groupby(["dataset", "n_hidden"])[["rmse_validation", "rmse_loo"]].mean()


def width_table(results: StudyResults, sweep: pd.DataFrame) -> ReportTable:
    means, rows = sweep_means(sweep), []
    for dataset in results.datasets:
        curve = means.loc[dataset]
        best = curve["rmse_validation"].idxmin()
        widths: list[float] = [*results.datasets[dataset].widths]
        for width in widths or [np.nan]:
            row: list[Cell | str] = [results.title(dataset), count(width), number(curve["rmse_validation"].get(width))]
            row += [count(best), number(curve["rmse_validation"][best]), count(curve["rmse_loo"].idxmin())]
            rows.append([*row, count(curve.index.max())])
    return ReportTable(
        "widths",
        "The width that a sweep would pick",
        f"A plain ELM, mean of {sweep['repetition'].nunique()} initialisations, each on its own split. The validation "
        "pick looks at the test third, as the committee paper does; the LOO pick uses training rows only. A pick "
        "at the end of the sweep means that the error was still falling.",
        ["Data set", "Study's width", "RMSE there", "Validation pick", "Lowest RMSE", "LOO pick", "Swept to"],
        rows,
    )


def l1_ratio_table(results: StudyResults, sweep: pd.DataFrame) -> ReportTable:
    whole_path = sweep[~sweep["early_stop"]]
    errors = whole_path.pivot_table("rmse_test", ["dataset", "split", "architecture"], "l1_ratio")
    rows: list[list[Cell | str]] = [
        [results.title(dataset), width, *(number(error, bold=error == row.min()) for error in row)]
        for (dataset, _, width), row in errors.loc[[d for d in results.datasets if d in errors.index]].iterrows()
    ]
    ranks = errors.rank(axis=1).mean()
    dropped = whole_path.groupby("l1_ratio")["members_dropped"].mean()
    rows.append(["Mean rank", "", *(number(rank, ".2f", bold=rank == ranks.min()) for rank in ranks)])
    rows.append(["Members dropped", "", *(number(n, ".2f") for n in dropped)])
    return ReportTable(
        "alpha",
        "The elastic net's mix",
        "Mean test RMSE of the regularized committee at each alpha (l1_ratio), on the same members. "
        "Alpha 0 is ridge regression and alpha 1 the lasso. The lowest is in bold.",
        ["Data set", "Nodes", *(f"alpha {ratio:g}" for ratio in errors.columns)],
        rows,
    )


def members_dropped(results: StudyResults, method: str) -> pd.Series:
    rows = results.ok[results.ok["method"] == method]
    return (rows["members"] - rows["members_kept"]).groupby(rows["dataset"], sort=False).mean()


def members_table(results: StudyResults, sweep: pd.DataFrame) -> ReportTable:
    dropped = members_dropped(results, sweep["method"].iloc[0])
    early = sweep[sweep["early_stop"]].groupby("dataset")["members_dropped"].mean()
    rows: list[list[Cell | str]] = [
        [results.title(dataset), number(n, ".2f"), number(early[dataset], ".2f")] for dataset, n in dropped.items()
    ]
    rows.append(["All", number(dropped.mean(), ".2f", bold=True), number(early.mean(), ".2f")])
    paper = results.description.settings.paper
    published = read_published(paper)["claims"].get("members_dropped") if paper else None
    return ReportTable(
        "members_dropped",
        "Members dropped by the elastic net",
        "Mean over repetitions. The count depends on how far the path is followed: glmnet's early stop, applied to an "
        "exactly solved path, can end it before members have left."
        + (f" The paper reports {published} over all data sets." if published else ""),
        ["Data set", "Dropped", "With glmnet's early stop"],
        rows,
    )


def sweep_tables(results: StudyResults) -> Iterator[ReportTable]:
    if (widths := results.detail("width_sweep")) is not None:
        yield width_table(results, widths)
    if (ratios := results.detail("l1_ratio_sweep")) is not None:
        if not ratios["early_stop"].all():
            yield l1_ratio_table(results, ratios)
        if ratios["method"].iloc[0] in set(results.ok["method"]):
            yield members_table(results, ratios)
