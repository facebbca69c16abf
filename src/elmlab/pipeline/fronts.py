"""What a study records of a multi-objective search, beside its row."""

from typing import Any

import numpy as np

from elmlab.pipeline.output import Result, Row, rmse
from elmlab.study.splits import Split

PICKS = ("knee", "lowest_loo")
_PROGRESS_POINTS = 20


def record_search(model: Any, split: Split, row: Row, result: Result) -> None:
    """Both picks' test errors, the search's progress, and the first repetition's fronts."""
    for pick in PICKS:
        picked = model.select(pick)
        row[f"rmse_test_{pick}"] = rmse(picked.predict(split.X_test), split.y_test) * split.error_unit
        row[f"n_hidden_{pick}"] = picked.n_hidden_
    row["front_size"] = len(model.pareto_front_)
    # A front that is short in either objective shows no conflict between them.
    with np.errstate(divide="ignore", invalid="ignore"):
        spans = model.pareto_front_.max(axis=0) / model.pareto_front_.min(axis=0)
    row["front_loo_ratio"], row["front_norm_ratio"] = spans.tolist()

    history = model.history_[model.history_[:, 0] == model.history_[-1, 0]]
    _, evaluations, lowest = history[
        np.unique(np.geomspace(1, len(history), _PROGRESS_POINTS).round().astype(int)) - 1
    ].T
    errors = np.sqrt(lowest) * split.error_unit
    result.add_table("search_progress", repetition=row["repetition"], evaluations=evaluations, rmse_loo=errors)
    if row["repetition"] == 0:
        width, loo, norm = model.width_fronts_.T
        is_chosen = (model.width_fronts_[:, 1:] == model.pareto_front_[model.selected_]).all(axis=1)
        errors = np.sqrt(loo) * split.error_unit
        result.add_table("fronts", n_hidden=width.astype(int), rmse_loo=errors, weight_norm=norm, chosen=is_chosen)


def record_curve(model: Any, split: Split, result: Result) -> None:
    """For one input: the training points, and each pick's predictions along it."""
    result.add_table("curve", pick="training", x=split.X_train[:, 0], y=split.y_train)
    grid = np.linspace(split.X_train.min(), split.X_train.max(), 400)
    for pick in PICKS:
        result.add_table("curve", pick=pick, x=grid, y=model.select(pick).predict(grid[:, None]))
