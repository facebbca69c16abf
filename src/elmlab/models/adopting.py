"""Describe the columns of an estimator that was fitted in Python, so that the command can use it too."""

from typing import Any

from elmlab.common.errors import InputError
from elmlab.data.encoding import ColumnEncoding
from elmlab.models.encoder import TableEncoder
from elmlab.models.inputs import ANY_KIND, Inputs
from elmlab.models.table_model import Form, TableModel
from elmlab.models.users_tables import first_step, known_categories, spelling
from elmlab.tables.cells.text import as_text


def _named_inputs(estimator: Any) -> Inputs:
    first, names = first_step(estimator), list(map(as_text, estimator.feature_names_in_))
    is_ours, categories = type(first).__module__.startswith("elmlab."), known_categories(estimator)
    if is_ours and hasattr(first, "columns_"):  # AutoELM
        columns = zip(names, first.columns_, strict=True)
        return Inputs([ColumnEncoding(name, c["kind"], categories=c["levels"]) for name, c in columns], names)
    encodings = [
        ColumnEncoding(name, "text", categories=list(map(spelling, categories[name])))
        if name in categories
        else ColumnEncoding(name, "number" if is_ours else ANY_KIND)
        for name in names
    ]
    return Inputs(encodings, names)


def adopted(estimator: Any) -> TableModel:
    if hasattr(estimator, "predict"):
        if isinstance(encoder := first_step(estimator), TableEncoder):
            return TableModel(estimator, encoder._inputs, Form.USERS_TABLE)
        if hasattr(estimator, "feature_names_in_"):
            return TableModel(estimator, _named_inputs(estimator), Form.USERS_TABLE)
    elif not isinstance(estimator, TableEncoder):
        raise InputError(f"A model file holds a model that predicts, which {type(estimator).__name__} does not.")
    names = [f"column_{position}" for position in range(1, getattr(estimator, "n_features_in_", 0) + 1)]
    return TableModel(estimator, Inputs([ColumnEncoding(name, "number") for name in names], names, has_names=False))
