"""Compute confidence intervals and tests. The formulas that SciPy lacks are written out; the rest is SciPy's."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

LEVEL = 0.05  # of significance, in every test and interval
_FRIEDMAN_DATASETS = 5  # On fewer, its chi-squared approximation does not hold.
_NEMENYI_DATASETS = 3  # On fewer, no two ranks can be as far apart as the critical difference.


def standard_error(values: np.ndarray, overlap: float) -> float:
    """Return the standard error of a mean over repetitions.

    Splits share rows, so the variance is multiplied by 1 / n + overlap, where the kind of split gives the second
    term. An overlap of 0 gives the usual formula.
    """
    if len(values) < 2:
        return np.nan
    return float(np.sqrt((1 / len(values) + overlap) * np.var(values, ddof=1)))


def paired_test(differences: ArrayLike, overlap: float = 0.0, one_tailed: bool = False) -> tuple[float, float]:
    """Return t and p for the hypothesis that the mean difference is zero, or NaN for fewer than two differences.

    The one-tailed test's alternative is a mean below zero.
    """
    differences = np.asarray(differences, dtype=float)
    if len(differences) < 2:
        return np.nan, np.nan

    mean = differences.mean()
    error = standard_error(differences, overlap)
    if error != 0:
        t = mean / error
    elif mean != 0:  # The same difference in every run
        t = np.copysign(np.inf, mean)
    else:
        t = 0.0

    degrees_of_freedom = len(differences) - 1
    if one_tailed:
        return float(t), float(stats.t.cdf(t, degrees_of_freedom))
    return float(t), float(2 * stats.t.sf(abs(t), degrees_of_freedom))


def mean_interval(values: ArrayLike, overlap: float) -> tuple[float, float]:
    """Return the 95% interval of a mean over repetitions."""
    values = np.asarray(values, dtype=float)
    if len(values) < 2:
        return np.nan, np.nan
    half_width = stats.t.ppf(1 - LEVEL / 2, len(values) - 1) * standard_error(values, overlap)
    return float(values.mean() - half_width), float(values.mean() + half_width)


def diebold_mariano(differences: ArrayLike, horizon: int) -> tuple[float, float]:
    """Return the statistic and the two-sided p of the test that two forecasts' losses, in order of time, differ.

    Forecasts `horizon` steps ahead overlap, so the variance takes in the autocovariances at the shorter lags. If that
    sum is not positive, they get Bartlett's weights. Harvey, Leybourne and Newbold's correction is for small samples.
    """
    differences = np.asarray(differences, dtype=float)
    n = len(differences)
    if n <= horizon:
        return np.nan, np.nan

    centred = differences - differences.mean()
    lags = np.arange(horizon)
    covariances = np.array([centred[lag:] @ centred[: n - lag] for lag in lags]) / n
    covariances[1:] *= 2  # A lag counts in both directions.
    variance = covariances.sum()
    if not variance > 0:
        variance = covariances @ (1 - lags / horizon)
    if variance <= 0:  # The same difference at every time
        if differences[0] == 0:
            return 0.0, 1.0
        return np.copysign(np.inf, differences[0]), 0.0

    statistic = differences.mean() * np.sqrt((n + 1 - 2 * horizon + horizon * (horizon - 1) / n) / variance)
    return float(statistic), float(2 * stats.t.sf(abs(statistic), n - 1))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Return the p-values after Holm's step-down adjustment. NaN stays NaN, and is no member of the family."""
    p_values = np.asarray(p_values, dtype=float)
    n_tests = np.count_nonzero(~np.isnan(p_values))
    order = np.argsort(p_values)[:n_tests]  # NaN sorts last.
    factors = np.arange(n_tests, 0, -1)

    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p_values[order] * factors))
    return adjusted


