import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from elmlab import ELMRegressor

from reference import brute_force_loo, friedman, hidden_of, least_squares, rmse, sinc

PAPER = {"ridge": 0, "fit_intercept": False, "standardize": False, "random_state": 0}
pytestmark = pytest.mark.filterwarnings("ignore:.*interpolates")


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu", "rbf"])
@pytest.mark.parametrize("n_hidden", [5, 140, 400])
def test_papers_elm_is_lstsq(activation, n_hidden):
    X, y = friedman(1200)
    X_new, _ = friedman(200, 1)
    model = ELMRegressor(n_hidden, activation=activation, **PAPER).fit(X, y)
    expected = hidden_of(model, X_new) @ least_squares(hidden_of(model, X), y)[0]
    assert_allclose(model.predict(X_new), expected, atol=1e-6 * y.std())


@pytest.mark.parametrize("n_hidden", range(8, 70, 4))
def test_accuracy_holds_as_the_condition_passes_every_solver(n_hidden):
    X = np.random.default_rng(0).normal(size=(3000, 2))
    y = np.sin(2 * X[:, 0]) * X[:, 1]
    model = ELMRegressor(n_hidden, **PAPER).fit(X, y)
    H = hidden_of(model, X)
    assert_allclose(model.predict(X), H @ least_squares(H, y)[0], atol=1e-6)


