"""A study's result rows and side tables, as the analysis reads them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from elmlab.common.csv_files import read_csv
from elmlab.common.errors import InputError
from elmlab.common.files import PROJECT, file_sha256, read_yaml

SPLIT_TITLES = {"resampled": "resampled splits", "fixed": "one fixed split"}


class StudyResults:
    """An entry is a method at one architecture. It bears the method's name unless that has several."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._details: dict[str, pd.DataFrame | None] = {}
        self.description = json.loads((folder / "details" / "study.json").read_text(encoding="utf-8"))
        if file_sha256(folder / "runs.csv") != self.description["runs_sha256"]:
            raise InputError(f"{folder / 'runs.csv'} is damaged or was edited. Delete it and run again.")
        self.settings: dict[str, Any] = self.description["settings"]
        self.datasets: dict[str, dict[str, Any]] = self.description["datasets"]
        self.methods: list[str] = list(self.description["methods"])
        paper = self.settings.get("paper")
        self.published: dict[str, Any] = read_yaml(PROJECT / "data" / "published.yaml")[paper] if paper else {}

        runs = read_csv(folder / "runs.csv")
        has_several = runs.groupby(["dataset", "split", "method"])["architecture"].transform("nunique") > 1
        has_several = has_several.groupby([runs["split"], runs["method"]]).transform("any")
        runs["entry"] = runs["method"].where(~has_several, runs["method"] + " (" + runs["architecture"] + ")")
        order = runs.assign(
            a=runs["dataset"].map(list(self.datasets).index),
            b=runs["method"].map(self.methods.index),
            c=pd.to_numeric(runs["architecture"], errors="coerce"),
        ).sort_values(["split", "a", "b", "c", "repetition"])
        self.runs = runs.loc[order.index]
        self.ok = self.runs[self.runs["status"] == "ok"]
        self.splits: list[str] = list(self.runs["split"].unique())
        self.method_of: dict[str, str] = dict(zip(runs["entry"], runs["method"], strict=True))

    @property
    def units(self) -> str:
        if self.settings["error_units"] == "target" or self.settings["scaling"] == "none":
            return "the target's units"
        return "standard deviations of the target" if self.settings["scaling"] == "standard" else "half ranges"

    def title(self, dataset: str) -> str:
        return self.datasets[dataset]["title"]

    def detail(self, name: str) -> pd.DataFrame | None:
        if name not in self._details:
            path = self.folder / "details" / f"{name}.csv"
            self._details[name] = read_csv(path) if path.exists() else None
        return self._details[name]

    def groups(self, split: str) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each data set's rows, failed ones included."""
        yield from self.runs[self.runs["split"] == split].groupby("dataset", sort=False)

    def paired(self, dataset: str, split: str, value: str = "rmse_test") -> pd.DataFrame:
        """Repetitions x entries, of the repetitions that all completed. An entry that never did is left out."""
        rows = self.ok[(self.ok["dataset"] == dataset) & (self.ok["split"] == split)]
        entries = list(rows["entry"].unique())
        rows = rows[rows.groupby("repetition")["entry"].transform("size") == len(entries)]
        rows = rows.reindex(columns=["repetition", "entry", value])
        return rows.pivot(index="repetition", columns="entry", values=value).reindex(columns=entries)

    def test_share(self, dataset: str, split: str) -> float:
        """Test rows for each training row."""
        rows = self.runs[(self.runs["dataset"] == dataset) & (self.runs["split"] == split)]
        return float((rows["n_test"] / rows["n_train"]).mean())

    def published_cell(self, dataset: str, split: str, method: str) -> dict[str, Any] | None:
        if self.settings.get("paper") == "committee":
            row, methods = self.published["datasets"].get(dataset), self.published["methods"]
            if row and split == "resampled" and method in methods:
                return {"rmse_test": row["rmse"][methods.index(method)], "n_hidden": row["n_hidden"]}
        return self.published.get("tables", {}).get(split, {}).get(dataset, {}).get(method)

    def published_entry(self, dataset: str, split: str, entry: str) -> dict[str, Any] | None:
        """The paper's numbers for an entry, if that has the paper's width."""
        method = self.method_of[entry]
        cell = self.published_cell(dataset, split, method)
        return cell if cell and self.entry_at(dataset, split, method, cell["n_hidden"]) == entry else None

    def entry_at(self, dataset: str, split: str, method: str, width: int) -> str | None:
        runs = self.runs
        rows = runs[(runs["dataset"] == dataset) & (runs["split"] == split) & (runs["method"] == method)]
        return next(iter(rows.loc[rows["architecture"] == str(width), "entry"]), None)
