"""Save and load models from Python, as `elmlab.save` and `elmlab.load`."""

import os
from pathlib import Path
from typing import Any

from elmlab.models.estimators import as_estimator, as_table_model
from elmlab.models.forecaster import Forecaster
from elmlab.models.format.model_file import check_destination, read_model, write_model


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to a model file, which holds no code.

    `model` may be one of elmlab's estimators, a loaded model, or a Pipeline of these and a `TableEncoder`.
    scikit-learn's estimators need the extra `skops`. Any other class or function is refused by name, with a ValueError.
    An earlier model at `path` is replaced, but no other file is.
    """
    if not (isinstance(model, Forecaster) or hasattr(model, "fit")):
        raise TypeError(f"save takes a fitted estimator and then a path, but got {type(model).__name__} first.")
    stored, destination = model if isinstance(model, Forecaster) else as_table_model(model), Path(path).expanduser()
    check_destination(destination)
    write_model(stored, destination)


def load(path: str | os.PathLike[str]) -> Any:
    """Return the fitted scikit-learn estimator in a file from `elmlab fit` or `elmlab.save`. Loading runs no code.

    The estimator predicts from a DataFrame, whose columns it matches by name; other columns are ignored. It has
    `predict_interval` or `predict_proba` if its method has, `feature_names_in_`, and the method itself as
    `estimator_`. A model that was fitted to an array is returned as it was saved. One that was fitted with lags is
    no estimator: its `predict` takes a history, and returns the next values with their times.
    """
    model = read_model(Path(path).expanduser())
    return model if isinstance(model, Forecaster) else as_estimator(model)
