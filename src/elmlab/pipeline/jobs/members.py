"""The costly first stage of a committee, which all combiners of the same members share."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from elmlab.core import Array
from elmlab.core.member_factor import MemberFactor
from elmlab.pipeline.jobs.cached_members import CachedMembers, CachedPart
from elmlab.pipeline.jobs.fit import FitJob
from elmlab.pipeline.output import JobOutput
from elmlab.pipeline.rows import Row
from elmlab.study.samples import Sample

COMMITTEE = "elmlab.ELMCommitteeRegressor"


@dataclass(frozen=True, kw_only=True)
class MembersJob(FitJob):
    """Keeps, for each run, what any combiner needs to be fitted and scored."""

    kind = "fit_members"
    has_result_rows = False

    keeps_rows: bool = False  # Its protocol lists no metrics, so that one set of members serves them all.

    def _repeat(self, sample: Sample, row: Row, output: JobOutput) -> None:
        train, test = sample.train, sample.test
        started = time.process_time()
        committee = self.blueprint.for_rows(train.X, train.y, self.model_seed(row.run), self.n_hidden)
        [train_factor] = committee._fit_members(train.X, train.y[:, None])
        fitted = time.process_time()
        test_members = _predict_members(committee, test.X)
        row.fit_seconds, row.predict_seconds = fitted - started, time.process_time() - fitted
        row.n_hidden = committee.n_hidden
        row.score_baseline(self.protocol.task, self.protocol.scored_metrics, sample.units, train, test)

        parts = {"train": CachedPart(train_factor), "test": CachedPart(MemberFactor.of(test_members, test.y))}
        if self.keeps_rows:
            parts["train"] = CachedPart.with_rows(train_factor, train, _predict_members(committee, train.X))
        if self.keeps_rows or self.save_predictions:
            parts["test"] = CachedPart.with_rows(parts["test"].factor, test, test_members)
        output.arrays |= CachedMembers(sample.units, **parts).arrays(row.run)


def _predict_members(committee: Any, X: Array) -> Array:
    return np.hstack([committee._predict_member(X, member) for member in range(committee.n_members)])
