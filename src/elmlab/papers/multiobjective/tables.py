"""Build Tables 1 and 2 of the multi-objective paper, with our numbers beside the published ones."""

from collections.abc import Iterator

from elmlab.analysis.report_table import Cell, ReportTable, count, number
from elmlab.analysis.results import StudyResults
from elmlab.evaluation.splits import SPLIT_KINDS
from elmlab.papers.published import PaperResults

LM, ELM, E_ELM, FLOO, GROWN = "lm", "elm", "e_elm", "elm_floo", "elm_floo_grown"
RANDOM, LOO_SIZED = "random_search", "elm_loo_sized"
TABLE_NUMBERS = {"fixed": 1, "resampled": 2}


def paper_table(results: PaperResults, split: str, number_in_paper: int) -> ReportTable:
    rows = []
    for dataset, runs in results.groups(split):
        ok = runs[runs["status"] == "ok"]
        means = ok.groupby("entry", sort=False).mean(numeric_only=True)
        medians = ok.groupby("entry")["rmse_test"].median()
        for entry, ours in means.iterrows():
            published = results.published_entry(dataset, split, entry)
            theirs = vars(published) if published else {}
            row: list[Cell | str] = [results.title(dataset), results.cell(entry)]
            row += [number(ours["fit_seconds"], ".2g"), number(theirs.get("seconds"), "")]
            row += [number(ours["rmse_train"]), number(theirs.get("rmse_train"), "")]
            row += [number(ours["rmse_test"], bold=ours["rmse_test"] == means["rmse_test"].min())]
            row += [
                number(theirs.get("rmse_test"), ""),
                number(medians[entry]),
                number(ours["rmse_test_per_range"], ".3g"),
            ]
            rows.append([*row, count(ours["n_hidden"])])
    caption = (
        f"Means of {results.description.settings.repetitions} repetitions, "
        f"in {results.units}; the last error is the test RMSE "
        "over the target's range. Our time is CPU seconds for one fit. The lowest of our test errors is in bold. "
        "A mean far above the median comes from a few repetitions that blew up. "
        "The paper prints neither E-ELM nor Pyrim, and has none of the controls."
    )
    if split == "fixed":
        caption += " Its ELM-FLOO errors here cannot be in the units of the rows beside them, and its split is unknown."
    header = ["Data set", "Method", "Time", "Time, paper", "Training", "Training, paper", "Test", "Test, paper"]
    title = f"Table {number_in_paper}: RMSE on {SPLIT_KINDS[split].title}"
    return ReportTable(
        f"table{number_in_paper}", title, caption, [*header, "Median test", "Test / range", "Nodes"], rows
    )


def picks_table(results: StudyResults) -> ReportTable:
    searches = results.ok.dropna(subset="front_size")
    means = searches.groupby(["split", "dataset", "entry"], sort=False).mean(numeric_only=True)
    rows: list[list[Cell | str]] = []
    for (split, dataset, entry), mean in means.iterrows():
        errors = mean[["rmse_test_knee", "rmse_test_lowest_loo"]]
        sizes = mean[["n_hidden_knee", "n_hidden_lowest_loo", "front_size"]]
        cells = [*(number(error, bold=error == errors.min()) for error in errors), *map(count, sizes)]
        rows.append([split, results.title(dataset), results.cell(entry), *cells])
    return ReportTable(
        "picks",
        "Two ways to pick from a front",
        "Mean test RMSE of the knee and of the model with the lowest LOO error. The paper gives no rule.",
        ["Split", "Data set", "Method", "Knee", "Lowest LOO", "Knee's nodes", "Lowest LOO's nodes", "Front size"],
        rows,
        folded=True,
    )


def search_tables(results: StudyResults) -> Iterator[ReportTable]:
    if "front_size" in results.ok:
        yield picks_table(results)


def tables(results: PaperResults) -> list[ReportTable]:
    splits = {results.split_for(split): number_in_paper for split, number_in_paper in TABLE_NUMBERS.items()}
    return [paper_table(results, split, splits[split]) for split in splits if split in results.splits]
