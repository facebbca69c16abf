"""Convert from the y that a method sees to the numbers that a study reports."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from elmlab.data.targets import typed_labels
from elmlab.study.metrics import MASE, Metric, Undefined


class Truth(Protocol):
    """Predictions are scored against the true values of these rows."""

    @property
    def y(self) -> np.ndarray:
        """Return the target as the method sees it."""

    @property
    def target(self) -> np.ndarray:
        """Return the target as the file has it. Scaling y back would not give a zero exactly."""

    @property
    def weights(self) -> np.ndarray | None: ...

    @property
    def last_values(self) -> np.ndarray | None:
        """Return the values from which a forecast's y is the change."""

    @property
    def naive_errors(self) -> np.ndarray | None:
        """Return what the MASE divides each row's error by."""


@dataclass(frozen=True)
class Units:
    """`Units` scores predictions of a scaled target, and converts the errors to the units that a study reports."""

    target_offset: float = 0.0  # The target is target_offset + target_unit * y.
    target_unit: float = 1.0
    error_unit: float = 1.0  # turns an error in y into the study's `error_units`
    range_unit: float = math.nan  # turns it into a share of the target's range

    def of_target(self, y: np.ndarray) -> np.ndarray:
        return self.target_offset + self.target_unit * y

    def as_in_file(self, truth: Truth, predictions: np.ndarray) -> np.ndarray:
        """Return predictions for these rows as values of the file's target."""
        return self.of_target(predictions) + (0 if truth.last_values is None else truth.last_values)

    def score(self, metric: Metric, truth: Truth, predictions: np.ndarray) -> float:
        return self.columns(metric, "", truth, predictions)[metric.column("")]

    def columns(self, metric: Metric, part: str, truth: Truth, predictions: np.ndarray) -> dict[str, float]:
        """Return the metric's columns of a result row, for the "train" or "test" part, or raise `Undefined`."""
        if metric.has_target_unit:
            return self.error_columns(metric, part, metric.score(truth.y, predictions, truth.weights))
        try:
            value = metric.score(*self._arguments(metric, truth, predictions), truth.weights)
        except (Undefined, MemoryError):
            raise
        except Exception as error:  # A fault in one metric does not cost the run its others.
            raise Undefined(f"it raised {type(error).__name__}: {error}") from error
        if not math.isfinite(value):
            raise Undefined(f"it gave {value}")
        return {metric.column(part): value}

    def _arguments(self, metric: Metric, truth: Truth, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        divisors = truth.naive_errors if metric == MASE and truth.naive_errors is not None else 1
        return truth.target / divisors, self.as_in_file(truth, predictions) / divisors

    def error_columns(self, metric: Metric, part: str, error_in_y: float) -> dict[str, float]:
        column = metric.column(part)
        return {column: error_in_y * self.error_unit, f"{column}_per_range": error_in_y * self.range_unit}


@dataclass(frozen=True)
class ClassUnits(Units):
    """`ClassUnits` scores classes, which a method sees as numbers from 0. `Classification` defines the predictions."""

    classes: tuple[str, ...] = ()

    def _arguments(self, metric: Metric, truth: Truth, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        numbers, probabilities = predictions[:, 0].astype(int), predictions[:, 1:]
        if metric.takes in ("probabilities", "scores"):
            if np.isnan(probabilities).any():
                raise Undefined("the method gives no probabilities")
            return truth.y, probabilities[:, 1] if metric.takes == "scores" and len(
                self.classes
            ) == 2 else probabilities
        if metric.takes == "numbers":
            return truth.y, numbers
        labels = typed_labels(self.classes)
        return labels[truth.y], labels[numbers]
