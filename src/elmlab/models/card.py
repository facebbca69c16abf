"""A model file's card says how its model was made, and how good it was."""

from dataclasses import dataclass, field
from typing import Any

from elmlab.common.mappings import from_keys


@dataclass(frozen=True)
class Score:
    """A score is a metric's value on rows that the model did not see."""

    metric: str  # its name, as in a study
    value: float
    baseline: float  # of predicting the training rows' mean, or their quantile, or their shares of the classes
    standard_error: float | None = None
    is_of_forecasts: bool = False  # The baseline is then the last value.


@dataclass(frozen=True)
class TargetEstimate:
    target: str
    scores: list[Score]  # The first is the headline.
    importance_metric: str
    importances: dict[str, float]  # By how much that metric rises if the input is shuffled; the largest first.
    coverage: float | None = None  # of the 90% intervals
    share_below: float | None = None  # of the targets that were at most their predicted quantile
    n_screened_out: int = 0  # inputs that have no importance, since they were not shuffled


@dataclass(frozen=True)
class Card:
    """A card records a model's fit and its scores. It is empty after a fit in Python, and in format version 1."""

    method: str = ""
    file_name: str = ""
    n_rows: int | None = None
    version: str = ""  # of elmlab
    tuned: dict[str, str] = field(default_factory=dict)
    how_estimated: str = ""
    estimates: list[TargetEstimate] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    weight: str = ""  # the column of the rows' weights

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Card":
        estimates = [
            TargetEstimate(**estimate | {"scores": [Score(**score) for score in estimate["scores"]]})
            for estimate in stored.get("estimates", [])
        ]
        return from_keys(cls, stored | {"estimates": estimates})
