"""A new metric or kind of split is one definition and one entry, as docs/development.md says."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import r2_score

from elmlab.study.metrics import METRICS, Metric
from elmlab.study.splits import SPLIT_KINDS, Split, SplitKind
from elmlab.study.tasks import Regression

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


def test_a_metric_of_which_more_is_better(monkeypatch):
    monkeypatch.setitem(METRICS, "r2", Metric("r2", "R2", r2_score, higher_is_better=True, has_target_unit=False))
    monkeypatch.setattr(Regression, "metric_names", ("r2", "rmse"))
    runs = run_study({"studies": {"mine": STUDY}}, analyse=True).set_index(["dataset", "method", "repetition"])
    saved = pd.read_csv("results/mine/details/predictions.csv").groupby(runs.index.names)
    assert_allclose(runs["r2_test"], saved.apply(lambda rows: r2_score(rows["target"], rows["prediction"])))
    assert runs["r2_train"].between(0, 1).all() and (runs["r2_of_mean"] <= 0).all()
    ranks = runs["r2_test"].groupby(["dataset", "method"]).mean().unstack().rank(axis=1, ascending=False).mean()
    assert table("ranks_resampled").set_index("Method")["Mean rank"].to_dict() == ranks.to_dict()
    assert ranks["regularized_committee"] < ranks["ridge"]
    assert "regularized_committee has the highest test R2" in Path("results/report.html").read_text()


def test_a_kind_of_split(monkeypatch):
    class Stripes(SplitKind):
        def split(self, dataset, seed_names, repetition):
            is_test = np.arange(len(dataset.table)) % 3 == repetition
            return Split(np.flatnonzero(~is_test), np.flatnonzero(is_test))

        def overlap(self, n_train, n_test):
            return 2.0

    monkeypatch.setitem(SPLIT_KINDS, "stripes", Stripes("stripes", "stripes", True, "A note on stripes."))
    runs = run_study({"studies": {"mine": STUDY | {"split": "stripes"}}}, analyse=True)
    saved = pd.read_csv("results/mine/details/predictions.csv")
    assert ((saved["row"] - 1) % 3 == saved["repetition"]).all()
    errors = runs.query("dataset == 'sinc' and method == 'ridge'")["rmse_test"]
    half_width = stats.t.ppf(0.975, 2) * np.sqrt((1 / 3 + 2) * errors.var())
    assert table("errors_stripes")["High"][0] == pytest.approx(errors.mean() + half_width)
    assert "A note on stripes." in Path("results/report.html").read_text()
