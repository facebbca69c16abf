import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from elmlab import ELMCommitteeRegressor, ELMRegressor, elastic_net_path

from reference import friedman, hidden_outputs, least_squares, rmse

PAPER = {"ridge": 0, "fit_intercept": False, "standardize": False, "random_state": 0}


@pytest.mark.parametrize("combiner", ["elastic_net", "least_squares", "mean"])
def test_combiners_match_a_direct_computation(combiner):
    X, y = friedman(300)
    model = ELMCommitteeRegressor(n_hidden=25, combiner=combiner, **PAPER).fit(X, y)
    hidden = [hidden_outputs(X, *layer) for layer in zip(model.hidden_weights_, model.hidden_bias_, strict=True)]
    members = np.column_stack([H @ least_squares(H, y)[0] for H in hidden])
    if combiner == "elastic_net":
        path = elastic_net_path(members, y)
        best = path.bic.argmin()
        weights = path.coefs[best]
        intercept = path.intercepts[best]
        assert 0 < np.count_nonzero(weights) < 20
    elif combiner == "least_squares":
        weights, intercept = least_squares(members, y, intercept=True)
    else:
        weights = np.full(20, 0.05)
        intercept = 0
    assert_allclose(model.weights_, weights, atol=1e-7)
    assert_allclose(model.predict(X), members @ weights + intercept, atol=1e-7)


def test_the_first_member_is_the_elm_of_the_same_seed():
    X, y = friedman(100)
    alone = ELMCommitteeRegressor(1, 30, combiner="mean", random_state=4).fit(X, y)
    assert_allclose(alone.predict(X), ELMRegressor(30, random_state=4).fit(X, y).predict(X))


def test_dropped_members_are_not_evaluated():
    X, y = friedman(200)
    model = ELMCommitteeRegressor(n_hidden=20, l1_ratio=1, random_state=0).fit(X, y)
    assert (model.weights_ == 0).any()
    model.hidden_weights_[model.weights_ == 0] = np.nan
    assert np.isfinite(model.predict(X)).all()


def test_ridge_keeps_every_member():
    assert ELMCommitteeRegressor(n_hidden=20, l1_ratio=0, random_state=0).fit(*friedman(200)).weights_.all()


@pytest.mark.parametrize("combiner", ["elastic_net", "least_squares", "mean"])
def test_outputs_are_combined_independently(combiner):
    X, y = friedman(150)
    Y = np.c_[y, 100 * np.cos(X[:, 0])]
    model = ELMCommitteeRegressor(8, 20, combiner=combiner, random_state=0)
    together = model.fit(X, Y).predict(X)
    for k in range(2):
        assert_allclose(together[:, k], model.fit(X, Y[:, k]).predict(X), rtol=1e-6)


@pytest.mark.filterwarnings("ignore:With .* hidden nodes")
@pytest.mark.parametrize("combiner", ["elastic_net", "least_squares"])
@pytest.mark.parametrize(
    ("n_rows", "n_hidden", "warning", "share_unexplained"),
    [(15, 5, "15 rows cannot determine", 0.3), (30, 60, "members interpolate", 1e-3), (50, 10, "constant", 0)],
)
def test_degenerate_committees_warn_and_still_fit(combiner, n_rows, n_hidden, warning, share_unexplained):
    X, y = friedman(n_rows)
    y = np.full(n_rows, 0.7) if warning == "constant" else y
    with pytest.warns(UserWarning, match=warning), np.errstate(divide="raise", invalid="raise"):
        model = ELMCommitteeRegressor(n_hidden=n_hidden, combiner=combiner, **PAPER).fit(X, y)
    assert np.isfinite(model.predict(friedman(50, 1)[0])).all()
    assert rmse(model.predict(X), y) <= share_unexplained * y.std() + 1e-12


def test_a_refit_that_fails_among_its_members_changes_nothing():
    X, y = friedman(200)
    model = ELMCommitteeRegressor(5, 20, ridge=0, random_state=0).fit(X, y)
    before = model.predict(X)
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="interpolates"):
        model.fit(*friedman(15, seed=1))
    assert_array_equal(model.predict(X), before)
