"""Test the entries of a study against each other on one data set, by the losses of their single forecasts."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from elmlab.evaluation.forecast_statistics import MEMORIES_A_DEGREE, corrected_forecast_p, diebold_mariano
from elmlab.evaluation.metrics import Metric
from elmlab.evaluation.rounding import tied_in_rows


class ForecastTest(NamedTuple):
    """One entry against another. A negative statistic or difference favours the first."""

    statistic: float  # Diebold and Mariano's, on the forecasts of the first repetition
    p: float
    difference: float  # of the mean losses, over all repetitions
    corrected_p: float  # of the test that gives the marks


def _losses_by_time(forecasts: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """Return the losses as times x entries. The series of one time are not independent, so they make one loss."""
    divisors = forecasts["naive_error"] if metric.is_scaled_by_series else 1
    targets = (forecasts["target"] / divisors).to_numpy()
    predictions = (forecasts["prediction"] / divisors).to_numpy()
    rows = forecasts.assign(loss=metric.row_losses(targets, predictions))
    # A sum, since the metric too gives a time with more series more weight.
    sums = rows[np.isfinite(rows["loss"])].pivot_table("loss", index="time", columns="entry", aggfunc="sum")
    return tied_in_rows(sums)


class ForecastTests:
    """The tests on one data set, from the first repetition's forecasts and all scores (repetitions x entries).

    `overlap` is the number of test rows over that of training rows.
    """

    def __init__(
        self, forecasts: pd.DataFrame, scores: pd.DataFrame, metric: Metric, horizon: int, overlap: float
    ) -> None:
        self._horizon = horizon
        self._overlap = overlap
        self._losses = _losses_by_time(forecasts, metric).reindex(columns=scores.dropna(axis=1).columns)

        # A metric's distance from its perfect score, or the square of that, is in proportion to the mean loss.
        distances = (scores[self._losses.columns] - metric.perfect).abs()
        self._by_repetition = distances**2 if metric.is_root else distances

    @property
    def has_too_few_times(self) -> bool:
        return 0 < len(self._losses) < MEMORIES_A_DEGREE * self._horizon

    def against(self, entry: str) -> dict[str, ForecastTest]:
        """Return each other entry's test against `entry`. An entry whose metric is undefined has none."""
        if entry not in self._losses or self._losses.empty:
            return {}
        others = self._losses.columns.drop(entry)
        differences = self._losses[others].sub(self._losses[entry], axis=0).to_numpy()
        shifts = self._shifts(others, entry)
        means = differences.mean(axis=0) + shifts.mean(axis=0)
        corrected = corrected_forecast_p(differences, self._horizon, self._overlap, shifts)

        tests = {}
        for index, other in enumerate(others):
            statistic, p = diebold_mariano(differences[:, index], self._horizon)
            tests[other] = ForecastTest(statistic, p, means[index], corrected[index])
        return tests

    def _shifts(self, others: pd.Index, entry: str) -> np.ndarray:
        """Return how far each repetition's mean differences lie from the first's, in the units of the losses."""
        first = self._by_repetition.iloc[0]
        mean_losses = self._losses.mean()
        units = ((mean_losses[others] + mean_losses[entry]) / (first[others] + first[entry])).fillna(0)
        changes = self._by_repetition - first
        return (changes[others].sub(changes[entry], axis=0) * units).to_numpy()
