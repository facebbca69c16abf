"""Fit a committee's members, the costly first stage that all their combiners share."""

import time
from dataclasses import dataclass

import numpy as np

from elmlab.core.ensemble.member_factor import MemberFactor
from elmlab.pipeline.jobs.cached_members import CachedMembers
from elmlab.pipeline.jobs.fit import FitJob
from elmlab.pipeline.output import JobOutput
from elmlab.pipeline.rows import Row
from elmlab.study.hooks import StagedCommittee
from elmlab.study.samples import Sample

COMMITTEE = "elmlab.ELMCommitteeRegressor"


@dataclass(frozen=True, kw_only=True)
class MembersJob(FitJob):
    """A `MembersJob` keeps, for each run, what any combiner needs to be fitted and scored. It depends on no metric."""

    kind = "fit_members"
    has_result_rows = False

    def _run_once(self, sample: Sample, row: Row, output: JobOutput) -> None:
        train, test = sample.train, sample.test
        started = time.process_time()
        committee: StagedCommittee = self.spec.for_rows(train.X, train.y, self.model_seed(row.run), self.n_hidden)
        [train_factor], _ = committee._fit_members(train.X, train.y[:, None])
        fitted = time.process_time()
        test_members = committee._predict_members(test.X)[0].T
        row.fit_seconds, row.predict_seconds = fitted - started, time.process_time() - fitted
        row.n_hidden = committee.n_hidden_
        row.score_baseline(self.protocol.task, self.protocol.scored_metrics, sample.units, train, test)
        test_factor = MemberFactor.of(test_members, test.y)
        shown = np.column_stack([test_members, test.target])[self.shown_rows(row.run, len(test))]
        cached = CachedMembers(sample.units, train_factor, test_factor, committee._output_weights, shown)
        output.arrays |= cached.arrays(row.run)
