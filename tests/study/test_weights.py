"""A data set's `weight` reaches the fit, the tuning and every metric, each checked against scikit-learn."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression

from elmlab.common.errors import InputError
from elmlab.evaluation.metrics import built_in

from jobs import planned, run_study

pytestmark = pytest.mark.usefixtures("in_tmp_path")
LINE = {"estimator": "sklearn.linear_model.LinearRegression"}


def table(seed):
    """The heavy rows rise with x, and the many light ones fall."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=200)
    is_heavy = np.arange(200) % 4 == 0
    y = 20 + np.where(is_heavy, x, -x) + 0.1 * rng.normal(size=200)
    return pd.DataFrame({"x": x, "w": np.where(is_heavy, 50, 1) * rng.uniform(0.5, 1, 200), "y": y})


def config(method, train=None, **study):
    (table(0) if train is None else train).to_csv("train.csv", index=False)
    table(1).to_csv("test.csv", index=False)
    return {
        "datasets": {"t": {"path": "train.csv", "test_path": "test.csv", "target": "y", "weight": "w"}},
        "methods": {"m": method},
        "studies": {"mine": {"datasets": ["t"], "methods": ["m"], "split": "given", "repetitions": 1} | study},
    }


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("rmse", metrics.root_mean_squared_error),
        ("mae", metrics.mean_absolute_error),
        ("r2", metrics.r2_score),
        ("mape", metrics.mean_absolute_percentage_error),
        ("poisson_deviance", metrics.mean_poisson_deviance),
        ("pinball", metrics.mean_pinball_loss),
        ("pinball_0.9", partial(metrics.mean_pinball_loss, alpha=0.9)),
        ("accuracy", metrics.accuracy_score),
        ("error_rate", metrics.zero_one_loss),
        ("balanced_accuracy", metrics.balanced_accuracy_score),
        ("f1_macro", partial(metrics.f1_score, average="macro")),
        ("log_loss", metrics.log_loss),
        ("roc_auc", partial(metrics.roc_auc_score, multi_class="ovr")),
    ],
)
def test_each_metric_is_scikit_learn_s(name, theirs):
    rng = np.random.default_rng(0)
    metric = built_in(name)
    y, predictions = rng.integers(3, size=(2, 100)) if metric.takes else rng.lognormal(size=(2, 100))
    if name in ("log_loss", "roc_auc"):
        predictions = rng.dirichlet(np.ones(3), 100)
    for weights in (None, rng.lognormal(size=100)):
        assert metric.score(y, predictions, weights) == pytest.approx(theirs(y, predictions, sample_weight=weights))


@pytest.mark.parametrize(
    "method", [LINE, {"estimator": "sklearn.pipeline.Pipeline", "arguments": {"steps": [["line", LINE]]}}], ids=str
)
def test_a_run_is_a_weighted_fit_with_weighted_metrics(method):
    run = run_study(config(method, metrics=["rmse", "pinball_0.9", "sklearn.metrics.median_absolute_error"])).iloc[0]
    train = table(0)
    test = table(1)
    predictions = LinearRegression().fit(train[["x"]], train["y"], train["w"]).predict(test[["x"]])
    for column, function in [
        ("rmse_test", metrics.root_mean_squared_error),
        ("pinball_0.9_test", partial(metrics.mean_pinball_loss, alpha=0.9)),
        ("median_absolute_error_test", metrics.median_absolute_error),
    ]:
        assert run[column] == pytest.approx(function(test["y"], predictions, sample_weight=test["w"]))


def test_tuning_goes_by_the_weighted_error():
    # Unweighted, the targets' mean is 1, and weighted it is about 3.8.
    rows = table(0).assign(y=lambda frame: 4.0 * (frame["w"] > 1) + 0.01 * frame["x"])
    constant = {"estimator": "sklearn.dummy.DummyRegressor", "arguments": {"strategy": "constant"}}
    run_study(config(constant | {"tune": {"constant": [1, 4]}}, rows, scaling="none"))
    assert pd.read_csv("results/mine/details/tuned.csv")["value"].tolist() == [4]


@pytest.mark.parametrize("name", ["elm", "regularized_committee", "kernel_elm", "auto_elm", "ridge", "svr"])
def test_the_packaged_methods_follow_the_heavy_rows(name):
    test = table(1)
    of_the_heavy_rows = metrics.root_mean_squared_error(test["y"], 20 + test["x"], sample_weight=test["w"])
    assert run_study(config({"estimator": name}))["rmse_test"].item() < 1.35 * of_the_heavy_rows


@pytest.mark.parametrize(
    ("method", "study", "cause"),
    [
        ({"estimator": "sklearn.neighbors.KNeighborsRegressor"}, {}, "takes no row weights"),
        ({"estimator": "op_elm"}, {}, "takes no row weights"),
        (LINE, {"metrics": ["sklearn.metrics.max_error"]}, "max_error takes no sample_weight"),
    ],
)
def test_what_takes_no_weights_is_refused_before_any_job(method, study, cause):
    with pytest.raises(InputError, match=cause):
        planned(config(method, **study), "mine")


@pytest.mark.parametrize(
    ("value", "cause"), [(-1, "negative in these rows of data: 8"), (None, "missing in these rows of data: 8")]
)
def test_a_bad_weight_is_refused_by_row(value, cause):
    rows = table(0)
    rows.loc[7, "w"] = value
    with pytest.raises(InputError, match=cause):
        run_study(config(LINE, rows))
