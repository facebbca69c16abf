"""Run a committee's second stage where it needs rows: for another metric, saved predictions, or a user's combiner.

The members' predictions would fill the disk, so they are computed again from the cached output weights.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from elmlab.pipeline.costs import JobCost, Shape
from elmlab.pipeline.jobs.cached_members import CachedMembers, read_members
from elmlab.pipeline.jobs.combine import Combiner
from elmlab.pipeline.jobs.fit import FitJob
from elmlab.pipeline.output import JobOutput, Row
from elmlab.study import traits
from elmlab.study.hooks import StagedCommittee
from elmlab.study.samples import Sample

_SHARE_OF_A_FIT = 0.3  # The members predict again, but solve nothing.


@dataclass(frozen=True, kw_only=True)
class CombineRowsJob(FitJob):
    """Restore cached members, and fit a combiner to their predictions.

    Its `spec` describes the whole committee. A recorder is called as by a `CombineJob`.
    """

    kind = "combine_rows"

    combiner: Combiner | None  # if it is a linear one
    cached: dict[int, tuple[Row, CachedMembers | None]] = field(default_factory=dict)  # by run, once the job runs

    def cost(self, shape: Shape) -> JobCost:
        whole = super().cost(shape)
        return whole._replace(seconds=_SHARE_OF_A_FIT * whole.seconds)

    def run(self, inputs: Sequence[str]) -> JobOutput:
        """Combine and score each run's members. `inputs` are the table and then the members' files."""
        cached = {row.run: (row, members) for row, members in read_members(inputs[1:])}
        return FitJob.run(replace(self, cached=cached), inputs)

    def _run_once(self, sample: Sample, row: Row, output: JobOutput) -> None:
        members_row, members = self.cached[row.run]
        if members is None:
            row.status = members_row.status
            return

        train = sample.train
        committee: StagedCommittee = self.spec.build(self.model_seed(row.run), members_row.n_hidden)
        factors = [members.train]
        on_training = committee._restore_members(train.X, train.y, members.output_weights, members.train)
        if on_training is None:
            factors, on_training = committee._fit_members(train.X, train.y[:, None])

        started = time.process_time()
        committee._fit_combiner(factors, on_training, train.y)
        row.fit_seconds = (members_row.fit_seconds or 0) + time.process_time() - started

        started = time.process_time()
        predictions = committee.predict(sample.test.X)
        row.predict_seconds = time.process_time() - started

        self._score(sample, committee._combine(on_training), predictions, row, output)
        row.n_hidden = members_row.n_hidden
        row.members = traits.members(committee)
        row.members_kept = traits.members_kept(committee)
        for record in self.recorders:
            record(self.combiner, members, row, output)
