"""One step of online learning, against scikit-elm and against the bare arithmetic."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from fits import skelm
from harness import race, synthetic
from scipy.special import expit

from elmlab import ELMRegressor
from elmlab.analysis.report_table import Cell, ReportTable, number

_INPUTS = 10
_FIRST_ROWS = 2000  # more than the widest layer has nodes
_STEPS = 100  # that are timed together, since one is too short
_SETTINGS = {
    "ridge=0.01": {"ridge": 0.01},
    "default": {},
    "ridge=0.01, forgetting=0.99": {"ridge": 0.01, "forgetting": 0.99},
}


def _steps(model: Any, X: np.ndarray, y: np.ndarray) -> None:
    for row in range(_STEPS):
        model.predict(X[row : row + 1])
        model.partial_fit(X[row : row + 1], y[row : row + 1])


def _recursive_least_squares(n_hidden: int, X: np.ndarray, y: np.ndarray) -> Callable[[], None]:
    weights = np.ones((_INPUTS, n_hidden))
    inverse = np.eye(n_hidden)
    coef = np.zeros(n_hidden)

    def steps() -> None:
        for x, target in zip(X[:_STEPS], y, strict=False):
            h = expit(x @ weights)
            direction = inverse @ h
            gain = direction / (1 + h @ direction)
            coef[:] += gain * (target - h @ coef)
            inverse[:] -= np.outer(gain, direction)

    return steps


def online_table() -> ReportTable:
    X, y = synthetic(_FIRST_ROWS, _INPUTS, seed=0)
    rows: list[list[Cell | str]] = []
    for n_hidden in (50, 200, 400):
        models = {name: ELMRegressor(n_hidden, random_state=0, **settings) for name, settings in _SETTINGS.items()}
        if skelm:
            models["scikit-elm"] = skelm.ELMRegressor(n_neurons=n_hidden, ufunc="sigm", random_state=0)
        contenders = {name: partial(_steps, model.partial_fit(X, y), X, y) for name, model in models.items()}
        seconds = race(contenders | {"NumPy, no checks": _recursive_least_squares(n_hidden, X, y)}, rounds=3)
        rows.append([str(n_hidden), *(number(1e3 * spent / _STEPS, ".3g") for spent in seconds.values())])
    caption = f"Milliseconds to predict one row of {_INPUTS} inputs and then learn it, after {_FIRST_ROWS:,} rows."
    return ReportTable("online", "One online step", caption, ["Nodes", *seconds], rows)
