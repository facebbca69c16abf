"""A study's result rows and side tables, as the analysis reads them."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from elmlab.common.csv_files import read_csv
from elmlab.common.errors import InputError
from elmlab.common.files import file_sha256
from elmlab.study.description import StudyDescription
from elmlab.study.splits import SPLIT_KINDS


def _entries(runs: pd.DataFrame) -> pd.Series:
    has_several = runs.groupby(["dataset", "split", "method"])["architecture"].transform("nunique") > 1
    has_several = has_several.groupby([runs["split"], runs["method"]]).transform("any")
    return runs["method"].where(~has_several, runs["method"] + " (" + runs["architecture"] + ")")


class StudyResults:
    """An entry is a method at one architecture. It bears the method's name unless that has several."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._details: dict[str, pd.DataFrame | None] = {}
        stored = json.loads((folder / "details" / "study.json").read_text(encoding="utf-8"))
        self.description = StudyDescription.of(stored)
        if file_sha256(folder / "runs.csv") != self.description.runs_sha256:
            raise InputError(f"{folder / 'runs.csv'} is damaged or was edited. Delete it and run again.")
        self.datasets, self.methods = self.description.datasets, list(self.description.methods)
        self.metric = self.description.task.metrics[0]
        self.score = self.metric.column("test")  # the column that ranks the methods

        runs = read_csv(folder / "runs.csv")
        runs["entry"] = _entries(runs)
        in_config_order = runs.assign(
            dataset=runs["dataset"].map(list(self.datasets).index),
            method=runs["method"].map(self.methods.index),
            architecture=pd.to_numeric(runs["architecture"], errors="coerce"),
        ).sort_values(["split", "dataset", "method", "architecture", "repetition"])
        self.runs = runs.loc[in_config_order.index]
        self.ok = self.runs[self.runs["status"] == "ok"]
        self.splits: list[str] = list(self.runs["split"].unique())
        self.method_of: dict[str, str] = dict(zip(runs["entry"], runs["method"], strict=True))

    @property
    def units(self) -> str:
        return self.description.error_units

    def title(self, dataset: str) -> str:
        return self.datasets[dataset].title

    def detail(self, name: str) -> pd.DataFrame | None:
        if name not in self._details:
            path = self.folder / "details" / f"{name}.csv"
            self._details[name] = read_csv(path) if path.exists() else None
        return self._details[name]

    def groups(self, split: str) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each data set's rows, failed ones included."""
        yield from self.runs[self.runs["split"] == split].groupby("dataset", sort=False)

    def paired(self, dataset: str, split: str, value: str) -> pd.DataFrame:
        """Repetitions x entries, of the repetitions that all completed. An entry that never did is left out."""
        rows = self.ok[(self.ok["dataset"] == dataset) & (self.ok["split"] == split)]
        entries = list(rows["entry"].unique())
        rows = rows[rows.groupby("repetition")["entry"].transform("size") == len(entries)]
        rows = rows.reindex(columns=["repetition", "entry", value])
        return rows.pivot(index="repetition", columns="entry", values=value).reindex(columns=entries)

    def overlap(self, dataset: str, split: str) -> float:
        """See `SplitKind.overlap`."""
        rows = self.runs[(self.runs["dataset"] == dataset) & (self.runs["split"] == split)]
        sizes = rows[["n_train", "n_test"]].dropna()  # A run that crashed has none.
        return SPLIT_KINDS[split].overlap(*sizes.to_numpy().T) if len(sizes) else 0.0

    @property
    def test_label(self) -> str:
        """For an axis."""
        return f"Test {self.metric.title}{self.in_units(', in')}"

    def in_units(self, preposition: str) -> str:
        return f"{preposition} {self.units}" if self.metric.has_target_unit else ""
