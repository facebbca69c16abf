"""Learn a member's metrics and its ridge, by Adam on the marginal likelihood of small blocks of rows.

The cost hardly depends on the rows. Random blocks show the target's broad shape, and neighbourhoods its fine detail.
"""

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.kernel.likelihood import Block, likelihood_gradient
from elmlab.auto.kernel.metric import LearnedMetric, Noise, joint_layout, layout_spreads
from elmlab.auto.kernel.parameters import FreeMetric, Parameters
from elmlab.auto.recipe import Recipe
from elmlab.auto.training_rows import share_a_group
from elmlab.core import Array

RATE, RATE_A_FOLD = 0.12, 0.15  # A fold's few rows are nearly all in each block, so its steps can be longer.
# Factors of the rate. These parameters are many, and partly share their step size, so those without signal stay put.
_SLOWER = {"bends": 0.6, "levels": 0.6, "mixing": 0.25}
_MOMENTUM, _MEMORY = 0.8, 0.95  # Adam's betas, short since there are few steps
_FIRST_LOG_NOISE = -2.0
_LOG_NOISE_AFTER_FAILURE = 0.7  # added when a block cannot be factorised
_RANDOM_STEPS, _STEPS_A_LAYOUT = 10, 20  # Neighbours mean little until the metric has begun to settle.
_NEIGHBOURHOODS_A_BLOCK = (1, 1, 4, 16, 0)  # Each block draws one of these; 0 is a random block.
_UNEVEN = 0.25  # Weights that vary by less than this share of their mean might as well be equal.
_MAX_SEARCHED_ROWS = 20_000


class _Adam:
    """The Adam optimiser updates one flat vector, of which the arrays in `groups` become views."""

    def __init__(self, groups: list[Parameters]) -> None:
        parts = [(group, name) for group in groups for name in group]
        self._sizes = np.array([group[name].size for group, name in parts])
        self._values = np.concatenate([group[name].ravel() for group, name in parts])
        for (group, name), view in zip(parts, np.split(self._values, self._sizes.cumsum()[:-1]), strict=True):
            group[name] = view.reshape(group[name].shape)
        self._part = np.arange(len(parts)).repeat(self._sizes)
        self._rates = np.array([_SLOWER.get(name, 1.0) for _, name in parts])[self._part]
        self._shared = np.array([0.5 if name in _SLOWER else 0.0 for _, name in parts])[self._part]
        self._mean, self._square, self._n_steps = np.zeros(len(self._values)), np.zeros(len(self._values)), 0

    def step(self, gradients: list[Parameters], rate: float) -> None:
        gradient = np.concatenate([part.ravel() for group in gradients for part in group.values()])
        square = np.square(gradient)
        typical = np.bincount(self._part, square, len(self._sizes)) / np.maximum(self._sizes, 1)
        square += self._shared * (typical[self._part] - square)
        self._n_steps += 1
        self._mean += (1 - _MOMENTUM) * (gradient - self._mean)
        self._square += (1 - _MEMORY) * (square - self._square)
        spread = np.sqrt(self._square / (1 - _MEMORY**self._n_steps)) + 1e-8
        self._values -= rate / (1 - _MOMENTUM**self._n_steps) * self._rates * self._mean / spread


class _Neighbours:
    """This class draws blocks of neighbours from a sample of the rows, laid out in the present metrics."""

    def __init__(self, metrics: list[LearnedMetric], training: Block, rng: np.random.Generator) -> None:
        self._rows = rng.choice(len(training.y), min(len(training.y), _MAX_SEARCHED_ROWS), replace=False)
        rows = training.rows.take(self._rows)
        self._layout: Floats = joint_layout(metrics, layout_spreads(metrics, rows.take(slice(1000))), rows)
        self._layout -= self._layout.mean(axis=0)
        self._half_norms = np.square(self._layout).sum(axis=1) / 2

    def block(self, n_rows: int, n_neighbourhoods: int, rng: np.random.Generator) -> Integers:
        """Return the rows nearest to some random ones. Where the neighbourhoods overlap, random rows fill the block."""
        centres = self._layout[rng.integers(len(self._rows), size=n_neighbourhoods)]
        distances, size = self._half_norms - centres @ self._layout.T, n_rows // n_neighbourhoods
        is_near = (distances <= np.partition(distances, size - 1)[:, size - 1, None]).any(axis=0)
        spare = rng.choice(len(self._rows), n_rows, replace=False)
        return self._rows[np.concatenate([np.flatnonzero(is_near), spare[~is_near[spare]]])[:n_rows]]


def learn_metrics(
    training: Block, first_lengths: Array, n_steps: int, rate: float, recipe: Recipe, rng: np.random.Generator
) -> tuple[list[LearnedMetric], Noise]:
    n_rows, n_block_rows = len(training.y), min(len(training.y), recipe.block_rows)
    # Without noise of its own, a heavy row would have to be fitted exactly, by a kernel so narrow that it is noise.
    has_shared_noise = share_a_group(training.groups) or training.weights.std() > _UNEVEN * training.weights.mean()
    free = [FreeMetric(kernel, first_lengths, training.rows.codes.shape[1], recipe) for kernel in recipe.kernels]
    log_noise: Parameters = {"noise": np.full(2, _FIRST_LOG_NOISE)}
    adam, neighbours = _Adam([*(metric.parameters for metric in free), log_noise]), None

    def current() -> tuple[list[LearnedMetric], Noise]:
        own, shared = np.exp(log_noise["noise"]).tolist()
        return [metric.metric() for metric in free], Noise(own, shared if has_shared_noise else 0.0)

    for step in range(n_steps):
        metrics, noise = current()
        if recipe.neighbourhoods and n_rows > 2 * n_block_rows and step % _STEPS_A_LAYOUT == _RANDOM_STEPS:
            neighbours = _Neighbours(metrics, training, rng)
        n_neighbourhoods = _NEIGHBOURHOODS_A_BLOCK[rng.integers(len(_NEIGHBOURHOODS_A_BLOCK))]
        if neighbours and n_neighbourhoods:
            rows = neighbours.block(n_block_rows, n_neighbourhoods, rng)
        else:
            rows = rng.choice(n_rows, n_block_rows, replace=False)
        if not (found := likelihood_gradient(metrics, noise, training.take(rows))):
            log_noise["noise"] += _LOG_NOISE_AFTER_FAILURE
            continue
        in_metrics, in_noise = found
        in_free = [f.gradient(m, g, n_block_rows / n_rows) for f, m, g in zip(free, metrics, in_metrics, strict=True)]
        cooling = min(1.0, 2 * (1 - step / n_steps))
        adam.step([*in_free, {"noise": np.multiply(in_noise, noise)}], rate * cooling)
    return current()
