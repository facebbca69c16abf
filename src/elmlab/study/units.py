"""From the y that a method sees to the numbers that a study reports."""

from dataclasses import dataclass

import numpy as np

from elmlab.study.metrics import Metric


@dataclass(frozen=True)
class Units:
    target_offset: float  # The target is target_offset + target_unit * y.
    target_unit: float
    error_unit: float  # turns an error in y into the study's `error_units`
    range_unit: float  # turns it into a share of the target's range

    def of_target(self, y: np.ndarray) -> np.ndarray:
        return self.target_offset + self.target_unit * y

    def score(self, metric: Metric, y: np.ndarray, predictions: np.ndarray) -> float:
        if metric.has_target_unit:
            return float(metric.function(y, predictions)) * self.error_unit
        return float(metric.function(self.of_target(y), self.of_target(predictions)))

    def columns(self, metric: Metric, part: str, y: np.ndarray, predictions: np.ndarray) -> dict[str, float]:
        """The metric's columns of a result row, for the "train" or "test" part."""
        if metric.has_target_unit:
            return self.error_columns(metric, part, float(metric.function(y, predictions)))
        return {metric.column(part): self.score(metric, y, predictions)}

    def error_columns(self, metric: Metric, part: str, error_in_y: float) -> dict[str, float]:
        column = metric.column(part)
        return {column: error_in_y * self.error_unit, f"{column}_per_range": error_in_y * self.range_unit}