@pytest.mark.parametrize("n_hidden", [39, 40, 41, 200])
def test_around_interpolation_ridge_zero_is_minimum_norm_and_warns(n_hidden):
    X, y = friedman(40)
    with pytest.warns(UserWarning, match="interpolates"):
        model = ELMRegressor(n_hidden, **PAPER).fit(X, y)
    assert_allclose(model.coef_, np.linalg.pinv(hidden_of(model, X)) @ y, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("n_hidden", [99, 100, 101])
def test_around_interpolation_the_defaults_stay_accurate(n_hidden):
    X, y = friedman(100, noise=1)
    X_new, y_new = friedman(500, 1)
    assert ELMRegressor(n_hidden, random_state=0).fit(X, y).score(X_new, y_new) > 0.75


@pytest.mark.parametrize("repeated", ["columns", "rows"])
def test_singular_problems_get_the_minimum_norm(repeated):
    X, y = sinc(2000)
    if repeated == "columns":
        X = np.repeat(X / 3, 3, axis=1)
    else:
        X = np.tile(friedman(12)[0], (50, 1))
        y = y[:600]
    model = ELMRegressor(60, **PAPER).fit(X, y)
    H = hidden_of(model, X)
    coef = least_squares(H, y)[0]
    assert np.linalg.matrix_rank(H) < 40
    assert np.linalg.norm(model.coef_ - coef) < 1e-2 * np.linalg.norm(coef)
    assert_allclose(model.predict(X), H @ coef, atol=1e-3)


@pytest.mark.parametrize("arguments", [{"n_hidden": 20, **PAPER}, {}])
def test_sinc_is_fitted(arguments):
    models = (ELMRegressor(**arguments | {"random_state": seed}).fit(*sinc(5000, seed)) for seed in range(5))
    X_new, curve = sinc(5000, 99, noise=0)
    assert np.mean([rmse(model.predict(X_new), curve) for model in models]) < 0.015


@pytest.mark.parametrize(("n_rows", "ridge"), [(300, 0.3), (300, 1e-6), (30, 0.3)])
@pytest.mark.parametrize("intercept", [True, False])
def test_fixed_ridge_is_scikit_learns(n_rows, ridge, intercept):
    X, y = friedman(n_rows)
    weights = np.random.default_rng(0).uniform(0, 3, n_rows)
    model = ELMRegressor(50, ridge=ridge, fit_intercept=intercept, standardize=False, random_state=0)
    model.fit(X, y, weights)
    expected = Ridge(ridge, fit_intercept=intercept, solver="svd").fit(hidden_of(model, X), y, weights)
    assert_allclose(model.coef_, expected.coef_, rtol=1e-5, atol=1e-6)
    assert model.intercept_ == pytest.approx(expected.intercept_, rel=1e-5)


@given(
    extra_nodes=st.sampled_from([-20, -10, -3, -2, -1, 0, 1, 30]),
    ridge=st.sampled_from([0, 1e-14, 1e-10, 1e-5, 1.0, "loo"]),
    intercept=st.booleans(),
    seed=st.integers(0, 999),
)
def test_loo_residuals_match_brute_force_or_are_flagged(extra_nodes, ridge, intercept, seed):
    X, y = friedman(25, seed)
    model = ELMRegressor(
        25 + extra_nodes, ridge=ridge, fit_intercept=intercept, standardize=False, compute_loo=True, random_state=seed
    ).fit(X, y)
    defined = np.isfinite(model.loo_residuals_)
    assert defined.all() or (model.ridge_ < 1e-9 and extra_nodes >= -2)
    expected = brute_force_loo(hidden_of(model, X), y, model.ridge_, intercept)
    assert_allclose(model.loo_residuals_[defined], expected[defined], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("n_hidden", [20, 80])
def test_loo_ridge_is_the_best_by_brute_force(n_hidden):
    X, y = friedman(50, noise=2)
    model = ELMRegressor(n_hidden, random_state=0).fit(X, y)
    errors = [
        rmse(brute_force_loo(hidden_of(model, X), y, r, True), 0) for r in [model.ridge_, *np.logspace(-8, 3, 23)]
    ]
    assert errors[0] <= 1.01 * min(errors)


def test_units_offsets_and_constant_columns_change_nothing():
    X, y = friedman(300)
    X_new, _ = friedman(50, 1)
    scale = np.logspace(-4, 6, 6)

    def predictions(X, y, X_new, constant):
        X, X_new = (np.c_[rows, np.full(len(rows), constant)] for rows in (X, X_new))
        return ELMRegressor(random_state=0).fit(X, y).predict(X_new)

    messy = predictions((X + 50) * scale, y + 1000, (X_new + 50) * scale, 2024.1)
    assert_allclose(messy - 1000, predictions(X, y, X_new, 0), atol=1e-6)


def test_int_float32_and_float64_agree():
    X, y = (np.round(values * 10) for values in friedman(200))

    def predictions(dtype):
        return ELMRegressor(random_state=0).fit(X.astype(dtype), y.astype(dtype)).predict(X.astype(dtype))

    expected = predictions(np.float64)
    assert_array_equal(predictions(np.float32), expected)
    assert_array_equal(predictions(np.int32), expected)


@pytest.mark.parametrize("ridge", [0, 0.1, "loo"])
def test_a_weight_counts_copies_of_a_row(ridge):
    X, y = friedman(120)
    counts = np.random.default_rng(0).integers(0, 3, 120)
    weighted, repeated = (ELMRegressor(30, ridge=ridge, compute_loo=True, random_state=0) for _ in range(2))
    weighted.fit(X, y, counts)
    repeated.fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.predict(X), repeated.predict(X), atol=1e-7)
    H = hidden_of(weighted, X)
    for i in range(10):
        others = np.arange(120).repeat(counts * (np.arange(120) != i))
        coef, intercept = least_squares(H[others], y[others], weighted.ridge_, intercept=True)
        assert weighted.loo_residuals_[i] == pytest.approx(y[i] - H[i] @ coef - intercept, abs=1e-6)
    expected = brute_force_loo(H.repeat(counts, axis=0), y.repeat(counts), repeated.ridge_, intercept=True)
    assert_allclose(repeated.loo_residuals_, expected, atol=1e-6)


def test_repeated_rows_do_not_fool_the_choice_of_ridge():
    X, y = friedman(80, noise=2)
    once, twice = (ELMRegressor(random_state=0).fit(X.repeat(n, axis=0), y.repeat(n)) for n in (1, 2))
    assert rmse(twice.predict(X), once.predict(X)) < 0.1 * y.std()
    assert twice.ridge_ == pytest.approx(2 * once.ridge_)


def test_outputs_are_fitted_independently():
    X, y = friedman(150)
    Y = np.c_[y, 1e4 * np.random.default_rng(5).normal(size=150)]
    together = ELMRegressor(random_state=0, compute_loo=True).fit(X, Y)
    for k in range(2):
        alone = ELMRegressor(random_state=0, compute_loo=True).fit(X, Y[:, k])
        assert_allclose(together.predict(X)[:, k], alone.predict(X), rtol=1e-6)
        assert_allclose(together.loo_residuals_[:, k], alone.loo_residuals_, rtol=1e-5)


def test_reordered_columns_are_refused():
    X, y = friedman(50)
    frame = pd.DataFrame(X, columns=list("abcdef"))
    with pytest.raises(ValueError, match="same order"):
        ELMRegressor().fit(frame, y).predict(frame[list("bacdef")])


@pytest.mark.parametrize(
    ("name", "value"), [("n_hidden", 0), ("n_hidden", 2.5), ("activation", "sigmod"), ("ridge", -1), ("ridge", "auto")]
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        ELMRegressor(**{name: value}).fit(*friedman(20))
