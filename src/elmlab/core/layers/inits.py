"""Draw a hidden layer's weights (inputs x nodes) and biases."""

from collections.abc import Callable

import numpy as np

from elmlab.core import Array
from elmlab.core.user_code import checked_result, name_of

Init = Callable[[np.random.Generator, int, int], tuple[Array, Array]]


def _uniform(rng: np.random.Generator, n_inputs: int, n_hidden: int) -> tuple[Array, Array]:
    """Draw from [-1, 1] node by node, so that a narrow layer is the start of a wide one."""
    nodes = rng.uniform(-1.0, 1.0, (n_hidden, n_inputs + 1))
    return nodes[:, :-1].T, nodes[:, -1]


def _normal(rng: np.random.Generator, n_inputs: int, n_hidden: int) -> tuple[Array, Array]:
    nodes = rng.standard_normal((n_hidden, n_inputs + 1))
    return nodes[:, :-1].T, nodes[:, -1]


def _orthogonal(rng: np.random.Generator, n_inputs: int, n_hidden: int) -> tuple[Array, Array]:
    """Draw weights with orthonormal columns, or with orthonormal rows if there are more nodes than inputs."""
    tall_shape = (max(n_inputs, n_hidden), min(n_inputs, n_hidden))
    Q, R = np.linalg.qr(rng.standard_normal(tall_shape))
    Q *= np.sign(R.diagonal())  # LAPACK's own signs would favour some directions.
    weights = Q if n_inputs >= n_hidden else Q.T
    return weights, rng.uniform(-1.0, 1.0, n_hidden)


INITS: dict[str, Init] = {"uniform": _uniform, "normal": _normal, "orthogonal": _orthogonal}


def draw_nodes(
    init: str | Init, rng: np.random.Generator, n_inputs: int, n_hidden: int, is_radial: bool
) -> tuple[Array, Array]:
    """Return the weights and the biases. For radial units they are centres, and factors of the squared distance."""
    if isinstance(init, str):
        weights, bias = INITS[init](rng, n_inputs, n_hidden)
        if is_radial:
            bias = np.abs(1 - bias) / (2 * n_inputs)  # Squared distances grow with the number of inputs.
        return weights, bias

    source = f"The init {name_of(init)}"
    drawn = init(rng, n_inputs, n_hidden)
    if not isinstance(drawn, tuple | list) or len(drawn) != 2:
        raise ValueError(f"{source} must return a pair (weights, bias), but returned {type(drawn).__name__}.")
    weights = checked_result(drawn[0], (n_inputs, n_hidden), source, "weights (inputs x nodes)")
    bias = checked_result(drawn[1], (n_hidden,), source, "a bias")
    if is_radial and (bias < 0).any():
        raise ValueError(f"{source} returned a negative bias, but an RBF unit is exp(-bias |x - weights|^2).")
    return weights.copy(), bias.copy()  # It may hand out the same arrays again, refilled.
