"""Intervals and tests. The formulas that SciPy lacks are written out; the rest is SciPy's."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


def standard_error(values: np.ndarray, test_share: float) -> float:
    """Of a mean over repetitions.

    Resampled splits overlap, so the variance is not divided by n alone: Nadeau and Bengio's correction multiplies
    it by 1 / n + test_share, the ratio of test rows to training rows. A share of 0 gives the usual formula.
    """
    return float(np.sqrt((1 / len(values) + test_share) * np.var(values, ddof=1))) if len(values) > 1 else np.nan


def paired_test(differences: ArrayLike, test_share: float = 0.0, one_tailed: bool = False) -> tuple[float, float]:
    """t and p for a mean of zero; one-tailed, against a mean below zero. NaN for fewer than two differences."""
    differences = np.asarray(differences, dtype=float)
    if len(differences) < 2:
        return np.nan, np.nan
    mean, error = differences.mean(), standard_error(differences, test_share)
    t = mean / error if error else np.copysign(np.inf, mean) if mean else 0.0
    freedom = len(differences) - 1
    return float(t), float(stats.t.cdf(t, freedom) if one_tailed else 2 * stats.t.sf(abs(t), freedom))
