"""The kernel ELM's layer has a node for each centre."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from elmlab.core import Array
from elmlab.core.blas import product
from elmlab.core.layers.activations import exponential
from elmlab.core.layers.composite import scaled
from elmlab.core.layers.hidden import Layer
from elmlab.core.scaling import Scaling

KERNELS = ("rbf", "laplacian", "linear")
_FARTHEST = 200.0  # Beyond it a unit's output is negligible, and products of two would turn denormal and slow.


@dataclass(frozen=True)
class KernelLayer(Layer):
    """This layer has a node for each centre. Its kernel functions are scikit-learn's of the same names."""

    kernel: str
    gamma: float
    centres: Array  # scaled
    scaling: Scaling | None = None

    @property
    def n_hidden(self) -> int:
        return len(self.centres)

    @cached_property
    def _origin(self) -> Array:
        """Return the centres' mean, to measure from: distances from products lose their digits far from zero."""
        return self.centres.mean(axis=0)

    def fill(self, X: Array, out: Array) -> Array:
        X = scaled(X, self.scaling)
        if self.kernel == "linear":
            return product(self.centres, X.T, out)

        if self.kernel == "laplacian":
            cdist(self.centres, X, "cityblock", out=out)
        else:
            centres = self.centres - self._origin
            X = X - self._origin
            product(-2 * centres, X.T, out)
            out += np.square(centres).sum(axis=1)[:, None]
            out += np.square(X).sum(axis=1)

        out *= -self.gamma
        np.clip(out, -_FARTHEST, 0, out=out)
        exponential(out.reshape(-1))
        return out
