"""Fit any method as a whole, and score it."""

import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import Any

from elmlab.core import Array
from elmlab.data.dataset import Dataset
from elmlab.data.preparation import InputForm
from elmlab.evaluation.splits import ONLINE
from elmlab.evaluation.tuning import Scoring, Tuning, combinations
from elmlab.pipeline.class_records import record_classes
from elmlab.pipeline.costs import JobCost, Shape
from elmlab.pipeline.job import Job
from elmlab.pipeline.output import JobOutput
from elmlab.pipeline.rows import Row
from elmlab.pipeline.runtime.isolation import run_isolated
from elmlab.study import traits
from elmlab.study.estimator_spec import EstimatorSpec, Width, import_paths
from elmlab.study.fit_method import fit_method
from elmlab.study.nesting import spelled
from elmlab.study.online import predict_and_learn
from elmlab.study.samples import Sample, Sampler

_RANDOM_LAYERS = "members"  # the family of seeds that all ELMs and committees share
_PREPARATIONS = 2  # loading the method, and trying it on a few rows
_WARNING_LENGTH = 200
_LOADING_SECONDS = 120  # Imports and compilation can take far longer than a fit.


@dataclass(frozen=True, kw_only=True)
class FitJob(Job):
    """A `FitJob` fits and scores one method in each of its runs.

    A recorder is called with the fitted model, its `Sample`, its `Row` and the `JobOutput`.
    """

    kind = "fit"
    has_result_rows = True

    spec: EstimatorSpec
    tuning: Tuning | None = None
    n_hidden: Width = None
    form: InputForm = InputForm.SCALED_MATRIX
    save_predictions: bool = False
    timeout: float | None = None  # seconds for one run

    @property
    def import_paths(self) -> list[str]:
        return [*super().import_paths, *import_paths(self.spec, self.tuning)]

    def cost(self, shape: Shape) -> JobCost:
        def estimate(arguments: dict[str, Any]) -> tuple[float, float]:
            model = self.spec.with_arguments(arguments).example(self.n_hidden)
            return traits.estimated_cost(model, shape.training_rows, shape.inputs)

        seconds, values = zip(*map(estimate, combinations(self.tuning.grid if self.tuning else {})), strict=True)
        fit_seconds = max(seconds) + (self.tuning.folds * sum(seconds) if self.tuning else 0)
        return JobCost.of_fits(shape, fit_seconds, max(values))._replace(timeout=self.timeout or 0)

    def model_seed(self, run: int) -> int:
        """Return the seed for a run's model. An ELM and all committees of one width draw the same members."""
        if traits.has_random_layer(self.spec):
            return self.seed(run, self.n_hidden or self.spec.arguments.get("n_hidden"), _RANDOM_LAYERS)
        return self.seed(run, self.n_hidden, self.method)

    def sampler(self, table: str) -> Sampler:
        return Sampler(Dataset.load(table), self.protocol, self.form)

    def run(self, inputs: Sequence[str]) -> JobOutput:
        """Import and run the method in a child process. After a crash, another child takes the remaining runs."""
        sampler, output, warms_up = self.sampler(inputs[0]), JobOutput(self.label), True
        while remaining := self.runs[output.n_rows :]:
            loading = self.timeout and self.timeout + _LOADING_SECONDS
            work = partial(self._work, sampler, remaining, warms_up)
            for step, result in enumerate(run_isolated(work, chain([loading], repeat(self.timeout)))):
                if isinstance(result, JobOutput):
                    output.extend(result)
                elif warms_up and step < _PREPARATIONS:
                    warms_up = False  # What fails on a few rows may yet work on all.
                elif output.n_rows < len(self.runs):
                    row = self._new_row(self.runs[output.n_rows])
                    output.add_failure(row, result.cause, result.may_be_memory)
        return output

    def _new_row(self, run: int) -> Row:
        return Row(run, n_hidden=self.n_hidden if isinstance(self.n_hidden, int) else None)

    def _work(self, sampler: Sampler, runs: range, warms_up: bool) -> Iterator[JobOutput]:
        """Yield, in the child process, an output for each of the two warm-up steps and then one for each run."""
        task, first, model = self.protocol.task, runs[0], None
        with suppress(Exception, SystemExit):  # If a fault is a real one, the real fit reports it.
            model = self.spec.example(self.n_hidden, self.model_seed(first))
            if warms_up:
                traits.call_warm_up(model)
        yield JobOutput(self.label, counts_start_up=False)
        if warms_up and model is not None:
            with suppress(Exception, SystemExit):
                traits.try_fit(model, sampler.sample(first).train)
        yield JobOutput(self.label).with_libraries()
        for run in runs:
            output = JobOutput(self.label, counts_start_up=False)
            with output.attempt(self._new_row(run), task.own_metric) as row:
                sample = sampler.sample(run)
                row.note_sample(sample)
                self._run_once(sample, row, output)
            yield output

    def _run_once(self, sample: Sample, row: Row, output: JobOutput) -> None:
        train = sample.train.copy()  # Another party's estimator may write into its input.
        scoring = Scoring(self.protocol.listed_metrics[0], sample.units)
        seed, started = self.model_seed(row.run), time.process_time()
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            model, choice = fit_method(self.spec, self.tuning, train, scoring, seed, self.n_hidden)
        row.fit_seconds = time.process_time() - started
        if choice:
            scored = {"metric": choice.metric.name, "score": choice.score}
            for name, value in choice.arguments.items():
                output.add_table("tuned", run=row.run, argument=name, value=spelled(value), **scored)
        for message in dict.fromkeys(" ".join(str(warning.message).split()) for warning in caught):
            print(f"Warning: {message}", file=sys.stderr)
            output.add_table("warnings", run=row.run, note=message[:_WARNING_LENGTH])
        self._evaluate(model, sample, row, output)

    def _evaluate(self, model: Any, sample: Sample, row: Row, output: JobOutput) -> None:
        task, test, is_online = self.protocol.task, sample.test, self.protocol.split_kind is ONLINE
        X_test = test.copy().X
        # An online model changes with the test rows, so it predicts its training rows before them.
        on_training = task.predict(model, sample.train.copy().X, sample.train) if is_online else None
        started = time.process_time()
        if is_online:
            predictions = predict_and_learn(model, sample, task, self.protocol.sizes.batch_size)
        else:
            predictions = task.predict(model, X_test, sample.train)
        row.predict_seconds = time.process_time() - started
        if on_training is None:
            on_training = task.predict(model, sample.train.copy().X, sample.train)
        self._score(sample, on_training, predictions, row, output)
        row.n_hidden = _if_possible(traits.nodes, model) or row.n_hidden
        row.members, row.members_kept = _if_possible(traits.members, model), _if_possible(traits.members_kept, model)
        row.coverage_90 = None if is_online else _if_possible(traits.coverage, model, test)
        for record in self.recorders:
            record(model, sample, row, output)

    def _score(self, sample: Sample, on_training: Array, on_test: Array, row: Row, output: JobOutput) -> None:
        units, test, metrics = sample.units, sample.test, self.protocol.scored_metrics
        row.score_baseline(self.protocol.task, metrics, units, sample.train, test)
        for metric in metrics:
            row.score(metric, "train", units, sample.train, on_training)
            row.score(metric, "test", units, test, on_test)
        if test.classes:
            record_classes(sample, on_test, row, output, self.save_predictions)
            return
        shown, predictions = self.shown_rows(row.run, len(test)), units.as_in_file(test, on_test)
        output.add_shown_predictions(row, test.target[shown], predictions[shown])
        if test.series is not None and len(shown):  # The first repetition's forecasts are plotted and tested.
            columns = {
                "series": test.series,
                "time": test.order,
                "target": test.target,
                "naive_error": test.naive_errors,
            }
            output.add_table("forecasts", run=row.run, **columns, prediction=predictions)
        if self.save_predictions:
            output.add_predictions(row, test.row_numbers, test.target, predictions)


def _if_possible(diagnostic: Callable[..., Any], *arguments: Any) -> Any:
    """Return the diagnostic's value, or log its traceback and return None, so that the run keeps its scores."""
    try:
        return diagnostic(*arguments)
    except Exception:
        traceback.print_exc()
        return None
