"""Seeded tables on which a shortcut is most likely to go wrong."""

import numpy as np

KINDS = ["outlier", "outliers", "heavy tails", "no noise", "little noise", "near-binary", "collinear", "uneven weights"]


def awkward_table(kind, seed, n_rows=None):
    """Inputs, a target, and weights or None."""
    rng = np.random.default_rng([KINDS.index(kind), seed])
    n_rows, n_inputs = n_rows or int(rng.choice([300, 800, 2500])), rng.integers(3, 9)
    X = rng.standard_t(2, (n_rows, n_inputs)) if kind == "heavy tails" else rng.normal(size=(n_rows, n_inputs))
    if kind == "near-binary":
        X[:, 1:] = (X[:, 1:] > rng.uniform(0, 2)) + 10.0 ** rng.uniform(-6, -2) * rng.normal(size=X[:, 1:].shape)
    if kind == "collinear":
        X[:, 2:] = X[:, :2] @ rng.normal(size=(2, n_inputs - 2)) + 10.0 ** rng.uniform(-8, -1) * X[:, 2:]
    noise = {"no noise": 0, "little noise": 10.0 ** rng.uniform(-5, -2)}.get(kind, rng.choice([0.05, 0.5]))
    y = np.sin(X[:, 0]) + np.tanh(X[:, 1]) * X[:, 2] + noise * rng.standard_t(3, n_rows)
    for row in range({"outlier": 1, "outliers": 5}.get(kind, 0)):
        X[row, rng.integers(n_inputs)] = rng.choice([-1, 1]) * 10.0 ** rng.uniform(1, 3)
    return X, y, rng.lognormal(0, 2.5, n_rows) if kind == "uneven weights" else None
