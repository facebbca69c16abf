"""Compute verdicts on a paper's claims from result rows, by stated rules."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from elmlab.analysis.extension import Reproduction
from elmlab.analysis.report_table import Cell, ReportTable, number
from elmlab.analysis.summary import Verdict
from elmlab.evaluation.statistics import LEVEL, holm
from elmlab.papers.published import PaperResults
from elmlab.papers.variants import differences, reference_results

HOLDS, IN_PART, FAILS, UNDECIDED = "holds", "holds in part", "does not hold", "cannot be given"
MIN_REPETITIONS = 30
NO_CORRECTED_TEST = "The corrected t-test does not apply: it needs runs on different splits."
BY_CASES = "Holds if true in every case, and in part if true in at least half."


class Undecidable(Exception):
    """The rows that a verdict needs are not there."""


@dataclass(frozen=True)
class Claim:
    text: str
    rule: str
    judge: Callable[[PaperResults], tuple[str, str]]  # the outcome and the evidence
    is_the_papers: bool = True

    def verdict(self, results: PaperResults) -> Verdict:
        results = copy(results)
        results.shortfalls = {}
        try:
            outcome, evidence = self.judge(results)
        except Undecidable as reason:
            return Verdict(self.text, self.rule, self.is_the_papers, UNDECIDED, str(reason))
        if results.shortfalls:
            outcome = UNDECIDED
            evidence = f"Partial evidence, from {' and '.join(results.shortfalls.values())}: {evidence}"
        return Verdict(self.text, self.rule, self.is_the_papers, outcome, evidence)


def by_cases(cases: Iterable[bool]) -> str:
    share = np.mean(list(cases))
    return HOLDS if share == 1 else IN_PART if share >= 0.5 else FAILS


def datasets_at_hand(results: PaperResults, claimed: Iterable[str]) -> list[str]:
    claimed = list(claimed)
    if not (found := [dataset for dataset in claimed if dataset in results.datasets]):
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
    if len(entries) > 1 and not (entries := [e for e in entries if results.published_entry(dataset, split, e)]):
        raise Undecidable(f"On {results.title(dataset)}, {method} has several widths, and none is the paper's.")
    return entries[0]


def paired_values(
    results: PaperResults, datasets: Iterable[str], split: str, methods: list[str], value: str = "rmse_test"
) -> dict[str, pd.DataFrame]:
    """Return runs x methods for each of these data sets that the study has, and note gaps in `results.shortfalls`."""
    found, split = {}, results.split_for(split)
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


def listed(results: PaperResults, chosen: pd.Series) -> str:
    return ", ".join(results.title(dataset) for dataset in chosen.index[chosen])


def tally(results: PaperResults, cases: pd.Series) -> str:
    """Count the true cases in words, such as "11 of 13 data sets (not Bank, Triazines)"."""
    text = f"{cases.sum()} of {len(cases)} data sets"
    if cases.all() or not cases.any():
        return text
    return f"{text} (not {listed(results, ~cases)})" if cases.mean() >= 0.5 else f"{text} ({listed(results, cases)})"


def judge_duel(results: PaperResults, datasets: Iterable[str], method: str, rival: str) -> tuple[str, str]:
    """Judge whether `method` has a lower mean test error than `rival`, on resampled splits."""
    paired = paired_values(results, datasets, "resampled", [method, rival])
    means = means_of(paired)
    wins, ratio = means[method] < means[rival], np.exp(np.log(means[method] / means[rival]).mean())
    p = holm([results.corrected_p(dataset, table[method] - table[rival]) for dataset, table in paired.items()])
    evidence, differs = (
        f"Lower on {tally(results, wins)}; the geometric mean of the RMSE ratios is {ratio:.3f}.",
        p < LEVEL,
    )
    if np.isnan(p).all():
        return by_cases(wins), f"{evidence} {NO_CORRECTED_TEST}"
    return by_cases(wins), (
        f"{evidence} The corrected t-test with Holm's adjustment finds it better on {(wins & differs).sum()} and worse "
        f"on {(~wins & differs).sum()}."
    )


def _published_errors(results: PaperResults) -> Iterator[tuple[str, str, str, str, float]]:
    """Yield each published error, after its split, data set, method and column."""
    for (split, dataset, method), run in results.published_runs.items():
        yield split, dataset, method, "rmse_test", run.rmse_test
        if run.rmse_train is not None:
            yield split, dataset, method, "rmse_train", run.rmse_train


def _central_range(results: PaperResults, dataset: str, method: str, value: str) -> np.ndarray:
    if not results.has_papers_units:
        raise Undecidable("The study's errors are not in the paper's units.")
    return np.quantile(paired_values(results, [dataset], "resampled", [method], value)[dataset], [0.025, 0.975])


def published_table(results: PaperResults) -> ReportTable:
    rows = []
    for split, dataset, method, value, theirs in _published_errors(results):
        width = results.published_runs[split, dataset, method].n_hidden
        if not (entry := results.entry_at(dataset, split, method, width)):
            continue
        low, high, verdict = np.nan, np.nan, "not judged: one fixed split"
        if split == results.resampled:
            try:
                if len(results.paired(dataset, split, value)) < MIN_REPETITIONS:
                    raise Undecidable
                low, high = _central_range(results, dataset, method, value)
                verdict = "below" if theirs < low else "above" if theirs > high else "inside"
            except Undecidable:
                verdict = UNDECIDED
        ours = results.paired(dataset, split, value).mean().get(entry)
        row: list[Cell | str] = [
            results.title(dataset),
            results.cell(method),
            split,
            value.removeprefix("rmse_"),
            number(ours),
        ]
        rows.append([*row, number(theirs, ""), number(low), number(high), verdict])
    caption = (
        "A published error is judged against the central 95% of our per-split errors, since it may be one split's."
    )
    header = ["Data set", "Method", "Split", "Rows", "Ours", "Published", "2.5%", "97.5%", "Published value lies"]
    return ReportTable("published", "Each published error", caption, header, rows, folded=True)


def _judge_published_errors(results: PaperResults) -> tuple[str, str]:
    cells = [cell for cell in _published_errors(results) if cell[0] == results.resampled]
    datasets = datasets_at_hand(results, dict.fromkeys(cell[1] for cell in cells))
    outside: dict[str, int] = {}
    inside = []
    for _, dataset, method, value, theirs in (cell for cell in cells if cell[1] in datasets):
        low, high = _central_range(results, dataset, method, value)
        inside.append(low <= theirs <= high)
        if not inside[-1]:
            outside[results.title(dataset)] = outside.get(results.title(dataset), 0) + 1
    evidence = f"{sum(inside)} of {len(inside)} lie in the central 95% of our per-split errors."
    if outside:
        evidence += f" Outside: {', '.join(f'{title} ({n})' for title, n in outside.items())}."
    return by_cases(inside), evidence


ERRORS_REPRODUCE = Claim(
    "The published errors reproduce",
    f"A case is a published error on resampled splits, true if it lies in the central 95% of ours. {BY_CASES}",
    _judge_published_errors,
)


def reproduction(
    results: PaperResults, claims: list[Claim], tables: Callable[[PaperResults], Iterable[ReportTable]]
) -> Reproduction:
    reference, changes = reference_results(results), []
    if reference:
        changes, results.has_papers_units = differences(results, reference), results.units == reference.units
    verdicts = [claim.verdict(results) for claim in claims]
    all_tables = [*tables(results), published_table(results)]
    if reference and changes:
        verdicts = [
            replace(verdict, reference_outcome=papers.outcome, reference_evidence=papers.evidence)
            for verdict, papers in zip(verdicts, (claim.verdict(reference) for claim in claims), strict=True)
        ]
        note = f"Our numbers are for a variant. {' '.join(changes)}"
        all_tables = [replace(table, caption=f"{table.caption} {note}") for table in all_tables]
    citation = results.published["citation"]
    return Reproduction(citation, tuple(verdicts), tuple(all_tables), results.published_error, tuple(changes))
