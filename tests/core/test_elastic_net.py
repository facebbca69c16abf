from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from elmlab import elastic_net_path
from elmlab.core.ensemble.elastic_net import glmnet_length

pytestmark = pytest.mark.filterwarnings("ignore:.*cannot determine")
GLMNET = Path(__file__).parents[1] / "fixtures" / "glmnet"
every_oracle = pytest.mark.parametrize(
    ("problem", "alpha"), [(p, a) for p in ("unit_target", "raw_target", "wide") for a in (0, 0.2, 1)]
)


@every_oracle
def test_path_matches_glmnet(problem, alpha):
    oracle = np.load(GLMNET / f"{problem}.npz")
    members, y, tight = oracle["members"], oracle["target"], oracle[f"alpha_{alpha}_tight"]
    path = elastic_net_path(members, y, alpha)
    assert_allclose(path.lambdas, tight[:, 0], rtol=1e-10)
    assert_allclose(path.coefs, tight[:, 4:], atol=1e-4, rtol=0)
    assert_allclose(path.intercepts, tight[:, 3], atol=1e-4 * y.std(), rtol=0)
    assert_allclose(path.dev_ratio, tight[:, 2], atol=1e-6)
    kept = np.count_nonzero(path.coefs, axis=1)
    assert_array_equal(kept[1:], tight[1:, 1])
    rss = ((y - path.intercepts[:, None] - path.coefs @ members.T) ** 2).sum(axis=1)
    assert_allclose(path.bic, len(y) * np.log(rss / len(y)) + kept * np.log(len(y)), atol=1e-8)


@every_oracle
def test_stopping_rule_reproduces_glmnets_lengths(problem, alpha):
    oracle = np.load(GLMNET / f"{problem}.npz")
    dev_ratio = oracle[f"alpha_{alpha}_default"][:, 2]
    still_rising = dev_ratio[-1] + 1e-4 * np.arange(1, 101 - len(dev_ratio))
    assert glmnet_length(np.r_[dev_ratio, still_rising]) == len(dev_ratio)
    stopped = elastic_net_path(oracle["members"], oracle["target"], alpha, early_stop=True)
    assert abs(len(stopped.bic) - glmnet_length(oracle[f"alpha_{alpha}_tight"][:, 2])) <= 1


@given(
    seed=st.integers(0, 999),
    n_rows=st.sampled_from([8, 21, 200]),
    spread=st.sampled_from([0, 1e-9, 1e-6, 1e-3, 0.3]),
    alpha=st.sampled_from([0.01, 0.2, 0.9, 1]),
)
def test_kkt_conditions_hold_for_nearly_collinear_members(seed, n_rows, spread, alpha):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=n_rows)
    members, y = signal[:, None] + spread * rng.normal(size=(n_rows, 20)), signal + rng.normal(size=n_rows)
    members[:, 1] = members[:, 0]
    path = elastic_net_path(members, y, alpha)
    Z, t = (members - members.mean(axis=0)) / members.std(axis=0), (y - y.mean()) / y.std()
    for penalty, b in zip(path.lambdas / y.std(), path.coefs * members.std(axis=0) / y.std(), strict=True):
        gradient = Z.T @ (t - Z @ b) / n_rows - penalty * (1 - alpha) * b
        assert_allclose(gradient[b != 0], penalty * alpha * np.sign(b[b != 0]), atol=1e-9)
        assert (np.abs(gradient) <= penalty * alpha + 1e-9).all()


def test_useful_members_are_kept_whatever_the_units():
    rng = np.random.default_rng(1)
    members = rng.normal(size=(400, 20))
    y = members[:, :3].sum(axis=1) + 0.3 * rng.normal(size=400)

    def chosen(members, y):
        path = elastic_net_path(members, y)
        best = path.bic.argmin()
        return set(np.flatnonzero(path.coefs[best])), path.intercepts[best] + members @ path.coefs[best]

    kept, predictions = chosen(members, y)
    assert {0, 1, 2} <= kept < set(range(20))
    assert np.abs(predictions - members[:, :3].sum(axis=1)).mean() < 0.06
    for factors, unit in [(1, 1000), (np.r_[100, np.ones(19)], 1)]:
        same_kept, same_predictions = chosen(members * factors, y * unit)
        assert same_kept == kept
        assert_allclose(same_predictions / unit, predictions, atol=1e-9)


def test_a_constant_member_is_left_out():
    rng = np.random.default_rng(0)
    members = np.c_[rng.normal(size=(50, 3)), np.full(50, 0.1)]
    assert not elastic_net_path(members, rng.normal(size=50), l1_ratio=0).coefs[:, 3].any()


@pytest.mark.parametrize(
    ("members", "y", "l1_ratio", "cause"),
    [
        ([[1], [np.nan]], [1, 2], 0.2, "NaN"),
        ([[1], [2]], [1], 0.2, "one value a row"),
        ([[1], [2]], [1, 2], 2, "l1_ratio"),
    ],
)
def test_bad_input_is_named(members, y, l1_ratio, cause):
    with pytest.raises(ValueError, match=cause):
        elastic_net_path(members, y, l1_ratio)
