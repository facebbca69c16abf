"""AutoELM stacks Gaussian-process experts, gradient-boosted trees and a linear model. docs/auto-elm.md has the method.

`regression.py` and `classification.py` fit it, `stored.py` says what they keep, and `predict.py` predicts from that.
What a fit keeps is a TypedDict of arrays and plain values: a model file can hold it, and a pickle names no module here.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.integer]
