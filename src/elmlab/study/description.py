"""Define `details/study.json`, which holds what the analysis knows of a study beside its result rows."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from elmlab.common.mappings import from_keys
from elmlab.study.conditions import Condition, conditions_of
from elmlab.study.metrics import RMSE, Metric
from elmlab.study.protocol import Protocol
from elmlab.study.splits import SplitSizes
from elmlab.study.tasks import TASKS, Task


def file_name(kind: str, subject: str, split: str) -> str:
    """Return the name of the table and the figure on a condition, a method or an argument."""
    return "_".join([kind, re.sub(r"\W+", "_", subject), split])


@dataclass(frozen=True)
class DatasetFacts:
    title: str
    source: dict[str, Any] = field(default_factory=dict)  # its keys in the config
    credit: str = ""
    licence: str = ""
    note: str = ""
    warnings: list[str] = field(default_factory=list)
    widths: list[int] = field(default_factory=list)  # that the study states for its ELMs
    target_position: int = 0  # among the targets of its file
    horizon: int = 0  # of a forecast
    # Known once the table has been read:
    rows: int = 0
    inputs: int = 0
    target: str = ""
    group: str | None = None
    order_by: str | None = None
    time_kind: str = ""  # of that column
    step: str = ""  # of a series, in words
    dropped: list[str] = field(default_factory=list)
    classes: dict[str, int] = field(default_factory=dict)  # with their rows


@dataclass(frozen=True)
class MethodFacts:
    estimator: str
    arguments: dict[str, Any] = field(default_factory=dict)
    has_random_layer: bool = False
    resists_rounding: bool = False
    title: str = ""
    varied_from: str = ""  # the method's name, if this is one combination of its `vary`
    varied: dict[str, Any] = field(default_factory=dict)  # that combination; a value is a number, a flag or text
    note: str = ""  # a warning about how the study treats it
    tune: dict[str, list[Any]] = field(default_factory=dict)
    inputs: str | None = None
    import_paths: list[str] = field(default_factory=list)  # of all the code that it names
    defaults: dict[str, Any] = field(default_factory=dict)  # of the estimator's arguments


@dataclass(frozen=True)
class StudyDescription:
    name: str
    settings: dict[str, Any]  # its keys in the config, with defaults filled in
    datasets: dict[str, DatasetFacts]
    methods: dict[str, MethodFacts]
    versions: dict[str, str] = field(default_factory=dict)
    task_name: str = Protocol.task_name
    metrics: list[Metric] = field(default_factory=lambda: [RMSE])  # as listed
    runs_sha256: str = ""
    format_version: int = 1

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "StudyDescription":
        datasets = {name: from_keys(DatasetFacts, facts) for name, facts in stored["datasets"].items()}
        methods = {label: from_keys(MethodFacts, facts) for label, facts in stored["methods"].items()}
        metrics = [Metric(**metric) for metric in stored.get("metrics", [asdict(RMSE)])]
        return from_keys(cls, {**stored, "datasets": datasets, "methods": methods, "metrics": metrics})

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1)

    @property
    def title(self) -> str:
        return self.settings["title"]

    @property
    def repetitions(self) -> int:
        return self.settings["repetitions"]

    @property
    def splits(self) -> list[str]:
        stated = self.settings.get("split", Protocol.split)
        return [stated] if isinstance(stated, str) else stated

    @property
    def sizes(self) -> SplitSizes:
        return SplitSizes.of(self.settings)

    @property
    def conditions(self) -> list[Condition]:
        return conditions_of(self.settings)

    @property
    def paper(self) -> str | None:
        return self.settings.get("paper")

    @property
    def task(self) -> Task:
        return TASKS[self.task_name]

    @property
    def error_units(self) -> str:
        """Return the units of the errors, in words."""
        if self.settings["error_units"] == "target" or self.settings["scaling"] == "none":
            return "the target's units"
        return "standard deviations of the target" if self.settings["scaling"] == "standard" else "half ranges"
