"""AutoELM beside CatBoost under each loss, on the skewed tables of the study `wide`."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import real_table
from scipy.stats import skew
from sklearn.metrics import mean_pinball_loss, mean_poisson_deviance

from elmlab import AutoELMRegressor
from elmlab.analysis.report_table import Cell, ReportTable, number
from elmlab.baselines import NativeCatBoost
from elmlab.study.config.loading import load_config

_LEAST_SKEW = 1.5  # On a symmetric target the losses hardly differ.
_MOST_ROWS = 3000  # More would only take longer.
_LOSSES = {"MAE": 0.5, "Quantile:alpha=0.9": 0.9, "Poisson": None}  # CatBoost's names, and the quantiles


def _skewed_tables() -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    for name in load_config().settings.studies["wide"].datasets:
        dataset = real_table(name)
        y = dataset.target_values
        if skew(y) > _LEAST_SKEW and y.min() >= 0:
            rows = np.random.default_rng(1).permutation(len(y))[:_MOST_ROWS]
            yield name, dataset.table.select(dataset.inputs).take(rows).to_frame(), y[rows]


def _seconds_to_fit(model: AutoELMRegressor, X: pd.DataFrame, y: np.ndarray) -> float:
    started = time.process_time()
    model.fit(X, y)
    return time.process_time() - started


def _test_loss(y: np.ndarray, predictions: np.ndarray, quantile: float | None) -> float:
    if quantile:
        return mean_pinball_loss(y, predictions, alpha=quantile)
    return mean_poisson_deviance(y, predictions)


def losses_table() -> ReportTable:
    from catboost import CatBoostRegressor

    AutoELMRegressor()._warm_up()
    figures = {}
    for name, X, y in _skewed_tables():
        n = 2 * len(y) // 3
        typed = NativeCatBoost()._table(X)
        text = [column for column in typed if typed[column].dtype == object]
        plain_seconds = _seconds_to_fit(AutoELMRegressor(random_state=0), X[:n], y[:n])

        ratios = []
        seconds = []
        for loss, quantile in _LOSSES.items():
            ours = AutoELMRegressor(loss="quantile" if quantile else "poisson", quantile=quantile, random_state=0)
            seconds.append(_seconds_to_fit(ours, X[:n], y[:n]))
            unit = 1 if quantile else y[:n].mean()  # CatBoost starts from a rate of 1, and diverges far from it.
            settings = {"cat_features": text, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
            theirs = CatBoostRegressor(loss_function=loss, **settings).fit(typed[:n], y[:n] / unit)

            our_predictions = ours.predict(X[n:])
            their_predictions = unit * theirs.predict(typed[n:])
            ratios.append(_test_loss(y[n:], our_predictions, quantile) / _test_loss(y[n:], their_predictions, quantile))
            if quantile == 0.9:
                share_below = np.mean(y[n:] <= our_predictions)
            elif quantile is None:
                poisson_total = our_predictions.sum() / y[n:].sum()
        figures[name] = [*ratios, share_below, poisson_total, max(seconds) / plain_seconds]

    figures["Median"] = np.median(list(figures.values()), axis=0)
    forms = [".2f", ".2f", ".2f", ".1%", ".2f", ".2f"]
    rows: list[list[Cell | str]] = [[name, *map(number, values, forms)] for name, values in figures.items()]
    caption = (
        f"AutoELM's test loss over that of CatBoost with the same loss, on one split of at most {_MOST_ROWS:,} rows. "
        "For the Poisson loss CatBoost gets the target over its mean. The time is that of the slowest loss, over the "
        "squared error's."
    )
    header = [
        "Table",
        "Absolute error",
        "0.9 quantile",
        "Poisson",
        "Below the quantile",
        "Poisson total / true",
        "Time",
    ]
    return ReportTable("losses", "Losses", caption, header, rows)
