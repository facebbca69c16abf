"""Compute the statistics that any study gets, for one kind of split and one metric."""

from functools import cached_property

import numpy as np
import pandas as pd

from elmlab.analysis.results import StudyResults
from elmlab.evaluation.metrics import Metric
from elmlab.evaluation.splits import SPLIT_KINDS, Variation
from elmlab.evaluation.statistics import Ranking, diebold_mariano, holm, mean_interval, paired_test, pairwise_tests

_CELL = ["dataset", "split", "method", "architecture"]
_SAME = 1e-12  # Means that are relatively closer than this differ by rounding.


def same_mean(first: float, second: float) -> bool:
    return bool(np.isclose(first, second, rtol=_SAME, atol=0))


class Comparison:
    """A comparison scores and tests a study's entries, each a method at one architecture, on the runs they share."""

    def __init__(self, results: StudyResults, split: str, metric: Metric | None = None) -> None:
        self.results, self.split, self.metric = results, SPLIT_KINDS[split], metric or results.metric
        self.runs = dict(results.groups(split))
        self.entries = list(dict.fromkeys(entry for runs in self.runs.values() for entry in runs["entry"]))
        self.scores = {dataset: results.paired(dataset, split, self.metric.column("test")) for dataset in self.runs}
        self.variations = {dataset: results.variation(dataset, split) for dataset in self.runs}

        # A mean of only those runs in which the metric is defined would be another quantity.
        means = {dataset: scores.mean(skipna=False) for dataset, scores in self.scores.items()}
        self.all_means = pd.DataFrame(means, index=self.entries, dtype=float).T
        everywhere = [e for e in self.entries if all(e in set(runs["entry"]) for runs in self.runs.values())]
        self.means = self.all_means[everywhere].dropna(axis=1, how="all").dropna()
        self.ranking = Ranking(self.metric.sign * self.means) if min(self.means.shape) > 1 else None

    @property
    def unranked(self) -> list[str]:
        """Return the titles of the methods and the data sets that lack results to pair."""
        methods = [self.results.name(entry) for entry in self.entries if entry not in self.means]
        return methods + [self.results.title(dataset) for dataset in self.runs if dataset not in self.means.index]

    @property
    def reference(self) -> str | None:
        """Return the entry that the others are marked against: the study's `reference`, or else its first method."""
        stated = self.results.description.settings.reference
        return next((e for e in self.entries if stated in (None, self.results.method_of[e])), None)

    def side_table(self, name: str) -> pd.DataFrame | None:
        """Return a side table's rows for the compared runs, each with its entry, or None if there is no such table."""
        if (rows := self.results.detail(name)) is None:
            return None
        used = pd.concat([runs[runs["run"].isin(self.scores[d].index)] for d, runs in self.runs.items()])
        return self.results.with_run_numbers(rows).merge(used[[*_CELL, "run", "entry"]], on=[*_CELL, "run"])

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
        return f"{table}_{self.split.name}" + ("" if self.metric == self.results.metric else f"_{self.metric.name}")

    def best_first(self, dataset: str) -> list[str]:
        """Return the entries that have a mean on the data set, the best first."""
        return list((self.metric.sign * self.all_means.loc[dataset].dropna()).sort_values(kind="stable").index)

    def best(self, dataset: str) -> str | None:
        return next(iter(self.best_first(dataset)), None)

    def is_best(self, dataset: str, entry: str) -> bool:
        """Return whether the entry has the best mean, or shares it."""
        means = self.all_means.loc[dataset]
        return same_mean(means[entry], means.get(self.best(dataset), np.nan))

    def _losses(self, dataset: str) -> pd.DataFrame:
        """Return the losses (observations x entries). Repeating the same folds with other seeds adds no observation."""
        losses = self.metric.sign * self.scores[dataset].dropna(axis=1)
        if self.variations[dataset] is Variation.FOLDS:
            return losses.groupby(losses.index % self.split.n_folds(self.results.sizes)).mean()
        return losses

    @cached_property
    def forecasts(self) -> dict[str, pd.DataFrame]:
        """Return the first repetition's forecasts on each data set that has any."""
        rows = self.side_table("forecasts")
        return {} if rows is None else {str(dataset): own for dataset, own in rows.groupby("dataset", sort=False)}

    def tests_forecasts(self, dataset: str) -> bool:
        """Return whether the Diebold-Mariano test applies, which compares the losses of single forecasts."""
        return dataset in self.forecasts and bool(self.metric.row_loss)

    def forecast_tests(self, dataset: str, entry: str) -> dict[str, tuple[float, float]]:
        """Return each other entry's Diebold-Mariano statistic and p against `entry`, with all series averaged."""
        rows = self.forecasts[dataset]
        divisors = rows["naive_error"] if self.metric.is_scaled_by_series else 1
        by_row = self.metric.row_losses(
            (rows["target"] / divisors).to_numpy(), (rows["prediction"] / divisors).to_numpy()
        )
        losses = rows.assign(loss=by_row).pivot_table("loss", "time", "entry")
        others, horizon = losses.columns.drop(entry) if entry in losses else [], self.results.datasets[dataset].horizon
        return {other: diebold_mariano(losses[other] - losses[entry], horizon) for other in others}

    def test_name(self, *datasets: str) -> str:
        """Return the name of the test that `p_against` makes on these data sets."""
        names = (
            "Diebold-Mariano test" if self.tests_forecasts(dataset) else "corrected t-test" for dataset in datasets
        )
        return " or ".join(dict.fromkeys(names))

    def why_untested(self, dataset: str) -> str | None:
        """Return the reason why `p_against` makes no test, or None if it makes one."""
        return None if self.tests_forecasts(dataset) else self._why_no_t_test(dataset)

    def _why_no_t_test(self, dataset: str) -> str | None:
        if self.variations[dataset] is Variation.NOTHING:
            return "all runs have the same split, so they do not show how a result varies with the rows"
        return "it needs two runs that all methods completed" if len(self._losses(dataset)) < 2 else None

    def interval(self, dataset: str, entry: str) -> tuple[float, float]:
        """Return the 95% interval of the mean score. It stops at the perfect score, which no mean can pass."""
        losses = self._losses(dataset)
        if entry not in losses:
            return np.nan, np.nan
        bounds = np.array(mean_interval(losses[entry], self.results.overlap(dataset, self.split.name)))
        if self.metric.perfect is not None and (losses[entry] >= self.metric.sign * self.metric.perfect).all():
            bounds = np.maximum(bounds, self.metric.sign * self.metric.perfect)
        low, high = np.sort(self.metric.sign * bounds)
        return low, high

    @cached_property
    def tests(self) -> dict[str, pd.DataFrame]:
        """Return each data set's t-tests of all pairs of entries."""
        return {dataset: pairwise_tests(self._losses(dataset), self._correction(dataset)) for dataset in self.runs}

    def _correction(self, dataset: str) -> float | None:
        return None if self._why_no_t_test(dataset) else self.results.overlap(dataset, self.split.name)

    def p_against(self, dataset: str, entry: str | None) -> dict[str, float]:
        """Return each other entry's p-value against `entry`, with Holm's adjustment, or nothing if no test applies.

        Forecasts get the Diebold-Mariano test. A difference counts only if it has the sign of that between the means.
        """
        if self.tests_forecasts(dataset) and entry is not None:
            tests, means = self.forecast_tests(dataset, entry), self.metric.sign * self.all_means.loc[dataset]
            p = [p if statistic * (means[other] - means[entry]) > 0 else 1 for other, (statistic, p) in tests.items()]
            return dict(zip(tests, holm(p), strict=True))
        losses, overlap = self._losses(dataset), self._correction(dataset)
        if overlap is None or entry not in losses:
            return {}
        others = [other for other in losses if other != entry]
        return dict(
            zip(others, holm([paired_test(losses[o] - losses[entry], overlap)[1] for o in others]), strict=True)
        )

    @property
    def relative_errors(self) -> pd.Series:
        """Return each method's error divided by the best one's, as a geometric mean over the data sets."""
        if not self.metric.is_an_error:
            return pd.Series(np.nan, self.means.columns)
        ratios = self.means.div(self.means.min(axis=1), axis=0)
        return np.exp(np.log(ratios[(np.isfinite(ratios) & (ratios > 0)).all(axis=1)]).mean())

    def error_ratios(self, entry: str) -> pd.DataFrame:
        """Return the entry's mean error divided by each other ranked entry's, as data sets x entries."""
        return self.means.drop(columns=entry).rdiv(self.means[entry], axis=0)

    @property
    def fit_seconds(self) -> pd.Series:
        """Return each method's mean time for one fit, summed over the ranked data sets."""
        return sum(
            self.results.paired(d, self.split.name, "fit_seconds").mean()[self.means.columns] for d in self.means.index
        )
