"""Fit a whole population of small logistic hidden layers to the same rows.

One small fit through NumPy is mostly call overhead. Here a compiled loop does the well-conditioned layers by
Cholesky, and leaves the rest to an SVD, which gives them their minimum-norm fit.
"""

from collections.abc import Iterator

import numpy as np

from elmlab.core import EPS, Array
from elmlab.core.activations import logistic
from elmlab.core.compiled import kernel
from elmlab.core.hidden import HiddenLayer
from elmlab.core.loo import MIN_SLACK
from elmlab.core.scaling import Scaling
from elmlab.core.spectrum import svd

_GROUP_VALUES = 1 << 16
_MAX_CONDITION = 1e11  # of H'H


@kernel(reorder_sums=True)
def _invert_cholesky(gram: Array, inverse: Array) -> float:
    """Write the inverse of the lower Cholesky factor, and return a bound on the condition number."""
    n, trace, inverse_trace = len(gram), 0.0, 0.0
    for i in range(n):
        trace += gram[i, i]
        for j in range(i + 1):
            rest = gram[i, j]
            for k in range(j):
                rest -= gram[i, k] * gram[j, k]
            if j < i:
                gram[i, j] = rest * inverse[j, j]
            elif rest > 0:
                inverse[i, i] = 1 / np.sqrt(rest)
            else:
                return np.inf
        inverse[i, :i] = 0
        for j in range(i):
            multiple = gram[i, j] * inverse[i, i]
            for k in range(j + 1):
                inverse[i, k] -= multiple * inverse[j, k]
        for k in range(i + 1):
            inverse_trace += inverse[i, k] ** 2
    return trace * inverse_trace


@kernel(reorder_sums=True)
def _fit_by_cholesky(hidden: Array, y: Array, with_loo: bool, coefs: Array, loo: Array) -> None:
    """`hidden` is layers x nodes x rows. A layer that needs more care gets a LOO error of NaN."""
    n_layers, n_hidden, n_rows = hidden.shape
    gram, inverse = np.empty((n_hidden, n_hidden)), np.zeros((n_hidden, n_hidden))
    Q, residuals, slack = np.empty((n_hidden, n_rows)), np.empty(n_rows), np.empty(n_rows)
    for layer in range(n_layers):
        H, loo[layer] = hidden[layer], np.nan
        condition = _invert_cholesky(np.dot(H, H.T, gram), inverse)
        if not condition < _MAX_CONDITION:
            continue
        c = inverse @ (H @ y)
        coefs[layer] = c @ inverse
        if not with_loo:
            loo[layer] = 0
            continue
        np.dot(inverse, H, Q)
        residuals[:], slack[:] = y, 1
        for k in range(n_hidden):
            for i in range(n_rows):
                residuals[i] -= Q[k, i] * c[k]
                slack[i] -= Q[k, i] * Q[k, i]
        if slack.min() > max(1e-6, 1e3 * EPS * condition):
            loo[layer] = np.mean((residuals / slack) ** 2)


def _fit_by_svd(H: Array, y: Array) -> tuple[Array, float]:
    U, s, Vt = svd(H)
    rank = np.count_nonzero(s > EPS * max(H.shape) * s[0])
    U = U[:, :rank]
    z = y @ U
    slack = 1 - np.einsum("ij,ij->i", U, U)
    loo = np.mean(np.square((y - U @ z) / slack)) if slack.min() > MIN_SLACK else np.inf
    return (z / s[:rank]) @ Vt[:rank], float(loo)


class Population:
    """Layers come as an array layers x nodes x (inputs + 1), each node's bias last."""

    def __init__(self, X: Array, y: Array) -> None:
        self._inputs = np.ascontiguousarray(np.vstack([X.T, np.ones(len(X))]))
        self._y = np.array(y, dtype=np.float64)

    def _hidden_groups(self, layers: Array) -> Iterator[tuple[slice, Array]]:
        size = max(1, _GROUP_VALUES // (layers.shape[1] * len(self._y)))
        buffer = np.empty((size, layers.shape[1], len(self._y)))
        for start in range(0, len(layers), size):
            group = np.ascontiguousarray(layers[start : start + size])
            # One product a layer, so that a layer's result does not depend on its neighbours.
            hidden = np.matmul(group, self._inputs, out=buffer[: len(group)])
            logistic(hidden.reshape(-1))
            yield slice(start, start + size), hidden

    def fit(self, layers: Array, with_loo: bool = True) -> tuple[Array, Array]:
        """Minimum-norm output weights (layers x nodes), and mean squared LOO errors, infinite at a leverage of 1."""
        coefs, loo = np.empty(layers.shape[:2]), np.empty(len(layers))
        for group, hidden in self._hidden_groups(layers):
            _fit_by_cholesky(hidden, self._y, with_loo, coefs[group], loo[group])
            for i in np.flatnonzero(np.isnan(loo[group])):
                coefs[group][i], loo[group][i] = _fit_by_svd(hidden[i].T, self._y)
        return coefs, loo

    def rmse(self, layers: Array, coefs: Array) -> Array:
        errors = np.empty(len(layers))
        for group, hidden in self._hidden_groups(layers):
            errors[group] = np.square((coefs[group, None] @ hidden)[:, 0] - self._y).mean(axis=1)
        return np.sqrt(errors)


def as_layer(nodes: Array, scaling: Scaling, activation: str = "sigmoid") -> HiddenLayer:
    return HiddenLayer(nodes[:, :-1].T.copy(), nodes[:, -1].copy(), activation, scaling)
