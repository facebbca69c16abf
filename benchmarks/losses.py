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

_LEAST_SKEW, _MOST_ROWS = 1.5, 3000
_LOSSES = {"MAE": 0.5, "Quantile:alpha=0.9": 0.9, "Poisson": None}  # CatBoost's names, and the quantiles


def _skewed_tables() -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    for name in load_config().settings.studies["wide"].datasets:
        dataset = real_table(name)
        if skew(y := dataset.target_values) > _LEAST_SKEW and y.min() >= 0:
            rows = np.random.default_rng(1).permutation(len(y))[:_MOST_ROWS]
            yield name, dataset.table.select(dataset.inputs).take(rows).to_frame(), y[rows]


def _seconds_to_fit(model: AutoELMRegressor, X: pd.DataFrame, y: np.ndarray) -> float:
    started = time.process_time()
    model.fit(X, y)
    return time.process_time() - started


def losses_table() -> ReportTable:
    from catboost import CatBoostRegressor

    AutoELMRegressor()._warm_up()
    figures = {}
    for name, X, y in _skewed_tables():
        n, typed = 2 * len(y) // 3, NativeCatBoost()._table(X)
        text = [column for column in typed if typed[column].dtype == object]
        plain, ratios, seconds = _seconds_to_fit(AutoELMRegressor(random_state=0), X[:n], y[:n]), [], []
        for loss, quantile in _LOSSES.items():
            ours = AutoELMRegressor(loss="quantile" if quantile else "poisson", quantile=quantile, random_state=0)
            seconds.append(_seconds_to_fit(ours, X[:n], y[:n]))
            unit = 1 if quantile else y[:n].mean()  # CatBoost starts from a rate of 1, and diverges far from it.
            settings = {"cat_features": text, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
            theirs = CatBoostRegressor(loss_function=loss, **settings).fit(typed[:n], y[:n] / unit)
            both = ours.predict(X[n:]), unit * theirs.predict(typed[n:])
            errors = [
                mean_pinball_loss(y[n:], p, alpha=quantile) if quantile else mean_poisson_deviance(y[n:], p)
                for p in both
            ]
            ratios.append(errors[0] / errors[1])
            if quantile == 0.9:
                below = np.mean(y[n:] <= both[0])
        figures[name] = [*ratios, below, both[0].sum() / y[n:].sum(), max(seconds) / plain]
    figures["Median"] = np.median(list(figures.values()), axis=0)
    forms = [".2f", ".2f", ".2f", ".1%", ".2f", ".2f"]
    rows: list[list[Cell | str]] = [[name, *map(number, own, forms)] for name, own in figures.items()]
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
