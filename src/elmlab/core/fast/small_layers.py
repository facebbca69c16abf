"""Fit many small logistic layers to the same rows by least squares, one layer in each lane of a processor's vector.

BLAS spends most of its time on packing matrices this small. Here every product is one loop over 3 x 3 blocks of sums.

With A = [H, y], elimination finds the unit lower triangular M for which M A'A M' is diagonal. Its last row is
(-coef, 1), so the last column of A M' holds the residuals. The other columns, scaled to length 1, are an orthonormal
basis of H, and a row's sum of their squares is its leverage.
"""

import math

import numpy as np

from elmlab.common.compiled import compiled
from elmlab.core import Array
from elmlab.core.blas import aligned
from elmlab.core.fast import lanes
from elmlab.core.fast.lanes import LANES, load, spread, sqrt, store
from elmlab.core.layers import activations

_BLOCK = 3  # Nine sums and their six factors fill AVX2's 16 registers.
_TILE_ROWS = (30, 27, 24, 21, 18)  # A tile of A stays in the first cache.
_compiled = compiled(calls=[activations, lanes])


@compiled(inline=True)
def _block(A: Array, i: int, B: Array, j: int, length: int) -> tuple:
    """Return the inner products of three rows of A from i with three of B from j, over their first `length` entries."""
    s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = spread(0.0)
    for k in range(length):
        a0 = load(A, i, k)
        a1 = load(A, i + 1, k)
        a2 = load(A, i + 2, k)
        b0 = load(B, j, k)
        b1 = load(B, j + 1, k)
        b2 = load(B, j + 2, k)

        s00 = s00 + a0 * b0
        s01 = s01 + a0 * b1
        s02 = s02 + a0 * b2
        s10 = s10 + a1 * b0
        s11 = s11 + a1 * b1
        s12 = s12 + a1 * b2
        s20 = s20 + a2 * b0
        s21 = s21 + a2 * b1
        s22 = s22 + a2 * b2
    return (s00, s01, s02), (s10, s11, s12), (s20, s21, s22)


@_compiled
def _multiply(nodes: Array, inputs: Array, tile: Array, n_nodes: int) -> None:
    """Write each node's product with each row of inputs into `tile` (nodes x rows x lanes)."""
    for node in range(0, n_nodes, _BLOCK):
        for row in range(0, len(inputs), _BLOCK):
            sums = _block(nodes, node, inputs, row, nodes.shape[1])
            for i in range(_BLOCK):
                for j in range(_BLOCK):
                    store(tile, node + i, row + j, sums[i][j])


@_compiled
def _add_gram(tile: Array, gram: Array, n_rows: int) -> None:
    """Add the inner products of the tile's rows, over their first `n_rows` entries, to the lower triangle of `gram`."""
    for first in range(0, len(tile), _BLOCK):
        for second in range(0, first + 1, _BLOCK):
            sums = _block(tile, first, tile, second, n_rows)
            for i in range(_BLOCK):
                for j in range(_BLOCK):
                    store(gram, first + i, second + j, load(gram, first + i, second + j) + sums[i][j])


@_compiled
def _eliminate(gram: Array, M: Array, n_nodes: int, conditions: Array) -> None:
    """Write M with its rows scaled, and trace(H'H) trace(inverse), which bounds the condition number or is NaN."""
    M[:] = 0
    for k in range(n_nodes + 1):
        M[k, k] = 1

    trace = spread(0.0)
    for k in range(n_nodes):
        trace = trace + load(gram, k, k)

    inverse_trace = spread(0.0)
    for k in range(n_nodes):
        reciprocal = spread(1.0) / load(gram, k, k)
        for i in range(k + 1, n_nodes + 1):
            store(gram, k, i, load(gram, i, k))  # The column, as a row, for the loop below.
            multiple = load(gram, i, k) * reciprocal
            for j in range(k + 1):
                store(M, i, j, load(M, i, j) - multiple * load(M, k, j))
            for j in range(k + 1, i + 1):
                store(gram, i, j, load(gram, i, j) - multiple * load(gram, k, j))

        scale = sqrt(reciprocal)
        for j in range(k + 1):
            scaled = load(M, k, j) * scale
            store(M, k, j, scaled)
            inverse_trace = inverse_trace + scaled * scaled
    store(conditions, 0, 0, trace * inverse_trace)


@_compiled
def _residuals_and_slack(tile: Array, M: Array, n_nodes: int, out: Array) -> None:
    """Write each row's residual into out[0], and its slack, which is 1 minus its leverage, into out[1]."""
    by_row = tile.transpose(1, 0, 2)
    for row in range(len(by_row)):
        store(out, 1, row, spread(1.0))
    for column in range(0, len(M), _BLOCK):
        for row in range(0, len(by_row), _BLOCK):
            sums = _block(by_row, row, M, column, min(column + _BLOCK, n_nodes + 1))
            for i in range(_BLOCK):
                slack = load(out, 1, row + i)
                for j in range(_BLOCK):
                    if column + j < n_nodes:
                        slack = slack - sums[i][j] * sums[i][j]
                    elif column + j == n_nodes:
                        store(out, 0, row + i, sums[i][j])
                store(out, 1, row + i, slack)


