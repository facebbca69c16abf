"""Build the table that a paper prints: data sets by methods, with marks against a reference."""

from collections import Counter
from dataclasses import replace

import numpy as np

from elmlab.analysis.comparison import Comparison, same_mean
from elmlab.analysis.report_table import BETTER, UNDEFINED, WORSE, Cell, ReportTable, mean_and_spread, number
from elmlab.analysis.statistics import LEVEL


def _sides(comparison: Comparison, dataset: str) -> dict[str, str]:
    """Return whether each entry's mean is better than the reference's, worse, or neither."""
    losses = comparison.metric.sign * comparison.all_means.loc[dataset].dropna()
    if (reference := losses.get(comparison.reference)) is None:
        return {}
    return {
        entry: "" if same_mean(loss, reference) else BETTER if loss < reference else WORSE
        for entry, loss in losses.drop(comparison.reference).items()
    }


def outcomes_on(comparison: Comparison, dataset: str) -> dict[str, str]:
    """Return each entry's win, tie or loss against the reference.

    A difference that the test cannot tell is a tie. Where the test does not apply, the means decide.
    """
    sides, p = _sides(comparison, dataset), comparison.p_against(dataset, comparison.reference)
    return {entry: side if not p or p.get(entry, 1) < LEVEL else "" for entry, side in sides.items()}


def dataset_row(comparison: Comparison, dataset: str, outcomes: dict[str, str]) -> list[Cell | str]:
    results, scores = comparison.results, comparison.scores[dataset]
    row: list[Cell | str] = [results.title(dataset)]
    for entry in comparison.entries:
        mark = "" if comparison.why_untested(dataset) else outcomes.get(entry, "")
        row.append(replace(_summary(scores.get(entry, ())), bold=comparison.is_best(dataset, entry), mark=mark))
    baseline = results.description.task.baseline_column(comparison.metric)
    return [*row, _summary(results.paired(dataset, comparison.split.name, baseline).to_numpy()[:, :1])]


def _summary(scores: object) -> Cell:
    values = np.asarray(scores, dtype=float).ravel()
    if np.isnan(values).any():
        return UNDEFINED
    return mean_and_spread(values) if values.size else number(None)


def main_caption(comparison: Comparison) -> str:
    results, metric, reference = comparison.results, comparison.metric, comparison.reference
    runs = "folds" if comparison.split.n_folds(results.sizes) else "repetitions"
    level = f" at {results.condition.level:g}" if results.condition else ""
    parts = [
        f"Mean and standard deviation over the {runs}{results.in_units(', in', metric)}. "
        f"The {metric.best} mean is in bold."
    ]
    for dataset, own in comparison.runs.items():
        if 0 < (n_paired := len(comparison.scores[dataset])) < (n_runs := own["run"].nunique()):
            parts.append(
                f"{results.title(dataset)}{level} has only the {n_paired} of {n_runs} {runs} that all methods "
                "completed."
            )
    if len(comparison.entries) == 1:
        return " ".join(parts)
    if reference is None or comparison.all_means[reference].isna().all():
        return " ".join([*parts, "The reference has no result here, so nothing is marked."])
    reasons = {dataset: comparison.why_untested(dataset) for dataset in comparison.runs}
    if test := comparison.test_name(*(dataset for dataset in reasons if not reasons[dataset])):
        parts.append(
            f"{BETTER} is better and {WORSE} worse than {results.name(reference)} by the {test}, with Holm's "
            f"adjustment in each row (p < {LEVEL}); any other result is a tie."
        )
    for reason in dict.fromkeys(filter(None, reasons.values())):
        titles = [results.title(dataset) for dataset in reasons if reasons[dataset] == reason]
        where = "" if len(titles) == len(reasons) else f" to {', '.join(titles)}"
        parts.append(
            f"The corrected t-test does not apply{where}: {reason}. "
            f"Wins and losses against {results.name(reference)} then go by the means alone."
        )
    return " ".join(parts)


def main_table(comparison: Comparison) -> ReportTable:
    results, metric, split, entries = comparison.results, comparison.metric, comparison.split, comparison.entries
    outcomes = {dataset: outcomes_on(comparison, dataset) for dataset in comparison.runs}
    rows = [dataset_row(comparison, dataset, outcomes[dataset]) for dataset in comparison.runs]

    def tally(entry: str) -> Cell:
        counts = Counter(own[entry] for own in outcomes.values() if entry in own)
        text = f"{counts[BETTER]} / {counts['']} / {counts[WORSE]}" if counts else number(None).text
        return Cell("reference" if entry == comparison.reference else text)

    if len(entries) > 1:
        ranks = (metric.sign * comparison.means).rank(axis=1).mean().reindex(entries)
        rows.append(["Win / tie / loss", *map(tally, entries), ""])
        rows.append(["Mean rank", *(number(rank, ".2f", bold=rank == ranks.min()) for rank in ranks), ""])
    baseline, is_first = f"Predicting {results.description.task.baseline_title}", metric == results.metric
    return ReportTable(
        name=comparison.file_name("main"),
        title=f"Test {metric.title}, {split.title}",
        caption=main_caption(comparison),
        header=["Data set", *map(results.name, entries), baseline],
        rows=rows,
        csv_header=["Data set", *entries, baseline],
        n_footer_rows=len(rows) - len(comparison.runs),
        is_main=is_first,
    )
