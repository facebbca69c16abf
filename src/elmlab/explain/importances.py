"""Measure by how much the held-out error rises when one input is shuffled.

Each input costs a prediction, whose own time grows with the inputs. So among very many, a quick forest first picks
those that best explain the model's held-out predictions.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from elmlab.core import Array
from elmlab.data.dataset import Dataset
from elmlab.explain.held_out import HeldOut, score_of, truth_of
from elmlab.explain.influence import shuffled_losses
from elmlab.models.card import Card
from elmlab.tables.table import Table

_MOST_SHUFFLED_ROWS, _FEWEST_SHUFFLED_ROWS, _SHUFFLED_VALUES = 4000, 500, 60_000
_MOST_UNSCREENED, _SCREENED_IN = 100, 30  # inputs. A report shows the leading 20.
_SCREENING_ROWS, _SCREENING_OUTPUTS = 1000, 10


def _candidates(dataset: Dataset, held_out: HeldOut, seed: int, n_jobs: int) -> list[str]:
    if len(dataset.inputs) <= _MOST_UNSCREENED:
        return dataset.inputs
    from sklearn.ensemble import ExtraTreesRegressor

    some = np.random.default_rng(seed).permutation(len(held_out.rows))[:_SCREENING_ROWS]
    rows, outputs = dataset.table.take(held_out.rows[some]), held_out.predictions[some]
    if dataset.classes:
        outputs = (
            np.eye(len(dataset.classes))[outputs[:, 0].astype(int)]
            if held_out.probabilities is None
            else outputs[:, 1:]
        )
        outputs = outputs[:, np.argsort(-outputs.var(axis=0))[:_SCREENING_OUTPUTS]]
    # Ranks bear gaps, outliers and any unit.
    X, Y = (
        pd.DataFrame(own).rank().fillna(0)
        for own in (np.column_stack([rows[name].values for name in dataset.inputs]), outputs)
    )
    forest = ExtraTreesRegressor(50, max_depth=8, max_features=0.3, n_jobs=n_jobs, random_state=seed)
    shares = forest.fit(X, Y.squeeze(axis=1)).feature_importances_
    return [dataset.inputs[place] for place in np.sort(np.argsort(-shares, kind="stable")[:_SCREENED_IN])]


def _losses(metric: str, truth: Array, weights: Array | None, predictions: Array) -> Array:
    """Return each target's loss, in a form that can be averaged over folds: an RMSE is squared."""
    scores = np.array([score_of(metric, truth, predictions, target, weights) for target in range(truth.shape[1])])
    return np.square(scores) if metric == "rmse" else scores


def _rows_to_shuffle(test: np.ndarray, wanted: int, seed: int) -> np.ndarray:
    """Return about `wanted` of a fold's rows. A small fold's are repeated, which is like shuffling it several times."""
    if len(test) > wanted:
        return np.random.default_rng(seed).choice(test, wanted, replace=False)
    return np.tile(test, wanted // len(test))


def _importances(dataset: Dataset, held_out: HeldOut, names: list[str], seed: int, n_jobs: int) -> Array:
    """Return the permutation importances (targets x names).

    The folds' rows are shuffled together, since an input may be constant inside a group or a small fold.
    Each row is still predicted by the fit that did not see it.
    """
    folds, metric = held_out.fits, held_out.importance_metric
    n_rows = int(np.clip(_SHUFFLED_VALUES // len(dataset.inputs), _FEWEST_SHUFFLED_ROWS, _MOST_SHUFFLED_ROWS))
    n_tested = sum(len(test) for _, test in folds)
    parts = [_rows_to_shuffle(test, math.ceil(n_rows * len(test) / n_tested), seed) for _, test in folds]
    stretches = np.split(np.arange(sum(map(len, parts))), np.cumsum(list(map(len, parts)))[:-1])

    def predict(table: Table) -> Array:
        whole = replace(rows, columns=[*table.columns, *(c for c in rows.columns if c.name not in names)])
        return np.concatenate([own(whole.take(part)) for (own, _), part in zip(folds, stretches, strict=True)])

    rows = dataset.table.take(np.concatenate(parts))
    losses = partial(_losses, metric, truth_of(dataset, rows), replace(dataset, table=rows).weights)
    loss, rises = shuffled_losses(predict, losses, rows, names, seed, n_jobs)
    if metric == "rmse":  # from the rise in the mean square
        return np.sqrt((loss[:, None] + rises).clip(0)) - np.sqrt(loss[:, None])
    return rises


def with_importances(card: Card, dataset: Dataset, held_out: HeldOut, seed: int, n_jobs: int) -> Card:
    """Return the card with each target's importances, the largest first."""
    names, estimates = _candidates(dataset, held_out, seed, n_jobs), []
    for estimate, rises in zip(card.estimates, _importances(dataset, held_out, names, seed, n_jobs), strict=True):
        ranked = {names[place]: float(rises[place]) for place in np.argsort(-rises, kind="stable")}
        estimates.append(replace(estimate, importances=ranked, n_screened_out=len(dataset.inputs) - len(names)))
    return replace(card, estimates=estimates)
