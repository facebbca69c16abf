"""Take a straight trend in time out of the target, so that predictions can follow it past the training rows.

Kernels and trees stay flat beyond the training range. What the trend leaves, such as a season, they can learn.
"""

from dataclasses import dataclass

import numpy as np

from elmlab.auto import Integers
from elmlab.auto.inputs import EncodedInputs
from elmlab.auto.linear import fit_linear
from elmlab.auto.training_rows import TrainingRows
from elmlab.common.records import stored
from elmlab.core import Array

# of the steps from one time to the next. A local clock stands still or goes back once a year, when summer time ends.
_RISING_SHARE = 0.99


@stored
@dataclass(frozen=True, eq=False)
class Drift:
    """A straight trend in time, in the target's units."""

    time_column: int  # among the numeric inputs
    origin: float  # the time at which it is zero
    slope: float

    def predict(self, inputs: EncodedInputs) -> Array:
        """Return what the trend adds to each row. A row without a time gets nothing."""
        times = inputs.numbers[:, self.time_column]
        return np.where(np.isnan(times), 0.0, self.slope * (times - self.origin))


def find_time_column(inputs: EncodedInputs, ranks: Integers) -> int | None:
    """Return the first numeric input that rises with the rows' order, if there is one."""
    order = ranks.argsort()
    is_later = np.diff(ranks[order]) > 0
    for position, values in enumerate(inputs.numbers.T):
        if not np.isfinite(values).all():
            continue
        rises = np.diff(values[order])[is_later] > 0
        if rises.mean() > _RISING_SHARE:
            return position
    return None


def find_clocks(inputs: EncodedInputs, time_column: int) -> np.ndarray:
    """Mark the time and each numeric input that never falls or never rises with it, such as the year."""
    order = inputs.numbers[:, time_column].argsort(kind="stable")
    is_clock = []
    for values in inputs.numbers[order].T:
        steps = np.diff(values[~np.isnan(values)])
        is_clock.append((steps >= 0).all() or (steps <= 0).all())
    return np.array(is_clock)


def fit_drift(sample: TrainingRows, time_column: int, rng: np.random.Generator) -> Drift:
    """Fit the target's slope in time while the other inputs stay as they are.

    Its plain slope would include what those explain as they move, and carry that on although they are given.
    """
    times = sample.inputs.numbers[:, time_column]
    origin = float(np.average(times, weights=sample.weights))
    elapsed = times - origin
    weighted = sample.weights * elapsed
    to_slope = weighted / (weighted @ elapsed or 1)  # Its product with a column is that column's slope in time.

    # A clock leaves its training range, beyond which the model is flat. So its effect belongs to the trend.
    others = sample.inputs.numbers[:, ~find_clocks(sample.inputs, time_column)]
    others = np.where(np.isnan(others), np.nanmean(others, axis=0), others)

    # The inputs' effects come from what the time leaves, so that the line's ridge spares the trend (Frisch and Waugh).
    explained: Array | float = 0.0
    if others.shape[1] or sample.inputs.codes.shape[1]:
        detrended_y = sample.y - elapsed * (to_slope @ sample.y)
        detrended_others = others - np.outer(elapsed, to_slope @ others)
        detrended = sample._replace(y=detrended_y).with_relative_weights()
        line, _ = fit_linear(detrended, detrended_others, rng)
        within, beyond = line.predict(others, sample.inputs.codes)
        explained = within + beyond
    slope = float(to_slope @ (sample.y - explained))
    return Drift(time_column=time_column, origin=origin, slope=slope)
