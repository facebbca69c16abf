"""Jobs that fit an estimator: any method as a whole, or a committee's members."""

import time
from importlib import import_module
from typing import Any

import numpy as np

from elmlab.core.member_factor import MemberFactor
from elmlab.pipeline.fronts import record_curve, record_search
from elmlab.pipeline.job import AUTO, PARETO, Job
from elmlab.pipeline.output import Result, rmse
from elmlab.study.importing import build
from elmlab.study.splits import Split, Splitter


def build_for(estimator: str, arguments: dict[str, Any], n_hidden: Any, X: Any, y: Any, seed: int | None) -> Any:
    """The estimator at its width. An automatic width looks at X and y, which must be training rows."""
    model = build(estimator, arguments, seed)
    if n_hidden == "auto":
        # Imported by name, so that only the methods that sweep count it among their code.
        pick = import_module("elmlab.pipeline.widths").width_by_loo
        n_hidden = pick(X, y, seed, model.activation, model.fit_intercept, model.standardize)
    return model if n_hidden is None else model.set_params(n_hidden=n_hidden)


def _start(job: Job) -> tuple[Splitter, Result]:
    splitter = Splitter(job)
    if job.estimator.startswith("elmlab.") and hasattr(model := build(job.estimator, job.arguments), "_warm_up"):
        model._warm_up()
    return splitter, Result(job)


def _model(job: Job, split: Split, repetition: int) -> Any:
    seed = job.model_seed(repetition)
    return build_for(job.estimator, job.arguments, job.n_hidden, split.X_train, split.y_train, seed)


def _predict(model: Any, X: np.ndarray) -> np.ndarray:
    return np.asarray(model.predict(X), dtype=np.float64).reshape(len(X))


def run(job: Job) -> Result:
    splitter, result = _start(job)
    for repetition in job.repetitions:
        split = splitter.split(repetition)
        with result.attempt(repetition) as row:
            row |= split.facts
            # Copies, because another party's estimator may write into its input.
            X, y = split.X_train.copy(), split.y_train.copy()
            build(job.estimator, job.arguments)  # Imports its module before the clock starts.
            started = time.process_time()
            model = _model(job, split, repetition)
            model.fit(X, y)
            fitted = time.process_time()
            predictions = _predict(model, split.X_test.copy())
            row |= {"fit_seconds": fitted - started, "predict_seconds": time.process_time() - fitted}
            train_error = rmse(_predict(model, split.X_train.copy()), split.y_train)
            row |= split.errors(train_error, rmse(predictions, split.y_test))
            if isinstance(width := getattr(model, "n_hidden_", None), int):
                row["n_hidden"] = width
            if job.estimator == AUTO:
                low, high = model.predict_interval(split.X_test, 0.9).T
                row["coverage_90"] = float(np.mean((low <= split.y_test) & (split.y_test <= high)))
                row["members_kept"] = len(model.weights_)
            if job.kind == "fit_sinc":
                record_curve(model, split, result)
            elif job.estimator == PARETO:
                record_search(model, split, row, result)
            if job.save_predictions:
                result.add_table(
                    "predictions",
                    repetition=repetition,
                    row=split.test_row_numbers,
                    target=split.in_target_units(split.y_test),
                    prediction=split.in_target_units(predictions),
                )
    return result


def run_members(job: Job) -> Result:
    """Keep, for each repetition, what any combiner needs to be fitted and scored."""
    splitter, result = _start(job)
    for repetition in job.repetitions:
        split = splitter.split(repetition)
        with result.attempt(repetition) as row:
            started = time.process_time()
            committee = _model(job, split, repetition)
            [train] = committee._fit_members(split.X_train, split.y_train[:, None])
            fitted = time.process_time()
            members = np.hstack([committee._predict_member(split.X_test, m) for m in range(committee.n_members)])
            row |= {
                "n_hidden": committee.n_hidden,
                "fit_seconds": fitted - started,
                "predict_seconds": time.process_time() - fitted,
                **split.facts,
                "error_unit": split.error_unit,
                "range_unit": split.range_unit,
                "target_offset": split.target_offset,
                "target_unit": split.target_unit,
            }
            arrays = {"train": train.R, "test": MemberFactor.of(members, split.y_test).R}
            if job.save_predictions:
                arrays |= {"members": members, "y": split.y_test, "rows": split.test_row_numbers}
            result.arrays |= {f"{repetition}/{name}": array for name, array in arrays.items()}
    return result
