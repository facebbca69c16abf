"""Optimisers. They know nothing of ELMs, and evaluate a whole generation in one call."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
