"""Build the tables behind the main one: the means' intervals, times, ranks, ratios, and the tests of all pairs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.phrases import joined, listed
from elmlab.analysis.report_table import UNDEFINED, ReportTable, TableRow, count, number, p_value
from elmlab.evaluation.ranking import Ranking
from elmlab.evaluation.splits import Variation

_LONGEST_OPEN_TABLE = 40  # rows. A longer one is folded, so that the figures stay within reach.
_INTERVAL_NOTES = {
    Variation.ROWS: "The 95% intervals allow for the overlap of the splits, as the corrected t-test does.",
    Variation.FOLDS: "The 95% intervals count each fold once, and allow for overlap as the corrected t-test does.",
    Variation.NOTHING: "On one split, the 95% intervals cover the randomness of the methods only.",
}


def _table(comparison: Comparison, name: str, title: str, **fields: Any) -> ReportTable:
    """Return a table whose file name and title end in the comparison's kind of split."""
    return ReportTable(name=comparison.file_name(name), title=title + f", {comparison.split.title}", **fields)


def _pair_cells(comparison: Comparison, better: str, worse: str, is_tie: bool) -> TableRow:
    """Return the names of two entries, for columns whose headings call the first one better."""
    cells = [comparison.results.cell(better), comparison.results.cell(worse)]
    return [replace(cell, text=cell.text + " (tie)") if is_tie else cell for cell in cells]


def _error_row(comparison: Comparison, dataset: str, entry: str) -> TableRow:
    results = comparison.results
    metric = comparison.metric
    paired = comparison.paired_runs(dataset, entry)
    mean = comparison.all_means.loc[dataset, entry]
    is_undefined = len(paired) > 0 and np.isnan(mean)
    low, high = comparison.interval(dataset, entry)
    shown_as = comparison.score_format
    return [
        results.title(dataset),
        results.cell(entry),
        UNDEFINED if is_undefined else shown_as.cell(mean, bold=comparison.is_best(dataset, entry)),
        shown_as.cell(low),
        shown_as.cell(high),
        shown_as.cell(paired[metric.column("test")].median(skipna=False)),
        shown_as.cell(paired[metric.column("train")].mean(skipna=False)),
        count(paired["n_hidden"].mean()),
        number(paired["fit_seconds"].mean(), ".2g"),
        count(len(paired)),
        count(comparison.n_failed(dataset, entry)),
    ]


def error_table(comparison: Comparison) -> ReportTable:
    """Return a row for each data set and entry: its mean score with the interval, its size, time and runs."""
    results = comparison.results
    metric = comparison.metric
    rows = []
    for dataset, runs in comparison.runs.items():
        rows += [_error_row(comparison, dataset, entry) for entry in runs["entry"].unique()]

    sentences = [f"The {metric.title}{results.in_units(' in')}, over the runs that every method completed."]
    sentences += [_INTERVAL_NOTES[variation] for variation in dict.fromkeys(comparison.variations.values())]
    header = [
        "Data set",
        "Method",
        f"Test {metric.title}",
        "Low",
        "High",
        "Median",
        f"Training {metric.title}",
        "Nodes",
        "CPU seconds",
        "Folds" if comparison.split.n_folds(results.sizes) else "Repetitions",
        "Failed",
    ]
    folded = bool(results.description.settings.paper) or len(rows) > _LONGEST_OPEN_TABLE
    title = "Mean errors" if metric.is_an_error else "Mean scores"
    caption = " ".join(sentences)
    return _table(
        comparison, "errors", title, caption=caption, header=header, rows=rows, n_key_columns=2, folded=folded
    )


