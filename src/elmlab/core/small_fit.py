"""The normal equations of a small table in one compiled call. Step by step, Python would take ten times as long."""

import numpy as np

from elmlab.common.compiled import kernel
from elmlab.core import Array, activations
from elmlab.core.design import Design
from elmlab.core.hidden import HiddenLayer

_MOST_NODES, _MOST_VALUES = 48, 1 << 15  # of H. Past these, LAPACK's blocks and BLAS's half product are faster.
_ACTIVATIONS = {name: activations.ACTIVATIONS.index(name) for name in ("sigmoid", "tanh", "relu")}
_NO_SCALING = np.empty(0), np.empty(0)


@kernel()
def _solve_by_cholesky(system: Array) -> None:
    """`system` is [G, right sides], and the sides become the solutions: NaN if G is not positive definite.

    Every loop runs along a row, from the diagonal to the end of the sides, which is long enough to vectorise.
    """
    n = len(system)
    for i in range(n):
        row = system[i, i:]
        for k in range(i):
            multiple, earlier = system[k, i], system[k, i:]
            for j in range(len(row)):
                row[j] -= multiple * earlier[j]
        scale = 1 / np.sqrt(row[0])
        for j in range(len(row)):
            row[j] *= scale
    for i in range(n - 1, -1, -1):
        for side in range(n, system.shape[1]):
            rest = system[i, side]
            for k in range(i + 1, n):
                rest -= system[i, k] * system[k, side]
            system[i, side] = rest / system[i, i]


@kernel(calls=[activations])
def _fit(
    X: Array,
    Y: Array,
    offset: Array,
    factor: Array,
    affine: Array,
    activation: int,
    ridge: float,
    probes: Array,
    gram: Array,
    unknowns: Array,
) -> float:
    (n_rows, n_inputs), (n, n_outputs), n_columns = X.shape, unknowns.shape, len(gram)
    intercept = n - len(affine)
    inputs, A = np.empty((n_inputs + 1, n_rows)), np.empty((n_columns, n_rows))
    for k in range(n_inputs):
        shift, scale = (offset[k], factor[k]) if len(offset) else (0.0, 1.0)
        for i in range(n_rows):
            inputs[k, i] = (X[i, k] - shift) * scale
    for i in range(n_rows):
        inputs[n_inputs, i] = A[0, i] = 1
        for output in range(n_outputs):
            A[n + output, i] = Y[i, output]
    activations.activate_products(affine, inputs, A[intercept:n], activation)
    np.dot(A, A.T, gram)

    system, trace, squares = np.empty((n, n_columns + probes.shape[1])), 0.0, 0.0
    for i in range(n):
        for j in range(i, system.shape[1]):
            system[i, j] = gram[i, j] if j < n_columns else probes[i, j - n_columns]
        system[i, i] += ridge if i >= intercept else 0.0
        trace += system[i, i]
    _solve_by_cholesky(system)
    for i in range(n):
        for j in range(n, n_columns):
            unknowns[i, j - n] = system[i, j]
        for j in range(n_columns, system.shape[1]):
            squares += system[i, j] ** 2
    for i in range(n_columns):
        for j in range(i):
            gram[i, j] = 0
    return 1 / (trace * np.sqrt(squares)) if np.isfinite(np.trace(gram)) else 0.0


def is_small(design: Design) -> bool:
    layer = design.layer
    is_plain = type(layer) is HiddenLayer and isinstance(layer.activation, str) and layer.activation in _ACTIVATIONS
    has_few_values = design.n_unknowns <= _MOST_NODES and design.n_rows * design.n_columns <= _MOST_VALUES
    return is_plain and has_few_values and design.weights is None


def fit_small(design: Design, ridge: float, probes: Array) -> tuple[Array, Array, float]:
    """The upper triangle of A'A, the intercepts above the output weights, and 1 / condition as in `cholesky_solve`."""
    layer = design.layer
    assert isinstance(layer, HiddenLayer) and isinstance(layer.activation, str)
    X, Y = np.array(design.X, np.float64, order="C"), np.array(design.Y, np.float64, order="C")
    gram, unknowns = np.empty((design.n_columns, design.n_columns)), np.empty((design.n_unknowns, Y.shape[1]))
    offset, factor = layer.scaling or _NO_SCALING
    rcond = _fit(X, Y, offset, factor, layer.affine(), _ACTIVATIONS[layer.activation], ridge, probes, gram, unknowns)
    return gram, unknowns, rcond
