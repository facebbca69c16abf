"""A new kind of split is one definition and one entry, as docs/development.md says."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from elmlab.evaluation.splits import SPLIT_KINDS, Split, SplitKind, Variation

from jobs import run_study

pytestmark = pytest.mark.usefixtures("in_tmp_path")
STUDY = {
    "datasets": ["sinc", "friedman1"],
    "methods": ["ridge", "regularized_committee"],
    "n_hidden": "auto",
    "repetitions": 3,
    "save_predictions": True,
}


def table(name):
    return pd.read_csv(f"results/mine/tables/{name}.csv")


def test_a_kind_of_split(monkeypatch):
    class Stripes(SplitKind):
        def variation(self, sizes, is_ordered):
            return Variation.ROWS

        def in_words(self, sizes, is_ordered):
            return "every third row"

        def split(self, dataset, sizes, seed_names, run):
            is_test = np.arange(len(dataset.table)) % 3 == run
            return Split(np.flatnonzero(~is_test), np.flatnonzero(is_test))

        def overlap(self, n_train, n_test):
            return 2.0

    monkeypatch.setitem(SPLIT_KINDS, "stripes", Stripes("stripes", "stripes"))
    runs = run_study({"studies": {"mine": STUDY | {"split": "stripes"}}}, analyse=True)
    saved = pd.read_csv("results/mine/details/predictions.csv")
    assert ((saved["row"] - 1) % 3 == saved["repetition"]).all()
    errors = runs.query("dataset == 'sinc' and method == 'ridge'")["rmse_test"]
    half_width = stats.t.ppf(0.975, 2) * np.sqrt((1 / 3 + 2) * errors.var())
    assert table("errors_stripes")["High"][0] == pytest.approx(errors.mean() + half_width)
    assert "with every third row" in Path("results/report.html").read_text()
