"""Rank methods across data sets, and test whether their ranks differ."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from elmlab.evaluation import rank_tests
from elmlab.evaluation.rounding import ROUNDING, tied, tied_in_rows
from elmlab.evaluation.statistics import LEVEL, holm

_FRIEDMAN_DATASETS = 5  # On fewer, three methods must be in nearly one order on all to reach p < 0.05.
_NEMENYI_DATASETS = 3  # On fewer, no two ranks can be as far apart as the critical difference.
_RELATIVE_ROUNDING = 1e-14  # of a relative difference, which is at most 1


class FriedmanStatistics(NamedTuple):
    """Friedman's statistic, and the F that Iman and Davenport derive from it."""

    chi_squared: float
    f: float  # infinite if all data sets rank the methods alike
    degrees: int  # of freedom, of the chi-squared and of the F's numerator
    denominator_degrees: int


def _relative_differences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the differences in a unit that all data sets share, from -1 to 1."""
    signs = (first > second).astype(float) - (first < second)
    with np.errstate(invalid="ignore"):
        relative = (first - second) / (np.abs(first) + np.abs(second))
    return np.where(np.isnan(relative), signs, relative)  # Both are zero, or one is infinite.


def _signed_ranks(differences: np.ndarray) -> np.ndarray:
    """Return each relative difference's rank by size along the last axis, with its sign. Zeros are not counted."""
    sizes = tied(np.abs(differences), _RELATIVE_ROUNDING)
    is_zero = sizes <= _RELATIVE_ROUNDING
    ranks = stats.rankdata(sizes, axis=-1) - is_zero.sum(axis=-1, keepdims=True)
    return np.where(is_zero, 0, np.sign(differences) * ranks)


def wilcoxon_p(first: ArrayLike, second: ArrayLike) -> float:
    """Return the p-value of Wilcoxon's signed-rank test on relative differences, since data sets differ in units."""
    first, second = tied(np.column_stack([first, second])).T
    return rank_tests.signed_rank_p(_signed_ranks(_relative_differences(first, second)))


