"""Compute intervals and t-tests over runs. The formulas that SciPy lacks are written out; the rest is SciPy's."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from elmlab.evaluation.rounding import tied

LEVEL = 0.05  # of significance, in every test and interval


class Correction(NamedTuple):
    """What the corrected t-test allows for, since the runs share rows."""

    overlap: float = 0.0  # the term c in the variance (1 / n + c) s^2 of a mean of n runs
    most_degrees: float = np.inf  # of freedom. Further splits of the same few groups tell nothing new.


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


def mean_interval(values: ArrayLike, overlap: float, most_degrees: float = np.inf) -> tuple[float, float]:
    """Return the 95% interval of a mean over repetitions."""
    values = np.asarray(values, dtype=float)
    if len(values) < 2:
        return np.nan, np.nan
    half_width = stats.t.ppf(1 - LEVEL / 2, min(len(values) - 1, most_degrees)) * standard_error(values, overlap)
    return float(values.mean() - half_width), float(values.mean() + half_width)


def nested_correction(n_test: ArrayLike) -> Correction | None:
    """Return the correction for runs that each test on the last `n_test` rows, or None if those are always the same.

    The means of the last a and the last b rows have a covariance in proportion to 1 / max(a, b). For 25% to 40% of
    the rows, c is about 12, with 2 degrees of freedom.
    """
    sizes, counts = np.unique(np.asarray(n_test, dtype=float), return_counts=True)
    if len(sizes) < 2:
        return None
    return correction_for(1 / np.maximum.outer(sizes, sizes), counts)


def correction_for(covariances: np.ndarray, counts: np.ndarray) -> Correction:
    """Return the correction for runs whose scores have covariances C. Each row of C stands for `counts` equal runs.

    With H as the centring matrix, s^2 has the expectation tr(HC) / (n - 1), and Satterthwaite's tr(HC)^2 / tr(HCHC)
    degrees of freedom.
    """
    n = counts.sum()
    shares = counts / n
    with_the_mean = covariances @ shares
    of_the_mean = shares @ with_the_mean
    centred = covariances - with_the_mean - with_the_mean[:, None] + of_the_mean
    trace = counts @ np.diag(centred)
    return Correction(of_the_mean * (n - 1) / trace - 1 / n, trace**2 / (counts @ np.square(centred) @ counts))


def counting_rows_once(correction: Correction, n_runs: int) -> Correction:
    """Return the correction under which the runs count as only so many as test each row once, such as ten folds.

    The usual one takes each further run for more evidence. On 10 x 10 folds it then calls two equally good
    nearest-neighbour learners different 12% of the time, and on a few groups as often.
    """
    test_share = correction.overlap / (1 + correction.overlap)
    return correction._replace(overlap=correction.overlap + max(test_share - 1 / n_runs, 0))


def corrected_p(differences: np.ndarray, correction: Correction) -> np.ndarray:
    """Return the two-sided p of the corrected t-test for each column of the differences (runs x pairs)."""
    n = len(differences)
    if n < 2:
        return np.full(differences.shape[1:], np.nan)

    means = differences.mean(axis=0)
    errors = np.sqrt((1 / n + correction.overlap) * differences.var(axis=0, ddof=1))
    t = means / np.where(errors == 0, np.inf, errors)
    degrees = min(n - 1, correction.most_degrees)
    # Counts of hits can differ by the same amount in a few runs by chance. With no spread, only the signs tell.
    is_constant = (np.ptp(tied(differences.T), axis=-1) == 0) & (means != 0)
    return np.where(is_constant, 2.0**-degrees, 2 * stats.t.sf(np.abs(t), degrees))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Return the p-values after Holm's step-down adjustment. NaN stays NaN, and is no member of the family."""
    p_values = np.asarray(p_values, dtype=float)
    n_tests = np.count_nonzero(~np.isnan(p_values))
    order = np.argsort(p_values)[:n_tests]  # NaN sorts last.
    factors = np.arange(n_tests, 0, -1)

    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p_values[order] * factors))
    return adjusted


def pairwise_tests(losses: pd.DataFrame, overlap: float | None, most_degrees: float = np.inf) -> pd.DataFrame:
    """Return t-tests of every pair of methods, from their losses (runs x methods).

    The better comes first, unless the difference is 0. If `overlap` is None, there is no corrected test.
    """
    means = tied(losses.mean())
    best_first = np.argsort(means, kind="stable")
    better, worse = best_first[np.array(np.triu_indices(len(means), 1))]
    by_run = tied(losses)
    differences = by_run[:, better] - by_run[:, worse]

    p = corrected_p(differences, Correction())
    corrected = np.full(len(p), np.nan)
    if overlap is not None:
        corrected = corrected_p(differences, Correction(overlap, most_degrees))
    else:  # On one split, two methods that draw nothing at random repeat one observation.
        p[(differences == differences[:1]).all(axis=0)] = np.nan

    columns = {
        "better": losses.columns[better],
        "worse": losses.columns[worse],
        "difference": means[better] - means[worse],
        "p": p,
        "corrected_p": corrected,
        "p_holm": holm(p),
        "corrected_p_holm": holm(corrected),
    }
    return pd.DataFrame(columns)
