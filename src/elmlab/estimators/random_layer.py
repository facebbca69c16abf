"""What the ELM and the committee share: hidden layers that are drawn once and never trained."""

from typing import Any

import numpy as np

from elmlab.core import Array
from elmlab.core.hidden import HiddenLayer
from elmlab.core.least_squares import Ridge
from elmlab.core.scaling import standard_scaling
from elmlab.core.sweep import width_sweep

_MAX_AUTOMATIC_WIDTH = 400
_MAX_SWEPT_ROWS = 20_000
# On few inputs, more nodes than this many times their square only add columns that rounding cannot tell apart.
_USEFUL_NODES = 40


class RandomLayerMixin:
    """With one seed and width, all such estimators start from the same layer, so a study pairs their draws."""

    _has_random_layer = True

    activation: str
    ridge: Ridge
    fit_intercept: bool
    standardize: bool
    random_state: Any

    def _automatic_width(self, X: Array, y: Array, seed: int | None) -> int:
        """The width, up to half the rows, whose least-squares fit has the lowest leave-one-out error."""
        if y.ndim > 1:
            return max(self._automatic_width(X, output, seed) for output in y.T)
        step = 1 + len(X) // _MAX_SWEPT_ROWS
        X, y = X[::step], y[::step]
        widest = max(1, min(_MAX_AUTOMATIC_WIDTH, len(X) // 2, _USEFUL_NODES * X.shape[1] ** 2))
        scaling = standard_scaling(X) if self.standardize else None
        layer = HiddenLayer.draw(np.random.default_rng(seed), X.shape[1], widest, self.activation, scaling)
        sweep = width_sweep(layer, X, y - y.mean() if self.standardize else y, intercept=bool(self.fit_intercept))
        return int(sweep.loo_rmse.argmin()) + 1

    def _member_arguments(self) -> dict[str, Any]:
        """With defaults spelled out, so that two spellings of the same members share them."""
        arguments = {name: getattr(self, name) for name in ("activation", "ridge", "fit_intercept", "standardize")}
        return arguments if self.random_state is None else arguments | {"random_state": self.random_state}
