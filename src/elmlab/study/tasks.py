"""Define the tasks, regression and classification, each with its metrics, baseline and form of predictions."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np

from elmlab.data.targets import CLASSIFICATION, REGRESSION
from elmlab.study.metrics import CLASS_METRICS, REGRESSION_METRICS, Metric


class TrainingRows(Protocol):
    @property
    def y(self) -> np.ndarray: ...

    @property
    def weights(self) -> np.ndarray | None: ...

    @property
    def classes(self) -> tuple[str, ...]: ...


class Task(ABC):
    name: str
    metrics: dict[str, Metric]  # that are built in
    default_metrics: tuple[str, ...]
    baseline_name: str  # of the prediction that ignores the inputs
    baseline_title: str

    @property
    def own_metric(self) -> Metric:
        """Return the metric that every run is scored by. It is finite if the predictions are."""
        return next(iter(self.metrics.values()))

    def with_own_metric(self, metrics: list[Metric]) -> list[Metric]:
        return metrics if self.own_metric in metrics else [*metrics, self.own_metric]

    def baseline_column(self, metric: Metric) -> str:
        """Return the name of the column for the baseline's score, such as rmse_of_mean."""
        return metric.column(f"of_{self.baseline_name}")

    @abstractmethod
    def baseline(self, train: TrainingRows, n_rows: int) -> np.ndarray: ...

    @abstractmethod
    def predict(self, model: Any, X: Any, train: TrainingRows) -> np.ndarray:
        """Return the predictions of a model that was fitted to `train`, in the form that `Units` scores."""


class Regression(Task):
    name = REGRESSION
    metrics = REGRESSION_METRICS
    default_metrics = ("rmse",)
    baseline_name, baseline_title = "mean", "the mean"

    def baseline(self, train: TrainingRows, n_rows: int) -> np.ndarray:
        return np.full(n_rows, np.average(train.y, weights=train.weights))

    def predict(self, model: Any, X: Any, train: TrainingRows) -> np.ndarray:
        return np.asarray(model.predict(X), dtype=np.float64).reshape(len(X), *train.y.shape[1:])


class Classification(Task):
    """In classification, a prediction is the class's number and then each class's probability (NaN if not given)."""

    name = CLASSIFICATION
    metrics = CLASS_METRICS
    default_metrics = ("accuracy", "log_loss", "balanced_accuracy", "f1_macro", "roc_auc")
    baseline_name, baseline_title = "majority", "the majority class"

    def baseline(self, train: TrainingRows, n_rows: int) -> np.ndarray:
        """Predict the majority class, with the classes' shares of the training rows as probabilities."""
        counts = np.bincount(train.y, train.weights)
        shares = counts[counts > 0] / counts.sum()
        return np.tile(self._joined(np.array([counts.argmax()]), shares[None], train), (n_rows, 1))

    def predict(self, model: Any, X: Any, train: TrainingRows) -> np.ndarray:
        labels = np.asarray(model.predict(X)).reshape(len(X))
        if not np.isin(labels, train.y).all():
            raise ValueError(
                f"It predicts {labels[~np.isin(labels, train.y)][0]}, which is no class; is it a classifier?"
            )
        if not hasattr(model, "predict_proba"):
            return np.column_stack([labels, np.full((len(X), len(train.classes)), np.nan)])
        return self._joined(labels, np.asarray(model.predict_proba(X), dtype=np.float64), train)

    @staticmethod
    def _joined(labels: np.ndarray, probabilities: np.ndarray, train: TrainingRows) -> np.ndarray:
        return np.column_stack([labels, of_all_classes(probabilities, np.unique(train.y), train)])


def of_all_classes(probabilities: np.ndarray, seen: np.ndarray, train: TrainingRows) -> np.ndarray:
    """Return the probabilities with a column for every class.

    A class that the training rows lack gets the share of one more row, so that the log loss stays finite.
    """
    n_classes = len(train.classes)
    unseen = 1 / (len(train.y) + n_classes)
    whole = np.full((len(probabilities), n_classes), unseen)
    whole[:, seen] = probabilities * (1 - unseen * (n_classes - len(seen)))
    return whole


TASKS: dict[str, Task] = {task.name: task for task in [Regression(), Classification()]}
