"""Fit without each fold, and keep what those fits say of the rows that they did not see."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from elmlab.core import Array
from elmlab.data.table import Dataset, Table
from elmlab.explain.influence import shuffled_losses
from elmlab.models.fitting import MethodFitter
from elmlab.models.table_model import TableModel
from elmlab.study.folds import Split
from elmlab.study.metrics import METRICS
from elmlab.study.samples import Part
from elmlab.study.tasks import Classification, of_all_classes
from elmlab.study.traits import COVERAGE

COVERAGES = (0.5, 0.8, COVERAGE, 0.95)
# An importance needs a prediction for each input. These bound the rows in it, and the calls over all folds.
_MOST_SHUFFLED_ROWS, _FEWEST_SHUFFLED_ROWS, _SHUFFLED_VALUES, _SHUFFLING_CALLS = 4000, 500, 60_000, 200


@dataclass(frozen=True)
class HeldOut:
    """For classes, a prediction is the class's number and then the probabilities, as in a study."""

    rows: np.ndarray  # their places in the table
    truth: Array  # rows x targets
    predictions: Array
    baseline: Array  # the prediction that ignores the inputs
    bounds: Array | None  # rows x COVERAGES x targets x 2
    importances: Array  # targets x inputs, in `importance_metric`
    importance_metric: str

    def is_covered(self, target: int) -> Array | None:
        """Rows x COVERAGES."""
        if self.bounds is None:
            return None
        truth, (low, high) = self.truth[:, target, None], np.moveaxis(self.bounds[:, :, target], -1, 0)
        return (low <= truth) & (truth <= high)

    @property
    def probabilities(self) -> Array | None:
        """For classes."""
        return None if np.isnan(self.predictions[:, 1:]).any() else self.predictions[:, 1:]


def _truth(dataset: Dataset, table: Table) -> Array:
    return np.column_stack([table[target].values for target in dataset.targets])


def _predictor(model: TableModel, train: Part) -> Callable[[Table], Array]:
    if not train.classes:
        return lambda table: model.predict(table).reshape(len(table), -1)
    numbers = np.array([train.classes.index(name) for name in model.classes])

    def predict(table: Table) -> Array:
        places, probabilities = model.classify(table)
        given = np.full((len(table), len(numbers)), np.nan) if probabilities is None else probabilities
        return np.column_stack([numbers[places], of_all_classes(given, numbers, train)])

    return predict


def score(metric_name: str, truth: Array, predictions: Array, target: int) -> float:
    metric = METRICS[metric_name]
    if not metric.takes:
        return metric.function(truth[:, target], predictions[:, target])
    return metric.function(
        truth[:, 0].astype(int), predictions[:, 1:] if metric.takes != "numbers" else predictions[:, 0]
    )


def _losses(metric: str, truth: Array, predictions: Array) -> Array:
    """For each target, in a form that can be averaged over folds."""
    scores = np.array([score(metric, truth, predictions, target) for target in range(truth.shape[1])])
    return np.square(scores) if metric == "rmse" else scores


def _rows_to_shuffle(test: np.ndarray, n_inputs: int, n_folds: int, seed: int) -> np.ndarray:
    """A small fold's rows are repeated, which is the same as shuffling it several times."""
    wanted = np.clip(_SHUFFLED_VALUES // n_inputs, _FEWEST_SHUFFLED_ROWS, _MOST_SHUFFLED_ROWS) // n_folds + 1
    if len(test) > wanted:
        return np.random.default_rng(seed).choice(test, wanted, replace=False)
    return np.tile(test, wanted // len(test))


def _intervals(model: TableModel, rows: Table) -> Array:
    return np.stack([model.predict_interval(rows, level).reshape(len(rows), -1, 2) for level in COVERAGES], axis=1)


def _baseline(dataset: Dataset, train: Part, known: Table, n_rows: int) -> Array:
    if dataset.classes:
        return Classification().baseline(train, n_rows)
    return np.tile(_truth(dataset, known).mean(axis=0), (n_rows, 1))


def _importance_metric(model: TableModel) -> str:
    if not model.classes:
        return "rmse"
    return "log_loss" if model.has("predict_proba") else "error_rate"


def predict_held_out(dataset: Dataset, fitter: MethodFitter, splits: list[Split], seed: int) -> HeldOut:
    """One fold's model is held at a time."""
    table, inputs = dataset.table, dataset.inputs
    n_shuffled_folds = min(len(splits), max(1, _SHUFFLING_CALLS // len(inputs)))
    by_row, bounds, shuffles = [], [], []
    for position, (train, test) in enumerate(tqdm(splits, "Estimating the error", leave=False, disable=None)):
        known, rows = replace(dataset, table=table.take(train)), table.take(test)
        model, train_part = fitter.fit(known), Part.of(known, None, known.table[dataset.target].values)
        predict, metric = _predictor(model, train_part), _importance_metric(model)
        baseline = _baseline(dataset, train_part, known.table, len(rows))
        by_row.append((test, _truth(dataset, rows), predict(rows), baseline))
        if model.has("predict_interval"):
            bounds.append(_intervals(model, rows))
        if position < n_shuffled_folds:
            shuffled = table.take(_rows_to_shuffle(test, len(inputs), n_shuffled_folds, seed))
            losses = partial(_losses, metric, _truth(dataset, shuffled))
            shuffles.append(shuffled_losses(predict, losses, shuffled, inputs, seed, fitter.n_jobs))
    tested, truth, predictions, baseline = map(np.concatenate, zip(*by_row, strict=True))
    loss, rises = (np.mean(parts, axis=0) for parts in zip(*shuffles, strict=True))
    if metric == "rmse":  # from the rise in the mean square
        rises = np.sqrt((loss[:, None] + rises).clip(0)) - np.sqrt(loss[:, None])
    return HeldOut(tested, truth, predictions, baseline, np.concatenate(bounds) if bounds else None, rises, metric)
