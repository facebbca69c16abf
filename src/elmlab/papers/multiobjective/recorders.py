"""Record the details of a multi-objective search, beside its result row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from elmlab.evaluation.metrics import RMSE
from elmlab.pipeline.jobs.fit import FitJob
from elmlab.pipeline.output import JobOutput, Row
from elmlab.study.samples import Sample

_PICKS = ("knee", "lowest_loo")
_PROGRESS_POINTS = 20
_CURVE_POINTS = 400


@dataclass(frozen=True, kw_only=True)
class SincJob(FitJob):
    """A `SincJob` makes one fit for a figure, and adds no result row to the study."""

    kind = "fit_sinc"
    has_result_rows = False


def record_search(model: Any, sample: Sample, row: Row, output: JobOutput) -> None:
    """Record the test errors of the knee and lowest-LOO picks, the search's progress, and the first run's fronts."""
    if not hasattr(model, "pareto_front_"):  # A subclass may have a `fit` that searches nothing.
        return
    for pick in _PICKS:
        picked = model.select(pick)
        row.scores[f"rmse_test_{pick}"] = sample.units.score(RMSE, sample.test, picked.predict(sample.test.X))
        row.extras[f"n_hidden_{pick}"] = picked.n_hidden_
    row.extras["front_size"] = len(model.pareto_front_)
    # A front that is short in either objective shows no conflict between them.
    with np.errstate(divide="ignore", invalid="ignore"):
        spans = model.pareto_front_.max(axis=0) / model.pareto_front_.min(axis=0)
    row.extras["front_loo_ratio"], row.extras["front_norm_ratio"] = spans.tolist()

    at_last_width = model.history_[model.history_[:, 0] == model.history_[-1, 0]]
    generations = np.unique(np.geomspace(1, len(at_last_width), _PROGRESS_POINTS).round().astype(int))
    _, evaluations, lowest = at_last_width[generations - 1].T
    errors = np.sqrt(lowest) * sample.units.error_unit
    output.add_table("search_progress", run=row.run, evaluations=evaluations, rmse_loo=errors)
    if row.run == 0:
        width, loo, norm = model.width_fronts_.T
        is_chosen = (model.width_fronts_[:, 1:] == model.pareto_front_[model.selected_]).all(axis=1)
        errors = np.sqrt(loo) * sample.units.error_unit
        output.add_table("fronts", n_hidden=width.astype(int), rmse_loo=errors, weight_norm=norm, chosen=is_chosen)


def record_curve(model: Any, sample: Sample, row: Row, output: JobOutput) -> None:
    """Record the training points of a model with one input, and each pick's predictions along that input."""
    x = sample.train.X[:, 0]
    output.add_table("curve", pick="training", x=x, y=sample.train.y)
    grid = np.linspace(x.min(), x.max(), _CURVE_POINTS)
    for pick in _PICKS:
        output.add_table("curve", pick=pick, x=grid, y=model.select(pick).predict(grid[:, None]))
