"""Give categories signs that look random and never change.

A stored model's partitions were cut along these signs, so its predictions need the same ones. NumPy does not promise to
keep its random streams, so the generator (PCG64) and its states are written out here.
"""

from functools import cache

import numpy as np

from elmlab.auto import Floats, Integers

_PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
# The state and the increment that NumPy 2 derives from the seeds 0 and 1, which released models were fitted with.
_STREAMS = (
    (0x1AA1B5345996452D09585EB7A69561E3, 0x418DDADB3AF71A82588133BC447873A9),
    (0x9C5B484BFEDB756C2A6E7D6F320FBC7E, 0x922AF2DA2645F895A19857B95740937B),
)


@cache
def _multipliers(state: int, increment: int, n_columns: int) -> np.ndarray:
    """Return an odd 64-bit number for each text column, as a column vector."""
    multipliers = []
    for _ in range(n_columns):
        state = (state * _PCG_MULTIPLIER + increment) % 2**128
        folded, rotation = (state >> 64 ^ state) % 2**64, state >> 122
        multipliers.append((folded >> rotation | folded << 64 - rotation) % 2**64 | 1)
    return np.array(multipliers, np.uint64)[:, None]


def category_signs(codes: Integers) -> list[Floats]:
    """Return two independent hashes of the codes (text columns x rows) to +1 or -1."""
    signs = []
    for stream in _STREAMS:
        multipliers = _multipliers(*stream, len(codes))
        hashed = (codes + 1).astype(np.uint64) * multipliers
        hashed = (hashed ^ (hashed >> np.uint64(32))) * multipliers
        signs.append(np.where(hashed >> np.uint64(63), np.float32(1), np.float32(-1)))
    return signs
