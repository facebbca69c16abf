"""Compute verdicts on a paper's claims from result rows, by stated rules."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from elmlab.analysis.extension import Reproduction
from elmlab.analysis.report_table import ReportTable, TableRow, number
from elmlab.analysis.summary import Verdict
from elmlab.evaluation.metrics import RMSE
from elmlab.evaluation.statistics import LEVEL, holm
from elmlab.papers.published import PaperResults
from elmlab.papers.variants import differences, reference_results

# The outcomes of a verdict.
HOLDS = "holds"
IN_PART = "holds in part"
FAILS = "does not hold"
UNDECIDED = "cannot be given"

MIN_REPETITIONS = 30  # Fewer runs give a claim its evidence, but are too noisy to decide it.
NO_CORRECTED_TEST = "The corrected t-test does not apply: it needs runs on different splits."
BY_CASES = "Holds if true in every case, and in part if true in at least half."


class Undecidable(Exception):
    """The rows that a verdict needs are not there."""


@dataclass(frozen=True)
class Claim:
    """A statement, its rule in words, and the function that applies that rule to a study."""

    text: str
    rule: str
    judge: Callable[[PaperResults], tuple[str, str]]  # the outcome and the evidence
    is_the_papers: bool = True

    def verdict(self, results: PaperResults) -> Verdict:
        """Judge the claim. With too few data sets or runs, the evidence is given without an outcome."""
        results = copy(results)  # Each claim has its own shortfalls.
        results.shortfalls = {}
        try:
            outcome, evidence = self.judge(results)
        except Undecidable as reason:
            outcome = UNDECIDED
            evidence = str(reason)
        else:
            if results.shortfalls:
                outcome = UNDECIDED
                evidence = f"Partial evidence, from {' and '.join(results.shortfalls.values())}: {evidence}"
        return Verdict(self.text, self.rule, is_the_papers=self.is_the_papers, outcome=outcome, evidence=evidence)


def graded(holds: bool, in_part: bool) -> str:
    """Return the best outcome whose condition is met."""
    if holds:
        return HOLDS
    return IN_PART if in_part else FAILS


def by_cases(cases: Iterable[bool]) -> str:
    """Return the outcome by the rule that BY_CASES states."""
    share = float(np.mean(list(cases)))
    return graded(holds=share == 1, in_part=share >= 0.5)


def datasets_at_hand(results: PaperResults, claimed: Iterable[str]) -> list[str]:
    """Return those of a claim's data sets that the study has, and note a lack in `results.shortfalls`."""
    claimed = list(claimed)
    found = [dataset for dataset in claimed if dataset in results.datasets]
    if not found:
        raise Undecidable(f"The study lacks {', '.join(claimed)}.")
    if len(found) < len(claimed):
        results.shortfalls["data sets"] = f"{len(found)} of the claim's {len(claimed)} data sets"
    return found


def entry_of(results: PaperResults, dataset: str, split: str, method: str) -> str:
    """Return a method's entry in the results. If it ran at several widths, take the paper's."""
    runs = results.ok[(results.ok["dataset"] == dataset) & (results.ok["split"] == split)]
    entries = list(runs.loc[runs["method"] == method, "entry"].unique())
    if any(facts.varied_from == method for facts in results.description.methods.values()):
        raise Undecidable(f"The study varies the arguments of {method}; a verdict needs one setting.")
    if not entries:
        raise Undecidable(f"{results.title(dataset)} has no {split} results of {method}.")
    if len(entries) == 1:
        return entries[0]

    for entry in entries:
        if results.published_entry(dataset, split, entry):
            return entry
    raise Undecidable(f"On {results.title(dataset)}, {method} has several widths, and none is the paper's.")


def paired_values(
    results: PaperResults, datasets: Iterable[str], split: str, methods: list[str], value: str = "rmse_test"
) -> dict[str, pd.DataFrame]:
    """Return runs x methods for each of these data sets that the study has, and note a lack in `results.shortfalls`."""
    split = results.split_for(split)
    found = {}
    for dataset in datasets_at_hand(results, datasets):
        entries = [entry_of(results, dataset, split, method) for method in methods]
        table = results.paired(dataset, split, value)
        if table.empty:
            raise Undecidable(f"On {results.title(dataset)}, no repetition was completed by all methods.")
        if len(table) < MIN_REPETITIONS:
            results.shortfalls["runs"] = f"{len(table)} of the {MIN_REPETITIONS} runs that a verdict needs"
        found[dataset] = table[entries].set_axis(methods, axis=1)
    return found


