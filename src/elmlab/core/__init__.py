"""The numerics work on arrays, and know nothing of tables or estimators."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
EPS = float(np.finfo(np.float64).eps)
