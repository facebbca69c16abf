"""The online ELM gives the exponentially weighted ridge solution, whatever the batches."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import elmlab
from elmlab import ELMClassifier, ELMRegressor

from awkward import KINDS, awkward_table
from reference import friedman, hidden_of

X, y = friedman(400)


def plain_predictions(model, X, y, ridge, weights):
    H = hidden_of(model, X)
    return Ridge(ridge, fit_intercept=model.fit_intercept, solver="svd").fit(H, y, weights).predict(H)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("forgetting", [1, 0.99, 0.7])
def test_any_batches_give_the_weighted_ridge_solution(kind, forgetting):
    for seed in range(6):
        X, y, weights = awkward_table(kind, seed, 200)
        if weights is None:
            weights = np.ones(200)
        ridge = 0.1 if seed % 2 else 1e-5
        model = ELMRegressor(
            30, ridge=ridge, forgetting=forgetting, fit_intercept=seed % 3 > 0, standardize=False, random_state=seed
        )
        first, *later = np.split(np.arange(200), np.unique(np.random.default_rng(seed).integers(1, 200, 60)))
        first_call = model.fit if seed < 3 else model.partial_fit
        first_call(X[first], y[first], weights[first])
        for rows in later:
            model.partial_fit(X[rows], y[rows], weights[rows])
        expected = plain_predictions(model, X, y, ridge, weights * forgetting ** np.arange(199.0, -1, -1))
        assert_allclose(model.predict(X), expected, atol=1e-5 * y.std())


def test_a_long_stream_with_a_quiet_spell_stays_exact():
    X, y = friedman(20_000)
    quiet = slice(5000, 19_000)  # Recursive least squares winds up here, and overflows.
    X[quiet] = X[0]
    y[quiet] = y[0]
    model = ELMRegressor(10, ridge=1e-3, forgetting=0.9, random_state=0).fit(X[:50], y[:50])
    for row in range(50, len(X)):
        model.partial_fit(X[row : row + 1], y[row : row + 1])
    expected = plain_predictions(model, X[-500:], y[-500:], 1e-3, 0.9 ** np.arange(499.0, -1, -1))
    assert_allclose(model.predict(X[-500:]), expected, atol=1e-8)


def test_a_changed_ridge_and_a_saved_model_carry_on(tmp_path):
    model = ELMRegressor(30, ridge=1, random_state=0).partial_fit(X[:100], y[:100]).partial_fit(X[100:200], y[100:200])
    elmlab.save(model, tmp_path / "m.elm")
    for copy, ridge in ((elmlab.load(tmp_path / "m.elm"), 1), (pickle.loads(pickle.dumps(model)), 0.01)):
        copy.set_params(ridge=ridge).partial_fit(X[200:], y[200:])
        assert_allclose(copy.predict(X), plain_predictions(copy, X, y, ridge, None))


def test_the_default_ridge_keeps_up_with_single_rows():
    single, whole = (ELMRegressor(30, random_state=0).partial_fit(X[:20], y[:20]) for _ in range(2))
    first_ridge = single.ridge_
    for row in range(20, 400):
        single.partial_fit(X[[row]], y[[row]])
    assert single.ridge_ == pytest.approx(whole.partial_fit(X[20:], y[20:]).ridge_, rel=0.03)
    assert single.ridge_ != pytest.approx(first_ridge, rel=0.5)


def test_the_classifier_forgets_repeated_rows_by_their_own_age():
    rows = np.tile(X[:20], (10, 1))
    labels = np.tile(X[:20, 0] > 0, 10) ^ (np.arange(200) >= 140)
    model = ELMClassifier(30, ridge=0.1, forgetting=0.95, random_state=0).fit(rows[:180], labels[:180])
    model.partial_fit(rows[180:], labels[180:])
    expected = plain_predictions(model.regressor_, rows, 1.0 * labels, 0.1, 0.95 ** np.arange(199.0, -1, -1))
    assert_allclose(model.decision_function(rows), 2 * expected - 1)
    assert_allclose(model.hidden_outputs(rows), hidden_of(model.regressor_, rows))


@pytest.mark.parametrize("forgetting", [0, 1.1, "none"])
def test_impossible_forgetting_is_named(forgetting):
    with pytest.raises(ValueError, match="forgetting must be"):
        ELMRegressor(forgetting=forgetting).fit(X, y)


@pytest.mark.parametrize(
    "model", [ELMRegressor(), ELMRegressor(direct_links=True), elmlab.PrunedELMRegressor(), elmlab.KernelELMRegressor()]
)
def test_the_hidden_outputs_give_the_predictions(model):
    H = model.fit(X[:200], y[:200]).hidden_outputs(X)
    assert_allclose(H @ model.coef_ + model.intercept_, model.predict(X), atol=1e-6)
