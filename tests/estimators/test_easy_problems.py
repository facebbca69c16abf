"""AutoELM on problems with known answers, which some simple method gets right. An untuned model must miss none."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from elmlab import AutoELMClassifier, AutoELMRegressor

from reference import rmse

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")

TRAINED = 400  # The other rows are the test.
ROWS = 2400
rng = np.random.default_rng(0)
NORMAL = rng.normal(size=(ROWS, 50))
NOISE = rng.normal(size=ROWS)
UNIFORM = rng.random(ROWS)
FEW = NORMAL[:, :5]
CAUCHY = rng.standard_cauchy((ROWS, 3))
DICE = rng.integers(6, size=(ROWS, 3))
SKEWED = np.exp(2 * FEW)
PRODUCT = rng.integers(40, size=ROWS)
PRICES = rng.normal(size=40)
MEANS = np.exp(DICE[:, 0] / 2 - 1)
WITH_MISSING = np.where(DICE[:, :1] == 0, np.nan, FEW[:, :1])
WITH_CODES = pd.DataFrame(FEW).rename(columns=str).assign(product=[f"P{number}" for number in PRODUCT])
BEYOND = FEW + 3 * (np.arange(ROWS) >= TRAINED)[:, None] * np.eye(5)[0]
MISTYPED = FEW + 1e4 * (np.arange(ROWS) == TRAINED)[:, None] * np.eye(5)[0]

# The inputs, the true values, the noise on the training rows, and the RMSE to stay below, in standard deviations.
NUMBERS = {
    "a price list by text": (WITH_CODES, PRICES[PRODUCT], 0, 1e-6),
    "a price list by number": (np.c_[FEW, PRODUCT], PRICES[PRODUCT], 0, 1e-6),
    "a price list with noise": (WITH_CODES, PRICES[PRODUCT], 0.05 * NOISE, 0.08),
    "a price list and a line": (WITH_CODES, PRICES[PRODUCT] + FEW @ [1, 2, 0, 0, 0], 0, 0.01),
    "a table by two keys": (np.c_[FEW, DICE], PRICES[6 * DICE[:, 0] + DICE[:, 1]], 0, 0.05),
    "a line in Cauchy inputs": (CAUCHY, CAUCHY @ [1, 2, 3], 0, 1e-3),
    "a line in skewed inputs": (SKEWED, SKEWED @ [1, -2, 3, 0, 0], NOISE, 0.01),
    "a line among idle inputs": (NORMAL, NORMAL[:, 0] + NORMAL[:, 1], 0.1 * NOISE, 0.04),
    "a bent line, beyond its range": (BEYOND, 3 * BEYOND[:, 0] + np.abs(FEW[:, 1]), 0.1 * NOISE, 0.15),
    "a weak line, and a mistyped input": (MISTYPED, FEW[:, 0], 2 * NOISE, 0.4),
    "a step among idle inputs": (NORMAL, 1.0 * (NORMAL[:, 3] > 0.3), 0, 0.15),
    "a square among idle inputs": (NORMAL, NORMAL[:, 0] ** 2, 0.1 * NOISE, 0.2),
    "counts": (DICE, MEANS, rng.poisson(MEANS) - MEANS, 0.25),
    "a missing value that matters": (WITH_MISSING, np.where(DICE[:, 0], FEW[:, 0], 3), 0, 0.1),
}
# The inputs, the classes, and the log loss to stay below.
CLASSES = {
    "a threshold among idle inputs": (NORMAL, NORMAL[:, 3] > 0.3, 0.05),
    "two thresholds": (FEW, (FEW[:, 0] > -0.3) & (FEW[:, 1] < 0.4), 0.06),
    "exclusive or": (FEW, (FEW[:, 0] > 0) ^ (FEW[:, 1] > 0), 0.08),
    "a rare class": (FEW, FEW[:, 0] > 1.9, 0.03),
    "a rare class at random": (FEW, UNIFORM < 0.03, 0.15),
    "a sum of twenty inputs": (NORMAL[:, :20], NORMAL[:, :20].sum(axis=1) > 0, 0.1),
    "the largest of five inputs": (FEW, FEW.argmax(axis=1), 0.12),
    "a logistic model": (FEW, expit(2 * FEW[:, :3].sum(axis=1)) > UNIFORM, 0.38),
    "a class by product": (WITH_CODES, PRICES[PRODUCT] > 0, 0.005),
    "parity": (DICE, DICE[:, :2].sum(axis=1) % 2, 0.05),
}


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers(name):
    X, truth, noise, most = NUMBERS[name]
    model = AutoELMRegressor(random_state=0).fit(X[:TRAINED], (truth + noise)[:TRAINED])
    assert rmse(model.predict(X[TRAINED:]), truth[TRAINED:]) / truth.std() < most


@pytest.mark.parametrize("name", CLASSES)
def test_classes(name):
    X, y, most = CLASSES[name]
    logs = AutoELMClassifier(random_state=0).fit(X[:TRAINED], y[:TRAINED]).predict_log_proba(X[TRAINED:])
    assert -logs[np.arange(len(logs)), y[TRAINED:].astype(int)].mean() < most


@pytest.mark.parametrize("noise", [NOISE, np.exp(NOISE), 1.0 * (UNIFORM < 0.05)], ids=["normal", "skewed", "rare"])
def test_noise_is_predicted_by_about_its_mean(noise):
    model = AutoELMRegressor(random_state=0).fit(FEW[:TRAINED], noise[:TRAINED])
    assert rmse(model.predict(FEW[TRAINED:]), noise[:TRAINED].mean()) < 0.15 * noise.std()
