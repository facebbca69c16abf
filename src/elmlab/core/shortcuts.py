"""The plain numerics reach the shortcuts of `core.fast` through this module, where each is None if it is missing.

The shortcuts use Numba's internals, which any release of Numba may change. That must cost time, and nothing else.
"""

import logging
from typing import Any

quick_ridge: Any
logistic_gram: Any
packed_gram: Any
packing_pays: Any
SmallLayers: Any
QuickExpert: Any
try:
    from elmlab.core.fast.expert_sums import QuickExpert
    from elmlab.core.fast.logistic_gram import logistic_gram
    from elmlab.core.fast.packed_gram import packed_gram, packing_pays
    from elmlab.core.fast.quick_ridge import quick_ridge
    from elmlab.core.fast.small_layers import SmallLayers
except Exception as error:  # A changed interface can raise any error.
    quick_ridge = logistic_gram = packed_gram = packing_pays = SmallLayers = QuickExpert = None
    logging.getLogger("elmlab").warning("elmlab runs without its shortcuts, and so more slowly: %r", error)
