"""Predict the test rows of an online split in their order, and learn each once its target is known."""

from typing import Any

import numpy as np

from elmlab.evaluation.tasks import Task
from elmlab.study.samples import Sample
from elmlab.study.traits import weight_arguments


def predict_and_learn(model: Any, sample: Sample, task: Task, batch_size: int) -> np.ndarray:
    """Return the test predictions of a model that has been fitted to the training rows. It learns by `partial_fit`."""
    stream, n_test = sample.stream or sample.test, len(sample.test)
    times = np.arange(len(stream)) if stream.order is None else stream.order
    if stream.origins is None:
        n_known = np.searchsorted(times, times)
    else:
        n_known = np.searchsorted(times, stream.origins, side="right")
    first_test = len(stream) - n_test
    starts = first_test + np.unique(times[first_test:], return_index=True)[1][::batch_size]
    predictions, n_learned = [], 0
    for start, stop in zip(starts, [*starts[1:], len(stream)], strict=True):
        if n_known[start] > n_learned:
            known, n_learned = stream.take(np.arange(n_learned, n_known[start])), n_known[start]
            model.partial_fit(known.X, known.y, **weight_arguments(model, known))
        predictions.append(task.predict(model, stream.take(np.arange(start, stop)).X, sample.train))
    return np.concatenate(predictions)
