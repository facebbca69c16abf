"""Choosing and sweeping the number of hidden nodes."""

import numpy as np

from elmlab.core import Array
from elmlab.core.activations import load_compiled_code
from elmlab.core.design import Workspace
from elmlab.core.hidden import HiddenLayer
from elmlab.core.scaling import standard_scaling
from elmlab.core.sweep import width_sweep
from elmlab.pipeline.job import Job
from elmlab.pipeline.output import Result
from elmlab.study.splits import Splitter

MAX_AUTO_WIDTH = 400
_MAX_AUTO_ROWS = 20_000


def width_by_loo(X: Array, y: Array, seed: int | None, activation: str, fit_intercept: bool, standardize: bool) -> int:
    """The width, up to half the rows, whose least-squares fit has the lowest leave-one-out error."""
    X, y = X[:: 1 + len(X) // _MAX_AUTO_ROWS], y[:: 1 + len(X) // _MAX_AUTO_ROWS]
    # On few inputs, more nodes than this only add columns that rounding cannot tell apart.
    widest = max(1, min(MAX_AUTO_WIDTH, len(X) // 2, 40 * X.shape[1] ** 2))
    scaling = standard_scaling(X) if standardize else None
    layer = HiddenLayer.draw(np.random.default_rng(seed), X.shape[1], widest, activation, scaling)
    sweep = width_sweep(layer, X, y - y.mean() if standardize else y, intercept=bool(fit_intercept))
    return int(sweep.loo_rmse.argmin()) + 1


def run(job: Job) -> Result:
    """The papers' ELM at every width up to the job's, each initialisation on its own split."""
    splitter, workspace = Splitter(job), Workspace()
    load_compiled_code()
    result = Result(job)
    for repetition in job.repetitions:
        split = splitter.split(repetition)
        widest = max(1, min(job.arguments["widest"], len(split.y_train) // 2))
        layer = HiddenLayer.draw(np.random.default_rng(job.model_seed(repetition)), split.X_train.shape[1], widest)
        sweep = width_sweep(layer, split.X_train, split.y_train, (split.X_test, split.y_test), workspace=workspace)
        result.add_table(
            "width_sweep",
            repetition=repetition,
            n_hidden=np.arange(1, widest + 1),
            rmse_validation=np.multiply(sweep.validation_rmse, split.error_unit),  # type: ignore[arg-type]
            rmse_loo=sweep.loo_rmse * split.error_unit,
        )
    return result
