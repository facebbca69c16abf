"""Values such as -200 or 9999 that stand for a missing one, found by how far they lie from the others."""

import re
from collections.abc import Iterator

import numpy as np

from elmlab.data.table import Column

_MOST_AT_ONE_END = 3  # such as -999, -998 and -997 for three reasons
_FEWEST_OTHERS = 4  # distinct values; among fewer, any may look far off
_FAR_ALONE = 20  # A value that occurs once is an outlier, unless it is this many ranges away or all nines.
_FAR_REPEATED = 3  # ranges, for one that recurs; one range is enough for nines, zero or a negative one
_FAR_NEGATIVE = 3  # times the usual step between values
_NINES = re.compile(r"-?9{2,}(\.9+)?|9999-12-31")


def placeholders(column: Column) -> Iterator[float]:
    if column.kind not in ("number", "date"):
        return
    values, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    for ordered, repeats in ((values, counts), (values[::-1], counts[::-1])):
        sizes = range(min(_MOST_AT_ONE_END, len(values) - _FEWEST_OTHERS), 0, -1)
        size = next((n for n in sizes if _stand_apart(column, ordered[:n], repeats[:n], ordered[n:], repeats[n:])), 0)
        yield from ordered[:size].tolist()


def _stand_apart(column: Column, ends: np.ndarray, repeats: np.ndarray, others: np.ndarray, rest: np.ndarray) -> bool:
    """Whether the values at one end are placeholders. `others` start with the nearest to them."""
    gap, spread = abs(others[0] - ends[-1]), abs(others[-1] - others[0])
    is_round = all(end % 1 == 0 or _NINES.fullmatch(column.spelled(end)) for end in ends)
    if not (is_round or len(ends) == 1) or rest.sum() <= len(ends):
        return False
    is_deliberate = [n > 1 or bool(_NINES.fullmatch(column.spelled(end))) for end, n in zip(ends, repeats, strict=True)]
    if not all(is_deliberate):
        return is_round and len(ends) == 1 and gap > _FAR_ALONE * spread
    is_typical = ends[-1] <= 0 or _NINES.fullmatch(column.spelled(ends[0]))
    if gap > spread * (1 if is_typical else _FAR_REPEATED):
        return True
    # The only negative values, where all others are counts or measurements.
    is_only_negative = column.kind == "number" and is_round and ends[-1] < 0 <= others[0] and others[-1] > 0
    return is_only_negative and gap > _FAR_NEGATIVE * np.median(np.diff(others))
