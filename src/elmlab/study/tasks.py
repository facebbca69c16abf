"""What kind of target a study predicts."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from elmlab.study.metrics import RMSE, Metric


class Task(ABC):
    name: str
    own_metric: Metric  # Every run has it, and it is finite if the predictions are.
    default_metrics: tuple[str, ...]
    baseline_name: str  # of the prediction that ignores the inputs

    def with_own_metric(self, metrics: list[Metric]) -> list[Metric]:
        return metrics if self.own_metric in metrics else [*metrics, self.own_metric]

    def baseline_column(self, metric: Metric) -> str:
        """Such as rmse_of_mean."""
        return metric.column(f"of_{self.baseline_name}")

    @abstractmethod
    def baseline(self, y_train: np.ndarray, n_rows: int) -> np.ndarray: ...

    @abstractmethod
    def predict(self, model: Any, X: Any, outputs: tuple[int, ...] = ()) -> np.ndarray:
        """A fitted model's predictions, in the form that the metrics take."""


class Regression(Task):
    name = "regression"
    own_metric = RMSE
    default_metrics = ("rmse",)
    baseline_name = "mean"

    def baseline(self, y_train: np.ndarray, n_rows: int) -> np.ndarray:
        return np.full(n_rows, y_train.mean())

    def predict(self, model: Any, X: Any, outputs: tuple[int, ...] = ()) -> np.ndarray:
        return np.asarray(model.predict(X), dtype=np.float64).reshape(len(X), *outputs)


TASKS: dict[str, Task] = {task.name: task for task in [Regression()]}
