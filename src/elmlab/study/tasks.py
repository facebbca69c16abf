"""What kind of target a study predicts."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from elmlab.study.metrics import METRICS, Metric


class Task(ABC):
    name: str
    metric_names: tuple[str, ...]  # The first ranks the methods.
    baseline_name: str  # of the prediction that ignores the inputs

    @property
    def metrics(self) -> list[Metric]:
        return [METRICS[name] for name in self.metric_names]

    def baseline_column(self, metric: Metric) -> str:
        """Such as rmse_of_mean."""
        return metric.column(f"of_{self.baseline_name}")

    @abstractmethod
    def baseline(self, y_train: np.ndarray, n_rows: int) -> np.ndarray: ...

    @abstractmethod
    def predict(self, model: Any, X: Any) -> np.ndarray:
        """A fitted model's predictions, in the form that the metrics take."""


class Regression(Task):
    name = "regression"
    metric_names = ("rmse",)
    baseline_name = "mean"

    def baseline(self, y_train: np.ndarray, n_rows: int) -> np.ndarray:
        return np.full(n_rows, y_train.mean())

    def predict(self, model: Any, X: Any) -> np.ndarray:
        return np.asarray(model.predict(X), dtype=np.float64).reshape(len(X))


TASKS: dict[str, Task] = {task.name: task for task in [Regression()]}
