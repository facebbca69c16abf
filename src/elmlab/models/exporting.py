"""Export a model from Python, as `elmlab.to_onnx`. The package `onnx` is optional, and is imported only here."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from elmlab.common.errors import InputError
from elmlab.models.estimators import as_table_model
from elmlab.models.forecaster import Forecaster
from elmlab.models.table_model import TableModel

if TYPE_CHECKING:
    from onnx import ModelProto


def graph_of(model: TableModel | Forecaster) -> "ModelProto":
    if isinstance(model, Forecaster):
        raise InputError("A model that was fitted with lags reads a history, and cannot be exported to ONNX.")
    if not find_spec("onnx"):
        raise InputError("An export needs onnx, which is elmlab's extra of that name: pip install onnx onnxruntime")
    from elmlab.models.export.building import build

    return build(model)


def to_onnx(model: Any) -> "ModelProto":
    """Return a fitted model as an `onnx.ModelProto` of standard operators, with the encoding of its columns.

    `model` may be one of elmlab's estimators, a loaded model, or a Pipeline of a `TableEncoder` and an estimator.
    One with a user's function or another library's estimator is refused by name, with a ValueError.

    The graph has an input of rows x 1 for each column, or one input X if the model was fitted to an array. Its outputs
    are `prediction` and, for classes, `probabilities`. docs/deployment.md has the details.
    """
    if not (isinstance(model, Forecaster) or hasattr(model, "fit")):
        raise TypeError(f"to_onnx takes a fitted estimator, as elmlab.load returns, but got {type(model).__name__}.")
    return graph_of(model if isinstance(model, Forecaster) else as_table_model(model))
