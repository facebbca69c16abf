"""Compare an exported graph, as ONNX Runtime runs it, with the model itself."""

import warnings
from typing import Any

import numpy as np
import onnxruntime

from elmlab.core import Array
from elmlab.models.export.building import ARRAY_INPUT
from elmlab.models.export.columns import graph_input
from elmlab.models.model import TableModel
from elmlab.tables.column_schema import UNSEEN, ColumnSchema
from elmlab.tables.table import MILLISECONDS_A_DAY, Column, Table

TOLERANCE = 1e-4  # of the predictions' standard deviation, or in a probability
_ROUNDING = 1e-9  # of a prediction, which matters only if they hardly vary
_GAP_SHARE = 0.05


def _made_up_column(schema: ColumnSchema, n_rows: int, rng: np.random.Generator) -> Column:
    if schema.kind == "text":
        categories = [*filter(None, schema.categories), UNSEEN]
        codes = np.where(rng.random(n_rows) < _GAP_SHARE, np.nan, rng.integers(len(categories), size=n_rows))
        return Column(schema.name, "text", codes, categories)
    if schema.low is None or schema.high is None:  # An estimator that was fitted in Python may refuse a gap.
        values = schema.fill + rng.normal(size=n_rows)
    else:
        values = np.where(rng.random(n_rows) < _GAP_SHARE, np.nan, rng.uniform(schema.low, schema.high, n_rows))
    if schema.kind != "number":
        values = (values * MILLISECONDS_A_DAY).round() / MILLISECONDS_A_DAY
    return Column(schema.name, schema.kind, values, zone=schema.zone or "")


def made_up_rows(model: TableModel, n_rows: int) -> Table:
    """Return random rows within the training ranges, with gaps and unseen categories."""
    rng = np.random.default_rng(0)
    return Table([_made_up_column(schema, n_rows, rng) for schema in model.schema_.columns], np.arange(1, n_rows + 1))


def feeds(model: TableModel, table: Table, session: Any) -> dict[str, np.ndarray]:
    """Return a typed table as the graph's inputs."""
    columns = {schema.name: graph_input(table[schema.name], schema) for schema in model.schema_.columns}
    if model.schema_.has_names or session.get_inputs()[0].name != ARRAY_INPUT:
        return columns
    unused = np.zeros((len(table), 1))
    return {ARRAY_INPUT: np.hstack([columns.get(name, unused) for name in model.schema_.file_columns])}


def differences(model: TableModel, graph: bytes, table: Table) -> Array:
    """Return each row's largest difference, in the units of `TOLERANCE`."""
    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    found = session.run(None, feeds(model, table, session))[-1].reshape(len(table), -1)
    with warnings.catch_warnings(action="ignore"):  # They would be about the made-up rows.
        expected = (model.predict_proba(table) if model.class_names_ else model.predict(table)).reshape(found.shape)
    unit = 1 if model.class_names_ else expected.std(axis=0) + _ROUNDING / TOLERANCE * np.abs(expected).mean(axis=0)
    return (np.abs(found - expected) / np.where(unit > 0, unit, 1)).max(axis=1)