def pairwise_tests(losses: pd.DataFrame, overlap: float | None) -> pd.DataFrame:
    """Return t-tests of every pair of methods, the better first, from their losses (runs x methods).

    If `overlap` is None, there is no corrected test.
    """
    best_first = losses.mean().sort_values(kind="stable").index
    rows = []
    for better, worse in combinations(best_first, 2):
        differences = losses[better] - losses[worse]
        _, p = paired_test(differences)
        corrected_p = np.nan
        if overlap is not None:
            _, corrected_p = paired_test(differences, overlap)
        elif differences.nunique() == 1:
            p = np.nan  # On one split, two methods that draw nothing at random repeat one observation.
        rows.append((better, worse, differences.mean(), p, corrected_p))

    tests = pd.DataFrame(rows, columns=["better", "worse", "difference", "p", "corrected_p"])
    return tests.assign(p_holm=holm(tests["p"]), corrected_p_holm=holm(tests["corrected_p"]))


def wilcoxon_p(first: pd.Series, second: pd.Series) -> float:
    """Return the p-value of Wilcoxon's signed-rank test on relative differences, since data sets differ in units."""
    differences = ((first - second) / (first.abs() + second.abs())).fillna(0)
    return float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0


class Ranking:
    """The ranks of methods across data sets and the tests on them, from their mean losses (data sets x methods).

    Attributes:
        ranks: Each method's mean rank, the best first.
        friedman_p: The p-value of Friedman's test that all methods are alike.
        nemenyi_cd: The least difference of mean ranks that Nemenyi's test finds significant.
        pair_p: The p-value of Wilcoxon's test for each pair, the better rank first, with Holm's adjustment.
        omitted: Sentences on the tests for which the methods or the data sets are too few. Those are None or empty.
    """

    def __init__(self, means: pd.DataFrame) -> None:
        n_datasets, n_methods = means.shape
        self.ranks = means.rank(axis=1).mean().sort_values(kind="stable")
        self.friedman_p: float | None = None
        self.nemenyi_cd: float | None = None
        self.pair_p: dict[tuple[str, str], float] = {}
        self.omitted: list[str] = []

        if n_methods < 3 or n_datasets < _FRIEDMAN_DATASETS:
            self.omitted.append(f"Friedman's test needs 3 methods and {_FRIEDMAN_DATASETS} data sets.")
        elif (means.nunique(axis=1) == 1).all():
            self.friedman_p = 1.0  # With ties everywhere, the statistic is 0 / 0.
        else:
            self.friedman_p = float(stats.friedmanchisquare(*means.T.to_numpy()).pvalue)

        if n_methods >= 3 and n_datasets >= _NEMENYI_DATASETS:
            critical_range = stats.studentized_range.ppf(1 - LEVEL, n_methods, np.inf)
            self.nemenyi_cd = float(critical_range * np.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets)))

        pairs = list(combinations(self.ranks.index, 2))
        least_p = len(pairs) * 2.0 ** (1 - n_datasets)  # the adjusted p of a method that wins everywhere
        if least_p >= LEVEL:
            needed = int(np.log2(len(pairs) / LEVEL)) + 2
            self.omitted.append(
                f"Pairwise Wilcoxon-Holm tests are left out: with {n_methods} methods none could reach "
                f"p < {LEVEL} on fewer than {needed} data sets."
            )
        else:
            p_values = [wilcoxon_p(means[better], means[worse]) for better, worse in pairs]
            self.pair_p = dict(zip(pairs, holm(p_values), strict=True))

    def _alike_pairs(self) -> set[frozenset[str]]:
        """Return the pairs that the Wilcoxon tests cannot tell apart, or without them Nemenyi's test."""
        if self.pair_p or not self.nemenyi_cd:
            return {frozenset(pair) for pair, p in self.pair_p.items() if p >= LEVEL}
        return {
            frozenset((better, worse))
            for better, worse in combinations(self.ranks.index, 2)
            if self.ranks[worse] - self.ranks[better] < self.nemenyi_cd
        }

    def groups(self) -> list[list[str]]:
        """Return the largest sets of methods in which no pair differs. Every pair that does not differ is in one."""
        alike = self._alike_pairs()
        groups: list[set[str]] = [set()]
        for method in self.ranks.index:
            # The method forms a new group with those members of each group that it is like.
            candidates = list(groups)
            for group in groups:
                like_it = {other for other in group if frozenset((method, other)) in alike}
                candidates.append({method} | like_it)

            groups = []
            for group in candidates:
                if group not in groups and not any(group < other for other in candidates):
                    groups.append(group)
        return [[method for method in self.ranks.index if method in group] for group in groups if len(group) > 1]
