import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.ensemble import HistGradientBoostingRegressor

from elmlab import AutoELMRegressor
from elmlab.core.design import Design
from elmlab.core.loo import lowest_loo
from elmlab.core.radial import RadialLayer
from elmlab.core.spectrum import gram_spectrum
from elmlab.core.stack import _SHRINKAGE, Kind, Recipe, _most_structured_pair, stack_weights

from reference import friedman, rmse


@pytest.mark.parametrize("unit", ["laplace", "manhattan", "matern"])
def test_units_and_penalised_loo_match_brute_force(unit):
    X, y = friedman(40)
    layer = RadialLayer(X[:15] / 3, unit)
    r = cdist(X / 3, layer.centres, "cityblock" if unit == "manhattan" else "euclidean")
    H = np.exp(-r) * (1 + r + r**2 / 3 if unit == "matern" else 1)
    assert_allclose(layer.outputs(X / 3), H, rtol=1e-13)

    design, ridges = Design(layer, X / 3, y[:, None], intercept=True), np.logspace(1, -3, 5)
    ridge, residuals = lowest_loo(design, gram_spectrum(design.gram(), 15, True, H[:15]), ridges)
    A, penalty = np.c_[np.ones(40), H], np.pad(H[:15], (1, 0))

    def left_out(i, ridge):
        rest = np.arange(40) != i
        return y[i] - A[i] @ np.linalg.solve(A[rest].T @ A[rest] + ridge * penalty, A[rest].T @ y[rest])

    expected = np.array([[left_out(i, ridge) for i in range(40)] for ridge in ridges])
    best = (expected**2).sum(axis=1).argmin()
    assert ridge == ridges[best]
    assert_allclose(residuals, expected[best], atol=1e-8)


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    layer, coef, X = RadialLayer(rng.normal(size=(9, 3)), "laplace"), rng.normal(size=9), rng.normal(size=(5, 3))
    slopes = [(layer.outputs(X + h) - layer.outputs(X - h)) @ coef / 2e-6 for h in 1e-6 * np.eye(3)]
    assert_allclose(layer.laplace_gradients(X, coef), np.transpose(slopes), atol=1e-8)


def test_stack_weights_solve_their_constrained_problem():
    rng = np.random.default_rng(0)
    y = rng.normal(size=20_000)
    errors = rng.normal(size=(20_000, 4)) * [1, 2, 1.5, 1]
    errors[:, 3] += 3 * errors[:, 0]
    total = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(lambda w: np.mean((errors @ w) ** 2), np.full(4, 0.25), bounds=[(0, 1)] * 4, constraints=total)
    assert_allclose(stack_weights(y[:, None] + errors, y, np.ones(len(y))), best.x, atol=5 * _SHRINKAGE / len(y))
    assert stack_weights(y[:, None] + errors, y, np.ones(len(y)))[3] == 0


def test_the_pair_with_local_structure_is_found():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(2000, 6))
    residuals = np.sin(20 * X[:, 1]) * np.sin(20 * X[:, 4]) + rng.normal(size=2000)
    assert np.flatnonzero(_most_structured_pair(X, residuals, np.ones((1, 6)))).tolist() == [1, 4]


def test_it_beats_boosting_on_friedman_and_effort_lowers_its_error():
    (X, y), (X_new, y_new) = friedman(1000, n_inputs=10), friedman(2000, 1, n_inputs=10)
    models = [AutoELMRegressor(0.2, random_state=0), AutoELMRegressor(0.005, random_state=0)]
    more, less, boosted = (rmse(m.fit(X, y).predict(X_new), y_new) for m in [*models, HistGradientBoostingRegressor()])
    assert more < less and more < 0.7 * boosted


def test_a_member_that_adds_nothing_is_dropped():
    useful, too_narrow_to_generalise = Kind("linear", "matern", 0.6, 0.25), Kind("linear", "manhattan", 1e-4, 0)
    model = AutoELMRegressor(0.2, random_state=0)
    model._recipe = Recipe(kinds=(too_narrow_to_generalise, useful), fits_residuals=False)
    model.fit(*friedman(1000))
    assert [member["unit"] for member in model.members_] == ["matern"] and model.weights_.tolist() == [1]


@pytest.mark.parametrize(
    ("n_rows", "n_inputs", "copies", "cross_fitted"), [(50, 25, 1, True), (80, 6, 2, True), (700, 6, 1, False)]
)
def test_intervals_cover(n_rows, n_inputs, copies, cross_fitted):
    covered = []
    for seed in range(8):
        rows = (part.repeat(copies, axis=0) for part in friedman(n_rows, seed, n_inputs, noise=1))
        model = AutoELMRegressor(0.02, random_state=seed).fit(*rows)
        X, y = friedman(500, 100 + seed, n_inputs, noise=1)
        low, high = model.predict_interval(X).T
        covered.append(np.mean((low <= y) & (y <= high)))
    assert model.cross_fitted_ == cross_fitted and 0.85 < np.mean(covered) < 0.95
    assert (model.predict_interval(X, 0.5)[:, 1] < high).all()


def test_wild_inputs_give_tame_predictions():
    X, y = friedman(80)
    X[0, 0], y[1] = 1e9, 200
    predictions = AutoELMRegressor(random_state=0).fit(X, y).predict(friedman(200, 1)[0] * 1e12)
    assert np.abs(predictions - y.mean()).max() < np.ptp(y)
