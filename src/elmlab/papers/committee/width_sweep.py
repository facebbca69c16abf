"""Sweep an ELM's width, which is how the paper chooses its widths."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from elmlab.core.layers.activations import load_compiled_code
from elmlab.core.layers.hidden import HiddenLayer
from elmlab.core.ridge.design import Workspace
from elmlab.core.ridge.sweep import width_sweep
from elmlab.data.dataset import Dataset
from elmlab.estimators.costs import solve_seconds, solve_values
from elmlab.pipeline.costs import JobCost, Shape
from elmlab.pipeline.job import Job
from elmlab.pipeline.output import JobOutput
from elmlab.study.samples import Sampler

_FITS_A_SWEEP = 2.5  # A sweep takes about as long as so many fits at its widest.
_SAMPLE_SECONDS = 2e-3  # to split and scale the rows of one run


@dataclass(frozen=True, kw_only=True)
class WidthSweepJob(Job):
    """The papers' ELM at every width up to `widest`, each initialisation on its own split."""

    kind = "sweep_widths"

    widest: int

    def cost(self, shape: Shape) -> JobCost:
        seconds = _FITS_A_SWEEP * solve_seconds(shape.training_rows, shape.inputs, self.widest) + _SAMPLE_SECONDS
        return JobCost.of_fits(shape, seconds, solve_values(shape.training_rows, self.widest))

    def run(self, inputs: Sequence[str]) -> JobOutput:
        sampler = Sampler(Dataset.load(inputs[0]), self.protocol)
        workspace = Workspace()
        load_compiled_code()

        output = JobOutput(self.label)
        for run in self.runs:
            sample = sampler.sample(run)
            train = sample.train
            test = sample.test
            widest = max(1, min(self.widest, len(train) // 2))
            rng = np.random.default_rng(self.seed(run, width=None, family=""))
            layer = HiddenLayer.draw(rng, train.X.shape[1], widest)
            sweep = width_sweep(layer, train.X, train.y, (test.X, test.y), workspace=workspace)
            output.add_table(
                "width_sweep",
                run=run,
                n_hidden=np.arange(1, widest + 1),
                rmse_validation=np.asarray(sweep.validation_rmse) * sample.units.error_unit,
                rmse_loo=sweep.loo_rmse * sample.units.error_unit,
            )
        return output
