"""Fit any method as a whole, and score it."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat, takewhile
from typing import Any

from elmlab.data.table import Dataset
from elmlab.pipeline.costs import JobCost, Shape
from elmlab.pipeline.isolation import Crash, run_isolated
from elmlab.pipeline.job import Job
from elmlab.pipeline.output import JobOutput
from elmlab.pipeline.rows import Row
from elmlab.study import traits
from elmlab.study.blueprint import Blueprint, Width
from elmlab.study.importing import imported
from elmlab.study.samples import Sample, Sampler

_RANDOM_LAYERS = "members"  # the family of seeds that all ELMs and committees share
_COMPILE_SECONDS = 120  # A declared warm-up may compile, which can take far longer than a fit.


@dataclass(frozen=True, kw_only=True)
class FitJob(Job):
    """A recorder is called with the fitted model, its `Sample`, its `Row` and the `JobOutput`."""

    kind = "fit"
    has_result_rows = True

    blueprint: Blueprint
    n_hidden: Width = None
    as_table: bool = False
    save_predictions: bool = False
    timeout: float | None = None  # seconds for one repetition

    @property
    def estimator_paths(self) -> list[str]:
        return [self.blueprint.estimator]

    def cost(self, shape: Shape) -> JobCost:
        model = self.blueprint.example(self.n_hidden)
        cost = JobCost.of_fits(shape, *traits.estimated_cost(model, shape.training_rows, shape.inputs))
        return cost._replace(timeout=self.timeout or 0)

    def model_seed(self, repetition: int) -> int:
        """An ELM and all committees of one width draw the same members."""
        if traits.has_random_layer(self.blueprint):
            return self.seed(repetition, self.n_hidden or self.blueprint.arguments.get("n_hidden"), _RANDOM_LAYERS)
        return self.seed(repetition, self.n_hidden, self.method)

    def sampler(self, table: str) -> Sampler:
        return Sampler(Dataset.load(table), self.dataset, self.protocol, self.as_table)

    def run(self, inputs: Sequence[str]) -> JobOutput:
        sampler = self.sampler(inputs[0])
        imported(self.blueprint.estimator)  # once, for all children
        output = JobOutput(self.label)
        remaining, warms_up = deque(self.repetitions), True
        while remaining:
            work = partial(self._work, sampler, tuple(remaining), warms_up)
            with closing(run_isolated(work, self._timeouts())) as child:
                warm_up_seconds = next(child)
                if isinstance(warm_up_seconds, Crash) and warms_up:
                    warms_up = False  # What fails on a few rows may yet work on all.
                    continue
                if isinstance(warm_up_seconds, Crash):
                    raise ChildProcessError(f"The job's process did not start: {warm_up_seconds.cause}.")
                output.startup_seconds += warm_up_seconds
                for result in takewhile(lambda _: remaining, child):
                    repetition = remaining.popleft()
                    output.extend(self._crashed(repetition, result) if isinstance(result, Crash) else result)
        return output

    def _timeouts(self) -> Iterator[float | None]:
        """Of the warm-up, then of each repetition."""
        compiling = _COMPILE_SECONDS if traits.warms_itself(self.blueprint) else 0
        return chain([self.timeout and self.timeout + compiling], repeat(self.timeout))

    def _crashed(self, repetition: int, crash: Crash) -> JobOutput:
        output = JobOutput(self.label)
        output.add_failure(self._new_row(repetition), crash.cause, crash.may_be_memory)
        return output

    def _new_row(self, repetition: int) -> Row:
        return Row(repetition, n_hidden=self.n_hidden if isinstance(self.n_hidden, int) else None)

    def _work(self, sampler: Sampler, repetitions: Sequence[int], warms_up: bool) -> Iterator[float | JobOutput]:
        """In the child: the seconds of the warm-up, then the output of each repetition."""
        task, started = self.protocol.task, time.process_time()
        if warms_up:
            with suppress(Exception, SystemExit):  # If the fault is a real one, the real fit reports it.
                traits.warm_up(self.blueprint.example(self.n_hidden), sampler.sample(repetitions[0]).train)
        yield time.process_time() - started
        for repetition in repetitions:
            output = JobOutput(self.label)
            with output.attempt(self._new_row(repetition), task.metrics[0]) as row:
                sample = sampler.sample(repetition)
                row.describe(sample, task)
                self._repeat(sample, row, output)
            yield output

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
