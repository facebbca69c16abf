"""Describe the columns of an estimator that was fitted in Python, so that the command can use it too."""

from dataclasses import asdict, replace
from typing import Any

from elmlab.common.errors import InputError
from elmlab.data.encoding import ColumnEncoding
from elmlab.models.encoder import TableEncoder
from elmlab.models.inputs import Inputs
from elmlab.models.table_model import TableModel
from elmlab.models.users_tables import first_step, known_categories, spelling
from elmlab.study.preparation import InputForm
from elmlab.study.traits import takes_typed_table
from elmlab.tables.cells.text import as_text
from elmlab.tables.matching import TableSchema
from elmlab.tables.schema import ANY_KIND


def _encodings(schema: TableSchema) -> list[ColumnEncoding]:
    return [replace(ColumnEncoding(**asdict(column)), name=as_text(column.name)) for column in schema.columns]


def _named_inputs(estimator: Any) -> Inputs:
    first, names = first_step(estimator), list(map(as_text, estimator.feature_names_in_))
    if takes_typed_table(type(first)):  # It wants every column, also one that it leaves out.
        used = {encoding.name: encoding for encoding in _encodings(first._schema)}
        return Inputs([used.get(name, ColumnEncoding(name, "text")) for name in names], names, first._schema.reading)
    is_ours, categories = type(first).__module__.startswith("elmlab."), known_categories(estimator)
    encodings = [
        ColumnEncoding(name, "text", categories=list(map(spelling, categories[name])))
        if name in categories
        else ColumnEncoding(name, "number" if is_ours else ANY_KIND)
        for name in names
    ]
    return Inputs(encodings, names)


def table_model_of(estimator: Any) -> TableModel:
    if takes_typed_table(type(estimator)) and not estimator._is_legacy:
        schema = estimator._schema
        inputs = Inputs(_encodings(schema), schema.layouts[0], schema.reading, schema.has_names)
        return TableModel(estimator, inputs, InputForm.TYPED_TABLE)
    if hasattr(estimator, "predict"):
        if isinstance(encoder := first_step(estimator), TableEncoder):
            return TableModel(estimator, encoder._inputs, InputForm.USERS_TABLE)
        if hasattr(estimator, "feature_names_in_"):
            return TableModel(estimator, _named_inputs(estimator), InputForm.USERS_TABLE)
    elif not isinstance(estimator, TableEncoder):
        raise InputError(f"A model file holds a model that predicts, which {type(estimator).__name__} does not.")
    names = [f"column_{position}" for position in range(1, getattr(estimator, "n_features_in_", 0) + 1)]
    return TableModel(estimator, Inputs([ColumnEncoding(name, "number") for name in names], names, has_names=False))
