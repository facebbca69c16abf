"""Count bytes with NumPy, which is much faster than `bytes.count`."""

from typing import Any

import numpy as np

_BLOCK_BYTES = 1 << 18  # It stays in the cache for all the bytes that are counted.


def count_bytes(content: Any, wanted: bytes, every: int = 1) -> list[int]:
    """Return how often each of the bytes occurs, estimated from one block in `every`."""
    values = np.frombuffer(content, np.uint8)
    blocks = [values[start : start + _BLOCK_BYTES] for start in range(0, len(values), every * _BLOCK_BYTES)]
    counts = np.zeros(len(wanted), int)
    for block in blocks:
        counts += [np.count_nonzero(block == byte) for byte in wanted]
    return (every * counts).tolist()