class Ranking:
    """The ranks of methods across data sets and the tests on them, from their mean losses (data sets x methods).

    Data sets with the same label in `origins`, such as the horizons of one series, are not independent. They count as
    one, with their mean ranks and mean relative differences. One on which all methods tie is no evidence in any test.

    Attributes:
        ranks: Each method's mean rank, the best first.
        n_independent: The number of data sets, counted so.
        nemenyi_cd: The least difference of mean ranks that Nemenyi's test finds significant.
        pair_p: The p-value of Wilcoxon's test for each pair, the better rank first, with Holm's adjustment.
        reversed_pairs: Those pairs in which that test favours the worse rank.
        omitted: Sentences on the tests for which the methods or the data sets are too few. Those are None or empty.
    """

    def __init__(self, means: pd.DataFrame, origins: Sequence[Hashable] | None = None) -> None:
        means = tied_in_rows(means)
        labels = np.arange(len(means)) if origins is None else pd.Series(origins).factorize()[0]
        self._by_origin = means.rank(axis=1).groupby(labels).mean()
        mean_ranks = pd.Series(tied(self._by_origin.mean()), means.columns)
        self.ranks = mean_ranks.sort_values(kind="stable")
        self.n_independent, n_methods = self._by_origin.shape
        self.nemenyi_cd: float | None = None
        self.pair_p: dict[tuple[str, str], float] = {}
        self.reversed_pairs: set[tuple[str, str]] = set()
        self.omitted: list[str] = []

        self._has_friedman = n_methods >= 3 and self.n_independent >= _FRIEDMAN_DATASETS
        if not self._has_friedman:
            self.omitted.append(f"Friedman's test needs 3 methods and {_FRIEDMAN_DATASETS} data sets.")

        is_telling = (means.nunique(axis=1) > 1).to_numpy()
        n_telling = len(set(labels[is_telling]))
        if n_methods >= 3 and n_telling >= _NEMENYI_DATASETS:
            critical_range = stats.studentized_range.ppf(1 - LEVEL, n_methods, np.inf)
            of_rank_sums = critical_range * np.sqrt(n_telling * n_methods * (n_methods + 1) / 12)
            self.nemenyi_cd = float(of_rank_sums / self.n_independent)

        n_pairs = n_methods * (n_methods - 1) // 2
        least_p = n_pairs * 2.0 ** (1 - n_telling)  # the adjusted p of a method that wins everywhere
        if least_p >= LEVEL:
            needed = int(np.log2(n_pairs / LEVEL)) + 2
            untied = " on which they do not all tie" if n_telling < self.n_independent else ""
            self.omitted.append(
                f"Pairwise Wilcoxon-Holm tests are left out: with {n_methods} methods none could reach "
                f"p < {LEVEL} on fewer than {needed} data sets{untied}."
            )
        elif n_pairs:
            self._test_pairs(means.loc[is_telling, self.ranks.index].to_numpy(), labels[is_telling])

    def _test_pairs(self, means: np.ndarray, labels: np.ndarray) -> None:
        """Make Wilcoxon's tests, given the methods in the order of their ranks."""
        better, worse = np.triu_indices(means.shape[1], 1)
        differences = pd.DataFrame(_relative_differences(means[:, better], means[:, worse]))
        by_pair = _signed_ranks(differences.groupby(labels).mean().to_numpy().T)

        pairs = list(combinations(self.ranks.index, 2))
        p_values = [rank_tests.signed_rank_p(signed_ranks) for signed_ranks in by_pair]
        self.pair_p = dict(zip(pairs, holm(p_values), strict=True))
        self.reversed_pairs = {pair for pair, total in zip(pairs, by_pair.sum(axis=1), strict=True) if total > 0}

    @cached_property
    def friedman_p(self) -> float | None:
        """Return the p-value of Friedman's test that all methods are alike."""
        return rank_tests.friedman_p(self._by_origin.to_numpy()) if self._has_friedman else None

    @property
    def friedman_statistics(self) -> FriedmanStatistics | None:
        if not self._has_friedman:
            return None
        chi_squared = rank_tests.friedman_statistic(self._by_origin.to_numpy())
        degrees = len(self.ranks) - 1
        highest = self.n_independent * degrees
        is_unanimous = chi_squared >= highest * (1 - ROUNDING)
        f = np.inf if is_unanimous else (self.n_independent - 1) * chi_squared / (highest - chi_squared)
        return FriedmanStatistics(chi_squared, f, degrees, degrees * (self.n_independent - 1))

    def _alike(self) -> np.ndarray:
        """Return, in the order of the ranks, which pairs Wilcoxon's tests cannot tell apart, or else Nemenyi's."""
        ranks = self.ranks.to_numpy()
        alike = np.zeros((len(ranks), len(ranks)), dtype=bool)
        if self.pair_p:
            p_values = np.array([self.pair_p[pair] for pair in combinations(self.ranks.index, 2)])
            alike[np.triu_indices(len(ranks), 1)] = p_values >= LEVEL
        elif self.nemenyi_cd:
            alike = np.triu(ranks - ranks[:, None] < self.nemenyi_cd, 1)
        return alike | alike.T

    def groups(self) -> list[list[str]]:
        """Return sets of methods in which no pair differs, and which cannot grow. Every such pair is in one."""
        alike = self._alike()
        is_joined = np.zeros_like(alike)
        groups = []
        for first, second in np.argwhere(np.triu(alike)):
            if is_joined[first, second]:
                continue
            members = [first, second]
            could_join = alike[first] & alike[second]
            while could_join.any():
                members.append(could_join.argmax())
                could_join &= alike[members[-1]]
            is_joined[np.ix_(members, members)] = True
            groups.append(sorted(members))
        return [list(self.ranks.index[members]) for members in sorted(groups)]
