"""Fit any method as a whole, and score it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from elmlab.data.table import Dataset
from elmlab.pipeline.costs import JobCost, Shape
from elmlab.pipeline.job import Job
from elmlab.pipeline.output import JobOutput
from elmlab.pipeline.rows import Row
from elmlab.study import traits
from elmlab.study.blueprint import Blueprint, Width
from elmlab.study.samples import Sample, Sampler

_RANDOM_LAYERS = "members"  # the family of seeds that all ELMs and committees share


@dataclass(frozen=True, kw_only=True)
class FitJob(Job):
    """A recorder is called with the fitted model, its `Sample`, its `Row` and the `JobOutput`."""

    kind = "fit"
    has_result_rows = True

    blueprint: Blueprint
    n_hidden: Width = None
    as_table: bool = False
    save_predictions: bool = False

    @property
    def estimator_paths(self) -> list[str]:
        return [self.blueprint.estimator]

    def cost(self, shape: Shape) -> JobCost:
        model = self.blueprint.example(self.n_hidden)
        return JobCost.of_fits(shape, *traits.estimated_cost(model, shape.training_rows, shape.inputs))

    def model_seed(self, repetition: int) -> int:
        """An ELM and all committees of one width draw the same members."""
        if traits.has_random_layer(self.blueprint):
            return self.seed(repetition, self.n_hidden or self.blueprint.arguments.get("n_hidden"), _RANDOM_LAYERS)
        return self.seed(repetition, self.n_hidden, self.method)

    def sampler(self, table: str) -> Sampler:
        return Sampler(Dataset.load(table), self.dataset, self.protocol, self.as_table)

    def run(self, inputs: Sequence[str]) -> JobOutput:
        sampler, task = self.sampler(inputs[0]), self.protocol.task
        traits.warm_up(self.blueprint.example(self.n_hidden), sampler.sample(self.start).train)
        output = JobOutput(self.label)
        stated_width = self.n_hidden if isinstance(self.n_hidden, int) else None
        for repetition in self.repetitions:
            sample = sampler.sample(repetition)
            with output.attempt(Row(repetition, n_hidden=stated_width), task.metrics[0]) as row:
                row.describe(sample, task)
                self._repeat(sample, row, output)
        return output

    def _repeat(self, sample: Sample, row: Row, output: JobOutput) -> None:
        train = sample.train.copy()  # Another party's estimator may write into its input.
        started = time.process_time()
        model = self.blueprint.for_rows(train.X, train.y, self.model_seed(row.repetition), self.n_hidden)
        model.fit(train.X, train.y, **traits.fit_arguments(model, train))
        row.fit_seconds = time.process_time() - started
        self._evaluate(model, sample, row, output)

    def _evaluate(self, model: Any, sample: Sample, row: Row, output: JobOutput) -> None:
        task, units, test = self.protocol.task, sample.units, sample.test
        X_test = test.X.copy()
        started = time.process_time()
        predictions = task.predict(model, X_test)
        row.predict_seconds = time.process_time() - started
        fitted = task.predict(model, sample.train.X.copy())
        for metric in task.metrics:
            row.scores |= units.columns(metric, "train", sample.train.y, fitted)
            row.scores |= units.columns(metric, "test", test.y, predictions)
        row.n_hidden = traits.nodes(model) or row.n_hidden
        row.members, row.members_kept = traits.members(model), traits.members_kept(model)
        row.coverage_90 = traits.coverage(model, test)
        for record in self.recorders:
            record(model, sample, row, output)
        if self.save_predictions:
            output.add_predictions(row, test.row_numbers, units.of_target(test.y), units.of_target(predictions))
