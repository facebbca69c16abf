"""Conditions spoil or thin the training rows alone, and alike for every method."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from elmlab.analysis.summary import Summary
from elmlab.common.errors import InputError
from elmlab.data.preparation import InputForm
from elmlab.study.samples import Sampler

from jobs import planned, run_study, table_rows

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def config(conditions, source=None, **study):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"a": rng.normal(size=300), "b": 50 * rng.normal(size=300), "town": rng.choice([*"xyz"], 300)})
    rows["shop"] = rng.integers(40, size=300)
    rows["day"] = rng.integers(100, size=300)
    rows["y"] = 10 + 2 * rows["a"] + 0.3 * rng.normal(size=300)
    rows["kind"] = rng.choice(["rare", "some", "most"], 300, p=[0.03, 0.27, 0.7])
    rows.to_csv("t.csv", index=False)
    source = {"path": "t.csv", "target": "y"} | (source or {})
    return {
        "datasets": {"t": source | {"drop": [c for c in ("shop", "day", "y", "kind") if c not in source.values()]}},
        "methods": {
            "line": {
                "estimator": "sklearn.linear_model.LinearRegression",
                "classifier": {"estimator": "sklearn.linear_model.LogisticRegression"},
            }
        },
        "studies": {
            "mine": {"datasets": ["t"], "methods": ["line"], "repetitions": 4, "conditions": conditions} | study
        },
    }


def samples(conditions, source=None, form=InputForm.DATA_FRAME, **study):
    """Run 1 without a condition, and then at each level."""
    plan = planned(config(conditions, source, **study), "mine").plans["mine"]
    protocols = [plan.study.protocol("t", "resampled", condition) for condition in [None, *plan.study.conditions]]
    return [Sampler(plan.tables["t"].cache.read(), protocol, form).sample(1) for protocol in protocols]


@pytest.mark.parametrize(("name", "target"), [("outliers", "y"), ("label_noise", "kind")])
def test_that_share_of_targets_is_wrong_and_a_lower_level_is_part_of_a_higher(name, target):
    clean, *levels = samples({name: [0, 0.1, 0.3]}, {"target": target})
    none, few, many = (sample.train.y - clean.train.y for sample in levels)
    assert [np.count_nonzero(shifts) for shifts in (none, few, many)] == [0, 20, 60]
    assert_array_equal(many[few != 0], few[few != 0])
    if name == "outliers":
        assert_allclose(np.abs(many[many != 0]) / clean.train.y.std(), 7.5, atol=2.5)
    for sample in levels:
        assert_array_equal(sample.test.y, clean.test.y)
        assert sample.test.X.equals(clean.test.X) and sample.train.X.equals(clean.train.X)


def test_input_noise_is_in_each_inputs_standard_deviations_and_leaves_text_and_test_rows():
    clean, noisy = samples({"input_noise": [0.5]})
    numbers = clean.train.X[["a", "b"]]
    assert_allclose((noisy.train.X[["a", "b"]] - numbers).std() / numbers.std(), 0.5, rtol=0.15)
    assert noisy.train.X["town"].equals(clean.train.X["town"]) and noisy.test.X.equals(clean.test.X)


@pytest.mark.parametrize("conditions", [{"outliers": [0.2]}, {"input_noise": [2]}, {"train_share": [0.2]}])
def test_every_form_has_the_same_rows_and_the_scaling_sees_only_those(conditions):
    clean, scaled = samples(conditions, form=InputForm.SCALED_MATRIX)
    _, frame = samples(conditions)
    assert_allclose(scaled.train.X[:, 0], stats.zscore(frame.train.X["a"]))
    assert_allclose(scaled.train.y, stats.zscore(frame.train.y))
    assert_allclose(scaled.units.of_target(scaled.test.y), clean.test.target)


def test_scaled_errors_keep_one_unit_across_the_levels():
    plain, scaled = (run_study(config({"outliers": [0, 0.3]}, error_units=units)) for units in ("target", "scaled"))
    for column in (scaled["rmse_test"], scaled["rmse_test_per_range"]):
        assert_allclose(*(plain["rmse_test"] / column).to_numpy().reshape(2, -1))


@pytest.mark.parametrize("source", [{}, {"group": "shop"}, {"order_by": "day"}, {"target": "kind"}])
def test_smaller_shares_are_subsets_and_respect_groups_order_and_classes(source):
    clean, whole, half, tenth = samples({"train_share": [0.1, 1, 0.5]}, source)
    assert_array_equal(whole.train.row_numbers, clean.train.row_numbers)
    assert set(tenth.train.row_numbers) < set(half.train.row_numbers) < set(whole.train.row_numbers)
    assert_allclose([len(tenth.train), len(half.train)], np.multiply([0.1, 0.5], len(clean.train)), atol=6)
    assert_array_equal(tenth.test.row_numbers, clean.test.row_numbers)
    table = pd.read_csv("t.csv").set_axis(range(1, 301))
    kept = table.loc[tenth.train.row_numbers]
    left = table.loc[clean.train.row_numbers].drop(kept.index)
    if "group" in source:
        assert not set(kept["shop"]) & set(left["shop"])
    if "order_by" in source:
        assert kept["day"].min() > left["day"].max() and kept["day"].is_monotonic_increasing
    if "target" in source:
        assert_allclose(np.bincount(tenth.train.y), np.bincount(clean.train.y) / 10, atol=1.01)
        assert len(set(tenth.train.y)) == 3


def test_a_users_function_gets_the_files_values_and_may_drop_rows():
    Path("censoring.py").write_text("def above(X, y, level, rng):\n    return X[y < level], y[y < level]\n")
    clean, censored = samples({"censoring.above": [11]})
    assert_array_equal(censored.train.y, clean.train.y[clean.train.y < 11])
    assert censored.train.X.equals(clean.train.X[clean.train.y < 11].reset_index(drop=True))


def test_the_mildest_level_gives_the_plain_study_and_a_new_level_adds_only_its_jobs():
    methods = {"methods": ["line", "elm", "mean_committee"], "n_hidden": 8}
    runs = run_study(config({"outliers": [0, 0.1]}, **methods))
    assert_allclose(runs.query("level == 0")["rmse_test"], run_study(config(None, **methods))["rmse_test"])
    assert set(runs["condition"]) == {"outliers"} and runs.groupby("level")["rmse_test"].mean().diff().iloc[1] > 0.1
    before, after = (
        planned(config({"outliers": levels}, **methods), "mine").jobs for levels in ([0, 0.1], [0.2, 0.1, 0])
    )
    assert before.keys() < after.keys()
    assert {after[path].job.protocol.condition.level for path in after.keys() - before.keys()} == {0.2}


def test_methods_are_tested_within_each_level():
    settings = {"methods": ["line", "huber"], "repetitions": 12}
    study = config(
        {"outliers": [0, 0.2]},
        method_settings={"huber": {"estimator": "sklearn.linear_model.HuberRegressor"}},
        **settings,
    )
    runs = run_study(study, analyse=True)
    summary = Summary.read(Path("results/mine"))
    rows = table_rows(summary, "condition_outliers_resampled")
    assert [(row["Level"].value, row["huber"].mark) for row in rows] == [(0, ""), (0.2, "+")]
    assert_allclose(
        [row["line"].value for row in rows], runs.query("method == 'line'").groupby("level")["rmse_test"].mean()
    )
    assert table_rows(summary, "main_resampled")[0]["line"].value == rows[0]["line"].value
    assert all("with outliers at 0" in figure.title for figure in summary.figures[1:]) and summary.n_runs == 48


def test_classes_get_their_table_and_figures():
    run_study(config({"label_noise": [0, 0.4]}, {"target": "kind"}, methods=["elm", "ridge"], folds=3), analyse=True)
    assert len(table_rows(Summary.read(Path("results/mine")), "condition_label_noise_kfold")) == 2


@pytest.mark.parametrize(
    ("conditions", "changes", "cause"),
    [
        ({"label_noise": [0.1]}, {}, "label_noise: it is for a target of classes"),
        ({"outliers": [0.1]}, {"source": {"target": "kind"}}, "outliers: it is for a target of numbers"),
        ({"outlier": [0.1]}, {}, "did you mean 'outliers'"),
        ({"outliers": [10]}, {}, "level 10 is impossible; it must be at least 0 and at most 1"),
        ({"train_share": [0]}, {}, "must be above 0"),
        ({"train_share": [0.001]}, {}, "leaves 1 of the 200 training rows"),
        ({"input_noise": [1]}, {"source": {"categorical": ["a", "b"]}}, "needs an input of numbers"),
        ({"nowhere.f": [1]}, {}, "cannot import it"),
        ({"faulty.raises": [1]}, {}, "gave no X and y: ZeroDivisionError"),
        ({"faulty.shifts": [0.5]}, {}, "gave 'town' a number that stands for none of its categories"),
        ({"faulty.halves": [1]}, {"source": {"group": "shop"}}, "loses their groups"),
        ({"outliers": [0.1]}, {"width_sweep": 5}, "does not go with `conditions`"),
    ],
)
def test_a_condition_that_does_not_fit_is_refused_before_any_job(conditions, changes, cause):
    Path("faulty.py").write_text(
        "raises = lambda X, y, level, rng: 1 / 0\n"
        "shifts = lambda X, y, level, rng: (X + level, y)\n"
        "halves = lambda X, y, level, rng: (X[::2], y[::2])\n"
    )
    with pytest.raises(InputError, match=cause):
        planned(config(conditions, **changes), "mine")
