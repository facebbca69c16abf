"""Find the values that lie so far from all others that they are most likely no measurements.

A far target may be mistyped, and a far value that is round or recurs, such as -200 or 9999, may be a placeholder for a
missing one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from elmlab.tables.table import Column

_MOST_AT_ONE_END = 3  # such as -999, -998 and -997 for three reasons. More far values are a tail.

_FEWEST_TARGETS = 20  # Among fewer distinct targets, any may look far off.
_FAR_TARGET = 3  # times the range of the others, if they have short tails
_EXTREME_INPUT = 0.5  # times the range of the other rows' values. A row with such an input may well have such a target.

_MOST_ROWS = 50_000  # A placeholder that recurs shows in so many, and sorting more would slow the reading.
_FEWEST_OTHERS = 4  # distinct values. Among fewer any may look far off; a positive one needs twice as many.
_NINES = re.compile(r"-?9{2,}(\.9+)?|9999-12-31")
# How far a placeholder must lie from the others, in multiples of their range:
_FAR_ALONE = 20  # if it occurs once
_FAR_REPEATED = 3  # if it recurs
_FAR_NOT_POSITIVE = 1  # if it is zero or negative, too
_FAR_NINES = 0.25  # if it is 999 or the like
# and in multiples of the usual step between them:
_FAR_NEGATIVE = 3  # if no other value is negative


def _is_far(nearest: float, others: np.ndarray) -> bool:
    """Return whether `nearest` stands apart from the sorted others. The longer their tails, the farther it must be."""
    span = others[-1] - others[0]
    low, high = np.quantile(others, [0.25, 0.75])
    gap = max(nearest - others[-1], others[0] - nearest)
    return bool(gap > span * max(_FAR_TARGET, span / (high - low) / 2))


def _has_extreme_input(is_far: np.ndarray, inputs: list[np.ndarray]) -> bool:
    for values in inputs:
        low, high = np.fmin.reduce(values[~is_far]), np.fmax.reduce(values[~is_far])
        beyond = np.maximum(low - values[is_far], values[is_far] - high)
        if (beyond > _EXTREME_INPUT * (high - low)).any():
            return True
    return False


def far_targets(y: np.ndarray, inputs: list[np.ndarray]) -> np.ndarray:
    """Return a mask of the rows whose target is far from all others, although their numeric inputs are ordinary."""
    values = np.unique(y)
    is_far = np.zeros(len(y), bool)
    if len(values) < _FEWEST_TARGETS:
        return is_far

    for size in range(1, _MOST_AT_ONE_END + 1):
        low, high = values[size - 1], values[-size]
        lower_end = (low, values[size:], y <= low)
        upper_end = (high, values[:-size], y >= high)
        for nearest, others, is_at_end in (lower_end, upper_end):
            none_recurs = is_at_end.sum() == size
            if none_recurs and _is_far(nearest, others) and not _has_extreme_input(is_at_end, inputs):
                is_far |= is_at_end
    return is_far


class _Tally(NamedTuple):
    values: np.ndarray  # distinct and sorted, in either direction
    counts: np.ndarray


def _sample(values: np.ndarray) -> np.ndarray:
    """Return the values that are present. A long column is thinned to some rows, plus its two extremes."""
    sample = values[:: 1 + len(values) // _MOST_ROWS]
    if len(sample) < len(values):
        extremes = [np.fmin.reduce(values), np.fmax.reduce(values)]
        sample = np.append(sample, np.setdiff1d(extremes, sample))
    return sample[~np.isnan(sample)]


def _are_placeholders(column: Column, end: _Tally, others: _Tally) -> bool:
    """Judge the values at one end, the outermost first. `others` start with the nearest to them."""
    outermost = end.values[0]
    innermost = end.values[-1]
    gap = abs(others.values[0] - innermost)
    spread = abs(others.values[-1] - others.values[0])
    is_nines = np.array([bool(_NINES.fullmatch(column.format_value(value))) for value in end.values])
    are_round = all(is_nines | (end.values % 1 == 0))
    is_single = len(end.values) == 1

    if not (are_round or is_single):
        return False
    if len(others.values) < _FEWEST_OTHERS and not is_nines.all():
        return False
    if not all(is_nines | (end.counts > 1)):
        return are_round and is_single and gap > _FAR_ALONE * spread
    if is_nines[0]:
        if end.counts[0] > 1 and abs(outermost) > 99:  # 99 may well be an age or a percentage.
            return gap > _FAR_NINES * spread
        return gap > spread

    has_many_others = len(others.values) >= 2 * _FEWEST_OTHERS
    if innermost > 0:
        return gap > _FAR_REPEATED * spread and has_many_others
    if gap > _FAR_NOT_POSITIVE * spread:
        return True

    # The only negative values, where all others are counts or measurements: off their scale, or far more common.
    are_only_negatives = innermost < 0 <= others.values[0] and others.values[-1] > 0
    if not (column.kind == "number" and are_round and are_only_negatives):
        return False
    is_off_scale = gap > _FAR_NEGATIVE * np.median(np.abs(np.diff(others.values)))
    is_commonest = has_many_others and end.counts.min() > 2 * others.counts.max()
    return is_off_scale or is_commonest


def _placeholders_at_start(column: Column, values: np.ndarray, counts: np.ndarray) -> list[float]:
    """Return the longest run of placeholders with which the distinct values start."""
    most = min(_MOST_AT_ONE_END, len(values) - 2)
    for size in range(most, 0, -1):
        end = _Tally(values[:size], counts[:size])
        others = _Tally(values[size:], counts[size:])
        if _are_placeholders(column, end, others):
            return end.values.tolist()
    return []


def placeholders(column: Column) -> Iterator[float]:
    """Yield the numbers or dates that seem to stand for a missing value, the low ones first."""
    if column.kind not in ("number", "date"):
        return
    values, counts = np.unique(_sample(column.values), return_counts=True)
    yield from _placeholders_at_start(column, values, counts)
    yield from _placeholders_at_start(column, values[::-1], counts[::-1])
