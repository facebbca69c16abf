"""The measures by which a study scores predictions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Metric:
    name: str  # in the columns of runs.csv
    title: str
    function: Callable[[np.ndarray, np.ndarray], float]  # of the true values and the predictions
    higher_is_better: bool
    has_target_unit: bool  # whether it scales with the target and ignores its offset, unlike R2 or the MSE

    def column(self, part: str) -> str:
        """Such as rmse_test."""
        return f"{self.name}_{part}"

    @property
    def sign(self) -> int:
        """A score times this is a loss: lower is better."""
        return -1 if self.higher_is_better else 1

    @property
    def is_an_error(self) -> bool:
        """Whether zero is perfect, so that the ratio of two scores means something."""
        return not self.higher_is_better

    @property
    def best(self) -> str:
        return "highest" if self.higher_is_better else "lowest"


def rmse(y: np.ndarray, predictions: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(predictions - y))))


RMSE = Metric("rmse", "RMSE", rmse, higher_is_better=False, has_target_unit=True)
METRICS = {metric.name: metric for metric in [RMSE]}
