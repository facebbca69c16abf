"""Fit more elastic nets to a committee's cached members: the whole path, and other mixes of lasso and ridge."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from elmlab.core.ensemble.elastic_net import combine, path_from_factor
from elmlab.pipeline.costs import JobCost, Shape
from elmlab.pipeline.job import Job
from elmlab.pipeline.jobs.cached_members import CachedMembers, read_members
from elmlab.pipeline.jobs.combine import COMBINER_COST, Combiner
from elmlab.pipeline.output import JobOutput, Row


def record_path(combiner: Combiner, members: CachedMembers, row: Row, output: JobOutput) -> None:
    """Record the elastic-net path of the first run."""
    if row.run != 0:
        return
    path = path_from_factor(members.train, combiner.l1_ratio, combiner.early_stop)
    for member, weights in enumerate(path.coefs.T):
        output.add_table("elastic_net_path", penalty=path.lambdas, bic=path.bic, member=member, weight=weights)


@dataclass(frozen=True, kw_only=True)
class L1RatioSweepJob(Job):
    """The elastic net at several mixes, and at the method's own mix with glmnet's early stop too."""

    kind = "sweep_l1_ratios"
    reads_table = False

    l1_ratios: list[float]
    own_l1_ratio: float

    def cost(self, shape: Shape) -> JobCost:
        return COMBINER_COST

    def run(self, inputs: Sequence[str]) -> JobOutput:
        output = JobOutput(self.label)
        settings = [(l1_ratio, False) for l1_ratio in self.l1_ratios]
        settings.append((self.own_l1_ratio, True))

        for row, members in read_members(inputs):
            if members is None or row.run not in self.runs:
                continue
            for l1_ratio, early_stop in settings:
                weights, intercept = combine(members.train, "elastic_net", l1_ratio, early_stop)
                output.add_table(
                    "l1_ratio_sweep",
                    run=row.run,
                    l1_ratio=float(l1_ratio),
                    early_stop=early_stop,
                    rmse_test=members.test.rmse(weights, intercept) * members.units.error_unit,
                    members_dropped=np.count_nonzero(weights == 0),
                )
        return output
