"""The cheap second stage of a committee: a combiner on cached members. It needs NumPy alone, and so starts quickly."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from elmlab.core import Array
from elmlab.core.combiners import combine
from elmlab.pipeline.costs import JobCost, Shape
from elmlab.pipeline.job import Job
from elmlab.pipeline.jobs.cached_members import CachedMembers, needs_predictions, read_members
from elmlab.pipeline.output import JobOutput
from elmlab.pipeline.rows import Row
from elmlab.study.metrics import RMSE

COMBINER_COST = JobCost(seconds=0.05, memory_mb=400)
_ROWS_A_MEGABYTE = 100  # of the members' predictions, over a block of 50 runs


@dataclass(frozen=True)
class Combiner:
    """Named as the committee's arguments."""

    combiner: str
    l1_ratio: float
    early_stop: bool


@dataclass(frozen=True, kw_only=True)
class CombineJob(Job):
    """A recorder is called with the `Combiner`, the `CachedMembers`, the `Row` and the `JobOutput`."""

    kind = "combine"
    has_result_rows = True

    combiner: Combiner | None  # None takes the first member alone, which is a plain ELM.
    save_predictions: bool = False

    def cost(self, shape: Shape) -> JobCost:
        holds_rows = self.save_predictions or needs_predictions(self.protocol)
        predictions_mb = shape.rows // _ROWS_A_MEGABYTE if holds_rows else 0
        return JobCost(COMBINER_COST.seconds, COMBINER_COST.memory_mb + predictions_mb)

    def run(self, inputs: Sequence[str]) -> JobOutput:
        output = JobOutput(self.label)
        for members_row, members in read_members(inputs):
            with output.attempt(members_row, self.protocol.task.own_metric) as row:
                if members:
                    self._score(members, *self._weigh(members, row), row, output)
                    for record in self.recorders:
                        record(self.combiner, members, row, output)
        return output

    def _weigh(self, members: CachedMembers, row: Row) -> tuple[Array, float]:
        """The weights and the intercept. The row's times, which were those of all members, become this method's."""
        factor, fit_seconds, predict_seconds = members.train.factor, row.fit_seconds or 0, row.predict_seconds or 0
        if self.combiner:
            started = time.process_time()
            weights, intercept = combine(factor, **vars(self.combiner))
            row.fit_seconds = fit_seconds + time.process_time() - started
            row.members, row.members_kept = factor.n_members, int(np.count_nonzero(weights))
        else:
            weights, intercept = np.eye(factor.n_members)[0], 0.0
            row.fit_seconds = fit_seconds / factor.n_members
        row.predict_seconds = predict_seconds * int(np.count_nonzero(weights)) / factor.n_members
        return weights, intercept

    def _score(self, members: CachedMembers, weights: Array, intercept: float, row: Row, output: JobOutput) -> None:
        units, test, metrics = members.units, members.test, self.protocol.scored_metrics
        if needs_predictions(self.protocol):
            row.score_baseline(self.protocol.task, metrics, units, members.train, test)
        for name, part in (("train", members.train), ("test", test)):
            for metric in metrics:
                if metric == RMSE:
                    row.scores |= units.error_columns(metric, name, part.factor.rmse(weights, intercept))
                else:
                    row.score(metric, name, units, part, part.predictions @ weights + intercept)
        if self.save_predictions:
            predictions = test.predictions @ weights + intercept
            output.add_predictions(row, test.row_numbers, test.target, units.of_target(predictions))
