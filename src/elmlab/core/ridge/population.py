"""Fit a whole population of small logistic hidden layers to the same rows.

Well-conditioned layers are solved through H'H: small ones together in compiled code, and large ones by BLAS. The rest
are left to an SVD, which gives them their minimum-norm fit.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, lapack

from elmlab.core import EPS, Array
from elmlab.core.layers.activations import logistic
from elmlab.core.layers.hidden import HiddenLayer
from elmlab.core.ridge.loo import MIN_SLACK
from elmlab.core.ridge.spectrum import svd
from elmlab.core.scaling import Scaling
from elmlab.core.shortcuts import SmallLayers

_GROUP_VALUES = 1 << 16
_MAX_CONDITION = 1e11  # of H'H
_LEAST_SLACK, _SLACK_IN_ROUNDINGS = 1e-6, 1e3  # Below either, H'H does not give 1 minus a leverage accurately.
_MOST_SMALL_NODES, _MOST_SMALL_VALUES = 100, 1 << 20  # of H. They bound the memory, since every lane holds one.


def _fit_by_cholesky(hidden: Array, y: Array, with_loo: bool) -> tuple[Array, float, float, float]:
    """Return one layer's output weights, condition, LOO error and least slack, as `SmallLayers.fit` does.

    `hidden` is H' (nodes x rows). A row's slack is 1 minus its leverage.
    """
    gram = blas.dsyrk(1.0, hidden.T, trans=True)
    factor, failed = lapack.dpotrf(gram)
    if failed:
        return np.zeros(len(hidden)), np.inf, np.nan, 0.0
    inverse = lapack.dtrtri(factor)[0]
    projected, condition = hidden @ y @ inverse, gram.trace() * np.square(inverse).sum()
    if not with_loo:
        return inverse @ projected, condition, 0.0, 1.0
    basis = blas.dtrmm(1.0, inverse, hidden.T, side=1)
    slack = 1 - np.einsum("ij,ij->i", basis, basis)
    with np.errstate(divide="ignore", invalid="ignore"):
        return inverse @ projected, condition, np.mean(np.square((y - basis @ projected) / slack)), slack.min()


def _fit_by_svd(H: Array, y: Array) -> tuple[Array, float]:
    U, s, Vt = svd(H)
    rank = np.count_nonzero(s > EPS * max(H.shape) * s[0])
    U = U[:, :rank]
    z = y @ U
    slack = 1 - np.einsum("ij,ij->i", U, U)
    loo = np.mean(np.square((y - U @ z) / slack)) if slack.min() > MIN_SLACK else np.inf
    return (z / s[:rank]) @ Vt[:rank], float(loo)


class Population:
    """A population fits many layers to the same rows. They come as layers x nodes x (inputs + 1), each bias last."""

    def __init__(self, X: Array, y: Array) -> None:
        self._inputs = np.ascontiguousarray(np.vstack([X.T, np.ones(len(X))]))
        self._y = np.array(y, dtype=np.float64)
        self._small_layers = SmallLayers and SmallLayers(self._inputs.T, self._y)

    def _hidden_groups(self, layers: Array) -> Iterator[tuple[slice, Array]]:
        size = max(1, _GROUP_VALUES // (layers.shape[1] * len(self._y)))
        buffer = np.empty((size, layers.shape[1], len(self._y)))
        for start in range(0, len(layers), size):
            group = np.ascontiguousarray(layers[start : start + size])
            # One product a layer, so that a layer's result does not depend on its neighbours.
            hidden = np.matmul(group, self._inputs, out=buffer[: len(group)])
            logistic(hidden.reshape(-1))
            yield slice(start, start + size), hidden

    def _through_gram(self, layers: Array, with_loo: bool) -> tuple[Array, ...]:
        n_hidden = layers.shape[1]
        if self._small_layers and n_hidden <= _MOST_SMALL_NODES and n_hidden * len(self._y) <= _MOST_SMALL_VALUES:
            return self._small_layers.fit(layers, with_loo)
        fits = [_fit_by_cholesky(own, self._y, with_loo) for _, hidden in self._hidden_groups(layers) for own in hidden]
        return tuple(map(np.array, zip(*fits, strict=True)))

    def fit(self, layers: Array, with_loo: bool = True) -> tuple[Array, Array]:
        """Return the minimum-norm output weights (layers x nodes) and each layer's mean squared leave-one-out error.

        The error is infinite where a row has a leverage of 1.
        """
        coefs, conditions, loo, slack = self._through_gram(layers, with_loo)
        least_slack = np.maximum(_LEAST_SLACK, _SLACK_IN_ROUNDINGS * EPS * conditions)
        if (doubtful := np.flatnonzero(~((conditions < _MAX_CONDITION) & (slack > least_slack)))).size:
            for group, hidden in self._hidden_groups(layers[doubtful]):
                for layer, own in zip(doubtful[group], hidden, strict=True):
                    coefs[layer], loo[layer] = _fit_by_svd(own.T, self._y)
        return coefs, loo

    def rmse(self, layers: Array, coefs: Array) -> Array:
        errors = np.empty(len(layers))
        for group, hidden in self._hidden_groups(layers):
            errors[group] = np.square((coefs[group, None] @ hidden)[:, 0] - self._y).mean(axis=1)
        return np.sqrt(errors)


def as_layer(nodes: Array, scaling: Scaling, activation: str = "sigmoid") -> HiddenLayer:
    return HiddenLayer(nodes[:, :-1].T.copy(), nodes[:, -1].copy(), activation, scaling)
