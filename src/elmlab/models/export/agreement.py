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
_MISSING_SHARE = 0.05  # of the made-up values, so that most rows of a narrow table are complete


def _made_up_column(schema: ColumnSchema, n_rows: int, rng: np.random.Generator) -> Column:
    if schema.kind == "text":
        categories = [category for category in schema.categories if category]
        categories.append(UNSEEN)
        is_missing = rng.random(n_rows) < _MISSING_SHARE
        codes = np.where(is_missing, np.nan, rng.integers(len(categories), size=n_rows))
        return Column(schema.name, "text", codes, categories)

    if schema.low is None or schema.high is None:  # An estimator that was fitted in Python may refuse a missing value.
        values = schema.fill + rng.normal(size=n_rows)
    else:
        is_missing = rng.random(n_rows) < _MISSING_SHARE
        values = np.where(is_missing, np.nan, rng.uniform(schema.low, schema.high, n_rows))
    if schema.kind != "number":  # The graph gets times to the millisecond.
        values = (values * MILLISECONDS_A_DAY).round() / MILLISECONDS_A_DAY
    return Column(schema.name, schema.kind, values, zone=schema.zone or "")


def made_up_rows(model: TableModel, n_rows: int) -> Table:
    """Return random rows within the training ranges, with missing values and unseen categories."""
    rng = np.random.default_rng(0)
    columns = [_made_up_column(schema, n_rows, rng) for schema in model.schema_.columns]
    return Table(columns, np.arange(1, n_rows + 1))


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
    graph_outputs = session.run(None, feeds(model, table, session))
    found = graph_outputs[-1].reshape(len(table), -1)  # A classifier's last output has the probabilities.

    with warnings.catch_warnings(action="ignore"):  # They would be about the made-up rows.
        expected = model.predict_proba(table) if model.class_names_ else model.predict(table)
    expected = expected.reshape(found.shape)

    errors = np.abs(found - expected)
    if not model.class_names_:
        unit = expected.std(axis=0) + _ROUNDING / TOLERANCE * np.abs(expected).mean(axis=0)
        errors = errors / np.where(unit > 0, unit, 1)
    return errors.max(axis=1)
