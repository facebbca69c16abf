"""The loops on a processor's vectors, against the plain path."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from threadpoolctl import threadpool_limits

from elmlab.common.compiled import compiled
from elmlab.core import EPS, shortcuts
from elmlab.core.blas import add_gram
from elmlab.core.fast.lanes import LANES
from elmlab.core.fast.logistic import N_ROWS, logistic_in_place
from elmlab.core.layers.hidden import HiddenLayer
from elmlab.core.ridge.design import Design
from elmlab.core.ridge.population import Population
from elmlab.core.scaling import Scaling

SEEDS = st.integers(0, 999)


@given(side=st.integers(1, 80), lengths=st.lists(st.integers(1, 600), min_size=1, max_size=3), seed=SEEDS)
@example(side=401, lengths=[376, 9], seed=0)
@example(side=48, lengths=[256, 257, 128, 129], seed=0)
def test_the_packed_gram_matrix_is_that_of_blas(side, lengths, seed):
    rng = np.random.default_rng(seed)
    sizes = 10.0 ** rng.integers(-40, 40, (side, 1)) * (rng.random((side, 1)) > 0.1)
    tiles = [sizes * rng.normal(size=(side, length)) for length in lengths]
    plain = np.zeros((side, side))
    for tile in tiles:
        add_gram(tile, plain)

    norms = np.sqrt(plain.diagonal())
    differences = np.abs(shortcuts.packed_gram(tiles, side) - plain)
    assert (differences <= 100 * EPS * np.triu(np.outer(norms, norms))).all()


@given(
    n_rows=st.integers(1, 700),
    n_inputs=st.integers(1, 40),
    n_hidden=st.integers(1, 80),
    n_outputs=st.integers(1, 30),
    intercept=st.booleans(),
    is_weighted=st.booleans(),
    seed=SEEDS,
)
@example(n_rows=1001, n_inputs=500, n_hidden=47, n_outputs=1, intercept=False, is_weighted=True, seed=1)
def test_a_logistic_layer_gives_the_gram_matrix_of_its_design(
    n_rows, n_inputs, n_hidden, n_outputs, intercept, is_weighted, seed
):
    rng = np.random.default_rng(seed)
    X = np.asarray(rng.normal(size=(n_rows, n_inputs)) * rng.choice([0, 1, 1, 30], n_inputs), order="CF"[seed % 2])
    Y = rng.normal(size=(n_rows, n_outputs)) * 10.0 ** rng.integers(-40, 40, n_outputs)
    weights = rng.choice([0, 1e-9, 1, 7], n_rows) if is_weighted else None
    scaling = Scaling(rng.normal(size=n_inputs), rng.random(n_inputs)) if seed % 3 else None
    layer = HiddenLayer.draw(rng, n_inputs, n_hidden + 1, scaling=scaling).first(n_hidden)
    design = Design(layer, X, Y, weights, intercept)
    A = design.dense()

    norms = np.linalg.norm(A, axis=0)
    differences = np.abs(shortcuts.logistic_gram(design, layer) - np.triu(A.T @ A))
    assert (differences <= 1e-12 * np.triu(np.outer(norms, norms))).all()


@pytest.mark.parametrize("column", [0, 3, 52])
def test_a_nan_stays_in_its_row_and_column(column):
    tile = np.ones((53, 301))
    tile[column, -1] = np.nan
    is_spoiled = np.arange(53) == column
    assert_array_equal(np.isnan(shortcuts.packed_gram([tile], 53)), np.triu(is_spoiled | is_spoiled[:, None]))


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", np.sin])
def test_a_design_packs_only_while_blas_has_one_thread(monkeypatch, activation):
    monkeypatch.setattr("elmlab.core.fast.packed_gram.HAS_WIDE_VECTORS", True)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3001, 5))
    design = Design(HiddenLayer.draw(rng, 5, 97, activation), X, X[:, :2] ** 2, rng.random(3001), intercept=True)
    A = design.dense()
    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            assert shortcuts.packing_pays(design.n_rows, design.n_columns) == (n_threads == 1)
            assert_allclose(design.gram(), np.triu(A.T @ A), rtol=1e-12)


def test_the_logistic_of_vectors_matches_the_c_library_and_keeps_nan():
    def to_all(values):
        for j in range(values.shape[1]):
            logistic_in_place(values, 0, j)

    x = np.r_[-1e300, 1e300, -np.inf, np.inf, np.nan, np.linspace(-2, 2, 10_001), np.linspace(-290, 290, 100_001)]
    x = np.resize(x, (N_ROWS, 7000, LANES))
    values = x.copy()
    compiled(inline=True)(to_all)(values)  # Such a loop is not cached.
    assert_allclose(values, expit(x), rtol=2e-15, atol=1e-130)


@given(
    n_rows=st.integers(2, 130),
    n_inputs=st.integers(1, 40),
    n_hidden=st.integers(1, 35),
    n_layers=st.integers(1, 19),
    seed=SEEDS,
)
def test_small_layers_are_fitted_as_on_the_plain_path(n_rows, n_inputs, n_hidden, n_layers, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_inputs)) * rng.choice([0, 1, 1, 1, 30], n_inputs)
    X[-1] = X[0]
    y = 10.0 ** rng.integers(-9, 9) * rng.normal(size=n_rows)
    layers = rng.uniform(-1, 1, (n_layers, n_hidden, n_inputs + 1))
    quick = Population(X, y)
    plain = Population(X, y)
    plain._small_layers = None

    (coefs, loo), (plain_coefs, plain_loo) = quick.fit(layers), plain.fit(layers)
    assert_allclose(loo, plain_loo, rtol=1e-3)
    assert (np.linalg.norm(coefs - plain_coefs, axis=1) <= 1e-4 * np.linalg.norm(plain_coefs, axis=1)).all()


# The compiler makes vectors of either width from those that the processor has.
AT_THE_OTHER_WIDTH = """
import sys
from unittest.mock import patch
import pytest
with patch("numba.core.codegen.get_host_cpu_features", return_value=sys.argv[1]):
    from elmlab.core.fast.lanes import LANES
assert LANES == int(sys.argv[2])
sys.exit(pytest.main([sys.argv[3], "-q", "-k", "not other_width", "-p", "no:cacheprovider"]))
"""


@pytest.mark.slow
def test_all_of_this_holds_at_the_other_width_of_vectors(tmp_path):
    features, n_lanes = ("+avx512f", "8") if LANES == 4 else ("", "4")
    command = [sys.executable, "-c", AT_THE_OTHER_WIDTH, features, n_lanes, __file__]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
