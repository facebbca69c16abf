"""Load every compiled loop, so that a timed fit does not pay for it."""

from functools import cache

import numpy as np

from elmlab.auto.inputs import EncodedInputs
from elmlab.auto.recipe import Recipe
from elmlab.auto.regression import fit_model
from elmlab.auto.training_rows import TrainingRows
from elmlab.core.threads import working

_ROWS = 24
_SMALLEST = Recipe(members_a_scale=1, steps=1, leaf_rows=8, partitions=1, boosting_rounds=5, cross_fits=False)


@cache
def load_compiled_code() -> None:
    rng = np.random.default_rng(0)
    inputs = EncodedInputs(rng.normal(size=(_ROWS, 2)), rng.integers(3, size=(_ROWS, 2), dtype=np.int32))
    sample = TrainingRows(inputs, np.cos(inputs.numbers[:, 0]), np.ones(_ROWS), np.arange(_ROWS))
    with working(None) as workers:
        fit_model(sample, _SMALLEST, rng, workers).predict_with_std(inputs)
