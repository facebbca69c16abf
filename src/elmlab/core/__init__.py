"""Numerics on arrays. Imports nothing else of elmlab."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
EPS = float(np.finfo(np.float64).eps)
