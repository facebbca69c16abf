"""Test whether two forecasts differ, from losses that depend on each other over time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, stats

# A series gives a degree of freedom for so many times the steps that it remembers. With 2, equal forecasts whose
# errors overlap are called different up to 8% of the time.
MEMORIES_A_DEGREE = 3
_LEAST_LOG_P = -40.0  # A p-value that has to be searched for is given as at least 4e-18.
_BISECTIONS = 40  # They find it to ten digits.


class Uncertainty(NamedTuple):
    """The estimated variance of one or more means, and its degrees of freedom."""

    variance: np.ndarray
    degrees: np.ndarray | float


def diebold_mariano(differences: ArrayLike, horizon: int) -> tuple[float, float]:
    """Return the statistic and the two-sided p of the test that two forecasts' losses, in order of time, differ.

    Forecasts `horizon` steps ahead overlap, so the variance takes in the autocovariances at the shorter lags. If that
    sum is not positive, they get Bartlett's weights. Harvey, Leybourne and Newbold's correction is for small samples,
    but p is still too low on few times, or if the losses remember more. Marks therefore go by `corrected_forecast_p`.
    """
    differences = np.asarray(differences, dtype=float)
    n = len(differences)
    if n < MEMORIES_A_DEGREE * horizon:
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


def uncertainty_over_time(differences: np.ndarray, horizon: int) -> Uncertainty:
    """Return the uncertainty of the mean of each column (times x pairs), which is NaN if the times are too few.

    The variance is the mean square of the series' B slowest cosine components. These are nearly independent, and vary
    as the mean does, so the mean over its standard error has Student's distribution with B degrees of freedom. That
    holds while the cosines are slow beside the series' memory: the horizon, over which forecasts overlap, or the
    (1 + r) / (1 - r) steps of an autoregression with the series' autocorrelation r.
    """
    n, n_pairs = differences.shape
    most_cosines = int(min(2 * np.cbrt(n), n / (MEMORIES_A_DEGREE * horizon)))
    if most_cosines < 1:
        return Uncertainty(np.full(n_pairs, np.nan), np.full(n_pairs, np.nan))

    centred = differences - differences.mean(axis=0)
    squares = np.square(centred).sum(axis=0)
    r = (centred[1:] * centred[:-1]).sum(axis=0) / np.where(squares > 0, squares, 1)
    r = np.clip(r + (1 + 3 * r) / n, 0, 1)  # A short series understates it by this much.
    n_cosines = np.clip(np.nan_to_num(n * (1 - r) / (1 + r) / MEMORIES_A_DEGREE), 1, most_cosines).astype(int)

    components = fft.dct(centred, axis=0, norm="ortho")[1 : most_cosines + 1]
    sums = np.square(components).cumsum(axis=0)[n_cosines - 1, np.arange(n_pairs)]
    return Uncertainty(sums / n_cosines / n, n_cosines)


def combined_p(means: np.ndarray, parts: Sequence[Uncertainty]) -> np.ndarray:
    """Return the two-sided p of means whose variance has independent parts.

    At the level p, a mean is significant if its square exceeds the sum of each part's variance times its own critical
    t squared. Unlike Welch's approximation, that keeps the level when a part has one or two degrees of freedom.
    """
    low = np.full(len(means), _LEAST_LOG_P)
    high = np.zeros(len(means))
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        bound = sum(part.variance * stats.t.isf(np.exp(middle) / 2, part.degrees) ** 2 for part in parts)
        is_significant = np.square(means) > bound
        high = np.where(is_significant, middle, high)
        low = np.where(is_significant, low, middle)
    return np.where(np.isnan(means + bound), np.nan, np.exp(high))


def corrected_forecast_p(differences: np.ndarray, horizon: int, overlap: float, shifts: np.ndarray) -> np.ndarray:
    """Return the two-sided p that two methods differ, for each column of one fit's loss differences (times x pairs).

    The Diebold-Mariano test compares two fits. Those of equally good methods differ too, by their training rows and
    their seeds. For the rows, the variance grows by the factor 1 + `overlap`. For the seeds, `shifts` (repetitions x
    pairs) say how far each repetition's mean difference lies from that of the first.
    """
    variance, degrees = uncertainty_over_time(differences, horizon)
    parts = [Uncertainty((1 + overlap) * variance, degrees)]
    n_repetitions = len(shifts)
    if n_repetitions > 1:
        parts.append(Uncertainty(shifts.var(axis=0, ddof=1) / n_repetitions, n_repetitions - 1))
    return combined_p(differences.mean(axis=0) + shifts.mean(axis=0), parts)
