"""A tree splits a feature only between its bins, which hold about equally many rows."""

from typing import NamedTuple

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.core import Array

_ROWS_A_BIN, _MIN_BINS, MAX_BINS = 48, 32, 256  # A bin's number fits in a byte.


class Binned(NamedTuple):
    """This tuple holds one binned feature of the training rows. A value exceeds thresholds[b] if its bin exceeds b."""

    bins: Integers
    thresholds: Floats


def to_bins(feature: Array) -> Binned:
    values = feature.astype(np.float32)
    n_bins = int(np.clip(len(values) // _ROWS_A_BIN, _MIN_BINS, MAX_BINS))
    ordered = np.sort(values)
    distinct = np.unique(ordered)
    below = distinct[:-1]
    if len(distinct) > n_bins:
        below = np.intersect1d(below, ordered[np.arange(1, n_bins) * len(values) // n_bins])
    above = distinct[np.searchsorted(distinct, below, side="right")]
    thresholds = np.minimum((below + above) / 2, np.nextafter(above, below))
    return Binned(np.searchsorted(thresholds, values).astype(np.uint8), thresholds)
