"""How a study prepares, splits and scores one data set, the same for every method."""

from dataclasses import dataclass, field

from elmlab.study.tasks import TASKS, Regression, Task


@dataclass(frozen=True)
class Protocol:
    """Named as in the config. The defaults are a study's."""

    seed: int
    split: str = "resampled"
    scaling: str = "standard"
    scaling_scope: str = "train"
    error_units: str = "target"
    complete_rows: bool = False
    category_codes: dict[str, list[str]] = field(default_factory=dict)
    task_name: str = Regression.name

    @property
    def task(self) -> Task:
        return TASKS[self.task_name]
