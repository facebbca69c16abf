"""A study's results beside the numbers that its paper prints."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elmlab.analysis.results import StudyResults
from elmlab.common.files import PROJECT, read_yaml


@dataclass(frozen=True)
class PublishedRun:
    """A line of a paper's table."""

    n_hidden: int
    rmse_test: float
    rmse_train: float | None = None
    seconds: float | None = None


def read_published(paper: str) -> dict[str, Any]:
    return read_yaml(PROJECT / "data" / "published.yaml")[paper]


class PaperResults(StudyResults, ABC):
    """Each paper lays out its entry of data/published.yaml in its own way."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.published = read_published(str(self.description.paper))
        self.published_runs = {(split, dataset, method): run for split, dataset, method, run in self._published_runs()}

    @abstractmethod
    def _published_runs(self) -> Iterator[tuple[str, str, str, PublishedRun]]:
        """Each with its split, data set and method."""

    def published_entry(self, dataset: str, split: str, entry: str) -> PublishedRun | None:
        """The paper's numbers for an entry, if that has the paper's width."""
        method = self.method_of[entry]
        run = self.published_runs.get((split, dataset, method))
        return run if run and self.entry_at(dataset, split, method, run.n_hidden) == entry else None

    def published_error(self, dataset: str, split: str, entry: str) -> float | None:
        run = self.published_entry(dataset, split, entry)
        return run.rmse_test if run else None

    def entry_at(self, dataset: str, split: str, method: str, width: int) -> str | None:
        runs = self.runs
        rows = runs[(runs["dataset"] == dataset) & (runs["split"] == split) & (runs["method"] == method)]
        return next(iter(rows.loc[rows["architecture"] == str(width), "entry"]), None)
