"""Build the table that a paper prints: data sets by methods, with significance marks against a reference."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.phrases import joined, listed
from elmlab.analysis.report_table import BETTER, MISSING, TIE, WORSE, ReportTable, Score, TableRow, number
from elmlab.analysis.summary import Standing
from elmlab.evaluation.forecast_statistics import MEMORIES_A_DEGREE
from elmlab.evaluation.statistics import LEVEL


def _sides(comparison: Comparison, dataset: str) -> dict[str, str]:
    """Return whether each entry's mean is better than the reference's, worse, or neither."""
    losses = comparison.metric.sign * comparison.all_means.loc[dataset].dropna()
    if comparison.reference not in losses:
        return {}

    reference_loss = losses[comparison.reference]
    sides = {}
    for entry, loss in losses.drop(comparison.reference).items():
        if loss == reference_loss:
            sides[entry] = TIE
        else:
            sides[entry] = BETTER if loss < reference_loss else WORSE
    return sides


def outcomes_on(comparison: Comparison, dataset: str) -> dict[str, str]:
    """Return each entry's win, tie or loss against the reference, as BETTER, TIE or WORSE.

    A difference that the test cannot tell is a tie. Where the test does not apply, the means decide.
    """
    sides = _sides(comparison, dataset)
    p_values = comparison.p_against(dataset, comparison.reference)
    if not p_values:
        return sides
    return {entry: side if p_values.get(entry, 1) < LEVEL else TIE for entry, side in sides.items()}


def _scores(comparison: Comparison, dataset: str, outcomes: dict[str, str]) -> dict[str, Score]:
    """Return each entry's score. It has a significance mark only where a test applies."""
    marks = {} if comparison.why_untested(dataset) else outcomes
    runs = comparison.scores[dataset]
    scores = {}
    for entry, mean in comparison.all_means.loc[dataset].items():
        score = Score.of(runs.get(entry, ()), marks.get(entry, TIE))
        scores[entry] = score if score.mean is None else replace(score, mean=mean)  # Means that tie print alike.
    return scores


def _baseline_score(comparison: Comparison, dataset: str) -> Score:
    results = comparison.results
    column = results.description.task.baseline_column(comparison.metric)
    by_entry = results.paired(dataset, comparison.split.name, column).to_numpy()
    return Score.of(by_entry[:, :1])  # All entries have the same splits, and so the same baseline.


def baseline_headings(comparison: Comparison) -> list[str]:
    """Return the heading of the baseline's column, unless the study leaves that out."""
    study = comparison.results.description
    return [f"Predicting {study.task.baseline_title}"] if study.settings.tables.baseline else []


def dataset_row(comparison: Comparison, dataset: str, outcomes: dict[str, str]) -> TableRow:
    """Return the data set's title, each entry's score, and the baseline's if it is shown."""
    shown_as = comparison.score_format
    row: TableRow = [comparison.results.title(dataset)]
    for entry, score in _scores(comparison, dataset, outcomes).items():
        row.append(score.cell(comparison.is_best(dataset, entry), shown_as))
    if baseline_headings(comparison):
        row.append(_baseline_score(comparison, dataset).cell(shown_as=shown_as))
    return row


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
    return [*rows, *(Standing(heading, baseline_scores) for heading in baseline_headings(first))]


def caption_sentences(comparison: Comparison, has_bold: bool) -> Iterator[str]:
    """Yield what a reader of the main table must know. A terminal shows no bold, and needs no word on it."""
    results = comparison.results
    metric = comparison.metric
    runs = f"{comparison.split.run_name(results.sizes)}s"
    yield f"Mean and standard deviation over the {runs}{results.in_units(', in', metric)}."
    if has_bold:
        yield f"The {metric.best} mean is in bold."

    level = f" at {results.condition.level:g}" if results.condition else ""
    incomplete = []
    for dataset, rows in comparison.runs.items():
        n_paired = len(comparison.scores[dataset])
        n_runs = rows["run"].nunique()
        if 0 < n_paired < n_runs:
            incomplete.append((results.title(dataset), f"{n_paired} of {n_runs}"))
    if len(incomplete) == 1:
        [(title, counts)] = incomplete
        yield f"{title}{level} has only the {counts} {runs} that all methods completed."
    elif incomplete:
        where = listed(f"{title} ({counts})" for title, counts in incomplete)
        yield f"Only the {runs} that all methods completed count{level}: {where}."
    if len(comparison.entries) > 1:
        yield from _sentences_on_the_tests(comparison)


