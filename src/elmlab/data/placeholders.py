"""Find values such as -200 or 9999 that stand for a missing one, by how far they lie from the others."""

import re
from collections.abc import Iterator

import numpy as np

from elmlab.tables.table import Column

_MOST_ROWS = 50_000
_MOST_AT_ONE_END = 3  # such as -999, -998 and -997 for three reasons
# How far a value must lie from the others, in multiples of their range:
_FAR_ALONE = 20  # if it occurs once
_FAR_REPEATED = 3  # if it recurs
_FAR_NOT_POSITIVE = 1  # if it is zero or negative, too
_FAR_NINES = 0.25  # if it is 999 or the like
_FEWEST_OTHERS = 4  # distinct values. Among fewer any may look far off; a positive one needs twice as many.
_FAR_NEGATIVE = 3  # times the usual step between values
_NINES = re.compile(r"-?9{2,}(\.9+)?|9999-12-31")


def placeholders(column: Column) -> Iterator[float]:
    if column.kind not in ("number", "date"):
        return
    values, counts = np.unique(_sample(column.values), return_counts=True)
    for ordered, repeats in ((values, counts), (values[::-1], counts[::-1])):
        sizes = range(min(_MOST_AT_ONE_END, len(values) - 2), 0, -1)
        size = next((n for n in sizes if _stand_apart(column, ordered[:n], repeats[:n], ordered[n:], repeats[n:])), 0)
        yield from ordered[:size].tolist()


def _sample(values: np.ndarray) -> np.ndarray:
    """Return the values without gaps. A long column is thinned to some rows, plus its smallest and largest value."""
    some = values[:: 1 + len(values) // _MOST_ROWS]
    if len(some) < len(values):
        some = np.append(some, np.setdiff1d([np.fmin.reduce(values), np.fmax.reduce(values)], some))
    return some[~np.isnan(some)]


def _stand_apart(column: Column, ends: np.ndarray, repeats: np.ndarray, others: np.ndarray, rest: np.ndarray) -> bool:
    """Return whether the values at one end are placeholders. `others` start with the nearest to them."""
    gap, spread = abs(others[0] - ends[-1]), abs(others[-1] - others[0])
    is_nines = np.array([bool(_NINES.fullmatch(column.spelled(end))) for end in ends])
    is_round = all(is_nines | (ends % 1 == 0))
    if not (is_round or len(ends) == 1) or (len(others) < _FEWEST_OTHERS and not is_nines.all()):
        return False
    if not all(is_nines | (repeats > 1)):
        return is_round and len(ends) == 1 and gap > _FAR_ALONE * spread
    if is_nines[0]:
        return gap > spread * (_FAR_NINES if repeats[0] > 1 and abs(ends[0]) > 99 else 1)
    if ends[-1] > 0:
        return gap > _FAR_REPEATED * spread and len(others) >= 2 * _FEWEST_OTHERS
    # The only negative values, where all others are counts or measurements: off their scale, or far more common.
    is_only_negative = column.kind == "number" and is_round and ends[-1] < 0 <= others[0] and others[-1] > 0
    is_off_scale = gap > _FAR_NEGATIVE * np.median(np.abs(np.diff(others)))
    is_commonest = len(others) >= 2 * _FEWEST_OTHERS and repeats.min() > 2 * rest.max()
    return gap > _FAR_NOT_POSITIVE * spread or (is_only_negative and (is_off_scale or is_commonest))
