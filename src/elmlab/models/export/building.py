"""Build the ONNX model: its inputs, its outputs and its metadata."""

import json
from importlib import metadata
from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, ValueInfoProto, helper, numpy_helper

from elmlab.common.errors import InputError
from elmlab.models.export.columns import MEANINGS, symbolic_column
from elmlab.models.export.predictions import encodes, final_estimator, labels, outputs
from elmlab.models.export.symbols import Graph, Symbol, tensor_type
from elmlab.models.model import TableModel
from elmlab.tables.options import ReadOptions
from elmlab.tables.table import Table

_OPSET, _IR_VERSION = 19, 9  # the first in which text can be compared
_MOST_VALUES_A_ROW = 1024  # in one array. That is 80 MB for 10,000 rows; a wider graph takes a row at a time.
_OUTPUTS = ("prediction", "probabilities")
ARRAY_INPUT = "X"


def _described(name: str, example: np.ndarray, *first_axes: str | int) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, tensor_type(example.dtype), [*first_axes, *example.shape[1:]])


def _graph_proto(graph: Graph, inputs: list[Symbol], results: list[Symbol], names: list[str], rows: Any) -> GraphProto:
    """Return the graph, without the nodes and constants that the results do not need."""
    nodes = [helper.make_node("Identity", [result.name], [name]) for result, name in zip(results, names, strict=True)]
    needed = {result.name for result in results}
    for node in reversed(graph.nodes):
        if node.output[0] in needed:
            nodes.append(node)
            needed.update(node.input)
    return helper.make_graph(
        nodes[::-1],
        "elmlab",
        [_described(symbol.name, symbol.example, rows) for symbol in inputs],
        [_described(name, result.example, rows) for name, result in zip(names, results, strict=True)],
        [numpy_helper.from_array(values, name) for name, values in graph.constants if name in needed],
    )


def _row_by_row(graph: Graph, inputs: list[Symbol], results: dict[str, Symbol], names: list[str]) -> GraphProto:
    """Return a graph whose inputs have these names, and which scans their rows with the graph that is given."""
    body = _graph_proto(graph, inputs, list(results.values()), [graph.new_name() for _ in results], rows=1)
    axis, scanned, stacked = graph.new_name(), [graph.new_name() for _ in names], [graph.new_name() for _ in results]
    nodes = [
        *(helper.make_node("Unsqueeze", [name, axis], [own]) for name, own in zip(names, scanned, strict=True)),
        helper.make_node("Scan", scanned, stacked, body=body, num_scan_inputs=len(names)),
        *(helper.make_node("Squeeze", [own, axis], [name]) for name, own in zip(results, stacked, strict=True)),
    ]
    return helper.make_graph(
        nodes,
        "elmlab",
        [_described(name, symbol.example, "rows") for name, symbol in zip(names, inputs, strict=True)],
        [_described(name, result.example, "rows") for name, result in results.items()],
        [numpy_helper.from_array(np.array([1], np.int64), axis)],
    )


def _metadata(model: TableModel) -> dict[str, str]:
    columns = [
        {"name": column.name, "type": column.kind, "meaning": MEANINGS[column.kind]}
        | {key: value for key in ("categories", "zone", "unit") if (value := getattr(column, key))}
        | ({"range": [column.low, column.high]} if column.kind == "number" and column.low is not None else {})
        for column in model.schema_.columns
    ]
    facts: dict[str, Any] = {"columns": columns, "targets": model.schema_.targets}
    if model.class_names_:
        facts["classes"] = labels(model).tolist()
    if model.threshold is not None and model.positive is not None:
        facts |= {"positive": facts["classes"][model.positive], "threshold": model.threshold}
    return {key: json.dumps(value, ensure_ascii=False) for key, value in facts.items()}


def build(model: TableModel) -> ModelProto:
    final_estimator(model.estimator_)  # Another library's is refused before its columns are looked at.
    schemas, has_names = model.schema_.columns, model.schema_.has_names
    names = model.schema_.names if has_names or any(s.kind != "number" for s in schemas) else [ARRAY_INPUT]
    if taken := set(names) & set(_OUTPUTS):
        raise InputError(f"The column {min(taken)!r} has the name of one of the outputs; rename it and fit again.")
    graph = Graph(reserved=names)
    if names == [ARRAY_INPUT] and not has_names:
        inputs = [graph.input(np.zeros((1, model.estimator_.n_features_in_)))]
        X: Any = inputs[0]
    else:
        inputs = [graph.input(np.array([[""]], object) if s.kind == "text" else np.zeros((1, 1))) for s in schemas]
        reading = model.schema_.read_options(ReadOptions())
        columns = (symbolic_column(*pair, reading, encodes(model)) for pair in zip(schemas, inputs, strict=True))
        X = Table(list(columns), np.ones(1))
    with np.errstate(all="ignore"):  # The examples are made up.
        results = {name: graph.typed(value, value.dtype) for name, value in outputs(model, graph, X).items()}
    if graph.takes_one_row or graph.widest > _MOST_VALUES_A_ROW:
        proto = _row_by_row(graph, inputs, results, names)
    else:
        named = [Symbol(graph, name, symbol.example) for name, symbol in zip(names, inputs, strict=True)]
        graph.nodes[:0] = [helper.make_node("Identity", [a.name], [b.name]) for a, b in zip(named, inputs, strict=True)]
        proto = _graph_proto(graph, named, list(results.values()), list(results), "rows")
    built = helper.make_model(
        proto,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="elmlab",
        producer_version=metadata.version("elmlab"),
    )
    helper.set_model_props(built, _metadata(model))
    return built
