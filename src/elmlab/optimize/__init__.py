"""These optimisers know nothing of ELMs. Those with a population evaluate a whole generation in one call."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
