"""AutoELM on rows that are far from the others: in their inputs, in their target, or in time."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from elmlab import AutoELMRegressor, load, read_table, save
from elmlab.auto.drift import find_clocks
from elmlab.auto.inputs import EncodedInputs

from reference import friedman, rmse

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def quick():
    return AutoELMRegressor(0.2, random_state=0)


def width_and_coverage(model, X, y):
    low, high = model.predict_interval(X).T
    return np.mean(high - low), np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize("where", ["beyond", "in a hole"])
def test_intervals_widen_away_from_the_training_rows(where, rng):
    X = rng.uniform(0, 10, (3000, 2))
    y = np.sin(X[:, 0]) + np.cos(X[:, 1]) + 0.1 * rng.normal(size=3000)
    distance = X[:, 0] - 6 if where == "beyond" else 3.5 - np.linalg.norm(X - 5, axis=1)
    near = np.flatnonzero(distance < 0)
    far = distance > 1.5
    model = quick().fit(X[near[:400]], y[near[:400]])
    near_width, near_coverage = width_and_coverage(model, X[near[400:]], y[near[400:]])
    far_width, far_coverage = width_and_coverage(model, X[far], y[far])
    assert 0.86 < near_coverage < 0.94
    assert far_width > 1.5 * near_width and far_coverage > 0.5


def test_a_wild_value_of_an_idle_input_gets_an_interval_that_holds_the_truth(rng):
    X = rng.normal(size=(300, 3))
    y = 20 + X[:, 0] + 2 * X[:, 1] + 0.3 * rng.normal(size=300)
    low, high = quick().fit(X, y).predict_interval([[0, 0, 999_999]], 0.99)[0]
    assert low < 20 < high


def test_the_standard_deviation_is_that_of_new_errors_and_survives_saving(tmp_path, rng):
    X = rng.uniform(-1, 1, (4000, 2))
    y = np.sin(3 * X[:, 0]) + np.where(X[:, 1] > 0, 0.4, 0.1) * rng.normal(size=4000)
    model = quick().fit(X[:1000], y[:1000])
    predictions, deviations = model.predict(X[1000:], return_std=True)
    assert_array_equal(predictions, model.predict(X[1000:]))
    for side in (X[1000:, 1] > 0.2, X[1000:, 1] < -0.2):
        assert 0.8 < np.std(((y[1000:] - predictions) / deviations)[side]) < 1.25
    save(model, tmp_path / "m.elm")
    assert_allclose(load(tmp_path / "m.elm").predict(X[1000:], return_std=True), (predictions, deviations))


def test_each_output_has_its_own_standard_deviation():
    X, y = friedman(150)
    predictions, deviations = quick().fit(X, np.c_[y, 1000 * y]).predict(X[:9], return_std=True)
    assert predictions.shape == deviations.shape == (9, 2)
    assert 500 < np.median(deviations[:, 1] / deviations[:, 0]) < 2000


@pytest.mark.parametrize("sign", [1, -1])
def test_the_small_targets_of_a_long_tail_are_predicted_in_proportion(sign, rng):
    X = rng.normal(size=(1500, 5))
    y = np.exp(3 + X @ [1.5, 1, 0.5, 0, 0] + 0.5 * rng.normal(size=1500))
    model = quick().fit(X[:500], sign * y[:500])
    ratios = sign * model.predict(X[500:]) / y[500:]
    assert ratios.min() > 1 / 20 and ratios.max() < 20
    if sign > 0:
        assert model.predict_interval(X[500:], 0.99).min() >= 0


def test_a_loss_is_predicted_although_all_training_rows_made_a_profit(rng):
    X = rng.uniform([100, 50], [200, 180], (3000, 2))
    margin = X @ [1, -1]
    y = margin + rng.normal(0, 2, 3000)
    train = np.flatnonzero(margin > 10)[:300]
    new = (margin < -15) & (X[:, 0] > X[train, 0].min()) & (X[:, 1] < X[train, 1].max())
    model = quick().fit(X[train], y[train])
    assert y[train].min() > 0 > model.predict(X[new]).max()
    assert rmse(model.predict(X[new]), y[new]) < 0.4 * rmse(0 * y[new], y[new])


@pytest.mark.parametrize("order_by", [None, np.arange(400)], ids=["unordered", "ordered"])
def test_large_claims_count_in_the_total(order_by, rng):
    X = rng.uniform(size=(1400, 2))
    y = rng.gamma(2, 500, 400)
    y[[5, 50, 200]] = [90_000, 120_000, 150_000]
    model = quick().fit(X[:400], y, order_by=order_by)
    assert_allclose(model.predict(X[400:]).mean(), y.mean(), rtol=0.1)


def test_wholesale_orders_are_learned_and_spoil_no_small_one(rng):
    units = np.r_[rng.uniform(1, 20, 285), rng.uniform(2000, 5000, 15)]
    model = quick().fit(units[:, None], 3 * units * rng.normal(1, 0.02, 300))
    new = np.r_[np.linspace(1.5, 19, 50), 3000, 4000]
    assert_allclose(model.predict(new[:, None]), 3 * new, rtol=0.05)


@pytest.mark.parametrize("cause", ["an amount", "a flag"])
@pytest.mark.parametrize("sign", [1, -1])
def test_huge_targets_that_an_input_explains_leave_the_other_rows_as_they_were(cause, sign, tmp_path, rng):
    X = np.c_[rng.uniform(0, 2, (48, 2)), np.zeros(48)]
    X[45:, 0 if cause == "an amount" else 2] = 3000 if cause == "an amount" else 1
    y = sign * (2 * X[:, 0] - X[:, 1] + 6000 * X[:, 2]) * rng.normal(1, 0.02, 48)
    save(quick().fit(X, y), tmp_path / "m.elm")
    model = load(tmp_path / "m.elm")

    without = quick().fit(X[:45], y[:45])
    new = np.c_[rng.uniform(0, 2, (30, 2)), np.zeros(30)]
    assert_allclose(model.predict(new), without.predict(new))
    assert_allclose(model.predict_interval(new), without.predict_interval(new))
    assert_allclose(model.predict(X[45:]), y[45:], rtol=0.1)


def sales(slope, rng):
    X = pd.DataFrame({"day": pd.date_range("2021-01-04", periods=700), "ads": rng.normal(size=700)})
    return X, 200 + slope * np.arange(700) + 15 * (X["day"].dt.day_of_week > 4) + 3 * X["ads"] + rng.normal(size=700)


@pytest.mark.parametrize("slope", [0.2, 0, -0.2])
def test_a_trend_with_a_season_is_followed_better_than_by_ridge(slope, rng):
    X, y = sales(slope, rng)
    ours = quick().fit(X[:520], y[:520], order_by=X["day"][:520]).predict(X[520:])
    Z = np.c_[np.arange(700), X["ads"]]
    assert rmse(ours, y[520:]) < 0.5 * rmse(Ridge().fit(Z[:520], y[:520]).predict(Z[520:]), y[520:])


def test_prices_go_on_falling_although_better_products_keep_their_mean_level(rng):
    months = np.repeat(np.arange(40), 15)
    speed = months + rng.uniform(0, 200, 600)
    X = np.c_[months, speed]
    y = 900 - 5 * months + 5 * speed + 100 * np.sin(speed / 8) + rng.normal(size=600)
    is_known = months < 26
    model = quick().fit(X[is_known], y[is_known], order_by=months[is_known])
    is_asked = ~is_known & (speed < 200)
    assert abs(np.mean(model.predict(X[is_asked]) - y[is_asked])) < 10  # They fall by 37 on average.


def test_a_season_that_another_input_shows_is_not_put_down_to_the_time(rng, tmp_path):
    days = np.arange(420)
    season = 100 + 60 * np.cos(2 * np.pi * days / 365)
    X = pd.DataFrame({"day": days, "last_year": season + 8 * rng.normal(size=420)})
    y = season + rng.normal(size=420)
    save(quick().fit(X[:280], y[:280], order_by=days[:280]), tmp_path / "m.elm")
    model = load(tmp_path / "m.elm")
    assert rmse(model.predict(X[280:]), y[280:]) < 12
    assert_allclose(model.predict(X.assign(day=0)), model.predict(X))


def test_an_input_with_gaps_is_a_clock_only_if_its_known_values_are_in_order():
    numbers = np.array([[0, 1, 2, 3, 4], [5, np.nan, 9, np.nan, 7], [9, np.nan, 7, np.nan, 7]]).T
    assert find_clocks(EncodedInputs(numbers, np.empty((5, 0), int)), 0).tolist() == [True, False, True]


def test_a_column_of_years_takes_no_share_of_the_trend(rng):
    months = np.arange(96)
    X = np.c_[months, months // 12, months % 12]
    y = 100 + 2 * months + 5 * (months % 12) + rng.normal(size=96)
    assert rmse(quick().fit(X[:72], y[:72], order_by=months[:72]).predict(X[72:]), y[72:]) < 4


@pytest.mark.parametrize(
    "other",
    [["a", "b", "c"] * 20, [np.nan] * 40 + [1, 3, 2, 1] * 5, [np.nan, 1, 3, 2] * 15],
    ids=["text", "only in later rows", "gaps"],
)
def test_a_trend_is_found_beside_any_other_input(other, rng):
    X = pd.DataFrame({"day": np.arange(60), "other": other})
    y = 3 * X["day"] + rng.normal(size=60)
    assert rmse(quick().fit(X[:45], y[:45], order_by=X["day"][:45]).predict(X[45:]), y[45:]) < 3


def test_a_trend_that_has_ended_is_not_carried_on(rng):
    X, y = sales(0, rng)
    y += np.minimum(np.arange(700), 200) / 2
    assert rmse(quick().fit(X[:520], y[:520], order_by=X["day"][:520]).predict(X[520:]), y[520:]) < 5


def test_intervals_hold_most_concrete_mixes_with_more_cement_than_any_that_was_seen(mirror, tmp_path):
    (tmp_path / "concrete.xls").write_bytes(gzip.decompress((mirror / "Concrete_Data.xls.gz").read_bytes()))
    mixes = read_table(tmp_path / "concrete.xls").to_numpy(float)
    mixes = np.delete(mixes[mixes[:, 7] == 28], 7, axis=1)  # of one age, in days
    cement = mixes[:, 0]
    far = mixes[cement >= np.quantile(cement, 0.75)]
    coverages = []
    for seed in range(8):
        near = np.random.default_rng(seed).permutation(mixes[cement <= np.median(cement)])[:80]
        model = AutoELMRegressor(random_state=seed).fit(near[:, :-1], near[:, -1])
        far_width, far_coverage = width_and_coverage(model, far[:, :-1], far[:, -1])
        assert far_width >= 1.5 * width_and_coverage(model, near[:, :-1], near[:, -1])[0]
        coverages.append(far_coverage)
    assert np.mean(coverages) >= 0.75
