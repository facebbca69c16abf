import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from elmlab.core.layers import activations
from elmlab.core.layers.hidden import HiddenLayer

from reference import hidden_outputs


@pytest.mark.parametrize(
    ("ours", "exact", "atol"),
    [
        (activations.logistic, expit, 1e-130),
        (activations.tanh, np.tanh, 4e-16),
        (activations.exponential, np.exp, 1e-130),
    ],
)
def test_activations_match_the_c_library_and_keep_nan(ours, exact, atol):
    x = np.r_[np.linspace(-290, 290, 100_001), np.linspace(-2, 2, 10_001), -1e300, -np.inf, np.nan]
    values = x.copy()
    ours(values)
    assert_allclose(values, exact(x), rtol=2e-15, atol=atol)


@pytest.mark.parametrize("activation", activations.ACTIVATIONS)
def test_outputs_and_tiled_predictions(activation):
    rng = np.random.default_rng(0)
    X, coef = rng.normal(size=(700, 4)), rng.normal(size=(300, 2))
    layer = HiddenLayer.draw(rng, 4, 300, activation)
    H = hidden_outputs(X, layer.weights, layer.bias, activation)
    assert_allclose(layer.outputs(X), H, atol=1e-13)
    assert_allclose(layer.predict(X, coef), H @ coef, atol=1e-11)


def test_a_narrow_layer_is_the_start_of_a_wide_one():
    narrow, wide = (HiddenLayer.draw(np.random.default_rng(3), 5, width) for width in (4, 50))
    assert_array_equal(narrow.weights, wide.weights[:, :4])
    assert_array_equal(narrow.bias, wide.bias[:4])
