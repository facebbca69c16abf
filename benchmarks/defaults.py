"""The default ELM, which chooses its ridge by leave-one-out error, against other ways to do that."""

from collections.abc import Callable

import numpy as np
from fits import SHAPES, Predictor, hpelm
from harness import PAPERS_ELM, Problem, geometric_mean, problem, race
from scipy.special import expit
from sklearn.linear_model import RidgeCV

from elmlab import ELMRegressor
from elmlab.analysis.report_table import Cell, ReportTable, number

_RIDGES = np.logspace(-5, 5, 31)  # as many, and as far apart, as elmlab tries
_PEERS = ("RidgeCV", "hpelm's LOO")  # They are too slow for more than one round.


def _fitters(data: Problem, n_hidden: int) -> dict[str, Callable[[], Predictor]]:
    ours = ELMRegressor(n_hidden, random_state=0).fit(data.X, data.y)
    W = ours.input_factor_[:, None] * ours.hidden_weights_
    b = ours.hidden_bias_ - ours.input_offset_ @ W

    def with_ridge_cv() -> Predictor:
        model = RidgeCV(_RIDGES).fit(expit(data.X @ W + b), data.y)
        return lambda X: model.predict(expit(X @ W + b))

    def with_hpelm() -> Predictor:
        model = hpelm.ELM(len(W), 1)
        model.add_neurons(n_hidden, "sigm", W=-W, B=-b)  # Its sigmoid is mirrored.
        model.train(data.X, data.y, "r", "LOO")
        return model.predict

    fitters = {
        "ridge=0": lambda: ELMRegressor(n_hidden, ridge=0, random_state=0).fit(data.X, data.y).predict,
        "Default": lambda: ELMRegressor(n_hidden, random_state=0).fit(data.X, data.y).predict,
        "The papers' ELM": lambda: ELMRegressor(n_hidden, **PAPERS_ELM).fit(data.X, data.y).predict,
        "RidgeCV": with_ridge_cv,
    }
    if hpelm:
        fitters["hpelm's LOO"] = with_hpelm
    return fitters


def defaults_table() -> ReportTable:
    rows: list[list[Cell | str]] = []
    ratios = []
    for name, n_hidden in SHAPES.items():
        data = problem(name)
        fitters = _fitters(data, n_hidden)
        ours = {who: fit for who, fit in fitters.items() if who not in _PEERS}
        peers = {who: fit for who, fit in fitters.items() if who in _PEERS}
        seconds = race(ours, rounds=20) | race(peers, rounds=1)
        errors = {who: data.rmse(fit()(data.X_test)) for who, fit in fitters.items()}
        cells = (f"{number(1e3 * spent, '.3g').text} ({errors[who]:.4f})" for who, spent in seconds.items())
        ratios.append([spent / seconds["ridge=0"] for spent in seconds.values()])
        rows.append([f"{name} {len(data.y)} x {n_hidden}", *cells])
    rows.append(["Time over ridge=0", *(f"{geometric_mean(list(column)):.2f}" for column in zip(*ratios, strict=True))])
    caption = "Milliseconds, hidden layer included, and the test RMSE in brackets. The last row is a geometric mean."
    return ReportTable("defaults", "The default ELM", caption, ["Rows x nodes", *fitters], rows)