def means_of(paired: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the means over the runs, as data sets x methods."""
    return pd.DataFrame({dataset: table.mean() for dataset, table in paired.items()}).T


def _titles(results: PaperResults, chosen: pd.Series) -> str:
    return ", ".join(results.title(dataset) for dataset in chosen.index[chosen])


def tally(results: PaperResults, cases: pd.Series) -> str:
    """Count the true cases in words, such as "11 of 13 data sets (not Bank, Triazines)"."""
    text = f"{cases.sum()} of {len(cases)} data sets"
    if cases.all() or not cases.any():
        return text
    if cases.mean() >= 0.5:
        return f"{text} (not {_titles(results, ~cases)})"
    return f"{text} ({_titles(results, cases)})"


def judge_duel(results: PaperResults, datasets: Iterable[str], method: str, rival: str) -> tuple[str, str]:
    """Judge whether `method` has a lower mean test error than `rival`, on resampled splits."""
    paired = paired_values(results, datasets, "resampled", [method, rival])
    means = means_of(paired)
    wins = means[method] < means[rival]
    ratio = np.exp(np.log(means[method] / means[rival]).mean())
    evidence = f"Lower on {tally(results, wins)}; the geometric mean of the RMSE ratios is {ratio:.3f}."

    p_values = holm([results.corrected_p(dataset, table[method] - table[rival]) for dataset, table in paired.items()])
    if np.isnan(p_values).all():
        return by_cases(wins), f"{evidence} {NO_CORRECTED_TEST}"
    differs = p_values < LEVEL
    evidence += (
        f" The corrected t-test with Holm's adjustment finds it better on {(wins & differs).sum()} and worse "
        f"on {(~wins & differs).sum()}."
    )
    return by_cases(wins), evidence


class _PublishedError(NamedTuple):
    """One RMSE that a paper prints."""

    split: str
    dataset: str
    method: str
    n_hidden: int
    rows: str  # "test" or "train"
    value: float

    @property
    def column(self) -> str:
        """Return the column of runs.csv that has our errors of this kind."""
        return RMSE.column(self.rows)


def _published_errors(results: PaperResults) -> Iterator[_PublishedError]:
    for (split, dataset, method), run in results.published_runs.items():
        yield _PublishedError(split, dataset, method, run.n_hidden, rows="test", value=run.rmse_test)
        if run.rmse_train is not None:
            yield _PublishedError(split, dataset, method, run.n_hidden, rows="train", value=run.rmse_train)


def _central_range(results: PaperResults, published: _PublishedError) -> np.ndarray:
    """Return the bounds of the central 95% of our errors on resampled splits."""
    if not results.has_papers_units:
        raise Undecidable("The study's errors are not in the paper's units.")
    paired = paired_values(results, [published.dataset], "resampled", [published.method], published.column)
    return np.quantile(paired[published.dataset], [0.025, 0.975])


def _against_our_range(results: PaperResults, published: _PublishedError, n_runs: int) -> tuple[float, float, str]:
    """Return the bounds of our central range, and where the published error lies, or why that is not said."""
    if published.split != results.resampled:
        return np.nan, np.nan, "not judged: one fixed split"
    if n_runs < MIN_REPETITIONS:
        return np.nan, np.nan, UNDECIDED
    try:
        low, high = _central_range(results, published)
    except Undecidable:
        return np.nan, np.nan, UNDECIDED

    if published.value < low:
        return low, high, "below"
    if published.value > high:
        return low, high, "above"
    return low, high, "inside"


def published_table(results: PaperResults) -> ReportTable:
    """Return a row for each published error whose method the study ran at the paper's width."""
    rows: list[TableRow] = []
    for published in _published_errors(results):
        entry = results.entry_at(published.dataset, published.split, published.method, published.n_hidden)
        if not entry:
            continue
        ours = results.paired(published.dataset, published.split, published.column)
        low, high, position = _against_our_range(results, published, n_runs=len(ours))
        keys: TableRow = [
            results.title(published.dataset),
            results.cell(published.method),
            published.split,
            published.rows,
        ]
        errors = [number(ours.mean().get(entry)), number(published.value, ""), number(low), number(high)]
        rows.append([*keys, *errors, position])

    caption = (
        "A published error is judged against the central 95% of our per-split errors, since it may be one split's."
    )
    header = ["Data set", "Method", "Split", "Rows", "Ours", "Published", "2.5%", "97.5%", "Published value lies"]
    return ReportTable(
        name="published", title="Each published error", caption=caption, header=header, rows=rows, folded=True
    )


def _judge_published_errors(results: PaperResults) -> tuple[str, str]:
    on_resampled = [published for published in _published_errors(results) if published.split == results.resampled]
    datasets = datasets_at_hand(results, dict.fromkeys(published.dataset for published in on_resampled))

    cases = []
    n_outside: Counter[str] = Counter()
    for published in on_resampled:
        if published.dataset not in datasets:
            continue
        low, high = _central_range(results, published)
        is_inside = low <= published.value <= high
        cases.append(is_inside)
        if not is_inside:
            n_outside[results.title(published.dataset)] += 1

    evidence = f"{sum(cases)} of {len(cases)} lie in the central 95% of our per-split errors."
    if n_outside:
        counts = ", ".join(f"{title} ({n})" for title, n in n_outside.items())
        evidence += f" Outside: {counts}."
    return by_cases(cases), evidence


ERRORS_REPRODUCE = Claim(
    "The published errors reproduce",
    f"A case is a published error on resampled splits, true if it lies in the central 95% of ours. {BY_CASES}",
    _judge_published_errors,
)


def reproduction(
    results: PaperResults, claims: list[Claim], tables: Callable[[PaperResults], Iterable[ReportTable]]
) -> Reproduction:
    """Judge the claims and make the paper's tables. A variant also gets the verdicts of the reference run."""
    reference = reference_results(results)
    changes = []
    if reference:
        changes = differences(results, reference)
        results.has_papers_units = results.units == reference.units

    verdicts = []
    for claim in claims:
        verdict = claim.verdict(results)
        if reference and changes:
            papers = claim.verdict(reference)
            verdict = replace(verdict, reference_outcome=papers.outcome, reference_evidence=papers.evidence)
        verdicts.append(verdict)

    all_tables = [*tables(results), published_table(results)]
    if changes:
        note = f"Our numbers are for a variant. {' '.join(changes)}"
        all_tables = [replace(table, caption=f"{table.caption} {note}") for table in all_tables]

    return Reproduction(
        citation=results.published["citation"],
        verdicts=tuple(verdicts),
        tables=tuple(all_tables),
        published_error=results.published_error,
        differences=tuple(changes),
    )
