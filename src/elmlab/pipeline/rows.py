"""A result row."""

from dataclasses import asdict, dataclass, field
from typing import Any

from elmlab.study.samples import Sample
from elmlab.study.tasks import Task

OK = "ok"


@dataclass
class Row:
    """One fit, filled in as it goes on. None is an empty cell of runs.csv."""

    repetition: int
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
    extras: dict[str, float] = field(default_factory=dict)  # further columns, from recorders

    def note_sample(self, sample: Sample, task: Task) -> None:
        """Fill the columns that all methods share."""
        self.n_train, self.n_test = len(sample.train), len(sample.test)
        baseline = task.baseline(sample.train.y, self.n_test)
        for metric in task.metrics:
            self.scores[task.baseline_column(metric)] = sample.units.score(metric, sample.test.y, baseline)

    def columns(self) -> dict[str, Any]:
        fields = asdict(self)
        scores, extras = fields.pop("scores"), fields.pop("extras")
        return {name: value for name, value in fields.items() if value is not None} | scores | extras