def _sentences_on_the_tests(comparison: Comparison) -> Iterator[str]:
    results = comparison.results
    reference = comparison.reference
    if reference is None or comparison.all_means[reference].isna().all():
        yield "The reference has no result here, so nothing is marked."
        return

    name = results.name(reference)
    wins_by_test = results.description.settings.tables.wins_by == "test"
    datasets_by_reason: dict[str | None, list[str]] = {}
    for dataset in comparison.runs:
        datasets_by_reason.setdefault(comparison.why_untested(dataset), []).append(dataset)
    tested = datasets_by_reason.pop(None, [])
    if tested:
        test = " or ".join(dict.fromkeys(comparison.test_name(dataset) for dataset in tested))
        ties = "; any other result is a tie." if wins_by_test else "."
        how = f" by the {test}, with Holm's adjustment in each row (p < {LEVEL}){ties}"
        yield f"{BETTER} is better and {WORSE} worse than " + name + how
    if any(comparison.counts_rows_once(dataset) for dataset in tested):
        yield "With repeated folds or with groups, the t-test counts each test row once."
    too_short = listed(results.title(dataset) for dataset in tested if comparison.has_too_few_times(dataset))
    if too_short:
        yield f"With fewer than {MEMORIES_A_DEGREE} test times for each step of the horizon, all tie: {too_short}."
    for reason, datasets in datasets_by_reason.items():
        titles = listed(results.title(dataset) for dataset in datasets)
        where = "" if len(datasets) == len(comparison.runs) else f" to {titles}"
        yield f"The corrected t-test does not apply{where}: {reason}."
        if wins_by_test:
            yield "Wins and losses against " + name + " then go by the means alone."
    if not wins_by_test:
        yield "Wins, ties and losses against " + name + " go by the means alone."


def _tally_row(comparison: Comparison, outcomes: list[dict[str, str]]) -> TableRow:
    """Return each entry's wins, ties and losses, from the outcomes on each data set."""
    tallies = []
    for entry in comparison.entries:
        counts = Counter(on_dataset[entry] for on_dataset in outcomes if entry in on_dataset)
        if entry == comparison.reference:
            tallies.append("reference")
        elif counts:
            tallies.append(f"{counts[BETTER]} / {counts[TIE]} / {counts[WORSE]}")
        else:
            tallies.append(MISSING)
    return ["Win / tie / loss", *tallies]


def _rank_row(comparison: Comparison) -> TableRow:
    losses = comparison.metric.sign * comparison.means
    ranks = comparison.ranking.ranks if comparison.ranking else losses.rank(axis=1).mean()
    best = ranks.min()
    cells = [number(rank, ".2f", bold=rank == best) for rank in ranks.reindex(comparison.entries)]
    return ["Mean rank", *cells]


def main_table(comparison: Comparison) -> ReportTable:
    """Return the mean scores, data sets by entries, over each entry's wins and mean rank."""
    results = comparison.results
    metric = comparison.metric
    entries = comparison.entries
    outcomes = {dataset: outcomes_on(comparison, dataset) for dataset in comparison.runs}
    rows = [dataset_row(comparison, dataset, outcomes[dataset]) for dataset in comparison.runs]

    baseline = baseline_headings(comparison)
    footer = []
    if len(entries) > 1:
        wins = list(outcomes.values())
        if results.description.settings.tables.wins_by == "mean":
            wins = [_sides(comparison, dataset) for dataset in comparison.runs]
        footer = [row + [""] * len(baseline) for row in (_tally_row(comparison, wins), _rank_row(comparison))]

    return ReportTable(
        name=comparison.file_name("main"),
        title=f"Test {comparison.score_format.heading(metric.title)}, {comparison.split.title}",
        caption=joined(" ", caption_sentences(comparison, has_bold=True)),
        plain_caption=" ".join(caption_sentences(comparison, has_bold=False)),
        header=["Data set", *(results.name(entry) for entry in entries), *baseline],
        rows=rows + footer,
        csv_header=["Data set", *entries, *baseline],
        n_footer_rows=len(footer),
        is_main=metric == results.metric,
    )
