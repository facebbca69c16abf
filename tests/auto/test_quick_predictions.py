"""Each shortcut of a prediction, against the plain path or a brute-force formula."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from elmlab import AutoELMClassifier, AutoELMRegressor, ELMRegressor
from elmlab.auto.boosting import BoostedTrees
from elmlab.auto.inputs import _day_of_year
from elmlab.auto.kernel import prepared
from elmlab.auto.kernel.functions import Points
from elmlab.auto.prepared import sum_trees
from elmlab.auto.recipe import Recipe
from elmlab.core import shortcuts

from awkward import KINDS, awkward_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def random_points(rng, n_features, lengths, n_rows):
    codes = rng.integers(lengths.shape[1], size=(len(lengths), n_rows), dtype=np.int32)
    coordinates = rng.standard_t(2, (n_features, n_rows)) * 10 ** rng.uniform(-2, 0)
    return Points(coordinates.astype(np.float32), codes, np.take_along_axis(lengths, codes, axis=1))


def dense_distances(rows, centres, metric):
    differ = rows.codes[:, :, None] != centres.codes[:, None]
    of_text = ((rows.level_lengths[:, :, None] + centres.level_lengths[:, None].astype(float)) * differ).sum(axis=0)
    return cdist(rows.coordinates.T, centres.coordinates.T, metric) + of_text


@pytest.mark.parametrize("seed", range(30))
def test_the_quick_and_the_plain_expert_follow_the_formula(seed):
    rng = np.random.default_rng(seed)
    n_features, n_text, n_centres, n_targets = rng.integers([1, 0, 1, 1], [12, 4, 70, 5])
    lengths = rng.exponential(0.2, (2, n_text, 5)).astype(np.float32)
    # The same seed gives both kernels the same codes.
    centres = [random_points(np.random.default_rng(seed), n_features, of_kernel, n_centres) for of_kernel in lengths]
    rows = [random_points(np.random.default_rng([seed, 1]), n_features, of_kernel, 60) for of_kernel in lengths]
    coef = rng.normal(size=(n_targets, n_centres)).astype(np.float32)
    visitors = rng.permutation(60)[: 1 + 2 * seed]
    r = dense_distances(rows[0], centres[0], "cityblock")
    s = dense_distances(rows[1], centres[1], "sqeuclidean") ** 0.5
    expected = ((0.5 * np.exp(-r) + 3 * (1 + s) * np.exp(-s)) @ coef.T)[visitors]
    for kind in (prepared.PlainExpert, shortcuts.QuickExpert):
        assert_allclose(kind(*centres, coef, (0.5, 3.0)).predict(*rows, visitors), expected, atol=1e-5)


def fitted(estimator_class, kind):
    X, y, _ = awkward_table(kind, seed=0, n_rows=500)
    X = pd.DataFrame(X).add_prefix("x").assign(level=np.random.default_rng(0).choice(list("abcde"), len(X)))
    model = estimator_class(effort=0.05, random_state=0)
    model._recipe = Recipe(leaf_rows=100)
    return model.fit(X[:400], (y > 0 if estimator_class is AutoELMClassifier else y)[:400]), X


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_predicts_alike_without_its_shortcuts(kind, monkeypatch):
    model, X = fitted(AutoELMRegressor, kind)
    quick = model.predict(X)
    monkeypatch.setattr(prepared, "MOST_VALUES_KEPT", 0)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), quick)
    monkeypatch.setattr(shortcuts, "QuickExpert", None)
    errors = np.abs(pickle.loads(pickle.dumps(model)).predict(X) - quick)
    assert 0 < np.quantile(errors, 0.98) < 3e-4 * quick.std()  # The plain path is in single precision.


@pytest.mark.parametrize("estimator_class", [AutoELMRegressor, AutoELMClassifier])
def test_a_prediction_depends_on_neither_its_batch_nor_the_threads(estimator_class):
    model, X = fitted(estimator_class, "no noise")
    predict = getattr(model, "predict_proba", model.predict)
    together = predict(X)
    assert_allclose(np.concatenate([predict(X[row : row + 1]) for row in range(50)]), together[:50], atol=1e-13)
    model.set_params(n_jobs=2)
    assert_allclose(predict(X), together, atol=1e-13)


def test_predicting_adds_nothing_to_a_pickle_and_a_new_fit_replaces_what_was_prepared():
    model, X = fitted(AutoELMRegressor, "outlier")
    stored = pickle.dumps(model)
    first = model.predict(X)
    assert len(pickle.dumps(model)) == len(stored)
    assert_allclose(model.fit(X, -first).predict(X), -first, atol=0.5 * first.std())


@pytest.mark.parametrize("n_rows", [1, 255, 700])
def test_the_trees_sum_their_leaves(n_rows):
    rng = np.random.default_rng(n_rows)
    values = rng.integers(5, size=(n_rows, 4)).astype(np.float32)
    features = rng.integers(4, size=(9, 3), dtype=np.int32)
    thresholds = rng.integers(5, size=(9, 3)).astype(np.float32)
    coef = rng.normal(size=(9, 8)).astype(np.float32)
    trees = BoostedTrees(features, thresholds, coef)
    leaves = (values[:, features] > thresholds) @ [1, 2, 4]
    assert_allclose(sum_trees(trees, values), coef[np.arange(9), leaves].sum(axis=1, dtype=float), rtol=1e-12)
    for damage in ({"features": features + 4}, {"features": features - 4}, {"leaf_values": coef[:, :4]}):
        with pytest.raises(IndexError, match="do not fit"):
            sum_trees(replace(trees, **damage), values)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu", "rbf"])
@pytest.mark.parametrize("kind", KINDS)
def test_an_elm_predicts_a_few_rows_as_it_does_many(kind, activation):
    X, y, _ = awkward_table(kind, seed=1, n_rows=800)
    model = ELMRegressor(50, activation=activation, random_state=0).fit(X, np.column_stack([y, y**2]))
    expected = model.hidden_outputs(X[:7]) @ model.coef_ + model.intercept_
    for found in (model.predict(X)[:7], model.predict(X[:7]), model.predict(np.asfortranarray(X[:7]))):
        assert_allclose(found, expected, rtol=1e-7, atol=1e-7)


def test_the_day_of_the_year_is_the_calendars():
    dates = np.arange("1590-01-01", "2410-01-01", dtype="datetime64[D]")
    assert_array_equal(_day_of_year(dates.astype(float)), (dates - dates.astype("datetime64[Y]")).astype(int) + 1)
