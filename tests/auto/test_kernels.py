"""The kernel members' numerics, against dense double-precision formulas and finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from elmlab.auto.features import BINS, Rows
from elmlab.auto.kernel.cholesky import invert_factor, solve, to_inverse
from elmlab.auto.kernel.experts import fit_expert, join_experts
from elmlab.auto.kernel.layout import joint_layout
from elmlab.auto.kernel.likelihood import Block, likelihood_gradient
from elmlab.auto.kernel.members import KernelMember
from elmlab.auto.kernel.metric import JITTER, Noise, kernel_matrix
from elmlab.auto.kernel.parameters import _PRIOR_SPREADS, FreeMetric
from elmlab.auto.kernel.partition import find_leaves, grow_partition
from elmlab.auto.kernel.prepared import PreparedMember
from elmlab.auto.kernel.variance import fit_variance_process
from elmlab.auto.recipe import Recipe

N_FEATURES = 6
N_LEVELS = 30


def some_rows(n_rows, rng):
    positions = rng.uniform(0, BINS, (n_rows, N_FEATURES)).astype(np.float32)
    positions[0] = BINS  # the top of the range
    return Rows(positions, rng.integers([4, N_LEVELS], size=(n_rows, 2), dtype=np.int32))


def free_metrics(rng):
    lengths = rng.uniform(0.05, 0.2, (N_FEATURES, BINS))
    free = [FreeMetric(kernel, lengths, 2, Recipe()) for kernel in ("manhattan", "matern")]
    for metric in free:
        for values in metric.parameters.values():
            values += 0.2 * rng.normal(size=values.shape)
    return free


def dense_outputs(metrics, rows, centres):
    """With each level as a scaled indicator."""

    def embedded(metric, rows):
        knots = np.pad(metric.bin_lengths.cumsum(axis=1), ((0, 0), (1, 0)))
        X = np.column_stack(
            [np.interp(x, np.arange(BINS + 1), k) for x, k in zip(rows.positions.T, knots, strict=True)]
        )
        lengths = metric.level_lengths[:, np.minimum(np.arange(N_LEVELS), BINS - 1)].astype(float)
        if metric.kernel == "matern":
            X = X @ metric.mixing.T
            lengths = np.sqrt(lengths)
        return np.hstack(
            [X, *(np.diag(of_column)[codes] for of_column, codes in zip(lengths, rows.codes.T, strict=True))]
        )

    total = 0
    for metric in metrics:
        if metric.kernel == "matern":
            r = cdist(embedded(metric, rows), embedded(metric, centres), "euclidean")
            total += metric.amplitude * (1 + r) * np.exp(-r)
        else:
            r = cdist(embedded(metric, rows), embedded(metric, centres), "cityblock")
            total += metric.amplitude * np.exp(-r)
    return total


def dense_covariance(metrics, noise, rows, weights, groups):
    ridges = noise.independent / weights + JITTER * sum(metric.amplitude for metric in metrics)
    return dense_outputs(metrics, rows, rows) + np.diag(ridges) + noise.shared * (groups[:, None] == groups)


@pytest.mark.parametrize("n_rows", [1, 40, 41, 177])
def test_the_inverse_factor_matches_lapack_and_reads_only_the_lower_triangle(n_rows):
    rng = np.random.default_rng(0)
    A = rng.normal(size=(n_rows, 2 * n_rows))
    y = rng.normal(size=(2, n_rows)).astype(np.float32)
    C = A @ A.T / n_rows + np.eye(n_rows)
    factor = np.where(np.tri(n_rows), C, np.nan).astype(np.float32)
    assert invert_factor(factor)
    assert_allclose(np.tril(factor), np.linalg.inv(np.linalg.cholesky(C)), atol=1e-6)
    solutions, diagonal = solve(factor, y)
    assert_allclose(solutions, np.linalg.solve(C, y.T).T, atol=1e-5)
    assert_allclose(diagonal, np.linalg.inv(C).diagonal(), rtol=1e-5)
    to_inverse(factor)
    assert_allclose(np.tril(factor), np.tril(np.linalg.inv(C)), atol=1e-6)


@pytest.mark.parametrize("row", [0, 99])
def test_an_indefinite_matrix_is_reported(row):
    matrix = np.eye(100, dtype=np.float32)
    matrix[row, row] = -1
    assert not invert_factor(matrix)


def test_hidden_outputs_match_the_formula():
    rng = np.random.default_rng(0)
    metrics = [free.metric() for free in free_metrics(rng)]
    rows = some_rows(21, rng)
    centres = some_rows(75, rng)
    assert_allclose(kernel_matrix(metrics, rows, centres), dense_outputs(metrics, rows, centres), rtol=1e-5)


@pytest.mark.parametrize("shared", [0, 0.3])
def test_the_gradient_in_every_parameter_matches_finite_differences(shared):
    rng = np.random.default_rng(1)
    n_rows = 70
    prior_share = 0.4
    free = free_metrics(rng)
    noise = Noise(0.2, shared)
    y = rng.normal(size=n_rows).astype(np.float32)
    block = Block(some_rows(n_rows, rng), y, rng.uniform(0.5, 2, n_rows), rng.integers(20, size=n_rows))

    def objective(noise=noise):
        C = dense_covariance([f.metric() for f in free], noise, block.rows, block.weights, block.groups)
        priors = sum(
            np.sum(np.square((values - (values.mean() if name == "scales" else 0)) / _PRIOR_SPREADS[name]))
            for f in free
            for name, values in f.parameters.items()
        )
        return n_rows * np.log(y @ np.linalg.solve(C, y)) + np.linalg.slogdet(C)[1] + prior_share * priors

    in_metrics, in_noise = likelihood_gradient([f.metric() for f in free], noise, block)
    step = 1e-3
    for metric, in_metric in zip(free, in_metrics, strict=True):
        gradient = metric.gradient(metric.metric(), in_metric, prior_share)
        for name, values in metric.parameters.items():
            for _ in range(3):
                direction = rng.normal(size=values.shape)
                metric.parameters[name] = values + step * direction
                above = objective()
                metric.parameters[name] = values - step * direction
                slope = (above - objective()) / (2 * step)
                metric.parameters[name] = values
                assert np.sum(gradient[name] * direction) == pytest.approx(slope, rel=2e-3, abs=2e-3), name
    for name in ["independent", "shared"] if shared else ["independent"]:
        above, below = (objective(noise._replace(**{name: getattr(noise, name) + h})) for h in (1e-5, -1e-5))
        assert getattr(in_noise, name) == pytest.approx((above - below) / 2e-5, rel=1e-3)


@pytest.mark.parametrize("n_groups", [None, 17])
def test_an_experts_residuals_are_those_of_refitting_without_each_group(n_groups):
    rng = np.random.default_rng(2)
    n_rows = 60
    metrics = [free.metric() for free in free_metrics(rng)]
    rows = some_rows(n_rows, rng)
    Y = rng.normal(size=(2, n_rows)).astype(np.float32)
    weights = rng.uniform(0.5, 2, n_rows)
    groups = rng.integers(n_groups, size=n_rows) if n_groups else np.arange(n_rows)
    noise = Noise(0.1, 0.3 if n_groups else 0)
    expert = fit_expert(metrics, noise, rows, Y, weights, groups)
    C = dense_covariance(metrics, noise, rows, weights, groups)
    assert_allclose(expert.coef, np.linalg.solve(C, Y.T).T, atol=1e-3)
    for out in (groups == group for group in np.unique(groups)):
        predictions = C[np.ix_(out, ~out)] @ np.linalg.solve(C[np.ix_(~out, ~out)], Y.T[~out])
        assert_allclose(expert.residuals.T[out], Y.T[out] - predictions, atol=1e-3)


@pytest.mark.parametrize("n_groups", [None, 17])
def test_the_widening_is_the_posterior_deviation_of_new_and_of_left_out_rows(n_groups):
    rng = np.random.default_rng(4)
    n_rows = 60
    noise = Noise(0.1, 0)
    metrics = [free.metric() for free in free_metrics(rng)]
    rows = some_rows(n_rows, rng)
    new = some_rows(40, rng)
    groups = rng.integers(n_groups, size=n_rows) if n_groups else np.arange(n_rows)
    process, left_out = fit_variance_process(metrics, [1, 1], 0.1, rows, groups)
    C = dense_covariance(metrics, noise, rows, np.ones(n_rows), groups)

    def variances(kernel, known):
        return C[0, 0] - np.sum(kernel.T * np.linalg.solve(C[np.ix_(known, known)], kernel.T), axis=0)

    expected = np.array(
        [variances(C[[row]][:, groups != group], groups != group)[0] for row, group in enumerate(groups)]
    )
    least = np.quantile(expected, 0.2)
    assert_allclose(left_out**2, np.maximum(expected / least, 1), rtol=1e-3)
    found = process.widening(rows, new, np.zeros_like(new.positions))
    of_new = variances(dense_outputs(metrics, new, rows), np.ones(n_rows, bool))
    assert_allclose(found**2, np.maximum(of_new / least, 1), rtol=1e-3)


def test_an_expert_on_identical_rows_without_noise_is_still_solved():
    rng = np.random.default_rng(0)
    n_rows = 1500
    rows = some_rows(1, rng).take(np.zeros(n_rows, int))
    y = rng.normal(size=(1, n_rows)).astype(np.float32)
    metrics = [free.metric() for free in free_metrics(rng)]
    expert = fit_expert(metrics, Noise(0, 0), rows, y, np.ones(n_rows), np.arange(n_rows))
    assert np.corrcoef(expert.residuals[0], y[0])[0, 1] > 0.9


def test_a_new_row_is_predicted_by_the_exact_expert_of_its_leaf():
    rng = np.random.default_rng(3)
    n_rows = 200
    noise = Noise(0.1, 0)
    metrics = [free.metric() for free in free_metrics(rng)]
    rows = some_rows(n_rows, rng)
    new = some_rows(600, rng)
    y = rng.normal(size=(1, n_rows)).astype(np.float32)
    ones = np.ones(n_rows)
    groups = np.arange(n_rows)
    tree, leaves = grow_partition(joint_layout(metrics, [1, 2], rows), 60, rng)
    experts = [fit_expert(metrics, noise, rows.take(leaf), y[:, leaf], ones[leaf], groups[leaf]) for leaf in leaves]
    partition, residuals = join_experts(tree, leaves, experts)
    member = KernelMember(metrics, spreads=[1, 2], partitions=[partition], scales=[], shares=np.zeros(0))
    predictions = PreparedMember(member, rows).scores(new)
    found = find_leaves(tree, joint_layout(metrics, [1, 2], new))
    assert len(leaves) >= 4
    for number, leaf in enumerate(leaves):
        coef = np.linalg.solve(dense_covariance(metrics, noise, rows.take(leaf), ones[leaf], leaf), y[0, leaf])
        expected = dense_outputs(metrics, new.take(found == number), rows.take(leaf)) @ coef
        assert_allclose(predictions[found == number, 0], expected, atol=1e-3)
        assert_array_equal(residuals[:, leaf], experts[number].residuals)


@pytest.mark.parametrize("n_values", [1, 2, 3, 1000])
def test_leaves_are_small_share_out_the_rows_and_are_found_again(n_values):
    rng = np.random.default_rng(0)
    layout = rng.integers(n_values, size=(3000, 5)).astype(np.float32)
    tree, leaves = grow_partition(layout, 150, rng)
    assert min(map(len, leaves)) > 0 and max(map(len, leaves)) <= 150
    assert_array_equal(np.sort(np.concatenate(leaves)), np.arange(3000))
    if n_values > 1:  # Otherwise all rows tie, and any leaf will do.
        assert all((find_leaves(tree, layout[leaf]) == number).all() for number, leaf in enumerate(leaves))
