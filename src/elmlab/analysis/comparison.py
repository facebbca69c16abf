"""Compute the statistics that any study gets, for one kind of split and one metric."""

from functools import cached_property

import numpy as np
import pandas as pd

from elmlab.analysis.forecast_tests import ForecastTest, ForecastTests
from elmlab.analysis.results import ENTRY_KEYS, StudyResults
from elmlab.evaluation.metrics import CLASS_METRICS, Metric
from elmlab.evaluation.ranking import Ranking
from elmlab.evaluation.rounding import tied_in_rows
from elmlab.evaluation.splits import ONLINE, SPLIT_KINDS, Variation
from elmlab.evaluation.statistics import (
    Correction,
    corrected_p,
    counting_rows_once,
    holm,
    mean_interval,
    pairwise_tests,
)

# Of the baseline's error. Two exact fits, with errors such as 1e-16 and 3e-15, differ by less.
_NEGLIGIBLE_ERROR = 1e-12


class Comparison:
    """The scores and tests of a study's entries, each a method at one architecture, on the runs that they share.

    Attributes:
        runs: Each data set's rows, failed ones included.
        scores: Each data set's test scores, as runs x entries, for the runs that all entries completed.
        variations: What differs between the runs on each data set, which decides the tests that apply.
        all_means: The mean scores, as data sets x entries, with NaN where there is none. Those that differ only by
            rounding are equal.
        means: The part of `all_means` that has no missing value, and can therefore be ranked.
    """

    def __init__(self, results: StudyResults, split: str, metric: Metric | None = None) -> None:
        self.results = results
        self.split = SPLIT_KINDS[split]
        self.metric = metric or results.metric
        self.score_format = results.score_format(self.metric)
        self.runs = dict(results.groups(split))
        self.entries = results.entries(split)
        self.scores = {dataset: results.paired(dataset, split, self.metric.column("test")) for dataset in self.runs}
        self.variations = {dataset: results.variation(dataset, split) for dataset in self.runs}

        # A mean of only those runs in which the metric is defined would be another quantity.
        means = {dataset: scores.mean(skipna=False) for dataset, scores in self.scores.items()}
        self.all_means = pd.DataFrame(means, index=self.entries, dtype=float).T
        self._floors = {dataset: self._negligible_error(dataset) for dataset in self.runs}
        self.all_means = tied_in_rows(self.all_means, np.array([*self._floors.values()])[:, None])

        by_dataset = [set(runs["entry"]) for runs in self.runs.values()]
        everywhere = [entry for entry in self.entries if all(entry in entries for entries in by_dataset)]
        self.means = self.all_means[everywhere].dropna(axis=1, how="all").dropna()

    def _negligible_error(self, dataset: str) -> float:
        """Return a difference of scores that is rounding even between scores near zero."""
        metric = self.metric
        column = self.results.description.task.baseline_column(metric)
        if not metric.row_loss or metric.perfect is None or column not in self.runs[dataset]:
            return 0.0
        baseline_error = abs(self.runs[dataset][column].mean() - metric.perfect)
        return _NEGLIGIBLE_ERROR * baseline_error if np.isfinite(baseline_error) else 0.0

    @cached_property
    def ranking(self) -> Ranking | None:
        """Return the ranks and tests across data sets, or None without two entries on two data sets."""
        if min(self.means.shape) < 2:
            return None
        return Ranking(self.metric.sign * self.means, [self.results.origin(dataset) for dataset in self.means.index])

    @property
    def unranked(self) -> list[str]:
        """Return the titles of the methods and the data sets that lack results to pair."""
        methods = [self.results.name(entry) for entry in self.entries if entry not in self.means]
        datasets = [self.results.title(dataset) for dataset in self.runs if dataset not in self.means.index]
        return methods + datasets

    @property
    def reference(self) -> str | None:
        """Return the entry that the others are tested against: the study's `reference`, or else its first method."""
        stated = self.results.description.settings.reference
        for entry in self.entries:
            if stated is None or self.results.method_of[entry] == stated:
                return entry
        return None

    def side_table(self, name: str) -> pd.DataFrame | None:
        """Return a side table's rows for the compared runs, each with its entry, or None if there is no such table."""
        rows = self.results.detail(name)
        if rows is None:
            return None
        compared = pd.concat(
            [runs[runs["run"].isin(self.scores[dataset].index)] for dataset, runs in self.runs.items()]
        )
        keys = [*ENTRY_KEYS, "run"]
        return self.results.with_run_numbers(rows).merge(compared[[*keys, "entry"]], on=keys)

    def paired_runs(self, dataset: str, entry: str) -> pd.DataFrame:
        """Return the entry's rows of the runs that all entries completed."""
        runs = self.runs[dataset]
        is_paired = runs["run"].isin(self.scores[dataset].index)
        return runs[is_paired & (runs["entry"] == entry) & (runs["status"] == "ok")]

    def n_failed(self, dataset: str, entry: str) -> int:
        runs = self.runs[dataset]
        return int(((runs["entry"] == entry) & (runs["status"] != "ok")).sum())

    def file_name(self, table: str) -> str:
        """Return a table's file name, such as main_kfold. It ends in the metric, unless that is the study's first."""
        name = f"{table}_{self.split.name}"
        return name if self.metric == self.results.metric else f"{name}_{self.metric.name}"

    def best_first(self, dataset: str) -> list[str]:
        """Return the entries that have a mean on the data set, the best first."""
        losses = self.metric.sign * self.all_means.loc[dataset].dropna()
        return list(losses.sort_values(kind="stable").index)

    def best(self, dataset: str) -> str | None:
        """Return the first entry with the best mean, or None if none has a mean."""
        entries = self.best_first(dataset)
        return entries[0] if entries else None

    def is_best(self, dataset: str, entry: str) -> bool:
        """Return whether the entry has the best mean, or shares it."""
        losses = self.metric.sign * self.all_means.loc[dataset]
        return bool(losses[entry] == losses.min())

    @cached_property
    def _losses(self) -> dict[str, pd.DataFrame]:
        """Return each data set's losses (observations x entries). The same folds with other seeds are no new ones."""
        by_dataset = {}
        for dataset, scores in self.scores.items():
            losses = self.results.by_fold(dataset, self.split.name, self.metric.sign * scores.dropna(axis=1))
            by_dataset[dataset] = tied_in_rows(losses, self._floors[dataset])
        return by_dataset

    @cached_property
    def corrections(self) -> dict[str, Correction | None]:
        """Return what the corrected t-test allows for on each data set, or None where all runs have one split."""
        return {dataset: self.results.correction(dataset, self.split.name) for dataset in self.runs}

    def counts_rows_once(self, dataset: str) -> bool:
        """Return whether the marks need the stricter t-test, because the runs repeat folds or split groups."""
        if self.results.is_ordered(dataset) or self._why_no_t_test(dataset):
            return False
        partitions = self.results.partitions(dataset, self.split.name)
        if partitions:
            return partitions.are_repeated_folds or bool(self.results.datasets[dataset].group)
        n_folds = self.split.n_folds(self.results.sizes)
        return len(self._losses[dataset]) > n_folds if n_folds else bool(self.results.datasets[dataset].group)

    def _correction_of_marks(self, dataset: str) -> Correction | None:
        correction = self.corrections[dataset]
        if correction and self.counts_rows_once(dataset):
            return counting_rows_once(correction, len(self._losses[dataset]))
        return correction

    @cached_property
    def forecasts(self) -> dict[str, pd.DataFrame]:
        """Return the first repetition's forecasts on each data set that has any."""
        rows = self.side_table("forecasts")
        if rows is None:
            return {}
        return {str(dataset): forecasts for dataset, forecasts in rows.groupby("dataset", sort=False)}

    def tests_forecasts(self, dataset: str) -> bool:
        """Return whether the Diebold-Mariano test applies, which compares the losses of single forecasts."""
        return dataset in self.forecasts and bool(self.metric.row_loss)

    @cached_property
    def _forecast_tests(self) -> dict[str, ForecastTests]:
        tests = {}
        for dataset in filter(self.tests_forecasts, self.forecasts):
            runs = self.runs[dataset]
            scores = self.scores[dataset]
            tests[dataset] = ForecastTests(
                self.forecasts[dataset],
                scores.groupby(scores.index // (self.split.n_folds(self.results.sizes) or 1)).mean(skipna=False),
                self.metric,
                self.results.datasets[dataset].horizon,
                # A method that keeps learning does not keep the luck of its first training rows.
                overlap=0.0 if self.split is ONLINE else float((runs["n_test"] / runs["n_train"]).mean()),
            )
        return tests

    def forecast_tests(self, dataset: str, entry: str) -> dict[str, ForecastTest]:
        """Return each other entry's Diebold-Mariano test against `entry`."""
        return self._forecast_tests[dataset].against(entry)

    def has_too_few_times(self, dataset: str) -> bool:
        """Return whether the Diebold-Mariano test applies, but can tell nothing from so few test times."""
        return self.tests_forecasts(dataset) and self._forecast_tests[dataset].has_too_few_times

    def test_name(self, dataset: str) -> str:
        """Return the name of the test that `p_against` makes on the data set."""
        return "corrected Diebold-Mariano test" if self.tests_forecasts(dataset) else "corrected t-test"

    def why_untested(self, dataset: str) -> str | None:
        """Return the reason why `p_against` makes no test, or None if it makes one."""
        return None if self.tests_forecasts(dataset) else self._why_no_t_test(dataset)

    def _why_no_t_test(self, dataset: str) -> str | None:
        n_runs = len(self._losses[dataset])
        if self.corrections[dataset] is None and (self.variations[dataset] is Variation.NOTHING or n_runs > 1):
            return "all runs have the same split, so they do not show how a result varies with the rows"
        if n_runs < 2:
            return "it needs two runs that all methods completed"
        return None

    def interval(self, dataset: str, entry: str) -> tuple[float, float]:
        """Return the 95% interval of the mean score. It stops at the ends of the metric's range."""
        losses = self._losses[dataset]
        if entry not in losses:
            return np.nan, np.nan

        bounds = np.array(mean_interval(losses[entry], *(self.corrections[dataset] or Correction())))
        if self.metric.perfect is not None:
            least_loss = self.metric.sign * self.metric.perfect
            if (losses[entry] >= least_loss).all():
                bounds = np.maximum(bounds, least_loss)
        low, high = np.sort(self.metric.sign * bounds)
        if self.metric.is_a_share and self.metric.name in CLASS_METRICS:
            return np.clip(low, 0, 1), np.clip(high, 0, 1)
        return low, high

    @cached_property
    def tests(self) -> dict[str, pd.DataFrame]:
        """Return each data set's t-tests of all pairs of entries. `marks_p` is by the test that gives the marks."""
        tests = {}
        for dataset in self.runs:
            usual = self._pair_tests(dataset, self.corrections[dataset])
            of_marks = self._pair_tests(dataset, self._correction_of_marks(dataset))
            tests[dataset] = usual.assign(marks_p=of_marks["corrected_p"])
        return tests

    def _pair_tests(self, dataset: str, correction: Correction | None) -> pd.DataFrame:
        losses = self._losses[dataset]
        return pairwise_tests(losses, *correction) if correction else pairwise_tests(losses, None)

    def p_against(self, dataset: str, entry: str | None) -> dict[str, float]:
        """Return each other entry's p-value against `entry`, with Holm's adjustment, or nothing if no test applies."""
        if entry is None:
            return {}
        if self.tests_forecasts(dataset):
            p_values = self._forecast_p_values(dataset, entry)
        else:
            p_values = self._t_test_p_values(dataset, entry)
        return dict(zip(p_values, holm(list(p_values.values())), strict=True))

    def _forecast_p_values(self, dataset: str, entry: str) -> dict[str, float]:
        """Return the Diebold-Mariano p-values. A difference counts only if it has the sign of that between means."""
        mean_losses = self.metric.sign * self.all_means.loc[dataset]
        p_values = {}
        for other, test in self.forecast_tests(dataset, entry).items():
            agrees_with_means = test.difference * (mean_losses[other] - mean_losses[entry]) > 0
            p_values[other] = test.corrected_p if agrees_with_means else 1
        return p_values

    def _t_test_p_values(self, dataset: str, entry: str) -> dict[str, float]:
        losses = self._losses[dataset]
        correction = self._correction_of_marks(dataset)
        if correction is None or len(losses) < 2 or entry not in losses:
            return {}
        differences = losses.drop(columns=entry).sub(losses[entry], axis=0)
        return dict(zip(differences.columns, corrected_p(differences.to_numpy(), correction), strict=True))

    @property
    def relative_errors(self) -> pd.Series:
        """Return each method's error divided by the best one's, as a geometric mean over the data sets."""
        if not self.metric.is_an_error:
            return pd.Series(np.nan, self.means.columns)
        ratios = self.means.div(self.means.min(axis=1), axis=0)
        has_logarithms = (np.isfinite(ratios) & (ratios > 0)).all(axis=1)
        return np.exp(np.log(ratios[has_logarithms]).mean())

    def error_ratios(self, entry: str) -> pd.DataFrame:
        """Return the entry's mean error divided by each other ranked entry's, as data sets x entries."""
        return self.means.drop(columns=entry).rdiv(self.means[entry], axis=0)

    @property
    def fit_seconds(self) -> pd.Series:
        """Return each method's mean time for one fit, summed over the ranked data sets."""
        return self.all_fit_seconds.loc[self.means.index, self.means.columns].sum(skipna=False)

    @cached_property
    def all_fit_seconds(self) -> pd.DataFrame:
        """Return the mean times for one fit, as data sets x entries, with NaN where there is none."""
        means = {dataset: self.results.paired(dataset, self.split.name, "fit_seconds").mean() for dataset in self.runs}
        return pd.DataFrame(means, index=self.entries, dtype=float).T
