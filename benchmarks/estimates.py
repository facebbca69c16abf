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
_KNOWN = 2 / 3  # of the rows, which the command gets


def _rows(name: str) -> tuple[pd.DataFrame, str]:
    dataset = real_table(name)
    frame = dataset.table.select([*dataset.inputs, dataset.target]).to_frame()
    frame = frame.sample(frac=1, random_state=0)[:_MOST_ROWS]
    return frame.assign(noise=np.random.default_rng(0).normal(size=len(frame))), dataset.target


def _measured(frame: pd.DataFrame, target: str, is_known: np.ndarray, *options: str) -> list[Cell | str]:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "known.parquet")
        path = Path(folder, "model.elm")
        frame[is_known].to_parquet(table, index=False)
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
            if main(["fit", str(table), "--target", target, "--model", str(path), "--cores", "1", *options]):
                raise RuntimeError(errors.getvalue())
        model = elmlab.load(path)

    [estimate] = model.card_.estimates
    printed = estimate.scores[0]
    held_back = frame[~is_known]
    true = rmse(held_back[target].to_numpy(), model.predict(held_back))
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
        yield [name, "whole groups", "--group", *_measured(frame, target, is_known, "--group", "group")]
        yield [name, "whole groups", "", *_measured(frame, target, is_known, "--drop", "group")]
    for name, time in ORDERED.items():
        frame, target = _rows(name)
        is_known = frame[time] <= frame[time].quantile(_KNOWN)
        yield [name, "the latest", "--order-by", *_measured(frame, target, is_known, "--order-by", time)]
        yield [name, "the latest", "", *_measured(frame, target, is_known, "--drop", time)]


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
