"""Define the result row that each fit gives."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from elmlab.evaluation.metrics import Metric, Undefined
from elmlab.evaluation.parts import Part
from elmlab.evaluation.tasks import Task
from elmlab.evaluation.units import Units
from elmlab.study.samples import Sample

OK = "ok"
_CAUSE_LENGTH = 200


@dataclass
class Row:
    """A row holds the results of one fit, and is filled in as the fit goes on. None is an empty cell of runs.csv."""

    run: int
    status: str = OK
    n_hidden: int | None = None
    n_train: int | None = None
    n_test: int | None = None
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    members: int | None = None
    members_kept: int | None = None
    coverage_90: float | None = None
    scores: dict[str, float] = field(default_factory=dict)  # by column; a failed fit has none
    undefined: dict[str, str] = field(default_factory=dict)  # why a column of scores is empty
    extras: dict[str, float] = field(default_factory=dict)  # further columns, from recorders

    def note_sample(self, sample: Sample) -> None:
        self.n_train, self.n_test = len(sample.train), len(sample.test)

    def score(self, metric: Metric, part: str, units: Units, rows: Part, predictions: np.ndarray) -> None:
        try:
            self.scores |= units.columns(metric, part, rows, predictions)
        except Undefined as cause:
            self.undefined[metric.column(part)] = " ".join(str(cause).split())[:_CAUSE_LENGTH]

    def score_baseline(self, task: Task, metrics: list[Metric], units: Units, train: Part, test: Part) -> None:
        baseline = task.baseline.predict(train, test, units)
        for metric in metrics:
            try:
                self.scores[task.baseline_column(metric)] = units.score(metric, test, baseline)
            except Undefined:
                self.scores[task.baseline_column(metric)] = np.nan

    def columns(self) -> dict[str, Any]:
        fields = asdict(self)
        scores, extras, _ = fields.pop("scores"), fields.pop("extras"), fields.pop("undefined")
        return {name: value for name, value in fields.items() if value is not None} | scores | extras
