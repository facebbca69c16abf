"""Define the layers beside the random one: the inputs themselves, a transformer, and layers made of others.

A network of layers is what a fitted ELM predicts with. Every estimator but AutoELM describes itself as one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from elmlab.core import Array
from elmlab.core.layers.hidden import Layer
from elmlab.core.scaling import Scaling
from elmlab.core.user_code import checked_result, name_of


def scaled(X: Array, scaling: Scaling | None) -> Array:
    """Return the inputs, scaled if there is a scaling, as a copy that a user's code may alter."""
    return np.array(X, dtype=np.float64) if scaling is None else scaling.apply(X)


@dataclass(frozen=True)
class DirectLinks(Layer):
    """Direct links are linear units, each of which hands on one scaled input."""

    columns: np.ndarray
    scaling: Scaling | None = None

    @property
    def n_hidden(self) -> int:
        return len(self.columns)

    def fill(self, X: Array, out: Array) -> Array:
        out[:] = X[:, self.columns].T
        if self.scaling is not None:
            out -= self.scaling.offset[self.columns, None]
            out *= self.scaling.factor[self.columns, None]
        return out


@dataclass(frozen=True)
class TransformerLayer(Layer):
    """This layer applies a fitted scikit-learn transformer to the scaled inputs."""

    transformer: Any
    width: int
    scaling: Scaling | None = None

    @classmethod
    def of(cls, transformer: Any, X: Array, scaling: Scaling | None) -> "TransformerLayer":
        """Wrap a fitted transformer, and find its width by transforming a few rows of X."""
        shape = np.shape(transformer.transform(scaled(X[:2], scaling)))
        if len(shape) != 2 or not shape[1]:
            raise ValueError(f"The layer {name_of(transformer)} returned shape {shape}; expected rows x nodes.")
        return cls(transformer, shape[1], scaling)

    @property
    def n_hidden(self) -> int:
        return self.width

    def fill(self, X: Array, out: Array) -> Array:
        values = self.transformer.transform(scaled(X, self.scaling))
        if sparse.issparse(values):
            values = values.toarray()
        out[:] = checked_result(values, out.T.shape, f"The layer {name_of(self.transformer)}", "outputs").T
        return out


@dataclass(frozen=True)
class Joined(Layer):
    """This layer has the nodes of several layers, one after another."""

    layers: Sequence[Layer]

    @property
    def n_hidden(self) -> int:
        return sum(layer.n_hidden for layer in self.layers)

    def fill(self, X: Array, out: Array) -> Array:
        start = 0
        for layer in self.layers:
            stop = start + layer.n_hidden
            if stop > start:
                layer.fill(X, out[start:stop])
            start = stop
        return out


@dataclass(frozen=True)
class Stacked(Layer):
    """This layer has the nodes of several layers. The first sees the scaled inputs, and each other the one before."""

    layers: Sequence[Layer]
    scaling: Scaling | None = None

    @property
    def n_hidden(self) -> int:
        return sum(layer.n_hidden for layer in self.layers)

    def fill(self, X: Array, out: Array) -> Array:
        inputs = scaled(X, self.scaling)
        start = 0
        for layer in self.layers:
            stop = start + layer.n_hidden
            inputs = layer.fill(inputs, out[start:stop]).T
            start = stop
        return out


@dataclass(frozen=True)
class Selected(Layer):
    """This layer has some of another layer's nodes, in the order given."""

    layer: Layer
    nodes: np.ndarray

    @property
    def n_hidden(self) -> int:
        return len(self.nodes)

    def fill(self, X: Array, out: Array) -> Array:
        out[:] = self.layer.outputs(X).T[self.nodes]
        return out


class Network(NamedTuple):
    """A network predicts the sum of H @ coef over its layers, plus an intercept."""

    layers: Sequence[tuple[Layer, Array]]  # each with its output weights (nodes x outputs)
    intercept: Any
    is_single: bool  # whether predictions have one dimension

    def predict(self, X: Array) -> Array:
        """Return the predictions for checked rows."""
        predictions = self.intercept
        for layer, coef in self.layers:
            predictions = layer.predict(X, coef) + predictions
        return predictions[:, 0] if self.is_single else predictions
