"""Build Tables 1 and 2 of the regularized-committee paper, with our numbers beside the published ones."""

from collections.abc import Iterator

import pandas as pd

from elmlab.analysis.report_table import Cell, ReportTable, count, number, p_value
from elmlab.evaluation.statistics import holm, paired_test
from elmlab.papers.published import PaperResults

ELM, LINEAR, REGULARIZED, MEAN = "elm", "linear_committee", "regularized_committee", "mean_committee"


def errors_by_width(results: PaperResults, dataset: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each width with the test errors of the paper's methods and the mean committee, as runs x methods."""
    rows = results.ok[(results.ok["dataset"] == dataset) & (results.ok["split"] == results.resampled)]
    for width, part in rows[rows["method"].isin([ELM, LINEAR, REGULARIZED, MEAN])].groupby("architecture", sort=False):
        yield width, part.pivot(index="run", columns="method", values="rmse_test").dropna()


def has_star(results: PaperResults, errors: pd.DataFrame) -> bool:
    if not {LINEAR, REGULARIZED} <= set(errors):
        return False
    return paired_test(errors[REGULARIZED] - errors[LINEAR], one_tailed=True)[1] < results.published["star_level"]


def table_1(results: PaperResults) -> ReportTable:
    rows: list[list[Cell | str]] = []
    for dataset, runs in results.runs.groupby("dataset", sort=False):
        published = results.published["datasets"].get(dataset, {})
        ours = {
            "inputs": results.datasets[dataset].inputs,
            "train": runs["n_train"].max(),
            "test": runs["n_test"].max(),
        }
        rows.append([results.title(dataset), *(count(n) for key in ours for n in (ours[key], published.get(key)))])
    header = ["Data set", "Inputs", "Paper's inputs", "Training rows", "Paper's training", "Test rows", "Paper's test"]
    caption = "In the paper, two thirds of the rows train and the rest validate."
    return ReportTable("table1", "Table 1: the data sets", caption, header, rows, folded=True)


def table_2(results: PaperResults) -> ReportTable:
    rows = []
    for dataset in results.datasets:
        for width, errors in errors_by_width(results, dataset):
            published = results.published["datasets"].get(dataset)
            if not published or str(published["n_hidden"]) != width:
                published = {"rmse": [float("nan")] * 3, "star": False}
            means = errors.mean().reindex([ELM, LINEAR, REGULARIZED, MEAN])
            row: list[Cell | str] = [results.title(dataset), count(int(width)) if width.isdigit() else width]
            for method, theirs in zip(results.published["methods"], published["rmse"], strict=True):
                starred = method == REGULARIZED
                row += [
                    number(
                        means[method], ".4f", means[method] == means[:3].min(), starred and has_star(results, errors)
                    ),
                    number(theirs, ".4f", theirs == min(published["rmse"]), starred and published["star"]),
                ]
            rows.append([*row, number(means[MEAN], ".4f")])
    return ReportTable(
        "table2",
        "Table 2: test RMSE",
        f"Means of {results.description.settings.repetitions} repetitions, "
        f"in {results.units}. Bold: the lowest of the paper's "
        f"three methods. Star: regularized below linear at p < {results.published['star_level']} (one-tailed paired "
        "t-test). The paper does not have the plain mean of the members.",
        [
            "Data set",
            "Nodes",
            "ELM",
            "ELM, paper",
            "Linear",
            "Linear, paper",
            "Regularized",
            "Regularized, paper",
            "Mean",
        ],
        rows,
    )


def star_table(results: PaperResults) -> ReportTable:
    keys: list[list[Cell | str]] = []
    plain, corrected = [], []
    for dataset in results.datasets:
        for width, errors in errors_by_width(results, dataset):
            if {LINEAR, REGULARIZED} <= set(errors):
                differences = errors[REGULARIZED] - errors[LINEAR]
                keys.append([results.title(dataset), width, number(differences.mean(), ".2g")])
                plain.append(paired_test(differences, one_tailed=True)[1])
                corrected.append(results.corrected_p(dataset, differences, one_tailed=True))
    columns = plain, holm(plain), corrected, holm(corrected)
    return ReportTable(
        "stars",
        "The test behind the stars",
        "One-tailed p-values for the regularized committee below the linear one: the paper's paired t-test, and Nadeau "
        "and Bengio's, which allows for the overlap of the splits. Holm's adjustment is across data sets.",
        ["Data set", "Nodes", "Difference", "Paired t", "Paired t, Holm", "Corrected t", "Corrected t, Holm"],
        [[*key, *map(p_value, values)] for key, values in zip(keys, zip(*columns, strict=True), strict=True)],
    )


def tables(results: PaperResults) -> list[ReportTable]:
    return [table_1(results), table_2(results), star_table(results)]
