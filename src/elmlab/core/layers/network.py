"""A network is what a fitted ELM predicts with. Every estimator but AutoELM describes itself as one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from elmlab.core import Array
from elmlab.core.layers.hidden import Layer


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
