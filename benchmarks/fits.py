"""One fit, the width sweep and the swarm, against their rivals."""

from collections.abc import Callable
from typing import Any

import numpy as np
from harness import PAPERS_ELM, Problem, geometric_mean, problem, race
from scipy.linalg import solve_triangular
from scipy.special import expit

from elmlab import ELMRegressor
from elmlab.analysis.tables import Cell, Table, number
from elmlab.core.population import Population
from elmlab.core.sweep import width_sweep

SHAPES = {"ailerons": 600, "california": 400, "kin8nm": 400, "delta_elevators": 100, "concrete": 140}
Predictor = Callable[[np.ndarray], np.ndarray]


def fitters(data: Problem, n_hidden: int) -> dict[str, Callable[[], Predictor]]:
    """Each fits the same hidden layer, and returns its way to predict. A peer that is not installed is left out."""
    ours = ELMRegressor(n_hidden, **PAPERS_ELM).fit(data.X, data.y)
    W, b = ours.hidden_weights_, ours.hidden_bias_

    def pinv() -> Predictor:
        coef = np.linalg.pinv(expit(data.X @ W + b)) @ data.y
        return lambda X: expit(X @ W + b) @ coef

    def with_hpelm() -> Predictor:
        model = hpelm.ELM(len(W), 1)
        model.add_neurons(n_hidden, "sigm", W=-W, B=-b)  # Its sigmoid is mirrored.
        model.train(data.X, data.y, "r")
        return model.predict

    found = {"elmlab": lambda: ELMRegressor(n_hidden, **PAPERS_ELM).fit(data.X, data.y).predict, "pinv": pinv}
    try:
        import hpelm

        found["hpelm"] = with_hpelm
    except ImportError:
        pass
    return found


def fit_table() -> Table:
    rows, ratios = [], []
    for name, n_hidden in SHAPES.items():
        data = problem(name)
        contenders: dict[str, Any] = fitters(data, n_hidden)
        layer = ELMRegressor(n_hidden, **PAPERS_ELM).fit(data.X, data.y)._layer
        H = np.ascontiguousarray(layer.outputs(data.X))
        contenders["floor"] = lambda H=H: H.T @ H
        contenders["sweep"] = lambda d=data, layer=layer: width_sweep(layer, d.X, d.y, (d.X_test, d.y_test))
        seconds = race(contenders)
        ratios.append([value / seconds["elmlab"] for value in seconds.values()])
        row: list[Cell | str] = [f"{name} {len(data.y)} x {n_hidden}"]
        rows.append(row + [number(1e3 * value, ".3g") for value in seconds.values()])
    rows.append(["over elmlab", *(number(geometric_mean(list(r)), ".2f") for r in zip(*ratios, strict=True))])
    return Table("fit", "One fit", "Milliseconds.", ["Problem", *seconds], rows)


def swarm_table() -> Table:
    data = problem("boston")
    X = data.X / np.abs(data.X).max(axis=0)
    layers = np.random.default_rng(0).uniform(-1, 1, (50, 20, X.shape[1] + 1))

    def batched() -> np.ndarray:
        coefs, loo = population.fit(layers)
        return np.column_stack([loo, np.linalg.norm(coefs, axis=1)])

    def one_by_one() -> np.ndarray:
        objectives = []
        for nodes in layers:
            Q, R = np.linalg.qr(expit(X @ nodes[:, :-1].T + nodes[:, -1]))
            c = Q.T @ data.y
            residuals = (data.y - Q @ c) / (1 - np.einsum("ij,ij->i", Q, Q))
            objectives.append((np.mean(residuals**2), np.linalg.norm(solve_triangular(R, c, check_finite=False))))
        return np.array(objectives)

    population = Population(X, data.y)
    contenders = {"elmlab, a generation at once": batched, "NumPy QR, a particle at a time": one_by_one}
    seconds = race(contenders)
    rows: list[list[Cell | str]] = [
        [
            name,
            number(1e6 * spent / len(layers), ".3g"),
            number(spent / min(seconds.values()), ".1f"),
            number(contenders[name]()[:, 0].mean(), ".8f"),
        ]
        for name, spent in seconds.items()
    ]
    caption = f"One particle's two objectives at {len(X)} rows x 20 nodes."
    return Table("swarm", "The swarm", caption, ["", "Microseconds", "Ratio", "Mean LOO error"], rows)
