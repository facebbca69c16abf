"""Compute the ELMs' predictions on symbols, from the networks that the estimators describe."""

from typing import Any

import numpy as np
from scipy import special

from elmlab.common.errors import InputError
from elmlab.core.layers.composite import DirectLinks, Joined, Network, Stacked, TransformerLayer
from elmlab.core.layers.hidden import HiddenLayer, Layer
from elmlab.core.layers.kernel import KernelLayer
from elmlab.core.scaling import Scaling
from elmlab.core.user_code import name_of

_ACTIVATIONS: dict[Any, Any] = {"sigmoid": special.expit, "tanh": np.tanh, "relu": lambda z: np.maximum(z, 0)}


def refusal(part: str, value: Any) -> InputError:
    """Return the error for a part of a model, such as its "activation", that has no graph."""
    return InputError(f"The {part} {name_of(value)} cannot be exported to ONNX, which covers only elmlab's own ELMs.")


def _scaled(X: Any, scaling: Scaling | None) -> Any:
    return X if scaling is None else scaling.apply(X)


def _squared_distances(X: Any, centres: np.ndarray) -> Any:
    """Return rows x centres, as |x|^2 - 2 x . c + |c|^2."""
    origin = centres.mean(axis=0)  # Distances from products lose their digits far from zero.
    X = X - origin
    centres = centres - origin
    return np.square(X).sum(axis=1)[:, None] + (X @ (-2 * centres.T) + np.square(centres).sum(axis=1))


def _manhattan_distances(X: Any, centres: np.ndarray) -> Any:
    """Return rows x centres. A product with ones sums over the inputs."""
    differences = X[:, :, None] - centres.T.copy()
    return np.ones(X.shape[1]) @ abs(differences)


def _outputs(layer: Layer, X: Any) -> Any:
    """Return H (rows x nodes)."""
    match layer:
        case HiddenLayer(centres, widths, "rbf", scaling):
            return np.exp(-widths * _squared_distances(_scaled(X, scaling), centres.T))
        case HiddenLayer(weights, bias, str() as activation, scaling):
            return _ACTIVATIONS[activation](_scaled(X, scaling) @ weights + bias)
        case KernelLayer("linear", _, centres, scaling):
            return _scaled(X, scaling) @ centres.T
        case KernelLayer("rbf", gamma, centres, scaling):
            return np.exp(-gamma * _squared_distances(_scaled(X, scaling), centres))
        case KernelLayer("laplacian", gamma, centres, scaling):
            return np.exp(-gamma * _manhattan_distances(_scaled(X, scaling), centres))
        case DirectLinks(columns, scaling):
            return _scaled(X, scaling)[:, columns]
        case Joined(layers):
            return np.hstack([_outputs(part, X) for part in layers if part.n_hidden])
        case Stacked(layers, scaling):
            outputs = [_scaled(X, scaling)]
            for part in layers:
                outputs.append(_outputs(part, outputs[-1]))
            return np.hstack(outputs[1:])
        case HiddenLayer(activation=function):
            raise refusal("activation", function)
        case TransformerLayer(transformer):
            raise refusal("layer", transformer)
    raise TypeError(f"{type(layer).__name__} has no graph.")


def network_predictions(network: Network, X: Any) -> Any:
    """Return what `Network.predict` would, for a symbol X."""
    predictions = network.intercept
    for layer, coef in network.layers:
        if layer.n_hidden:
            predictions = _outputs(layer, X) @ coef + predictions
        else:  # OP-ELM may keep no node at all, and each row must still get its prediction.
            predictions = X @ np.zeros((X.shape[1], coef.shape[1])) + predictions
    return predictions[:, 0] if network.is_single else predictions
