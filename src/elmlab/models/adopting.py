"""Describe the columns of an estimator that was fitted in Python, so that the command can use it too."""

from typing import Any

from sklearn.pipeline import Pipeline

from elmlab.common.errors import InputError
from elmlab.data.cells import as_text
from elmlab.data.encoding import ColumnEncoding
from elmlab.models.encoder import TableEncoder
from elmlab.models.inputs import ANY_KIND, Inputs
from elmlab.models.table_model import Form, TableModel


def _named_inputs(estimator: Any) -> Inputs:
    """Only our own first steps say which columns are text."""
    first, names = estimator[0] if isinstance(estimator, Pipeline) else estimator, estimator.feature_names_in_
    if isinstance(first, TableEncoder):
        return first._inputs
    names, is_ours = list(map(as_text, names)), type(first).__module__.startswith("elmlab.")
    if is_ours and hasattr(first, "columns_"):  # AutoELM
        columns = zip(names, first.columns_, strict=True)
        return Inputs([ColumnEncoding(name, c["kind"], categories=c["levels"]) for name, c in columns], names)
    return Inputs([ColumnEncoding(name, "number" if is_ours else ANY_KIND) for name in names], names)


def adopted(estimator: Any) -> TableModel:
    if not hasattr(estimator, "predict") and not isinstance(estimator, TableEncoder):
        raise InputError(f"A model file holds a model that predicts, which {type(estimator).__name__} does not.")
    if hasattr(estimator, "feature_names_in_") and hasattr(estimator, "predict"):
        return TableModel(estimator, _named_inputs(estimator), Form.USERS_TABLE)
    names = [f"column_{position}" for position in range(1, getattr(estimator, "n_features_in_", 0) + 1)]
    return TableModel(estimator, Inputs([ColumnEncoding(name, "number") for name in names], names, has_names=False))
