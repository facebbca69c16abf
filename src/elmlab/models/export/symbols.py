"""Record NumPy calls as ONNX nodes, so that the code that predicts also describes the graph.

A symbol stands for an array in the graph. It carries an example, which is its value for one row. A NumPy call on
symbols first runs on the examples, which gives the result's shape and type, and then adds the nodes that do the same.
Only the calls that predictions need are known here. Any other raises a TypeError.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import count
from typing import Any

import joblib
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import NodeProto, TensorProto, helper
from scipy import special

from elmlab.common.errors import InputError
from elmlab.core import look_up

_MOST_BYTES = 2_100_000_000  # of constants. A file may have 2^31, and the nodes take the rest.


def tensor_type(dtype: Any) -> int:
    """Return ONNX's number for a NumPy type. Objects are taken for strings."""
    dtype = np.dtype(dtype)
    if dtype.kind in "OU":
        return TensorProto.STRING
    return helper.np_dtype_to_tensor_dtype(dtype)


class Graph:
    """A graph collects nodes and constants. It numbers their names, and skips those that are reserved."""

    def __init__(self, reserved: Collection[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[tuple[str, np.ndarray]] = []
        self.widest = 0  # the most values that one row needs in one array
        self.takes_one_row = False  # whether its nodes are right only for a single row
        self._reserved = reserved
        self._numbers = count()
        self._known: dict[Any, Symbol] = {}  # so that nothing is stored or computed twice
        self._n_bytes = 0

    def new_name(self) -> str:
        while True:
            name = f"v{next(self._numbers)}"
            if name not in self._reserved:
                return name

    def input(self, example: np.ndarray) -> "Symbol":
        return Symbol(self, self.new_name(), example)

    def constant(self, values: Any, dtype: Any = None) -> "Symbol":
        """Return a symbol for the values. What is computed from it stays out of the file, and is done on loading."""
        array = np.asarray(values, dtype)
        key = joblib.hash(array)
        if key not in self._known:
            self._known[key] = Symbol(self, self.new_name(), array)
            self.constants.append((self._known[key].name, array))
            self._n_bytes += array.nbytes
        if self._n_bytes > _MOST_BYTES:
            raise InputError("The model would pass ONNX's size limit of 2 GB. Fit it to fewer rows or columns.")
        return self._known[key]

    def typed(self, value: Any, dtype: Any) -> "Symbol":
        """Return a symbol of that type, for a symbol or for plain values."""
        return value.astype(dtype) if isinstance(value, Symbol) else self.constant(value, dtype)

    def node(self, operator: str, inputs: Sequence["Symbol"], example: Any, **attributes: Any) -> "Symbol":
        """Return the symbol for an operator's result, whose value for one row is `example`."""
        names = [symbol.name for symbol in inputs]
        key = repr((operator, names, attributes))
        if key not in self._known:
            results = [self.new_name()]
            if operator == "TopK":  # It must return the indices too.
                results.append(self.new_name())
            self.nodes.append(helper.make_node(operator, names, results, **attributes))
            self._known[key] = Symbol(self, results[0], np.asarray(example))
            self.widest = max(self.widest, np.size(example))
        return self._known[key]


class Symbol(NDArrayOperatorsMixin):
    """A symbol stands for an array in a graph. It has the shape and the type of its example, the value for one row."""

    def __init__(self, graph: Graph, name: str, example: np.ndarray) -> None:
        self.graph = graph
        self.name = name
        self.example = example
        self.shape = example.shape
        self.ndim = example.ndim
        self.dtype = example.dtype

    def __len__(self) -> int:
        return len(self.example)

    def __bool__(self) -> bool:
        raise TypeError("A graph cannot branch on a row's values.")

    def __array__(self, *arguments: Any, **keywords: Any) -> np.ndarray:
        raise TypeError("A symbol has no values to convert.")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        """Record a ufunc. Its `out` is ignored, so that `a += b` makes a new symbol."""
        if ufunc in _FORMULAS:
            return _FORMULAS[ufunc](*inputs)
        if method != "__call__" or ufunc not in _OPERATORS:
            return NotImplemented

        input_examples = _examples(inputs)
        example = ufunc(*input_examples)
        if any(np.size(value) == 0 for value in input_examples):
            return example

        # ONNX promotes no types. The operands get the result's, or their common one if they are compared.
        dtype = np.result_type(*input_examples) if example.dtype == bool else example.dtype
        operands = [self.graph.typed(value, dtype) for value in inputs]
        return self.graph.node(_OPERATORS[ufunc], operands, example)

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if function not in _FUNCTIONS:
            return NotImplemented
        example = function(*_examples(arguments), **keywords)
        if not example.size:  # such as the codes of a table without text
            return example
        return _FUNCTIONS[function](self.graph, example, *arguments, **keywords)

    def __getitem__(self, key: Any) -> "Symbol":
        """Index each axis by a slice, a new axis, a number or an array of positions."""
        indices = key if isinstance(key, tuple) else (key,)
        result: Any = self
        axis = 0
        for index in indices:
            if index is None:
                result = result._with_integers("Unsqueeze", [axis], np.expand_dims(result.example, axis))
                axis += 1
            elif isinstance(index, slice) and index == slice(None):
                axis += 1
            else:
                positions = np.arange(result.shape[axis])[index]
                result = np.take(result, positions, axis=axis)
                axis += positions.ndim
        return result

    def _with_integers(self, operator: str, integers: list[int], example: Any, **attributes: Any) -> "Symbol":
        """Apply an operator whose second input is constant integers, such as its axes."""
        return self.graph.node(operator, [self, self.graph.constant(integers, np.int64)], example, **attributes)

    def astype(self, dtype: Any, copy: bool = True) -> "Symbol":
        if self.dtype == dtype:
            return self
        return self.graph.node("Cast", [self], self.example.astype(dtype), to=tensor_type(dtype))

    def transpose(self, *axes: int) -> "Symbol":
        return self.graph.node("Transpose", [self], self.example.transpose(axes), perm=axes)

    @property
    def T(self) -> "Symbol":
        return self.transpose(*reversed(range(self.ndim)))

    def sum(self, axis: int) -> "Symbol":
        example = self.example.sum(axis)
        return self.astype(example.dtype)._with_integers("ReduceSum", [axis], example, keepdims=0)

    def max(self, axis: int) -> "Symbol":
        return self._with_integers("ReduceMax", [axis], self.example.max(axis), keepdims=0)

    def argmax(self, axis: int) -> "Symbol":
        return self.graph.node("ArgMax", [self], self.example.argmax(axis), axis=axis, keepdims=0)

    def clip(self, low: Any, high: Any) -> Any:
        return np.minimum(np.maximum(self, low), high)

    def round(self) -> Any:
        return np.rint(self)


@look_up.register
def _look_up(positions: Symbol, table: Any) -> Any:
    return np.take(positions.graph.typed(table, table.dtype), positions, axis=0)


def _examples(values: Any) -> Any:
    """Replace each symbol, also in nested lists, by its example."""
    if isinstance(values, list | tuple):
        return [_examples(value) for value in values]
    return values.example if isinstance(values, Symbol) else values


# Each of these records a NumPy function. It gets the graph, the example of the result, and the function's arguments.


def _where(graph: Graph, example: np.ndarray, condition: Any, if_true: Any, if_false: Any) -> Symbol:
    inputs = [graph.typed(condition, bool), graph.typed(if_true, example.dtype), graph.typed(if_false, example.dtype)]
    return graph.node("Where", inputs, example)


def _gather(operator: str, graph: Graph, example: np.ndarray, values: Any, positions: Any, axis: int = 0) -> Symbol:
    inputs = [graph.typed(values, example.dtype), graph.typed(positions, np.int64)]
    return graph.node(operator, inputs, example, axis=axis)


def _join(graph: Graph, example: np.ndarray, parts: Any, axis: int = 0, dtype: Any = None) -> Any:
    """Concatenate along an axis, which a part with too few dimensions gains."""
    symbols = [graph.typed(part, example.dtype) for part in parts if np.size(_examples(part))]
    for index, symbol in enumerate(symbols):
        if symbol.ndim < example.ndim:
            symbols[index] = symbol._with_integers("Unsqueeze", [axis], np.expand_dims(symbol.example, axis))
    return graph.node("Concat", symbols, example, axis=axis)


def _einsum(graph: Graph, example: np.ndarray, equation: str, *operands: Any) -> Symbol:
    return graph.node("Einsum", [graph.typed(value, example.dtype) for value in operands], example, equation=equation)


def _sort(graph: Graph, example: np.ndarray, values: Symbol, axis: int) -> Symbol:
    return values._with_integers("TopK", [values.shape[axis]], example, axis=axis, largest=0)


def _isin(graph: Graph, example: np.ndarray, values: Symbol, choices: Any) -> Symbol:
    first, *others = choices
    is_found: Any = values == first
    for choice in others:
        is_found = is_found | (values == choice)
    return is_found


# The ufuncs that are one ONNX operator.
_OPERATORS: dict[Any, str] = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.negative: "Neg",
    np.absolute: "Abs",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.minimum: "Min",
    np.exp: "Exp",
    np.log: "Log",
    np.sqrt: "Sqrt",
    np.tanh: "Tanh",
    np.floor: "Floor",
    np.rint: "Round",
    np.isnan: "IsNaN",
    np.equal: "Equal",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
    np.less: "Less",
    np.bitwise_or: "Or",
}
# ONNX lacks these, or ONNX Runtime lacks them in double precision.
_FORMULAS: dict[Any, Callable[..., Any]] = {
    np.square: lambda x: x * x,
    np.floor_divide: lambda x, y: np.floor(x / y),
    np.remainder: lambda x, y: x - y * (x // y),
    np.fmax: lambda x, y: np.where(x > y, x, y),  # Only x may be NaN.
    np.arcsinh: lambda x: np.where(x < 0, -1.0, 1.0) * np.log(abs(x) + np.sqrt(x * x + 1)),
    special.expit: lambda x: 1 / (1 + np.exp(-x)),
    special.log_expit: lambda x: np.minimum(x, 0) - np.log(1 + np.exp(-abs(x))),
}
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.take: partial(_gather, "Gather"),
    np.take_along_axis: partial(_gather, "GatherElements"),
    np.einsum: _einsum,
    np.sort: _sort,
    np.isin: _isin,
    np.concatenate: _join,
    np.stack: _join,
    np.vstack: _join,
    np.hstack: partial(_join, axis=1),
    np.column_stack: partial(_join, axis=1),
}
