"""Give categories signs that look random and never change.

A stored model's partitions were cut along these signs, so its predictions need the same ones. NumPy does not promise to
keep its random streams, so the generator (PCG64) and its states are written out here.
"""

from functools import cache

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.common.compiled import compiled

_PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
# The state and the increment that NumPy 2 derives from the seeds 0 and 1, which released models were fitted with.
_STREAMS = (
    (0x1AA1B5345996452D09585EB7A69561E3, 0x418DDADB3AF71A82588133BC447873A9),
    (0x9C5B484BFEDB756C2A6E7D6F320FBC7E, 0x922AF2DA2645F895A19857B95740937B),
)


@cache
def _multipliers(n_columns: int) -> np.ndarray:
    """Return an odd 64-bit number for each stream and text column."""
    multipliers = np.empty((len(_STREAMS), n_columns), np.uint64)
    for own, (state, increment) in zip(multipliers, _STREAMS, strict=True):
        for column in range(n_columns):
            state = (state * _PCG_MULTIPLIER + increment) % 2**128
            folded, rotation = (state >> 64 ^ state) % 2**64, state >> 122
            own[column] = (folded >> rotation | folded << 64 - rotation) % 2**64 | 1
    return multipliers


@compiled()
def _signs(codes: Integers, multipliers: np.ndarray) -> Floats:
    signs = np.empty((len(multipliers), *codes.shape), np.float32)
    for (stream, column, row), _ in np.ndenumerate(signs):
        hashed = np.uint64(codes[column, row] + 1) * multipliers[stream, column]
        hashed = (hashed ^ (hashed >> np.uint64(32))) * multipliers[stream, column]
        signs[stream, column, row] = 1 if hashed >> np.uint64(63) else -1
    return signs


def category_signs(codes: Integers) -> Floats:
    """Return two independent hashes of the codes (text columns x rows) to +1 or -1, one above the other."""
    return _signs(codes, _multipliers(len(codes)))
