"""The kernel ELM, OP-ELM and the deep RVFL, against scikit-learn and brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge, lars_path
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.preprocessing import StandardScaler

from elmlab import DeepRVFLRegressor, ELMRegressor, KernelELMRegressor, PrunedELMRegressor
from elmlab.core.layers.kernel import KernelLayer
from elmlab.core.ridge.kernel_ridge import fit_exactly
from elmlab.core.ridge.least_angle import least_angle_order

from reference import friedman

X, y = friedman(200)
X_NEW, _ = friedman(300, 1)
Z = StandardScaler().fit(X).transform(X)
Z_NEW = StandardScaler().fit(X).transform(X_NEW)
Y = np.column_stack([y, X[:, 0] ** 2])
WEIGHTS = np.random.default_rng(0).integers(3, size=len(y))


def loo_error(model, rows, target):
    return np.sqrt(np.mean((cross_val_predict(model, rows, target, cv=LeaveOneOut()) - target) ** 2))


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "linear"])
def test_the_kernel_elm_is_kernel_ridge(kernel):
    ours = KernelELMRegressor(kernel, gamma=0.3, ridge=0.05)
    theirs = KernelRidge(0.05, kernel=kernel, gamma=0.3)
    assert_allclose(ours.fit(X, y).predict(X_NEW), theirs.fit(Z, y - y.mean()).predict(Z_NEW) + y.mean())
    ours.set_params(standardize=False).fit(X, Y, WEIGHTS)
    assert_allclose(ours.predict(X_NEW), theirs.fit(X, Y, WEIGHTS).predict(X_NEW), atol=1e-9)


def test_kernel_leave_one_out_residuals_equal_refits():
    rows = Z[:30]
    weights = 1.0 + WEIGHTS[:30]
    fit = fit_exactly(KernelLayer("rbf", 0.2, rows).outputs(rows), y[:30, None], weights, 0.1)
    refits = cross_val_predict(
        KernelRidge(0.1, kernel="rbf", gamma=0.2), rows, y[:30], cv=LeaveOneOut(), params={"sample_weight": weights}
    )
    assert_allclose(fit.loo_residuals[:, 0], y[:30] - refits)


def test_gamma_and_ridge_beat_their_neighbours():
    rows = Z[:50]
    target = y[:50] - y[:50].mean()
    model = KernelELMRegressor(standardize=False).fit(rows, target)
    errors = {
        (g, r): loo_error(KernelRidge(model.ridge_ * r, kernel="rbf", gamma=model.gamma_ * g), rows, target)
        for g in (0.5, 1, 2)
        for r in (10 ** (-1 / 3), 1, 10 ** (1 / 3))
    }
    assert min(errors, key=errors.get) == (1, 1)


def test_many_rows_choose_a_local_minimum_of_their_own_error():
    rows, target = friedman(900)
    model = KernelELMRegressor().fit(rows, target)

    def error(gamma):
        K = KernelLayer("rbf", gamma, model.centres_).outputs(model.centres_)
        return np.mean(fit_exactly(K, (target - target.mean())[:, None], np.ones(900), "loo").loo_residuals ** 2)

    assert error(model.gamma_) < min(error(model.gamma_ / 2), error(model.gamma_ * 2))


def test_copies_of_rows_do_not_lower_the_kernels_ridge():
    once = KernelELMRegressor().fit(X, y)
    twice = KernelELMRegressor().fit(np.tile(X, (2, 1)), np.tile(y, 2))
    assert_allclose(twice.predict(X_NEW), once.predict(X_NEW))


def test_a_subset_of_centres_is_nystroems_method_and_says_so():
    model = KernelELMRegressor(gamma=0.1, ridge=0.2, max_centres=40, standardize=False, random_state=0)
    with pytest.warns(UserWarning, match="200 rows are more than max_centres, so 40 random ones are centres"):
        model.fit(Z, y)
    features = Nystroem(gamma=0.1, n_components=40).fit(model.centres_).transform
    assert_allclose(model.predict(Z_NEW), Ridge(0.2, fit_intercept=False).fit(features(Z), y).predict(features(Z_NEW)))


def least_angle_by_definition(columns, residual):
    """Move toward the least-squares fit on the active columns, until another correlates as much."""
    active = [np.abs(columns.T @ residual).argmax()]
    while len(active) < columns.shape[1]:
        direction = columns[:, active] @ np.linalg.lstsq(columns[:, active], residual)[0]
        now = columns.T @ residual
        change = columns.T @ direction
        level = abs(now[active[0]])
        with np.errstate(divide="ignore", invalid="ignore"):
            steps = np.array([(level - now) / (level - change), (level + now) / (level + change)])
        steps = np.where(steps > 0, steps, np.inf).min(axis=0)
        steps[active] = np.inf
        active.append(steps.argmin())
        residual = residual - steps.min() * direction
    return active


def test_the_whole_order_is_lars_paths_where_no_coefficient_changes_its_sign():
    rng = np.random.default_rng(0)
    columns = StandardScaler().fit_transform(rng.normal(size=(2000, 40)))
    target = columns @ rng.normal(size=40)
    _, order, path = lars_path(columns, target, method="lar")
    assert not (path[:, :-1] * path[:, 1:] < 0).any()
    assert list(least_angle_order(columns.T @ columns / 2000, columns.T @ target / 2000)) == order


def candidates(model, rows):
    return model._draw_candidates(X, StandardScaler().fit_transform(y[:, None]), model._input_scaling).outputs(rows)


@pytest.mark.parametrize("seed", range(4))
def test_op_elms_order_is_lars_and_its_cut_is_brute_forces(seed):
    model = PrunedELMRegressor(30, random_state=seed).fit(X, y)
    H = candidates(model, X)
    standardized = StandardScaler().fit_transform(H)
    assert_array_equal(model.ranking_, least_angle_by_definition(standardized, y - y.mean()))
    _, order, path = lars_path(standardized, y - y.mean(), method="lar")
    has_changed_sign = (path[:, :-1] * path[:, 1:] < 0).any(axis=0)
    n_comparable = has_changed_sign.argmax() + 1 if has_changed_sign.any() else len(order)
    assert n_comparable > 5 and list(model.ranking_[:n_comparable]) == order[:n_comparable]

    errors = []
    for k in range(len(model.ranking_) + 1):
        A = np.column_stack([np.ones(len(y)), H[:, model.ranking_[:k]]])
        left_out = [A[i] @ np.linalg.lstsq(np.delete(A, i, 0), np.delete(y, i))[0] for i in range(len(y))]
        errors.append(np.sqrt(np.mean((y - left_out) ** 2)))
    assert_allclose(model.loo_errors_, errors, rtol=1e-6)
    kept = model.ranking_[: np.argmin(errors)]
    assert model.n_hidden_ == len(kept) == len(model.coef_)
    assert_allclose(
        model.predict(X_NEW), LinearRegression().fit(H[:, kept], y).predict(candidates(model, X_NEW)[:, kept])
    )


def test_op_elm_keeps_the_linear_units_of_a_linear_target():
    model = PrunedELMRegressor(random_state=0).fit(X, 2 * X[:, 1] - X[:, 4])
    assert {1, 4} <= set(model.linear_inputs_)
    assert_allclose(model.predict(5 * X_NEW), 10 * X_NEW[:, 1] - 5 * X_NEW[:, 4], atol=1e-6)


def test_op_elm_prunes_each_output_on_its_own():
    both = PrunedELMRegressor(30, random_state=0).fit(X, Y).predict(X_NEW)
    assert_allclose(both.T, [PrunedELMRegressor(30, random_state=0).fit(X, target).predict(X_NEW) for target in Y.T])


def test_the_deep_rvfl_is_the_mean_of_a_ridge_on_each_layer():
    model = DeepRVFLRegressor(15, 3, ridge=0.1, standardize=False, random_state=0).fit(Z, Y, WEIGHTS)
    seen = Z
    seen_new = Z_NEW
    each = []
    for weights, bias in zip(model.hidden_weights_, model.hidden_bias_, strict=True):
        seen = np.hstack([expit(seen @ weights + bias), Z])
        seen_new = np.hstack([expit(seen_new @ weights + bias), Z_NEW])
        each.append(Ridge(0.1).fit(seen, Y, WEIGHTS).predict(seen_new))
    assert_allclose(model.predict(Z_NEW), np.mean(each, axis=0))


def test_one_deep_layer_is_the_rvfl():
    rvfl = ELMRegressor(15, direct_links=True, random_state=0).fit(X, y)
    assert_allclose(DeepRVFLRegressor(15, 1, random_state=0).fit(X, y).predict(X_NEW), rvfl.predict(X_NEW))
