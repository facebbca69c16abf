"""Three views of the inputs, none of which reaches beyond the training rows."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from elmlab.core import Array

_MAX_KNOTS = 256
VIEWS = ("linear", "uniform", "normal")


class Views(NamedTuple):
    """Piecewise linear maps from each input to itself, to its quantile, and to that quantile's normal score."""

    knots: Array  # inputs x knots
    values: Array  # views x inputs x knots

    @classmethod
    def learn(cls, X: Array, standardize: bool) -> "Views":
        n_knots = min(_MAX_KNOTS, len(X))
        knots, values = np.empty((X.shape[1], n_knots)), np.zeros((len(VIEWS), X.shape[1], n_knots))
        for j, column in enumerate(X.T):
            distinct, counts = np.unique(column.astype(np.float64), return_counts=True)
            quantiles = (counts.cumsum() - counts / 2) / len(X)
            kept = np.linspace(0, len(distinct) - 1, n_knots).round().astype(int)
            knots[j] = distinct[kept]
            for view, mapped in enumerate([distinct, quantiles, ndtri(quantiles)] if len(distinct) > 1 else []):
                centred = mapped - np.average(mapped, weights=counts)
                # Standardized, a rare indicator would be far from every other row.
                spread = np.ptp(mapped) / 2 if len(distinct) == 2 else np.sqrt(np.average(centred**2, weights=counts))
                values[view, j] = centred[kept] / (spread if standardize or view else 1)
        return cls(knots, values)

    def apply(self, X: Array, view: str) -> Array:
        values = self.values[VIEWS.index(view)]
        return np.column_stack([np.interp(x, k, v) for x, k, v in zip(X.T, self.knots, values, strict=True)])
