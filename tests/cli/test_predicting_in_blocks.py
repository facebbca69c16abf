"""`elmlab predict` works in blocks of rows, and `elmlab fit` fits its folds side by side."""

import json
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from elmlab import ELMRegressor
from elmlab.cli import main, predicting

pytestmark = pytest.mark.usefixtures("in_tmp_path")
FIT = ["fit", "rows.csv", "--target", "y", "--drop", "id", "--model", "m.elm", "--method", "elm"]
READERS = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": partial(pd.read_excel, engine="calamine")}


@pytest.fixture(autouse=True)
def rows(in_tmp_path):
    x = np.random.default_rng(0).normal(size=100)
    # Only the last id shows that the column is text.
    pd.DataFrame({"id": [*map(str, range(99)), "a7"], "x": x, "y": np.sin(x)}).to_csv("rows.csv", index=False)


@pytest.mark.parametrize("suffix", READERS)
def test_blocks_and_cores_change_nothing(suffix, monkeypatch):
    main([*FIT, "--no-estimate"])
    command = ["predict", "m.elm", "rows.csv", "--keep", "id", "x"]
    assert main([*command, "--out", f"whole.{suffix}", "--cores", "1"]) == 0
    monkeypatch.setattr(predicting, "_BLOCK_ROWS", 7)
    assert main([*command, "--out", f"blocks.{suffix}", "--cores", "2"]) == 0
    assert_frame_equal(*(READERS[suffix](f"{name}.{suffix}") for name in ("whole", "blocks")), rtol=1e-9)


def test_rows_are_printed_as_they_come_and_a_failure_leaves_no_file(monkeypatch, capsys):
    def fails_later(model, table, coverage, numbers=predicting._number_columns):
        if table.row_numbers[0] > 20:
            raise ValueError("no more")
        return numbers(model, table, coverage)

    main([*FIT, "--no-estimate"])
    monkeypatch.setattr(predicting, "_BLOCK_ROWS", 10)
    monkeypatch.setattr(predicting, "_number_columns", fails_later)
    capsys.readouterr()
    assert main(["predict", "m.elm", "rows.csv"]) == 1
    printed = capsys.readouterr()
    assert len(printed.out.splitlines()) == 21 and "rows.csv: no more" in printed.err
    assert main(["predict", "m.elm", "rows.csv", "--out", "out.csv"]) == 1
    assert sorted(path.name for path in Path().iterdir()) == ["m.elm", "rows.csv"]


def test_folds_run_side_by_side_and_give_the_same_estimate(monkeypatch, capsys):
    def estimate(cores):
        assert main([*FIT, "--folds", "4", "--cores", cores]) == 0
        capsys.readouterr()
        main(["inspect", "m.elm", "--json"])
        return json.loads(capsys.readouterr().out, parse_float=lambda text: f"{float(text):.6g}")

    def fit_in_pairs(self, X, y, fit=ELMRegressor.fit, both=threading.Barrier(2, timeout=60)):  # noqa: B008
        if len(X) < 100:
            both.wait()
        return fit(self, X, y)

    alone = estimate("1")
    monkeypatch.setattr(ELMRegressor, "fit", fit_in_pairs)
    assert estimate("2") == alone
