"""Compute confidence intervals and tests. The formulas that SciPy lacks are written out; the rest is SciPy's."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

LEVEL = 0.05
_FRIEDMAN_DATASETS = 5  # On fewer, its chi-squared approximation does not hold.
_NEMENYI_DATASETS = 3  # On fewer, no two ranks can be as far apart as the critical difference.


def standard_error(values: np.ndarray, overlap: float) -> float:
    """Return the standard error of a mean over repetitions.

    Splits share rows, so the variance is multiplied by 1 / n + overlap, where the kind of split gives the second
    term. An overlap of 0 gives the usual formula.
    """
    return float(np.sqrt((1 / len(values) + overlap) * np.var(values, ddof=1))) if len(values) > 1 else np.nan


def paired_test(differences: ArrayLike, overlap: float = 0.0, one_tailed: bool = False) -> tuple[float, float]:
    """Return t and p for the hypothesis that the mean difference is zero, or NaN for fewer than two differences.

    The one-tailed test's alternative is a mean below zero.
    """
    differences = np.asarray(differences, dtype=float)
    if len(differences) < 2:
        return np.nan, np.nan
    mean, error = differences.mean(), standard_error(differences, overlap)
    t = mean / error if error else np.copysign(np.inf, mean) if mean else 0.0
    freedom = len(differences) - 1
    return float(t), float(stats.t.cdf(t, freedom) if one_tailed else 2 * stats.t.sf(abs(t), freedom))


def mean_interval(values: ArrayLike, overlap: float) -> tuple[float, float]:
    """Return the 95% interval of a mean over repetitions."""
    values = np.asarray(values, dtype=float)
    if len(values) < 2:
        return np.nan, np.nan
    half = stats.t.ppf(1 - LEVEL / 2, len(values) - 1) * standard_error(values, overlap)
    return float(values.mean() - half), float(values.mean() + half)


def diebold_mariano(differences: ArrayLike, horizon: int) -> tuple[float, float]:
    """Return the statistic and the two-sided p of the test that two forecasts' losses, in order of time, differ.

    Forecasts `horizon` steps ahead overlap, so the variance takes in the autocovariances at the shorter lags. If that
    sum is not positive, they get Bartlett's weights. Harvey, Leybourne and Newbold's correction is for small samples.
    """
    differences = np.asarray(differences, dtype=float)
    if (n := len(differences)) <= horizon:
        return np.nan, np.nan
    centred, lags = differences - differences.mean(), np.arange(horizon)
    covariances = np.array([centred[lag:] @ centred[: n - lag] for lag in lags]) / n * np.where(lags, 2, 1)
    variance = covariances.sum() if covariances.sum() > 0 else covariances @ (1 - lags / horizon)
    if variance <= 0:
        return (np.copysign(np.inf, differences[0]), 0.0) if differences[0] else (0.0, 1.0)
    statistic = differences.mean() * np.sqrt((n + 1 - 2 * horizon + horizon * (horizon - 1) / n) / variance)
    return float(statistic), float(2 * stats.t.sf(abs(statistic), n - 1))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Return the p-values after Holm's step-down adjustment. NaN stays NaN, and is no member of the family."""
    p_values = np.asarray(p_values, dtype=float)
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)))
    return adjusted


def pairwise_tests(errors: pd.DataFrame, overlap: float | None) -> pd.DataFrame:
    """Return t-tests of every pair of methods, the better first, from their losses (runs x methods).

    If `overlap` is None, there is no corrected test.
    """
    rows = []
    for better, worse in combinations(errors.mean().sort_values(kind="stable").index, 2):
        differences = errors[better] - errors[worse]
        corrected = np.nan if overlap is None else paired_test(differences, overlap)[1]
        # On one split, two methods that draw nothing at random repeat one observation.
        is_one_observation = overlap is None and differences.nunique() == 1
        plain = np.nan if is_one_observation else paired_test(differences)[1]
        rows.append((better, worse, differences.mean(), plain, corrected))
    tests = pd.DataFrame(rows, columns=["better", "worse", "difference", "p", "corrected_p"])
    return tests.assign(p_holm=holm(tests["p"]), corrected_p_holm=holm(tests["corrected_p"]))


def wilcoxon_p(first: pd.Series, second: pd.Series) -> float:
    """Return the p-value of Wilcoxon's signed-rank test on relative differences, since data sets differ in units."""
    differences = ((first - second) / (first.abs() + second.abs())).fillna(0)
    return float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0


class Ranking:
    """A ranking compares methods across data sets, from their mean losses (data sets x methods).

    `omitted` says which tests it cannot make.
    """

    def __init__(self, means: pd.DataFrame) -> None:
        n, k = means.shape
        self.ranks = means.rank(axis=1).mean().sort_values(kind="stable")
        self.friedman_p: float | None = None
        self.nemenyi_cd: float | None = None
        self.pair_p: dict[tuple[str, str], float] = {}
        self.omitted: list[str] = []

        if k < 3 or n < _FRIEDMAN_DATASETS:
            self.omitted.append(f"Friedman's test needs 3 methods and {_FRIEDMAN_DATASETS} data sets.")
        else:
            is_tied = (means.nunique(axis=1) == 1).all()
            self.friedman_p = 1.0 if is_tied else float(stats.friedmanchisquare(*means.T.to_numpy()).pvalue)
        if k >= 3 and n >= _NEMENYI_DATASETS:
            spread = stats.studentized_range.ppf(1 - LEVEL, k, np.inf)
            self.nemenyi_cd = float(spread * np.sqrt(k * (k + 1) / (12 * n)))

        pairs = list(combinations(self.ranks.index, 2))
        if len(pairs) * 2.0 ** (1 - n) >= LEVEL:  # the adjusted p of a method that wins everywhere
            needed = int(np.log2(len(pairs) / LEVEL)) + 2
            self.omitted.append(
                f"Pairwise Wilcoxon-Holm tests are left out: with {k} methods none could reach "
                f"p < {LEVEL} on fewer than {needed} data sets."
            )
        else:
            self.pair_p = dict(zip(pairs, holm([wilcoxon_p(means[a], means[b]) for a, b in pairs]), strict=True))

    def groups(self) -> list[list[str]]:
        """Return the largest sets of methods in which no pair differs. Every pair that does not differ is in one.

        The Wilcoxon tests decide, or without them Nemenyi's critical difference.
        """
        alike = {frozenset(pair) for pair, p in self.pair_p.items() if p >= LEVEL}
        if self.nemenyi_cd and not self.pair_p:
            pairs = combinations(self.ranks.index, 2)
            alike = {frozenset((a, b)) for a, b in pairs if self.ranks[b] - self.ranks[a] < self.nemenyi_cd}
        found: list[set[str]] = []
        for method in self.ranks.index:
            found += [{method} | {other for other in group if {method, other} in alike} for group in found or [set()]]
            found = [g for i, g in enumerate(found) if g not in found[:i] and not any(g < other for other in found)]
        return [[method for method in self.ranks.index if method in group] for group in found if len(group) > 1]
