"""The error that `elmlab fit` prints, against the error on rows that it never had."""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import real_table

import elmlab
from elmlab.analysis.report_table import Cell, ReportTable, number
from elmlab.cli import main
from elmlab.evaluation.metrics import rmse

TABLES = (
    "abalone concrete kin8nm delta_elevators california qsar_fish_toxicity moneyball computer_prices cps88wages "
    "cpu_activity grid_stability miami_housing socmob ames"
).split()
GROUPED = {"parkinsons_telemonitoring": ["age", "sex"], "maize_yield": ["env"]}  # Age and sex stand for the patient.
ORDERED = {"computer_prices": "trend", "hotel_rates": "arrival_date_num", "moneyball": "Year", "ames": "Yr.Sold"}
_MOST_ROWS = 9000  # More would only take longer.
_KNOWN = 2 / 3


def _rows(name: str) -> tuple[pd.DataFrame, str]:
    dataset = real_table(name)
    frame = (
        dataset.table.select([*dataset.inputs, dataset.target]).to_frame().sample(frac=1, random_state=0)[:_MOST_ROWS]
    )
    return frame.assign(noise=np.random.default_rng(0).normal(size=len(frame))), dataset.target


def _measured(frame: pd.DataFrame, target: str, is_known: np.ndarray, *options: str) -> list[Cell | str]:
    with tempfile.TemporaryDirectory() as folder:
        table, path = Path(folder, "known.parquet"), Path(folder, "model.elm")
        frame[is_known].to_parquet(table, index=False)
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(errors := io.StringIO()):
            if main(["fit", str(table), "--target", target, "--model", str(path), "--cores", "1", *options]):
                raise RuntimeError(errors.getvalue())
        model = elmlab.load(path)
    [estimate], held_back = model.card_.estimates, frame[~is_known]
    printed, true = estimate.scores[0], rmse(held_back[target].to_numpy(), model.predict(held_back))
    rank = f"{list(estimate.importances).index('noise') + 1} of {len(estimate.importances)}"
    return [
        number(printed.value),
        number(printed.standard_error, ".2g"),
        number(true),
        number(printed.value / true, ".2f"),
        rank,
    ]


def _results() -> Iterator[list[Cell | str]]:
    for name in TABLES:
        frame, target = _rows(name)
        yield [name, "at random", "", *_measured(frame, target, np.arange(len(frame)) < _KNOWN * len(frame))]
    for name, columns in GROUPED.items():
        frame, target = _rows(name)
        frame["group"] = frame.groupby(columns, sort=False).ngroup()
        is_known = frame["group"] < _KNOWN * frame["group"].nunique()
        for options in (["--group", "group"], ["--drop", "group"]):
            yield [
                name,
                "whole groups",
                options[0].replace("--drop", ""),
                *_measured(frame, target, is_known, *options),
            ]
    for name, time in ORDERED.items():
        frame, target = _rows(name)
        is_known = frame[time] <= frame[time].quantile(_KNOWN)
        for options in (["--order-by", time], ["--drop", time]):
            yield [name, "the latest", options[0].replace("--drop", ""), *_measured(frame, target, is_known, *options)]


def estimates_table() -> ReportTable:
    header = [
        "Table",
        "Held back",
        "Option",
        "Printed RMSE",
        "Its standard error",
        "True RMSE",
        "Ratio",
        "Rank of noise",
    ]
    caption = (
        f"AutoELM on at most {_MOST_ROWS:,} rows, of which a third is held back. The last column ranks the importance "
        "of an added input of pure noise; inputs that the model ignores can rank below it."
    )
    return ReportTable("estimates", "The printed error against the true one", caption, header, list(_results()))
