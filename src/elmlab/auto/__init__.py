"""AutoELM stacks Gaussian-process experts, gradient-boosted trees and a linear model. docs/auto-elm.md has the method.

`regression.py` and `classification.py` fit it, and `fitted.py` says what they keep and predicts from that. Each part
that a fit keeps is a `@stored` record: a pickle names no module here, but a change to its fields needs a migration.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.integer]
