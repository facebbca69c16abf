"""Save, load and export models from Python. The package `onnx` is optional, and is imported only for an export."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elmlab.common.errors import InputError
from elmlab.models.forecaster import Forecaster
from elmlab.models.format.model_file import check_destination, read_model, write_model
from elmlab.models.model import TableModel

if TYPE_CHECKING:
    from onnx import ModelProto


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to a model file, which holds no code.

    Parameters
    ----------
    model : estimator
        One of elmlab's estimators, a loaded model, or a Pipeline of these and a `TableEncoder`. scikit-learn's
        estimators need the extra `skops`. Any other class or function is refused by name, with a ValueError.
    path : str or path
        An earlier model there is replaced, but no other file is.

    Examples
    --------
    >>> import elmlab
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> elmlab.save(elmlab.ELMRegressor(random_state=0).fit(X, y), "diabetes.elm")
    """
    if not isinstance(model, Forecaster):
        if not hasattr(model, "fit"):
            raise TypeError(f"save takes a fitted estimator and then a path, but got {type(model).__name__} first.")
        model = TableModel.of(model)
    destination = Path(path).expanduser()
    check_destination(destination)
    write_model(model, destination)


def load(path: str | os.PathLike[str]) -> Any:
    """Return the fitted model in a file from `elmlab fit` or `elmlab.save`. Loading runs no code.

    Parameters
    ----------
    path : str or path
        A model file of this release or an earlier one.

    Returns
    -------
    model : estimator
        A scikit-learn estimator that takes a DataFrame, whose columns it matches by name; other columns are ignored.
        It has `predict_interval`, `predict_proba` or `partial_fit` if its method has, `feature_names_in_`, and the
        method itself as `estimator_`. A model that was fitted to an array is returned as it was saved. One that was
        fitted with lags is no estimator: its `predict` takes a history, and returns the next values with their times.

    Examples
    --------
    >>> import elmlab
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> elmlab.save(elmlab.ELMRegressor(random_state=0).fit(X[:300], y[:300]), "diabetes.elm")
    >>> model = elmlab.load("diabetes.elm")
    >>> model.partial_fit(X[300:], y[300:]).n_samples_seen_
    442
    """
    model = read_model(Path(path).expanduser())
    if isinstance(model, TableModel) and not (model.schema_.has_names and hasattr(model, "predict")):
        return model.estimator_
    return model


def to_onnx(model: Any) -> "ModelProto":
    """Return a fitted model as an ONNX graph of standard operators, with the encoding of its columns.

    Parameters
    ----------
    model : estimator
        One of elmlab's estimators, a loaded model, or a Pipeline of a `TableEncoder` and an estimator. One with a
        user's function or another library's estimator is refused by name, with a ValueError.

    Returns
    -------
    graph : onnx.ModelProto
        It has an input of rows x 1 for each column, or one input X if the model was fitted to an array. Its outputs
        are `prediction` and, for classes, `probabilities`. docs/deployment.md has the details.

    Examples
    --------
    >>> import elmlab
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = elmlab.ELMRegressor(random_state=0).fit(X[["age", "bmi"]], y)
    >>> [column.name for column in elmlab.to_onnx(model).graph.input]
    ['age', 'bmi']
    """
    if isinstance(model, Forecaster):
        raise InputError("A model that was fitted with lags reads a history, and cannot be exported to ONNX.")
    if not hasattr(model, "fit"):
        raise TypeError(f"to_onnx takes a fitted estimator, as elmlab.load returns, but got {type(model).__name__}.")
    table_model = TableModel.of(model)
    if not find_spec("onnx"):
        raise InputError("An export needs onnx, which is elmlab's extra of that name: pip install onnx onnxruntime")

    from elmlab.models.export.building import build

    return build(table_model)
