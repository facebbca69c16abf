"""Fit without each fold, and keep what those fits say of the rows that they did not see."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from elmlab.auto.losses import weighted_quantile
from elmlab.common.errors import InputError
from elmlab.common.waiting import waiting
from elmlab.core import Array
from elmlab.core.threads import working
from elmlab.data.dataset import Dataset
from elmlab.models.fitting import MethodFitter
from elmlab.models.model import TableModel
from elmlab.study.folds import Split
from elmlab.study.metrics import Metric, built_in
from elmlab.study.samples import Part
from elmlab.study.tasks import Classification, of_all_classes
from elmlab.study.traits import COVERAGE
from elmlab.tables.table import Table

Predictor = Callable[[Table], Array]

COVERAGES = (0.5, 0.8, COVERAGE, 0.95)
_SHUFFLING_CALLS = 200  # An importance needs a prediction by each kept fold, so many inputs keep few folds.


@dataclass(frozen=True)
class HeldOut:
    """This record holds the predictions for held-out rows, and their true values.

    For classes, a prediction is the class's number and then the probabilities, as in a study.
    """

    rows: np.ndarray  # their places in the table
    is_copy: np.ndarray  # of a row that the fit saw
    has_new_inputs: np.ndarray
    truth: Array  # rows x targets
    predictions: Array
    baseline: Array  # the prediction that ignores the inputs
    bounds: Array | None  # rows x COVERAGES x targets x 2
    fits: list[tuple[Predictor, np.ndarray]]  # those kept for the importances, each with its held-out rows
    importance_metric: str
    weights: Array | None

    @property
    def headline_metric(self) -> str:
        """Return the metric of the model's loss, or the error rate for classes."""
        return "error_rate" if built_in(self.importance_metric).takes else self.importance_metric

    def score(self, metric: str, target: int, of_baseline: bool = False, rows: Any = slice(None)) -> float:
        predictions = self.baseline if of_baseline else self.predictions
        weights = None if self.weights is None else self.weights[rows]
        return score_of(metric, self.truth[rows], predictions[rows], target, weights)

    def is_covered(self, target: int) -> Array | None:
        """Return whether each true value lies in its interval (rows x COVERAGES), or None without intervals."""
        if self.bounds is None:
            return None
        truth, (low, high) = self.truth[:, target, None], np.moveaxis(self.bounds[:, :, target], -1, 0)
        return (low <= truth) & (truth <= high)

    @property
    def probabilities(self) -> Array | None:
        """Return a classifier's probabilities (rows x classes), or None if it gives none."""
        return None if np.isnan(self.predictions[:, 1:]).any() else self.predictions[:, 1:]


def truth_of(dataset: Dataset, table: Table) -> Array:
    return np.column_stack([table[target].values for target in dataset.targets])


def _predictor(model: TableModel, train: Part) -> Predictor:
    if not train.classes:
        return lambda table: model.predict(table).reshape(len(table), -1)
    numbers = np.array([train.classes.index(name) for name in model.class_names_])

    def predict(table: Table) -> Array:
        places, probabilities = model.classify(table)
        given = np.full((len(table), len(numbers)), np.nan) if probabilities is None else probabilities
        return np.column_stack([numbers[places], of_all_classes(given, numbers, train)])

    return predict


def score_of(metric_name: str, truth: Array, predictions: Array, target: int, weights: Array | None) -> float:
    metric = built_in(metric_name)
    if not metric.takes:
        return metric.score(truth[:, target], predictions[:, target], weights)
    labels, probabilities = predictions[:, 0], predictions[:, 1:]
    return metric.score(truth[:, 0].astype(int), labels if metric.takes == "numbers" else probabilities, weights)


def _intervals(model: TableModel, rows: Table) -> Array:
    return np.stack([model.predict_interval(rows, level).reshape(len(rows), -1, 2) for level in COVERAGES], axis=1)


def _baseline(dataset: Dataset, train: Part, known: Table, n_rows: int, metric: Metric | None) -> Array:
    if dataset.classes:
        return Classification().baseline(train, n_rows)
    if train.last_values is not None:  # A forecast's target is the change from the last value.
        return np.zeros((n_rows, 1))
    truth = truth_of(dataset, known)
    if quantile := metric and (0.5 if metric.name == "mae" else metric.quantile):
        return np.tile([weighted_quantile(y, train.weights, quantile) for y in truth.T], (n_rows, 1))
    return np.tile(np.average(truth, axis=0, weights=train.weights), (n_rows, 1))


def _importance_metric(model: TableModel, of_the_loss: Metric | None) -> str:
    if not model.class_names_:
        return of_the_loss.name if of_the_loss else "rmse"
    return "log_loss" if hasattr(model, "predict_proba") else "error_rate"


def _fit_folds(dataset: Dataset, fitter: MethodFitter, splits: list[Split]) -> Iterator[tuple[TableModel, Dataset]]:
    """Yield each fold's model and training rows. Folds run side by side, as many at a time as there are cores."""

    def fit(split: Split) -> tuple[TableModel, Dataset]:
        known = replace(dataset, table=dataset.table.take(split.train))
        try:
            return fitter.fit(known), known
        except ValueError as error:
            raise InputError(f"Without the held-out rows, the fit failed: {error}") from error

    if len(splits) == 1 or not fitter.is_ours:  # Another party's estimator may not bear threads.
        yield from map(fit, splits)
        return
    with working(fitter.n_jobs) as workers:
        yield from workers.each(fit, splits)


def _counted(fits: Iterator[tuple[TableModel, Dataset]], n_folds: int) -> Iterator[tuple[TableModel, Dataset]]:
    with waiting("Estimating the error", n_folds) as bar:
        for fit in fits:
            yield fit
            bar.update()


def predict_held_out(dataset: Dataset, fitter: MethodFitter, splits: list[Split]) -> HeldOut:
    table, n_shuffled_folds = dataset.table, max(2, _SHUFFLING_CALLS // len(dataset.inputs))
    by_row, bounds, to_shuffle = [], [], list[tuple[Predictor, np.ndarray]]()
    whole_rows, inputs = table.row_keys([*dataset.inputs, *dataset.targets]), table.row_keys(dataset.inputs)
    for (model, known), (train, test) in zip(
        _counted(_fit_folds(dataset, fitter, splits), len(splits)), splits, strict=True
    ):
        rows, train_part = table.take(test), Part.of(known, None, known.table[dataset.target].values)
        predict = _predictor(model, train_part)
        baseline = _baseline(dataset, train_part, known.table, len(rows), fitter.loss_metric)
        is_copy, is_new = np.isin(whole_rows[test], whole_rows[train]), ~np.isin(inputs[test], inputs[train])
        by_row.append((test, is_copy, is_new, truth_of(dataset, rows), predict(rows), baseline))
        if model.has_intervals:
            bounds.append(_intervals(model, rows))
        if len(to_shuffle) < n_shuffled_folds:
            to_shuffle.append((predict, test))
    tested, is_copy, is_new, truth, predictions, baseline = map(np.concatenate, zip(*by_row, strict=True))
    if not np.isfinite(predictions[:, : truth.shape[1]]).all():
        raise InputError("The method's predictions for some held-out rows are not finite.")
    metric = _importance_metric(model, fitter.loss_metric)
    all_bounds = np.concatenate(bounds) if bounds else None
    weights = None if dataset.weights is None else dataset.weights[tested]
    return HeldOut(tested, is_copy, is_new, truth, predictions, baseline, all_bounds, to_shuffle, metric, weights)
