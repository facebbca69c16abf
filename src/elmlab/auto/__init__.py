"""AutoELM's parts. `model` joins them, and docs/auto-elm.md describes the method.

What a fit keeps is a TypedDict of arrays and plain values: a model file can hold it, and a pickle names no module here.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.integer]