def time_table(comparison: Comparison) -> ReportTable:
    """Return the mean time for one fit, data sets by entries, over the sums."""
    results = comparison.results
    seconds = comparison.all_fit_seconds
    rows: list[TableRow] = []
    for dataset, by_entry in seconds.iterrows():
        rows.append([results.title(dataset), *(number(mean, ".3g") for mean in by_entry)])
    footer: list[TableRow] = []
    if len(rows) > 1:
        footer.append(["Total", *(number(total, ".3g") for total in seconds.sum(skipna=False))])

    caption = "CPU seconds for one fit, as a mean over the runs that every method completed."
    if any(facts.tune for facts in results.description.methods.values()):
        caption += " They include the tuning."
    return _table(
        comparison,
        "times",
        "Training times",
        caption=caption,
        header=["Data set", *(results.name(entry) for entry in comparison.entries)],
        csv_header=["Data set", *comparison.entries],
        rows=rows + footer,
        n_footer_rows=len(footer),
        folded=True,
    )


def pair_table(comparison: Comparison) -> ReportTable:
    """Return the t-tests of all pairs of entries on each data set."""
    results = comparison.results
    metric = comparison.metric
    p_columns = {"p": "Paired t", "p_holm": "Paired t, Holm"}
    caption = (
        f"Differences of the mean test {metric.title}{results.in_units(', in')}, with two-sided p-values. Holm's "
        "adjustment is over all pairs of a data set."
    )
    remark = ""
    variations = set(comparison.variations.values())
    if variations != {Variation.NOTHING}:
        p_columns |= {"corrected_p": "Corrected t", "corrected_p_holm": "Corrected t, Holm"}
        remark = "The paired t-test takes overlapping splits as independent, and overstates the evidence."
    if any(comparison.counts_rows_once(dataset) for dataset in comparison.runs):
        p_columns["marks_p"] = "Corrected t, rows once"
        caption += " The marks use the last column, in which testing a row again is no further evidence."
    if Variation.NOTHING in variations:
        caption += (
            " On one split they hold for that split only, and there is no corrected test. Two methods that draw "
            "nothing at random cannot be tested on it."
        )

    rows = []
    for dataset, tests in comparison.tests.items():
        for test in tests.to_dict("records"):
            pair = _pair_cells(comparison, test["better"], test["worse"], is_tie=test["difference"] == 0)
            difference = comparison.score_format.cell(metric.sign * test["difference"], spec=".3g")
            p_values = [p_value(test[column]) for column in p_columns]
            rows.append([results.title(dataset), *pair, difference, *p_values])

    pair_header = ["Lower error", "Higher error"] if metric.is_an_error else ["Better", "Worse"]
    header = ["Data set", *pair_header, "Difference", *p_columns.values()]
    return _table(
        comparison,
        "tests",
        "Paired tests",
        caption=caption,
        remark=remark,
        header=header,
        rows=rows,
        n_key_columns=3,
        folded=True,
    )


def _on_friedmans_test(ranking: Ranking) -> Iterator[str]:
    statistics = ranking.friedman_statistics
    if not statistics:
        return
    chi_squared = f"\N{GREEK SMALL LETTER CHI}\N{SUPERSCRIPT TWO}({statistics.degrees}) = {statistics.chi_squared:.2f}"
    yield f"Friedman's test: {chi_squared}, p = {ranking.friedman_p:.2g}."
    f = f"{statistics.f:.2f}" if np.isfinite(statistics.f) else "\N{INFINITY}"
    yield f"Iman and Davenport's F({statistics.degrees}, {statistics.denominator_degrees}) = {f}."


def rank_tables(comparison: Comparison) -> Iterator[ReportTable]:
    """Yield the mean ranks with the tests on them, if there are two entries on two data sets."""
    ranking = comparison.ranking
    if not ranking:
        return

    metric = comparison.metric
    sentences = [f"Over {len(comparison.means)} data sets."]
    if ranking.n_independent < len(comparison.means):
        sentences.append(
            f"Those of one table count as one in the ranks and tests, which leaves {ranking.n_independent}."
        )
    if metric.is_an_error:
        sentences.append(f"The relative error is the geometric mean of {metric.title} / best {metric.title}.")
    sentences += _on_friedmans_test(ranking)
    if ranking.nemenyi_cd:
        sentences.append(f"Nemenyi's critical difference: {ranking.nemenyi_cd:.3f}.")
    if comparison.unranked:
        sentences.append("Left out for lack of results to pair: " + listed(comparison.unranked) + ".")

    relative_errors = comparison.relative_errors
    seconds = comparison.fit_seconds
    rows = [
        [
            comparison.results.cell(entry),
            number(rank, ".2f", bold=rank == ranking.ranks.min()),
            number(relative_errors[entry], ".3f"),
            number(seconds[entry], ".3g"),
        ]
        for entry, rank in ranking.ranks.items()
    ]
    header = ["Method", "Mean rank", "Relative error", "CPU seconds, all data sets"]
    yield _table(
        comparison,
        "ranks",
        f"Ranks by test {metric.title}",
        caption=joined(" ", sentences),
        remark=" ".join(ranking.omitted),
        header=header,
        rows=rows,
        folded=metric != comparison.results.metric,
    )


