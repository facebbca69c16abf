"""Verdicts on a paper's claims, computed from result rows by stated rules."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from elmlab.analysis.extension import Reproduction
from elmlab.analysis.statistics import LEVEL, holm, paired_test
from elmlab.analysis.summary import Verdict
from elmlab.analysis.tables import Cell, ReportTable, number
from elmlab.papers.published import PaperResults

HOLDS, IN_PART, FAILS, UNDECIDED = "holds", "holds in part", "does not hold", "cannot be given"
MIN_REPETITIONS = 30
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
        try:
            outcome, evidence = self.judge(results)
        except Undecidable as reason:
            outcome, evidence = UNDECIDED, str(reason)
        return Verdict(self.text, self.rule, self.is_the_papers, outcome, evidence)


def by_cases(cases: Iterable[bool]) -> str:
    share = np.mean(list(cases))
    return HOLDS if share == 1 else IN_PART if share >= 0.5 else FAILS


def require_protocol(results: PaperResults) -> None:
    for key, value in results.published["protocol"].items():
        if results.description.settings[key] != value:
            raise Undecidable(f"The study's {key} is not the paper's, {value}.")


def require_datasets(results: PaperResults, datasets: Iterable[str]) -> None:
    if missing := [dataset for dataset in datasets if dataset not in results.datasets]:
        raise Undecidable(f"The study lacks {', '.join(missing)}.")


def paired_values(
    results: PaperResults, datasets: Iterable[str], split: str, methods: list[str], value: str = "rmse_test"
) -> dict[str, pd.DataFrame]:
    """For each data set, repetitions x methods at the paper's widths; or the reason why a verdict cannot use them."""
    require_protocol(results)
    require_datasets(results, datasets)
    found = {}
    for dataset in datasets:
        table, columns = results.paired(dataset, split, value), {}
        for method in methods:
            entries = [entry for entry in table if results.method_of[entry] == method]
            if (split, dataset, method) in results.published_runs:
                entries = [entry for entry in entries if results.published_entry(dataset, split, entry)]
            if len(entries) != 1:
                raise Undecidable(f"{results.title(dataset)} has no {split} results of {method} at the paper's width.")
            columns[method] = table[entries[0]]
        if len(table) < MIN_REPETITIONS:
            raise Undecidable(f"It needs {MIN_REPETITIONS} repetitions; {results.title(dataset)} has {len(table)}.")
        found[dataset] = pd.DataFrame(columns)
    return found


def means_of(paired: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Data sets x methods."""
    return pd.DataFrame({dataset: table.mean() for dataset, table in paired.items()}).T


def listed(results: PaperResults, chosen: pd.Series) -> str:
    return ", ".join(results.title(dataset) for dataset in chosen.index[chosen])


def tally(results: PaperResults, cases: pd.Series) -> str:
    """Such as "11 of 13 data sets (not Bank, Triazines)"."""
    text = f"{cases.sum()} of {len(cases)} data sets"
    if cases.all() or not cases.any():
        return text
    return f"{text} (not {listed(results, ~cases)})" if cases.mean() >= 0.5 else f"{text} ({listed(results, cases)})"


def judge_duel(results: PaperResults, datasets: Iterable[str], method: str, rival: str) -> tuple[str, str]:
    """Whether `method` has the lower mean test error, on resampled splits."""
    paired = paired_values(results, datasets, "resampled", [method, rival])
    means = means_of(paired)
    wins, ratio = means[method] < means[rival], np.exp(np.log(means[method] / means[rival]).mean())
    p = holm([paired_test(t[method] - t[rival], results.overlap(d, "resampled"))[1] for d, t in paired.items()])
    differs = p < LEVEL
    return by_cases(wins), (
        f"Lower on {tally(results, wins)}; the geometric mean of the RMSE ratios is {ratio:.3f}. The corrected t-test "
        f"with Holm's adjustment finds it better on {(wins & differs).sum()} and worse on {(~wins & differs).sum()}."
    )


def _published_errors(results: PaperResults) -> Iterator[tuple[str, str, str, str, float]]:
    """Each with its split, data set, method and column."""
    for (split, dataset, method), run in results.published_runs.items():
        yield split, dataset, method, "rmse_test", run.rmse_test
        if run.rmse_train is not None:
            yield split, dataset, method, "rmse_train", run.rmse_train


def _central_range(results: PaperResults, dataset: str, method: str, value: str) -> np.ndarray:
    return np.quantile(paired_values(results, [dataset], "resampled", [method], value)[dataset], [0.025, 0.975])


def published_table(results: PaperResults) -> ReportTable:
    rows = []
    for split, dataset, method, value, theirs in _published_errors(results):
        width = results.published_runs[split, dataset, method].n_hidden
        if not (entry := results.entry_at(dataset, split, method, width)):
            continue
        low, high, verdict = np.nan, np.nan, "not judged: one fixed split"
        if split == "resampled":
            try:
                low, high = _central_range(results, dataset, method, value)
                verdict = "below" if theirs < low else "above" if theirs > high else "inside"
            except Undecidable:
                verdict = UNDECIDED
        ours = results.paired(dataset, split, value).mean().get(entry)
        row: list[Cell | str] = [results.title(dataset), method, split, value.removeprefix("rmse_"), number(ours)]
        rows.append([*row, number(theirs, ""), number(low), number(high), verdict])
    caption = (
        "A published error is judged against the central 95% of our per-split errors, since it may be one split's."
    )
    header = ["Data set", "Method", "Split", "Rows", "Ours", "Published", "2.5%", "97.5%", "Published value lies"]
    return ReportTable("published", "Each published error", caption, header, rows, folded=True)


def _judge_published_errors(results: PaperResults) -> tuple[str, str]:
    cells = [cell for cell in _published_errors(results) if cell[0] == "resampled"]
    require_datasets(results, dict.fromkeys(cell[1] for cell in cells))
    outside: dict[str, int] = {}
    inside = []
    for _, dataset, method, value, theirs in cells:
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


def reproduction(results: PaperResults, claims: Iterable[Claim], tables: Iterable[ReportTable]) -> Reproduction:
    verdicts = tuple(claim.verdict(results) for claim in claims)
    all_tables = (*tables, published_table(results))
    return Reproduction(results.published["citation"], verdicts, all_tables, results.published_error)
