"""Build the tables behind the main one: each mean with its interval, ranks, ratios, and the tests of all pairs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.report_table import UNDEFINED, Cell, ReportTable, count, number, p_value
from elmlab.evaluation.splits import Variation
from elmlab.evaluation.statistics import Ranking

_LONGEST_OPEN_TABLE = 40  # rows
_INTERVAL_NOTES = {
    Variation.ROWS: "The 95% intervals use Nadeau and Bengio's variance, which allows for the overlap of the splits.",
    Variation.FOLDS: (
        "With folds that roll forward, the 95% intervals count each fold once, and use Nadeau and Bengio's variance."
    ),
    Variation.NOTHING: "On one split, the 95% intervals cover the randomness of the methods only.",
}


def _table(comparison: Comparison, name: str, title: str, *content: Any, **options: Any) -> ReportTable:
    return ReportTable(comparison.file_name(name), f"{title}, {comparison.split.title}", *content, **options)


def error_table(comparison: Comparison) -> ReportTable:
    results, metric, rows = comparison.results, comparison.metric, []
    for dataset, runs in comparison.runs.items():
        means = comparison.all_means.loc[dataset]
        for entry in runs["entry"].unique():
            used = comparison.paired_runs(dataset, entry)
            mean = number(means[entry], bold=comparison.is_best(dataset, entry))
            row: list[Cell | str] = [results.title(dataset), results.cell(entry, with_label=True)]
            row += [UNDEFINED if len(used) and np.isnan(means[entry]) else mean]
            row += map(number, comparison.interval(dataset, entry))
            row += [number(used[metric.column("test")].median(skipna=False))]
            row += [number(used[metric.column("train")].mean(skipna=False)), count(used["n_hidden"].mean())]
            row += [number(used["fit_seconds"].mean(), ".2g"), count(len(used))]
            rows.append([*row, count(comparison.n_failed(dataset, entry))])
    caption = [f"The {metric.title}{results.in_units(' in')}, over the runs that every method completed."]
    caption += dict.fromkeys(_INTERVAL_NOTES[variation] for variation in comparison.variations.values())
    header = ["Data set", "Method", f"Test {metric.title}", "Low", "High", "Median", f"Training {metric.title}"]
    header += ["Nodes", "CPU seconds", "Folds" if comparison.split.n_folds(results.sizes) else "Repetitions", "Failed"]
    folded = bool(results.description.settings.paper) or len(rows) > _LONGEST_OPEN_TABLE
    title = "Mean errors" if metric.is_an_error else "Mean scores"
    return _table(comparison, "errors", title, " ".join(caption), header, rows, folded)


def pair_table(comparison: Comparison) -> ReportTable:
    results, metric = comparison.results, comparison.metric
    columns = {"p": "Paired t", "p_holm": "Paired t, Holm"}
    caption = "Two-sided p-values; Holm's adjustment is over all pairs of a data set."
    variations = set(comparison.variations.values())
    if variations != {Variation.NOTHING}:
        columns |= {"corrected_p": "Corrected t", "corrected_p_holm": "Corrected t, Holm"}
        caption += " The paired t-test takes overlapping splits as independent, and overstates the evidence."
    if Variation.NOTHING in variations:
        caption += (
            " On one split they hold for that split only, and there is no corrected test. Two methods that draw "
            "nothing at random cannot be tested on it."
        )
    rows = []
    for dataset, tests in comparison.tests.items():
        for test in tests.to_dict("records"):
            pair = results.cell(test["better"]), results.cell(test["worse"])
            difference = number(metric.sign * test["difference"], ".3g")
            rows.append([results.title(dataset), *pair, difference, *(p_value(test[column]) for column in columns)])
    better, worse = ("Lower error", "Higher error") if metric.is_an_error else ("Better", "Worse")
    header = ["Data set", better, worse, "Difference", *columns.values()]
    return _table(comparison, "tests", "Paired tests", caption, header, rows, folded=True)


def rank_tables(comparison: Comparison, ranking: Ranking) -> Iterator[ReportTable]:
    cell, title = comparison.results.cell, comparison.metric.title
    caption = [f"Over {len(comparison.means)} data sets."]
    if comparison.metric.is_an_error:
        caption.append(f"The relative error is the geometric mean of {title} / best {title}.")
    if ranking.friedman_p is not None:
        caption.append(f"Friedman's test: p = {ranking.friedman_p:.2g}.")
    if ranking.nemenyi_cd:
        caption.append(f"Nemenyi's critical difference: {ranking.nemenyi_cd:.3f}.")
    if comparison.unranked:
        caption.append(f"Left out for lack of results to pair: {', '.join(comparison.unranked)}.")
    relative, seconds, best = comparison.relative_errors, comparison.fit_seconds, ranking.ranks.min()
    rows = [
        [cell(e), number(rank, ".2f", rank == best), number(relative[e], ".3f"), number(seconds[e], ".3g")]
        for e, rank in ranking.ranks.items()
    ]
    header = ["Method", "Mean rank", "Relative error", "CPU seconds, all data sets"]
    yield _table(comparison, "ranks", "Ranks", " ".join(caption + ranking.omitted), header, rows)
    if ranking.pair_p:
        rows = [[cell(a), cell(b), p_value(p)] for (a, b), p in ranking.pair_p.items()]
        note = "Two-sided signed-rank tests of the relative differences of mean scores, with Holm's adjustment."
        header = ["Better rank", "Worse rank", "p"]
        yield _table(comparison, "wilcoxon", "Pairs across data sets", note, header, rows, folded=True)


def ratio_tables(comparison: Comparison) -> Iterator[ReportTable]:
    """Yield two tables of the reference's error divided by each other method's: in summary, and on each data set."""
    results, means = comparison.results, comparison.means
    if (
        not (comparison.ranking and comparison.metric.is_an_error and (means > 0).all(axis=None))
        or results.description.settings.paper
    ):
        return
    seconds = comparison.fit_seconds
    reference = comparison.reference if comparison.reference in means else means.columns[0]
    others, name = [entry for entry in means if entry != reference], results.name(str(reference))
    ratios = comparison.error_ratios(str(reference))
    summaries = {
        "Median": [number(r, ".3f") for r in ratios.median()],
        "Geometric mean": [number(r, ".3f") for r in np.exp(np.log(ratios).mean())],
        "Lower on": list(map(count, (ratios < 1).sum())),
        "Highest": [number(r, ".3f") for r in ratios.max()],
        "CPU time": [number(r, ".2f") for r in seconds[reference] / seconds[others]],
    }
    caption = (
        f"The mean test {comparison.metric.title} of {name} over that of each other method, on {len(ratios)} data "
        "sets, and the same ratio for the CPU time of one fit on each."
    )
    rows = [[results.cell(other), *cells] for other, *cells in zip(others, *summaries.values(), strict=True)]
    yield _table(comparison, "lead", f"{name} against the others", caption, ["Method", *summaries], rows)
    rows = [[results.title(d), *(number(r, ".3f") for r in row)] for d, row in ratios.iterrows()]
    rows += [[summary, *summaries[summary]] for summary in ("Geometric mean", "Lower on", "CPU time")]
    header = ["Data set", *map(results.name, others)]
    table = _table(comparison, "ratios", f"{name} on each data set", caption, header, rows, folded=True)
    yield replace(table, csv_header=["Data set", *others])


def comparison_tables(comparison: Comparison) -> Iterator[ReportTable]:
    yield error_table(comparison)
    if comparison.ranking:
        yield from rank_tables(comparison, comparison.ranking)
    yield from ratio_tables(comparison)
    if any(len(tests) for tests in comparison.tests.values()):
        yield pair_table(comparison)