def _wilcoxon_table(comparison: Comparison, ranking: Ranking) -> ReportTable:
    ranks = ranking.ranks.to_dict()
    rows = []
    for (better, worse), p in ranking.pair_p.items():
        rows.append([*_pair_cells(comparison, better, worse, is_tie=ranks[better] == ranks[worse]), p_value(p)])
    return _table(
        comparison,
        "wilcoxon",
        "Pairs across data sets",
        caption=(
            f"Two-sided signed-rank tests of the relative differences of the mean test {comparison.metric.title}, with "
            "Holm's adjustment."
        ),
        header=["Better rank", "Worse rank", "p"],
        rows=rows,
        n_key_columns=2,
        folded=True,
    )


def ratio_tables(comparison: Comparison) -> Iterator[ReportTable]:
    """Yield two tables of the reference's error divided by each other method's: in summary, and on each data set."""
    results = comparison.results
    means = comparison.means
    has_ratios = comparison.ranking and comparison.metric.is_an_error and (means > 0).all(axis=None)
    if not has_ratios or results.description.settings.paper:
        return

    reference = str(comparison.reference if comparison.reference in means else means.columns[0])
    name = results.name(reference)
    ratios = comparison.error_ratios(reference)
    others = list(ratios.columns)
    seconds = comparison.fit_seconds
    summaries = {
        "Median": [number(ratio, ".3f") for ratio in ratios.median()],
        "Geometric mean": [number(ratio, ".3f") for ratio in np.exp(np.log(ratios).mean())],
        "Lower on": [count(n_datasets) for n_datasets in (ratios < 1).sum()],
        "Highest": [number(ratio, ".3f") for ratio in ratios.max()],
        "CPU time": [number(ratio, ".2f") for ratio in seconds[reference] / seconds[others]],
    }
    caption = f"The mean test {comparison.metric.title} of " + name
    caption += (
        f" over that of each other method, on {len(ratios)} data sets, and the same ratio for the CPU time of one fit "
        "on each."
    )

    by_method = []
    for index, other in enumerate(others):
        by_method.append([results.cell(other), *(cells[index] for cells in summaries.values())])
    header = ["Method", *summaries]
    yield _table(comparison, "lead", name + " against the others", caption=caption, header=header, rows=by_method)

    by_dataset = []
    for dataset, dataset_ratios in ratios.iterrows():
        by_dataset.append([results.title(dataset), *(number(ratio, ".3f") for ratio in dataset_ratios)])
    footer = [[summary, *summaries[summary]] for summary in ("Geometric mean", "Lower on", "CPU time")]
    yield _table(
        comparison,
        "ratios",
        name + " on each data set",
        caption=caption,
        header=["Data set", *(results.name(other) for other in others)],
        csv_header=["Data set", *others],
        rows=by_dataset + footer,
        n_footer_rows=len(footer),
        folded=True,
    )


def comparison_tables(comparison: Comparison) -> Iterator[ReportTable]:
    """Yield those of this module's tables for which the comparison has enough methods and data sets."""
    yield error_table(comparison)
    yield time_table(comparison)
    yield from rank_tables(comparison)
    ranking = comparison.ranking
    if ranking and ranking.pair_p:
        yield _wilcoxon_table(comparison, ranking)
    yield from ratio_tables(comparison)
    if any(len(tests) for tests in comparison.tests.values()):
        yield pair_table(comparison)
