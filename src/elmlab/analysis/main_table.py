"""Build the table that a paper prints: data sets by methods, with marks against a reference."""

from collections import Counter
from collections.abc import Iterator

from elmlab.analysis.comparison import Comparison, same_mean
from elmlab.analysis.report_table import BETTER, WORSE, Cell, ReportTable, Score, number
from elmlab.analysis.summary import Standing
from elmlab.evaluation.statistics import LEVEL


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


def _scores(comparison: Comparison, dataset: str, outcomes: dict[str, str]) -> dict[str, Score]:
    """Return each entry's score. It is marked only where a test applies."""
    marks = {} if comparison.why_untested(dataset) else outcomes
    runs = comparison.scores[dataset]
    return {entry: Score.of(runs.get(entry, ()), marks.get(entry, "")) for entry in comparison.entries}


def _baseline_score(comparison: Comparison, dataset: str) -> Score:
    results = comparison.results
    column = results.description.task.baseline_column(comparison.metric)
    by_entry = results.paired(dataset, comparison.split.name, column).to_numpy()
    return Score.of(by_entry[:, :1])  # All entries have the same splits, and so the same baseline.


def baseline_heading(comparison: Comparison) -> str:
    return f"Predicting {comparison.results.description.task.baseline_title}"


def dataset_row(comparison: Comparison, dataset: str, outcomes: dict[str, str]) -> list[Cell | str]:
    scores = _scores(comparison, dataset, outcomes)
    cells = [score.cell(bold=comparison.is_best(dataset, entry)) for entry, score in scores.items()]
    return [comparison.results.title(dataset), *cells, _baseline_score(comparison, dataset).cell()]


def standings(by_metric: list[Comparison], dataset: str) -> list[Standing]:
    """Return each entry's results on a data set, and then the baseline's, from one comparison for each metric."""
    first = by_metric[0]
    scores = [_scores(comparison, dataset, outcomes_on(comparison, dataset)) for comparison in by_metric]
    rows = []
    for entry in first.entries:
        paired = first.paired_runs(dataset, entry)
        standing = Standing(
            entry=entry,
            scores=[of_metric[entry] for of_metric in scores],
            n_hidden=float(paired["n_hidden"].mean()),
            fit_seconds=float(paired["fit_seconds"].mean()),
            n_failed=first.n_failed(dataset, entry),
        )
        rows.append(standing)
    baseline_scores = [_baseline_score(comparison, dataset) for comparison in by_metric]
    return [*rows, Standing(baseline_heading(first), baseline_scores)]


def caption_sentences(comparison: Comparison, has_bold: bool) -> Iterator[str]:
    results = comparison.results
    metric = comparison.metric
    runs = "folds" if comparison.split.n_folds(results.sizes) else "repetitions"
    yield f"Mean and standard deviation over the {runs}{results.in_units(', in', metric)}."
    if has_bold:
        yield f"The {metric.best} mean is in bold."

    level = f" at {results.condition.level:g}" if results.condition else ""
    for dataset, rows in comparison.runs.items():
        n_paired = len(comparison.scores[dataset])
        n_runs = rows["run"].nunique()
        if 0 < n_paired < n_runs:
            title = results.title(dataset)
            yield f"{title}{level} has only the {n_paired} of {n_runs} {runs} that all methods completed."
    if len(comparison.entries) > 1:
        yield from _sentences_on_the_marks(comparison)


def _sentences_on_the_marks(comparison: Comparison) -> Iterator[str]:
    results = comparison.results
    reference = comparison.reference
    if reference is None or comparison.all_means[reference].isna().all():
        yield "The reference has no result here, so nothing is marked."
        return

    datasets_by_reason: dict[str | None, list[str]] = {}
    for dataset in comparison.runs:
        datasets_by_reason.setdefault(comparison.why_untested(dataset), []).append(dataset)
    test = comparison.test_name(*datasets_by_reason.pop(None, []))
    if test:
        yield (
            f"{BETTER} is better and {WORSE} worse than {results.name(reference)} by the {test}, with Holm's "
            f"adjustment in each row (p < {LEVEL}); any other result is a tie."
        )
    for reason, datasets in datasets_by_reason.items():
        titles = ", ".join(results.title(dataset) for dataset in datasets)
        where = "" if len(datasets) == len(comparison.runs) else f" to {titles}"
        yield f"The corrected t-test does not apply{where}: {reason}."
        yield f"Wins and losses against {results.name(reference)} then go by the means alone."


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
    baseline = baseline_heading(comparison)
    return ReportTable(
        name=comparison.file_name("main"),
        title=f"Test {metric.title}, {split.title}",
        caption=" ".join(caption_sentences(comparison, has_bold=True)),
        plain_caption=" ".join(caption_sentences(comparison, has_bold=False)),
        header=["Data set", *map(results.name, entries), baseline],
        rows=rows,
        csv_header=["Data set", *entries, baseline],
        n_footer_rows=len(rows) - len(comparison.runs),
        is_main=metric == results.metric,
    )
