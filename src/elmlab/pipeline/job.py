"""A job: a block of repetitions, described in full by plain values."""

from dataclasses import dataclass, field
from typing import Any

from elmlab.study.seeds import seed_of

ELM = "elmlab.ELMRegressor"
COMMITTEE = "elmlab.ELMCommitteeRegressor"
PARETO = "elmlab.ParetoELMRegressor"
EVOLUTIONARY = "elmlab.EvolutionaryELMRegressor"
LEVENBERG_MARQUARDT = "elmlab.LevenbergMarquardtRegressor"
AUTO = "elmlab.AutoELMRegressor"
COMBINER_ARGUMENTS = ("combiner", "l1_ratio", "early_stop")


@dataclass(frozen=True)
class Job:
    kind: str  # the name of its rule
    dataset: str
    table: str  # the standardized file
    protocol: dict[str, Any]  # seed, split, scaling, scaling_scope, error_units, complete_rows, category_codes
    start: int
    stop: int
    method: str = ""
    estimator: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    n_hidden: int | str | None = None  # a width, "auto", or None to leave it to the estimator
    save_predictions: bool = False

    @property
    def repetitions(self) -> range:
        return range(self.start, self.stop)

    @property
    def architecture(self) -> str:
        width = self.n_hidden or self.arguments.get("n_hidden") or ""
        return f"{min(width)}-{max(width)}" if isinstance(width, list) else str(width)

    def model_seed(self, repetition: int) -> int:
        """An ELM and all committees of one width draw the same members."""
        width, family = self.n_hidden, self.method
        if self.estimator in (ELM, COMMITTEE):
            width, family = width or self.arguments.get("n_hidden"), "members"
        return seed_of(self.protocol["seed"], self.dataset, repetition, width, family)

    def keys(self) -> dict[str, str]:
        """The columns that say whose results these are."""
        split = self.protocol["split"]
        return {"dataset": self.dataset, "split": split, "method": self.method, "architecture": self.architecture}
