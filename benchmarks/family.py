"""A user's init, OP-ELM, the kernel ELM and the ELM classifier, against their rivals."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from fits import SHAPES, hpelm
from harness import PAPERS_ELM, Problem, geometric_mean, problem, race, real_table
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.preprocessing import StandardScaler

from elmlab import ELMClassifier, ELMRegressor, KernelELMRegressor, PrunedELMRegressor
from elmlab.analysis.report_table import Cell, ReportTable, count, number
from elmlab.core.ridge.kernel_ridge import RELATIVE_RIDGES
from elmlab.study.config.loading import load_config

OP_CANDIDATES = 100  # PrunedELMRegressor's default
OP_SPLITS = 10  # over which the error is averaged
KERNEL_ROWS = {"boston": 337, "concrete": 686, "abalone": 1000, "kin8nm": 2000}
LETTER_WIDTHS = (100, 400, 1000)
Rows = list[list[Cell | str]]


def users_init(rng: np.random.Generator, n_inputs: int, n_hidden: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.uniform(-1, 1, (n_inputs, n_hidden)), rng.uniform(-1, 1, n_hidden)


def init_table() -> ReportTable:
    rows: Rows = []
    for name, n_hidden in SHAPES.items():
        data = problem(name)
        models = {
            "built-in": ELMRegressor(n_hidden, **PAPERS_ELM),
            "user's": ELMRegressor(n_hidden, init=users_init, **PAPERS_ELM),
        }
        seconds = race({who: partial(model.fit, data.X, data.y) for who, model in models.items()})
        times = (number(1e3 * spent, ".3g") for spent in seconds.values())
        ratio = number(seconds["user's"] / seconds["built-in"], ".2f")
        rows.append([f"{name} {len(data.y)} x {n_hidden}", *times, ratio])
    header = ["Rows x nodes", "Built in", "A user's", "Ratio"]
    return ReportTable("init", "A user's init", "Milliseconds for one fit of the papers' ELM.", header, rows)


def our_op_elm(data: Problem, seed: int) -> Any:
    return PrunedELMRegressor(OP_CANDIDATES, random_state=seed).fit(data.X, data.y)


def their_op_elm(data: Problem, seed: int) -> Any:
    """With as many units of each kind as ours, drawn in its own way."""
    np.random.seed(seed)  # noqa: NPY002  It draws from the global generator.
    n_inputs = data.X.shape[1]
    n_gaussian = (OP_CANDIDATES - n_inputs) // 2
    model = hpelm.ELM(n_inputs, 1)
    model.add_neurons(n_inputs, "lin")
    model.add_neurons(OP_CANDIDATES - n_inputs - n_gaussian, "sigm")
    model.add_neurons(n_gaussian, "rbf_l2")
    model.train(data.X, data.y, "LOO", "OP", "r")
    return model


def op_elm_table() -> ReportTable:
    rows: Rows = []
    fits = {"elmlab": our_op_elm, "hpelm": their_op_elm}
    speed_ups = []
    error_ratios = []
    failed = []
    for name in load_config().settings.studies["family"].datasets:
        paired = {}
        for seed in range(OP_SPLITS):
            data = problem(name, seed)
            ours = data.rmse(our_op_elm(data, seed).predict(data.X_test))
            with suppress(np.linalg.LinAlgError, AttributeError):  # hpelm's ranking fails on a singular matrix.
                paired[seed] = ours, data.rmse(their_op_elm(data, seed).predict(data.X_test))
        if not paired:
            failed.append(name)
            continue

        seed = min(paired)
        errors = np.mean(list(paired.values()), axis=0)
        seconds = race({who: partial(fit, problem(name, seed), seed) for who, fit in fits.items()}, rounds=3)
        speed_ups.append(seconds["hpelm"] / seconds["elmlab"])
        error_ratios.append(errors[0] / errors[1])

        row: list[Cell | str] = [f"{name} {len(data.y)}"]
        row += [number(1e3 * spent, ".3g") for spent in seconds.values()]
        row.append(number(speed_ups[-1], ".1f"))
        row += [number(error, ".4f") for error in errors]
        row += [number(error_ratios[-1], ".3f"), count(len(paired))]
        rows.append(row)

    speed_up = number(geometric_mean(speed_ups), ".1f")
    error_ratio = number(geometric_mean(error_ratios), ".3f")
    rows.append(["Geometric mean", "", "", speed_up, "", "", error_ratio, ""])
    caption = (
        f"{OP_CANDIDATES} mixed candidates. Milliseconds for one fit, and the mean test RMSE over those of {OP_SPLITS} "
        "splits that hpelm completed."
    )
    if failed:
        caption += f" It completed none of {', '.join(failed)}."
    header = ["Rows", "elmlab", "hpelm", "Speed-up", "RMSE, elmlab", "RMSE, hpelm", "RMSE ratio", "Splits"]
    return ReportTable("op_elm", "OP-ELM", caption, header, rows)


def kernel_table() -> ReportTable:
    rows: Rows = []
    for name, n_rows in KERNEL_ROWS.items():
        data = problem(name)
        X = data.X[:n_rows]
        y = data.y[:n_rows]
        gamma = 0.5 / X.shape[1]
        search = GridSearchCV(
            KernelRidge(kernel="rbf", gamma=gamma), {"alpha": RELATIVE_RIDGES}, cv=5, scoring="neg_mean_squared_error"
        )
        models = {"elmlab": KernelELMRegressor(gamma=gamma, standardize=False), "search": search}
        seconds = race({who: partial(model.fit, X, y) for who, model in models.items()}, rounds=2)
        cells = [
            *(number(spent, ".3g") for spent in seconds.values()),
            number(seconds["search"] / seconds["elmlab"], ".1f"),
        ]
        errors = (number(data.rmse(model.predict(data.X_test)), ".4f") for model in models.values())
        rows.append([f"{name} {n_rows}", *cells, *errors])
    caption = (
        f"Seconds to choose among {len(RELATIVE_RIDGES)} ridges at one gamma, by LOO or by a 5-fold grid search of "
        "scikit-learn's KernelRidge, and the test RMSE."
    )
    header = ["Rows", "elmlab", "Grid search", "Speed-up", "RMSE, elmlab", "RMSE, search"]
    return ReportTable("kernel_ridge", "The kernel ELM's ridge", caption, header, rows)


def classifier_table() -> ReportTable:
    """Both fit the same hidden layer by least squares."""
    dataset = real_table("letter")
    X = StandardScaler().fit_transform(dataset.table.select(dataset.inputs).to_frame())
    y = dataset.table[dataset.target].values.astype(int)
    X, X_test, y, y_test = train_test_split(X, y, test_size=1 / 3, random_state=0)

    rows: Rows = []
    for n_hidden in LETTER_WIDTHS:
        ours = ELMClassifier(n_hidden, calibrate=False, **PAPERS_ELM)
        calibrated = ELMClassifier(n_hidden, calibrate=True, **PAPERS_ELM)
        layer = ours.fit(X, y).regressor_

        def with_hpelm(W: np.ndarray = layer.hidden_weights_, b: np.ndarray = layer.hidden_bias_) -> Any:
            model = hpelm.ELM(X.shape[1], len(dataset.classes))
            model.add_neurons(len(b), "sigm", W=-W, B=-b)  # Its sigmoid is mirrored.
            model.train(X, np.eye(len(dataset.classes))[y], "c")
            return model

        fits = {"elmlab": partial(ours.fit, X, y), "hpelm": with_hpelm, "calibrated": partial(calibrated.fit, X, y)}
        seconds = race(fits, rounds=3)
        times = {who: number(1e3 * spent, ".3g") for who, spent in seconds.items()}
        speed_up = number(seconds["hpelm"] / seconds["elmlab"], ".2f")

        labels = ours.predict(X_test)
        same = number(np.mean(labels == with_hpelm().predict(X_test).argmax(axis=1)), ".2%")
        accuracy = number(np.mean(labels == y_test), ".1%")
        rows.append([count(n_hidden), times["elmlab"], times["hpelm"], speed_up, same, accuracy, times["calibrated"]])
    caption = f"Milliseconds for one fit of {len(y):,} rows of Letter, 26 classes, without calibration unless stated."
    header = ["Nodes", "elmlab", "hpelm", "Speed-up", "Same labels", "Accuracy", "elmlab, calibrated"]
    return ReportTable("classifier", "The ELM classifier", caption, header, rows)


def family_tables() -> Iterator[ReportTable]:
    yield init_table()
    if hpelm:
        yield op_elm_table()
    yield kernel_table()
    if hpelm:
        yield classifier_table()
