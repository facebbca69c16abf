"""The statistics that any study gets, for one kind of split and one metric."""

from functools import cached_property

import numpy as np
import pandas as pd

from elmlab.analysis.results import StudyResults
from elmlab.analysis.statistics import Ranking, holm, mean_interval, paired_test, pairwise_tests
from elmlab.study.metrics import Metric
from elmlab.study.splits import SPLIT_KINDS, Variation

_CELL = ["dataset", "split", "method", "architecture"]
_SAME = 1e-12  # Means that are relatively closer than this differ by rounding.


def same_mean(first: float, second: float) -> bool:
    return bool(np.isclose(first, second, rtol=_SAME, atol=0))


class Comparison:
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
        """The titles of the methods and the data sets that lack results to pair."""
        methods = [self.results.name(entry) for entry in self.entries if entry not in self.means]
        return methods + [self.results.title(dataset) for dataset in self.runs if dataset not in self.means.index]

    @property
    def reference(self) -> str | None:
        """The entry against which the others are marked: the study's `reference`, or else its first method."""
        stated = self.results.description.settings.get("reference")
        return next((e for e in self.entries if stated in (None, self.results.method_of[e])), None)

    def side_table(self, name: str) -> pd.DataFrame | None:
        """Its rows of the runs that are compared, each with its entry."""
        if (rows := self.results.detail(name)) is None:
            return None
        used = pd.concat([runs[runs["run"].isin(self.scores[d].index)] for d, runs in self.runs.items()])
        return self.results.with_run_numbers(rows).merge(used[[*_CELL, "run", "entry"]], on=[*_CELL, "run"])

    def file_name(self, table: str) -> str:
        """Such as main_kfold; with the metric, unless that is the first."""
        return f"{table}_{self.split.name}" + ("" if self.metric == self.results.metric else f"_{self.metric.name}")

    def best_first(self, dataset: str) -> list[str]:
        """The entries that have a mean."""
        return list((self.metric.sign * self.all_means.loc[dataset].dropna()).sort_values(kind="stable").index)

    def best(self, dataset: str) -> str | None:
        return next(iter(self.best_first(dataset)), None)

    def is_best(self, dataset: str, entry: str) -> bool:
        """Whether the entry has the best mean, or shares it."""
        means = self.all_means.loc[dataset]
        return same_mean(means[entry], means.get(self.best(dataset), np.nan))

    def _losses(self, dataset: str) -> pd.DataFrame:
        """Observations x entries. Repeating the same folds with other seeds adds no observation."""
        losses = self.metric.sign * self.scores[dataset].dropna(axis=1)
        if self.variations[dataset] is Variation.FOLDS:
            return losses.groupby(losses.index % self.results.description.sizes.folds).mean()
        return losses

    def why_untested(self, dataset: str) -> str | None:
        """Why the corrected t-test does not apply, if it does not."""
        if self.variations[dataset] is Variation.NOTHING:
            return "all runs have the same split, so they do not show how a result varies with the rows"
        return "it needs two runs that all methods completed" if len(self._losses(dataset)) < 2 else None

    def interval(self, dataset: str, entry: str) -> tuple[float, float]:
        """Of the mean score. It stops at the perfect score, which no mean can pass."""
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
        """Of all pairs."""
        return {dataset: pairwise_tests(self._losses(dataset), self._correction(dataset)) for dataset in self.runs}

    def _correction(self, dataset: str) -> float | None:
        return None if self.why_untested(dataset) else self.results.overlap(dataset, self.split.name)

    def p_against(self, dataset: str, entry: str | None) -> dict[str, float]:
        """Of each other entry, by the corrected t-test with Holm's adjustment. Empty if that does not apply."""
        losses, overlap = self._losses(dataset), self._correction(dataset)
        if overlap is None or entry not in losses:
            return {}
        others = [other for other in losses if other != entry]
        return dict(
            zip(others, holm([paired_test(losses[o] - losses[entry], overlap)[1] for o in others]), strict=True)
        )

    @property
    def relative_errors(self) -> pd.Series:
        """Each method's error over the best one's; the geometric mean over data sets."""
        if not self.metric.is_an_error:
            return pd.Series(np.nan, self.means.columns)
        ratios = self.means.div(self.means.min(axis=1), axis=0)
        return np.exp(np.log(ratios[(np.isfinite(ratios) & (ratios > 0)).all(axis=1)]).mean())

    @property
    def fit_seconds(self) -> pd.Series:
        """For one fit on each ranked data set."""
        return sum(
            self.results.paired(d, self.split.name, "fit_seconds").mean()[self.means.columns] for d in self.means.index
        )
