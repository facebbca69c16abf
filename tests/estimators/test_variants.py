"""A user's init, activation, layer and combiner, against plain NumPy and scikit-learn."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesRegressor, RandomTreesEmbedding
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from elmlab import ELMCommitteeRegressor, ELMRegressor

from reference import friedman

X, y = friedman(900)
X_NEW, _ = friedman(50, 1)
Z = StandardScaler().fit(X).transform(X)
Z_NEW = StandardScaler().fit(X).transform(X_NEW)
Y = np.column_stack([y, X[:, 0] ** 2])
WEIGHTS = np.random.default_rng(0).integers(3, size=len(y))


def signs(rng, n_inputs, n_hidden):
    return rng.choice([-0.5, 0.5], (n_inputs, n_hidden)), rng.normal(size=n_hidden)


VARIANTS = {
    "init": {"init": signs},
    "normal": {"init": "normal"},
    "orthogonal": {"init": "orthogonal", "activation": "relu"},
    "activation": {"activation": np.sin},
    "links": {"direct_links": True},
    "layer": {"layer": RBFSampler(gamma=0.1, n_components=30, random_state=1)},
    "layer and links": {"layer": RBFSampler(gamma=0.1, n_components=30), "direct_links": True},
}
every_variant = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)


def features(model, rows):
    """From the documented attributes."""
    rows = (rows - model.input_offset_) * model.input_factor_
    if model.layer is not None:
        H = model.layer_.transform(rows)
    else:
        function = {"sigmoid": expit, "relu": lambda a: a.clip(0)}.get(model.activation, model.activation)
        H = function(rows @ model.hidden_weights_ + model.hidden_bias_)
    return np.hstack([H, rows]) if model.direct_links else H


@every_variant
def test_it_is_ridge_on_its_features_with_weights_and_outputs(variant):
    model = ELMRegressor(30, ridge=0.5, random_state=0, **variant).fit(X, Y, WEIGHTS)
    expected = Ridge(0.5).fit(features(model, X), Y, WEIGHTS)
    assert_allclose(model.predict(X_NEW), expected.predict(features(model, X_NEW)), atol=1e-7)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X_NEW), model.predict(X_NEW))


@every_variant
def test_its_ridge_has_the_lowest_leave_one_out_error(variant):
    model = ELMRegressor(30, random_state=0, **variant).fit(X[:100], y[:100])
    neighbours = model.ridge_ * 10 ** (np.arange(-3, 4) / 3)
    assert RidgeCV(neighbours).fit(features(model, X[:100]), y[:100]).alpha_ == pytest.approx(model.ridge_)


@every_variant
def test_few_rows_get_the_minimum_norm_fit(variant):
    with pytest.warns(UserWarning, match="interpolates"):
        model = ELMRegressor(30, ridge=0, fit_intercept=False, random_state=0, **variant).fit(X[:12], y[:12])
    assert_allclose(model.coef_, np.linalg.pinv(features(model, X[:12])) @ (y[:12] - y[:12].mean()), atol=1e-6)


@every_variant
def test_partial_fit_equals_one_fit(variant):
    whole = ELMRegressor(30, ridge=0.1, standardize=False, random_state=0, **variant)
    stream = clone(whole).partial_fit(Z[:300], y[:300]).partial_fit(Z[300:], y[300:])
    assert_allclose(stream.predict(Z_NEW), whole.fit(Z, y).predict(Z_NEW), atol=1e-7)


@every_variant
def test_a_committee_starts_with_the_elm_whatever_its_threads(variant):
    one, two = (ELMCommitteeRegressor(3, 30, n_jobs=n, random_state=0, **variant).fit(X, y) for n in (1, 2))
    members = one.predict_members(X_NEW)
    assert_array_equal(two.predict_members(X_NEW), members)
    assert_allclose(members[:, 0], ELMRegressor(30, random_state=0, **variant).fit(X, y).predict(X_NEW), atol=1e-7)
    assert np.ptp(members, axis=1).min() > 0
    assert_allclose(one.predict(X_NEW), members @ one.weights_ + one.intercept_)


@pytest.mark.parametrize("variant", [{"activation": np.sin}, {"layer": RBFSampler(n_components=400)}])
def test_memory_does_not_grow_with_rows_times_nodes(variant):
    rows, target = friedman(40_000)
    tracemalloc.start()
    ELMRegressor(400, ridge=1, **variant).fit(rows, target).predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 40_000 * 400 / 4


@pytest.mark.parametrize("variant", [{"direct_links": True}, {"init": signs}, {"activation": lambda a: softmax(a, 1)}])
def test_the_automatic_width_beats_the_others_that_it_tried(variant):
    def error(width):
        model = ELMRegressor(width, ridge=0, compute_loo=True, random_state=3, **variant).fit(X[:60], y[:60])
        return np.mean(model.loo_residuals_**2)

    widths = range(1, 31) if "direct_links" in variant else np.unique(np.geomspace(1, 30, 16).round().astype(int))
    assert ELMRegressor(ridge=0, **variant)._automatic_width(X[:60], y[:60], 3) == min(widths, key=error)


@pytest.mark.parametrize("arguments", [{}, {"ridge": 1e-9}, {"ridge": 3}, {"direct_links": True}])
def test_with_a_ridge_the_automatic_width_is_the_widest_that_is_not_clearly_worse(arguments):
    fits = {k: ELMRegressor(k, compute_loo=True, random_state=3, **arguments) for k in (25, 50, 100, 200, 400)}
    errors = {k: model.fit(X[:120], y[:120]).loo_residuals_ ** 2 for k, model in fits.items()}
    best = min(errors.values(), key=np.sum)
    expected = max(
        k for k, squares in errors.items() if squares is best or stats.ttest_rel(squares, best).statistic < 1
    )
    assert ELMRegressor(**arguments)._automatic_width(X[:120], y[:120], 3) == expected


def test_dependent_inputs_leave_an_rvfls_automatic_width_to_one_factorisation(monkeypatch):
    monkeypatch.setattr("elmlab.core.ridge.sweep.factor_spectrum", None)
    rows = np.column_stack([X[:80], X[:80, 0] - X[:80, 1], np.ones(80)])
    errors = []
    for width in range(1, 41):
        model = ELMRegressor(width, direct_links=True, ridge=0, compute_loo=True, random_state=0).fit(rows, y[:80])
        errors.append(np.mean(model.loo_residuals_**2))
    assert ELMRegressor(direct_links=True, ridge=0)._automatic_width(rows, y[:80], 0) == np.argmin(errors) + 1


def test_the_default_draws_are_uniform_node_by_node():
    nodes = np.random.default_rng(5).uniform(-1, 1, (7, X.shape[1] + 1))
    model = ELMRegressor(7, random_state=5).fit(X, y)
    assert_array_equal(np.vstack([model.hidden_weights_, model.hidden_bias_]), nodes.T)


@pytest.mark.parametrize("n_hidden", [3, 20])
def test_orthogonal_weights(n_hidden):
    weights = ELMRegressor(n_hidden, init="orthogonal").fit(X, y).hidden_weights_
    assert_allclose(np.linalg.svd(weights, compute_uv=False), 1)


def test_rvfl_fits_a_linear_target_exactly():
    line = np.arange(X.shape[1])
    model = ELMRegressor(20, direct_links=True, ridge=0, random_state=0).fit(X, X @ line + 3)
    assert_allclose(model.predict(10 * X_NEW), 10 * X_NEW @ line + 3, atol=1e-7)


@pytest.mark.parametrize(
    "layer",
    [Nystroem(n_components=40, random_state=0), RandomTreesEmbedding(5, random_state=0), PLSRegression(3)],
    ids=["dense", "sparse", "supervised"],
)
def test_a_layer_equals_ridge_on_the_transformers_output(layer):
    fitted = clone(layer).fit(X, y)
    expected = Ridge(0.3, tol=1e-12).fit(fitted.transform(X), y).predict(fitted.transform(X_NEW))
    assert_allclose(
        ELMRegressor(layer=layer, ridge=0.3, standardize=False).fit(X, y).predict(X_NEW), expected, atol=1e-6
    )
    assert not hasattr(layer, "n_features_in_")


def test_members_may_differ_in_width():
    model = ELMCommitteeRegressor(4, layer=RandomTreesEmbedding(3), random_state=0).fit(X, y)
    assert len(set(map(len, model.member_coef_))) > 1 and model.score(X, y) > 0.3


@pytest.mark.parametrize("target", [y, Y], ids=["one output", "two"])
def test_the_median_and_a_regressor_combine_the_members(target):
    def committee(combiner):
        return ELMCommitteeRegressor(5, 20, combiner=combiner, random_state=0).fit(X, target, WEIGHTS)

    median = committee("median")
    assert median.predict_members(X_NEW).shape == (len(X_NEW), 5, *target.shape[1:])
    assert_allclose(median.predict(X_NEW), np.median(median.predict_members(X_NEW), axis=1))
    assert_allclose(committee(LinearRegression()).predict(X_NEW), committee("least_squares").predict(X_NEW))
    assert_array_equal(*(committee(ExtraTreesRegressor(3)).predict(X_NEW) for _ in range(2)))


def test_a_refit_forgets_the_earlier_kind():
    model = ELMCommitteeRegressor(3, 10, layer=RBFSampler(), combiner=Ridge(), random_state=0).fit(X, y)
    fresh = ELMCommitteeRegressor(3, 10, combiner="median", random_state=0)
    assert_array_equal(model.set_params(**fresh.get_params()).fit(X, y).predict(X_NEW), fresh.fit(X, y).predict(X_NEW))


def transposed(rng, n_inputs, n_hidden):
    return np.ones((n_hidden, n_inputs)), np.ones(n_hidden)


def no_bias(rng, n_inputs, n_hidden):
    return np.ones((n_inputs, n_hidden))


def forgetful(values):
    np.tanh(values)


class Silent(BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), np.nan)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"init": transposed}, r"The init transposed returned weights \(inputs x nodes\) of shape \(9, 6\)"),
        ({"init": no_bias}, "The init no_bias must return a pair"),
        ({"init": signs, "activation": "rbf"}, "The init signs returned a negative bias"),
        ({"init": "gaussian"}, "init must be one of uniform, normal, orthogonal, or a function"),
        ({"activation": np.log}, "The activation log returned outputs with NaN"),
        ({"activation": np.ravel}, "The activation ravel returned outputs of shape"),
        ({"activation": forgetful}, "The activation forgetful returned outputs of type NoneType"),
        (
            {"layer": FunctionTransformer(np.log)},
            "The layer log returned outputs with NaN|The layer FunctionTransformer",
        ),
        ({"layer": RBFSampler}, r"must be an instance, such as RBFSampler\(\)"),
        ({"layer": Ridge()}, "layer must have the methods fit and transform"),
        ({"combiner": Silent()}, "The combiner Silent returned predictions with NaN"),
    ],
)
def test_a_faulty_part_is_named(arguments, message):
    with pytest.raises(ValueError, match=message), np.errstate(invalid="ignore"):
        ELMCommitteeRegressor(2, 9, random_state=0, **arguments).fit(X, y).predict(X)


def test_a_combiner_that_cannot_weigh_rows_is_refused():
    with pytest.raises(ValueError, match="The combiner KNeighborsRegressor takes no sample_weight"):
        ELMCommitteeRegressor(combiner=KNeighborsRegressor()).fit(X, y, WEIGHTS)
