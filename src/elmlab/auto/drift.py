"""Take a straight trend in time out of the target, so that predictions can follow it past the training rows.

Kernels and trees stay flat beyond the training range. What the trend leaves, such as a season, they can learn.
"""

from dataclasses import dataclass

import numpy as np

from elmlab.auto import Integers
from elmlab.auto.inputs import EncodedInputs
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


def fit_drift(sample: TrainingRows, time_column: int) -> Drift:
    """Fit the weighted least-squares slope of the target in time."""
    times = sample.inputs.numbers[:, time_column]
    origin = float(np.average(times, weights=sample.weights))
    weighted = sample.weights * (times - origin)
    sum_of_squares = weighted @ (times - origin)
    slope = float(weighted @ sample.y / (sum_of_squares or 1))
    return Drift(time_column=time_column, origin=origin, slope=slope)