@_compiled
def _fit(layers: Array, inputs: Array, y: Array, with_loo: bool, scratch: tuple, coefs: Array, facts: Array) -> None:
    """Fit each layer, and write its `coefs` and its `facts`: condition, mean squared LOO error, and least slack."""
    nodes, A, gram, M, of_rows = scratch
    n_layers, n_nodes, n_inputs = layers.shape
    tile_rows = inputs.shape[1]
    conditions = np.empty((1, 1, LANES))
    loo_squares = np.empty((1, 1, LANES))
    least_slack = np.empty(LANES)

    for first in range(0, n_layers, LANES):
        n_lanes = min(LANES, n_layers - first)
        for lane in range(n_lanes):
            for node in range(n_nodes):
                for k in range(n_inputs):
                    nodes[node, k, lane] = layers[first + lane, node, k]

        gram[:] = 0
        for t in range(len(A)):
            tile = A[t]
            n_rows = min(tile_rows, len(y) - t * tile_rows)
            _multiply(nodes, inputs[t], tile, n_nodes)
            activations.logistic(tile[:n_nodes].reshape(-1))
            for row in range(n_rows):
                store(tile, n_nodes, row, spread(y[t * tile_rows + row]))
            _add_gram(tile, gram, n_rows)
        _eliminate(gram, M, n_nodes, conditions)

        loo_squares[:] = 0
        least_slack[:] = 1
        if with_loo:
            for t in range(len(A)):
                _residuals_and_slack(A[t], M, n_nodes, of_rows)
                for row in range(min(tile_rows, len(y) - t * tile_rows)):
                    left_out = load(of_rows, 0, row) / load(of_rows, 1, row)
                    store(loo_squares, 0, 0, load(loo_squares, 0, 0) + left_out * left_out)
                    for lane in range(LANES):
                        least_slack[lane] = min(least_slack[lane], of_rows[1, row, lane])

        for lane in range(n_lanes):
            for node in range(n_nodes):
                coefs[first + lane, node] = -M[n_nodes, node, lane]
            facts[first + lane, 0] = conditions[0, 0, lane]
            facts[first + lane, 1] = loo_squares[0, 0, lane] / len(y)
            facts[first + lane, 2] = least_slack[lane]


def _zeros(*shape: int) -> Array:
    """Return an array of this shape whose entries are vectors of zeros."""
    values = aligned(math.prod(shape) * LANES).reshape(*shape, LANES)
    values[:] = 0
    return values


class SmallLayers:
    """This solver fits small layers side by side, to inputs that end in a column of ones.

    A layer's result does not depend on the layers beside it.
    """

    def __init__(self, inputs: Array, y: Array) -> None:
        def n_padding_rows(tile_rows: int) -> int:
            return -len(y) % tile_rows

        tile_rows = min(_TILE_ROWS, key=n_padding_rows)
        padded = np.pad(inputs, [(0, n_padding_rows(tile_rows)), (0, 0)])
        self._inputs = np.ascontiguousarray(padded).reshape(-1, tile_rows, inputs.shape[1])
        self._y = y

        # One search fits layers of one width again and again, so the scratch arrays are kept for that width.
        self._n_nodes = 0
        self._scratch: tuple[Array, ...] = ()

    def _new_scratch(self, n_nodes: int, n_inputs: int) -> tuple[Array, ...]:
        n_tiles, tile_rows, _ = self._inputs.shape
        side = _BLOCK * (n_nodes // _BLOCK + 1)  # the nodes and y, in whole blocks
        nodes = _zeros(side, n_inputs)
        A = _zeros(n_tiles, side, tile_rows)
        gram = _zeros(side, side)
        M = _zeros(side, side)
        of_rows = _zeros(2, tile_rows)
        return nodes, A, gram, M, of_rows

    def fit(self, layers: Array, with_loo: bool) -> tuple[Array, ...]:
        """Return each layer's output weights, condition, leave-one-out error and least slack (1 minus a leverage).

        The condition and the slack tell whether the other two can be trusted.
        """
        n_layers, n_nodes, n_inputs = layers.shape
        if n_nodes != self._n_nodes:
            self._scratch = self._new_scratch(n_nodes, n_inputs)
            self._n_nodes = n_nodes

        coefs = np.empty((n_layers, n_nodes))
        facts = np.empty((n_layers, 3))
        _fit(np.ascontiguousarray(layers, np.float64), self._inputs, self._y, with_loo, self._scratch, coefs, facts)
        conditions, loo, least_slack = facts.T
        return coefs, conditions, loo, least_slack
