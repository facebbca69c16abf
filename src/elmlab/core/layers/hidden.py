"""Define the interface of all layers, and the random hidden layer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from elmlab.core import Array
from elmlab.core.blas import aligned, product
from elmlab.core.layers.activations import ACTIVATIONS, activate, predict_at_once
from elmlab.core.layers.inits import Init, draw_nodes
from elmlab.core.scaling import Scaling
from elmlab.core.user_code import checked_result, name_of

Activation = str | Callable[[Array], Array]  # A function gets rows x nodes.

_TILE_VALUES = 1 << 17  # 1 MB, which stays in a core's cache
MIN_TILE_ROWS = 376  # Shorter tiles keep BLAS from its full speed.
_FEW_VALUES = 1 << 14  # of H. Up to here, setting up the tiles takes longer than the arithmetic.


def tile_length(n_columns: int, min_rows: int) -> int:
    """Return the number of rows in a tile: few enough to stay in a core's cache, yet enough for BLAS's full speed."""
    n_rows = _TILE_VALUES // (n_columns or 1)
    return max(min_rows, n_rows // 8 * 8)  # Eight floats are a cache line.


def row_tiles(n_rows: int, n_columns: int, min_rows: int = MIN_TILE_ROWS) -> Iterator[slice]:
    """Return the slices that cut a matrix of this shape into tiles."""
    step = tile_length(n_columns, min_rows)
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


class Layer(ABC):
    """A layer maps rows of inputs to its nodes' outputs H, one tile (a block of rows) at a time."""

    @property
    @abstractmethod
    def n_hidden(self) -> int: ...

    @abstractmethod
    def fill(self, X: Array, out: Array) -> Array:
        """Write the outputs for a tile of rows into `out` (nodes x rows)."""

    def outputs(self, X: Array) -> Array:
        """Return H (rows x nodes) in one piece."""
        return self.fill(X, np.empty((self.n_hidden, len(X)))).T

    def tiles(self, X: Array) -> Iterator[tuple[slice, Array]]:
        """Yield each slice of rows with its tile of H' (nodes x rows). Each tile is overwritten by the next."""
        buffer: Array = np.empty(0)
        for rows in row_tiles(len(X), self.n_hidden):
            n_rows = rows.stop - rows.start
            size = self.n_hidden * n_rows
            if buffer.size < size:
                buffer = aligned(size)
            yield rows, self.fill(X[rows], buffer[:size].reshape(self.n_hidden, n_rows))

    def predict(self, X: Array, coef: Array) -> Array:
        """Return H @ coef (rows x outputs)."""
        predictions = np.empty((len(X), coef.shape[1]))
        for rows, tile in self.tiles(X):
            predictions[rows] = product(coef.T, tile).T
        return predictions


@dataclass(frozen=True)
class HiddenLayer(Layer):
    """A hidden layer's node k computes g(w_k . x + b_k) on scaled x, or exp(-b_k |x - w_k|^2) if it is an RBF unit."""

    weights: Array  # inputs x nodes
    bias: Array
    activation: Activation = "sigmoid"
    scaling: Scaling | None = None

    @classmethod
    def draw(
        cls,
        rng: np.random.Generator,
        n_inputs: int,
        n_hidden: int,
        activation: Activation = "sigmoid",
        scaling: Scaling | None = None,
        init: str | Init = "uniform",
    ) -> "HiddenLayer":
        """Return a layer whose weights and biases are drawn at random by `init`."""
        weights, bias = draw_nodes(init, rng, n_inputs, n_hidden, is_radial=activation == "rbf")
        return cls(weights, bias, activation, scaling)

    @property
    def n_hidden(self) -> int:
        return len(self.bias)

    def first(self, n_hidden: int) -> "HiddenLayer":
        """Return the narrower layer of the first `n_hidden` nodes."""
        return replace(self, weights=self.weights[:, :n_hidden], bias=self.bias[:n_hidden])

    @cached_property
    def _affine(self) -> Array:
        """Return the matrix that maps [x, 1], or [x, 1, |x|^2] for RBF units, to the activations' arguments."""
        weights = self.weights
        bias = self.bias
        if self.activation == "rbf":
            # -b |x - w|^2 = 2 b w . x - b |w|^2 - b |x|^2
            linear = (2 * bias * weights).T
            constant = -bias * np.square(weights).sum(axis=0)
            return np.column_stack([linear, constant, -bias]).copy("C")

        affine = np.empty((len(bias), len(weights) + 1))
        affine[:, :-1] = weights.T
        affine[:, -1] = bias
        return affine

    def predict(self, X: Array, coef: Array) -> Array:
        """Return H @ coef: in one compiled call for a few rows, and otherwise tile by tile."""
        activation = self.activation
        is_small = 0 < len(X) * len(self.bias) <= _FEW_VALUES
        if not (is_small and self.scaling and isinstance(activation, str) and activation != "rbf"):
            return super().predict(X, coef)

        offset, factor = self.scaling
        X = np.ascontiguousarray(X, float)
        weights = np.ascontiguousarray(self.weights)
        coef = np.ascontiguousarray(coef)
        return predict_at_once(X, offset, factor, weights, self.bias, ACTIVATIONS.index(activation), coef)

    def fill(self, X: Array, out: Array) -> Array:
        n_rows, n_inputs = X.shape
        extended = aligned(self._affine.shape[1] * n_rows).reshape(-1, n_rows)  # what `_affine` maps, for each row
        inputs = extended[:n_inputs]
        inputs[:] = X.T
        if self.scaling is not None:
            inputs -= self.scaling.offset[:, None]
            inputs *= self.scaling.factor[:, None]
        extended[n_inputs] = 1
        if self.activation == "rbf":
            extended[-1] = np.square(inputs).sum(axis=0)

        if isinstance(self.activation, str):
            activate(self.activation, self._affine, extended, out)
        else:
            values = self.activation(product(self._affine, extended, out).T)
            out[:] = checked_result(values, out.T.shape, f"The activation {name_of(self.activation)}", "outputs").T
        return out
