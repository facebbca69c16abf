import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

from elmlab.optimize.differential_evolution import differential_evolution, takes_over
from elmlab.optimize.levenberg_marquardt import DampedSteps, levenberg_marquardt


def test_differential_evolution_finds_a_minimum_outside_its_start():
    rng = np.random.default_rng(0)

    def evaluate(x):
        return np.linalg.norm(x - 3, axis=1), np.zeros(len(x))

    assert_allclose(differential_evolution(evaluate, rng.uniform(-1, 1, (40, 3)), rng, 100), 3, atol=1e-3)


@pytest.mark.parametrize(
    ("error", "size", "wins"), [(0.97, 9, True), (0.99, 9, False), (0.99, 1, True), (1.01, 1, True), (1.03, 1, False)]
)
def test_the_incumbent_trades_two_percent_of_error_for_size(error, size, wins):
    assert takes_over(error, size, best_error=1, best_size=5) == wins


@pytest.mark.parametrize("shape", [(30, 5), (5, 30)])
def test_the_damped_step_is_the_same_in_both_forms(shape):
    rng = np.random.default_rng(0)
    J, e = rng.normal(size=shape), rng.normal(size=shape[0])
    expected = np.linalg.solve(J.T @ J / len(J) + 0.1 * np.eye(shape[1]), J.T @ e / len(J))
    assert_allclose(DampedSteps(J, e).step(0.1), expected)


T = np.linspace(0, 3, 40)
Y = 2 * np.exp(-1.3 * T) + 0.02 * np.sin(20 * T)
DECAY = (lambda p: Y - p[0] * np.exp(p[1] * T), lambda p: np.c_[np.exp(p[1] * T), p[0] * T * np.exp(p[1] * T)])


def test_levenberg_marquardt_agrees_with_minpack():
    found, _ = levenberg_marquardt(*DECAY, np.ones(2))
    assert_allclose(found, least_squares(DECAY[0], np.ones(2), method="lm").x, rtol=1e-5)


def test_validation_stops_it_and_picks_the_epoch():
    visited, errors = [], iter([5, 1, 2, 1, 3, 4, 0])

    def validate(parameters):
        visited.append(parameters)
        return next(errors)

    found, epochs = levenberg_marquardt(*DECAY, np.ones(2), validation_error_at=validate, patience=3)
    assert epochs == 5 and found is visited[1]
