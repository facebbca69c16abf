"""Find the few targets that lie so far from all others that they are most likely mistyped."""

import numpy as np

_FEWEST_VALUES = 20  # Among fewer distinct targets, any may look far off.
_MOST_AT_ONE_END = 3
_FAR = 3  # times the range of the others, if they have short tails
_EXTREME_INPUT = 0.5  # times the range of the other rows' values. A row with such an input may well have such a target.


def _are_far(nearest: float, others: np.ndarray) -> bool:
    """Return whether `nearest` stands apart from the sorted others. The longer their tails, the farther it must be."""
    span, (low, high) = others[-1] - others[0], np.quantile(others, [0.25, 0.75])
    gap = max(nearest - others[-1], others[0] - nearest)
    return bool(gap > span * max(_FAR, span / (high - low) / 2))


def _has_extreme_input(is_far: np.ndarray, inputs: list[np.ndarray]) -> bool:
    for values in inputs:
        low, high = np.fmin.reduce(values[~is_far]), np.fmax.reduce(values[~is_far])
        if (np.maximum(low - values[is_far], values[is_far] - high) > _EXTREME_INPUT * (high - low)).any():
            return True
    return False


def far_targets(y: np.ndarray, inputs: list[np.ndarray]) -> np.ndarray:
    """Return a mask of the rows whose target is far from all others, although their numeric inputs are ordinary."""
    values, is_far = np.unique(y), np.zeros(len(y), bool)
    for size in range(1, _MOST_AT_ONE_END + 1) if len(values) >= _FEWEST_VALUES else ():
        low, high = values[size - 1], values[-size]
        for nearest, others, at_end in ((low, values[size:], y <= low), (high, values[:-size], y >= high)):
            if at_end.sum() == size and _are_far(nearest, others) and not _has_extreme_input(at_end, inputs):
                is_far |= at_end
    return is_far
