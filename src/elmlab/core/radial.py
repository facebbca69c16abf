"""Hidden layers of radial units, each centred on a training row."""

from dataclasses import dataclass

import numpy as np

from elmlab.core import Array
from elmlab.core.activations import exponential
from elmlab.core.blas import product
from elmlab.core.compiled import kernel
from elmlab.core.hidden import Layer


@kernel()
def _negative_distances(centres: Array, inputs: Array, manhattan: bool, out: Array) -> None:
    for k in range(len(centres)):
        total = out[k]
        total[:] = 0
        for j in range(len(inputs)):
            column, centre = inputs[j], centres[k, j]
            if manhattan:
                for i in range(len(total)):
                    total[i] -= abs(column[i] - centre)
            else:
                for i in range(len(total)):
                    total[i] += (column[i] - centre) ** 2
        if not manhattan:
            for i in range(len(total)):
                total[i] = -np.sqrt(total[i])


def negative_distances(centres: Array, X: Array, unit: str, out: Array | None = None) -> Array:
    """Centres x rows."""
    out = np.empty((len(centres), len(X))) if out is None else out
    _negative_distances(np.ascontiguousarray(centres), np.ascontiguousarray(X.T), unit == "manhattan", out)
    return out


@dataclass(frozen=True)
class RadialLayer(Layer):
    """With r the distance from a node's centre, its output is, by `unit`:

    laplace     exp(-r)
    manhattan   exp(-r) in the 1-norm: a product of one cusp an input, which follows steps along the axes
    matern      (1 + r + r^2 / 3) exp(-r), which is smooth
    """

    centres: Array  # nodes x inputs
    unit: str

    @property
    def n_hidden(self) -> int:
        return len(self.centres)

    def fill(self, X: Array, out: Array) -> Array:
        negative_distances(self.centres, X, self.unit, out)
        polynomial = 1 + out * (out / 3 - 1) if self.unit == "matern" else None
        exponential(out.reshape(-1))
        if polynomial is not None:
            out *= polynomial
        return out

    def laplace_gradients(self, X: Array, coef: Array) -> Array:
        """Of the prediction, rows x inputs. A unit adds nothing at its own centre, where it has a cusp."""
        r = -negative_distances(self.centres, X, "laplace").T
        pulls = np.divide(np.exp(-r) * coef, r, out=np.zeros_like(r), where=r > 1e-6)
        return product(pulls, self.centres) - pulls.sum(axis=1, keepdims=True) * X
