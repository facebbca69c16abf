"""Learn a member's metrics and its ridge, by Adam on the marginal likelihood of small blocks of rows.

The cost hardly depends on the rows. Random blocks show the target's broad shape, and neighbourhoods its fine detail.
"""

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.kernel.layout import SPREAD_ROWS, joint_layout, layout_spreads
from elmlab.auto.kernel.likelihood import Block, likelihood_gradient
from elmlab.auto.kernel.metric import LearnedMetric, Noise
from elmlab.auto.kernel.parameters import FreeMetric, Parameters
from elmlab.auto.recipe import Recipe
from elmlab.auto.training_rows import share_a_group
from elmlab.core import Array

RATE = 0.12  # of Adam
RATE_A_FOLD = 0.15  # A fold's few rows are nearly all in each block, so its steps can be longer.
# Factors of the rate. These parameters are many, and partly share their step size, so those without signal stay put.
_SLOWER = {"bends": 0.6, "levels": 0.6, "mixing": 0.25}
_MOMENTUM = 0.8  # Adam's first beta, short since there are few steps
_MEMORY = 0.95  # its second, likewise

_FIRST_LOG_NOISE = -2.0  # beside kernels whose amplitudes start at 1
_LOG_NOISE_AFTER_FAILURE = 0.7  # added when a block cannot be factorised
_UNEVEN = 0.25  # Weights that vary by less than this share of their mean might as well be equal.

_RANDOM_STEPS = 10  # Neighbours mean little until the metric has begun to settle.
_STEPS_A_LAYOUT = 20  # The neighbours are then found anew, as the metric has moved.
_NEIGHBOURHOODS_A_BLOCK = (1, 1, 4, 16, 0)  # Each block draws one of these; 0 is a random block.
_MAX_SEARCHED_ROWS = 20_000  # for neighbours, so that a step costs no more on a larger table


class _Adam:
    """The Adam optimiser updates one flat vector, of which the arrays in `groups` become views."""

    def __init__(self, groups: list[Parameters]) -> None:
        parts = [(group, name) for group in groups for name in group]
        self._sizes = np.array([group[name].size for group, name in parts])
        self._values = np.concatenate([group[name].ravel() for group, name in parts])
        views = np.split(self._values, self._sizes.cumsum()[:-1])
        for (group, name), view in zip(parts, views, strict=True):
            group[name] = view.reshape(group[name].shape)

        # For each value: its array, its factor of the rate, and how far it takes its step size from that whole array.
        self._part = np.arange(len(parts)).repeat(self._sizes)
        self._rates = np.array([_SLOWER.get(name, 1.0) for _, name in parts])[self._part]
        self._shared = np.array([0.5 if name in _SLOWER else 0.0 for _, name in parts])[self._part]

        self._mean = np.zeros(len(self._values))
        self._square = np.zeros(len(self._values))
        self._n_steps = 0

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
        spreads = layout_spreads(metrics, rows.take(slice(SPREAD_ROWS)))
        self._layout: Floats = joint_layout(metrics, spreads, rows)
        self._layout -= self._layout.mean(axis=0)
        self._half_norms = np.square(self._layout).sum(axis=1) / 2

    def block(self, n_rows: int, n_neighbourhoods: int, rng: np.random.Generator) -> Integers:
        """Return the rows nearest to some random ones. Where the neighbourhoods overlap, random rows fill the block."""
        centres = self._layout[rng.integers(len(self._rows), size=n_neighbourhoods)]
        distances = self._half_norms - centres @ self._layout.T  # half the squares, less a constant for each centre
        size = n_rows // n_neighbourhoods
        radii = np.partition(distances, size - 1)[:, size - 1, None]
        is_near = (distances <= radii).any(axis=0)

        spare = rng.choice(len(self._rows), n_rows, replace=False)
        near_then_spare = np.concatenate([np.flatnonzero(is_near), spare[~is_near[spare]]])
        return self._rows[near_then_spare[:n_rows]]


def learn_metrics(
    training: Block, first_lengths: Array, n_steps: int, rate: float, recipe: Recipe, rng: np.random.Generator
) -> tuple[list[LearnedMetric], Noise]:
    """Return a metric for each of the recipe's kernels, and the noise that goes with them."""
    n_rows = len(training.y)
    n_block_rows = min(n_rows, recipe.block_rows)
    prior_share = n_block_rows / n_rows
    uses_neighbours = recipe.neighbourhoods and n_rows > 2 * n_block_rows
    # Without noise of its own, a heavy row would have to be fitted exactly, by a kernel so narrow that it is noise.
    has_shared_noise = share_a_group(training.groups) or training.weights.std() > _UNEVEN * training.weights.mean()

    n_text_columns = training.rows.codes.shape[1]
    free_metrics = [FreeMetric(kernel, first_lengths, n_text_columns, recipe) for kernel in recipe.kernels]
    log_noise: Parameters = {"noise": np.full(2, _FIRST_LOG_NOISE)}
    adam = _Adam([free.parameters for free in free_metrics] + [log_noise])

    def current() -> tuple[list[LearnedMetric], Noise]:
        independent, shared = np.exp(log_noise["noise"]).tolist()
        return [free.metric() for free in free_metrics], Noise(independent, shared if has_shared_noise else 0.0)

    neighbours = None
    for step in range(n_steps):
        metrics, noise = current()
        if uses_neighbours and step % _STEPS_A_LAYOUT == _RANDOM_STEPS:
            neighbours = _Neighbours(metrics, training, rng)

        n_neighbourhoods = _NEIGHBOURHOODS_A_BLOCK[rng.integers(len(_NEIGHBOURHOODS_A_BLOCK))]
        if neighbours and n_neighbourhoods:
            rows = neighbours.block(n_block_rows, n_neighbourhoods, rng)
        else:
            rows = rng.choice(n_rows, n_block_rows, replace=False)

        gradient = likelihood_gradient(metrics, noise, training.take(rows))
        if gradient is None:
            log_noise["noise"] += _LOG_NOISE_AFTER_FAILURE
            continue
        in_metrics, in_noise = gradient
        in_parameters = [
            free.gradient(metric, in_metric, prior_share)
            for free, metric, in_metric in zip(free_metrics, metrics, in_metrics, strict=True)
        ]
        in_log_noise = {"noise": np.multiply(in_noise, noise)}

        cooling = min(1.0, 2 * (1 - step / n_steps))  # The rate falls to zero over the second half.
        adam.step([*in_parameters, in_log_noise], rate * cooling)
    return current()
