import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from elmlab import EvolutionaryELMRegressor, LevenbergMarquardtRegressor, ParetoELMRegressor
from elmlab.estimators.levenberg_marquardt import TanhNetwork, nguyen_widrow

from reference import brute_force_loo, friedman, hidden_of, rmse, sinc


def test_every_model_of_a_grown_front_has_its_stated_objectives():
    X, y = friedman(50)
    model = ParetoELMRegressor([3, 6, 12], max_evaluations=300, random_state=0).fit(X, y)
    before = model.predict(X)
    front = model.pareto_front_
    assert (np.diff(front[:, 0]) > 0).all() and (np.diff(front[:, 1]) < 0).all()
    assert len(set(model.front_widths_)) > 1 and set(model.width_fronts_[:, 0]) == {3, 6, 12}
    for row, (loo, norm) in enumerate(front):
        other = model.select(row)
        assert other.n_hidden_ == model.front_widths_[row] and np.abs(other.hidden_weights_).max() <= 1
        assert np.mean(brute_force_loo(hidden_of(other, X), y - y.mean()) ** 2) == pytest.approx(loo)
        assert np.linalg.norm(other.coef_) == pytest.approx(norm)
    assert model.select("lowest_loo").selected_ == 0
    assert_array_equal(model.predict(X), before)
    with pytest.raises(ValueError, match="row of pareto_front_"):
        model.select(len(front))


def test_elm_floo_follows_sinc_on_raw_x():
    model = ParetoELMRegressor(max_evaluations=500, standardize=False, random_state=0).fit(*sinc(1000))
    X, curve = sinc(500, 1, noise=0)
    assert rmse(model.select("lowest_loo").predict(X), curve) < 0.03


def test_a_constant_target_gives_a_front_of_one_point():
    model = ParetoELMRegressor(5, max_evaluations=200, random_state=0).fit(friedman(30)[0], np.full(30, 2.0))
    assert model.pareto_front_.tolist() == [[0, 0]]


def test_more_nodes_than_rows_warns():
    with pytest.warns(UserWarning, match="using 5 instead"):
        assert ParetoELMRegressor(max_evaluations=100).fit(*friedman(10)).n_hidden_ == 5


def test_evolution_improves_on_its_first_generation():
    first, bred = (EvolutionaryELMRegressor(6, n_generations=n, random_state=0).fit(*friedman(400)) for n in (0, 60))
    assert bred.validation_rmse_ < 0.95 * first.validation_rmse_


def test_jacobian_matches_finite_differences():
    network = TanhNetwork(*friedman(15), n_hidden=4)
    parameters = nguyen_widrow(np.random.default_rng(0), 6, 4)
    steps = 1e-6 * np.eye(len(parameters))
    slopes = [(network.residuals(parameters - h) - network.residuals(parameters + h)) / 2e-6 for h in steps]
    assert_allclose(network.jacobian(parameters), np.transpose(slopes), atol=1e-7)


def test_lm_interpolates_when_parameters_outnumber_rows():
    X, y = friedman(30)
    model = LevenbergMarquardtRegressor(20, validation_fraction=0, random_state=0).fit(X, y)
    assert_allclose(model.predict(X), y, atol=1e-3)


@pytest.mark.parametrize("estimator", [ParetoELMRegressor, EvolutionaryELMRegressor, LevenbergMarquardtRegressor])
def test_progress_is_shown_on_request(estimator, capsys):
    for verbose in (False, True):
        estimator(3, verbose=verbose, random_state=0).fit(*friedman(30))
        assert (estimator.__name__ in capsys.readouterr().err) == verbose
