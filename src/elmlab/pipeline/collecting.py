"""Gather a study's job files into `runs.csv` and `details/`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from elmlab.common.csv_files import write_csv
from elmlab.common.files import atomic, file_sha256
from elmlab.data.dataset import Dataset
from elmlab.data.targets import class_counts
from elmlab.evaluation.metrics import Metric
from elmlab.pipeline.output import JobFile, JobLabel
from elmlab.study.description import DatasetFacts, StudyDescription

_ORDER = ["dataset", "split", "method", "architecture", "condition", "level", "repetition", "fold"]


def _sorted(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sort_values([key for key in _ORDER if key in frame], kind="stable")


def _with_repetition(columns: dict[str, Any], label: JobLabel) -> dict[str, Any]:
    """Return the columns with the job's keys added, and the repetition and any fold in place of the run's number."""
    named = dict(label.keys)
    for name, values in columns.items():
        if name != "run":
            named[name] = values
        elif label.n_folds:
            named["repetition"], named["fold"] = divmod(values, label.n_folds)
        else:
            named["repetition"] = values
    return named


def _runs(rows: list[dict[str, Any]], metrics: list[Metric]) -> pd.DataFrame:
    """Build the table for runs.csv. `metrics` starts with the task's own, so the first columns are always the same."""
    own, *others = [[metric.column(part) for part in ("train", "test")] for metric in metrics]
    runs = pd.DataFrame(rows)
    leading = ["dataset", "split", "method", "n_hidden", "repetition", "status", *own, "fit_seconds", "members_kept"]
    leading += ["architecture", "n_train", "n_test", *(key for key in ("fold", "condition", "level") if key in runs)]
    leading += [column for columns in others for column in columns]
    runs = runs.reindex(columns=leading + sorted(set(runs.columns) - set(leading)))
    # An empty cell would turn a column of whole numbers into floats.
    whole_numbers = [name for name in runs if all(type(row.get(name, 0)) is int for row in rows)]
    return _sorted(runs.astype(dict.fromkeys(whole_numbers, "Int64")))


def _with_whole_folds(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype({"fold": "Int64"}) if "fold" in frame else frame


def _as_read(facts: DatasetFacts, dataset: Dataset) -> DatasetFacts:
    is_first = not facts.target_position and facts.horizon <= min(facts.source.horizons or [1])
    warnings = list(facts.warnings)
    if is_first:
        warnings += [str(warning) for warning in dataset.table.warnings]
    dataset = dataset.for_target(facts.target_position).without_test_file()
    roles = {role: getattr(dataset, role) for role in ("target", "group", "order_by", "dropped")}
    roles["time_kind"] = dataset.table[dataset.order_by].kind if dataset.order_by else ""
    roles["step"] = dataset.lagging.step.in_words(roles["time_kind"]) if dataset.lagging else ""
    roles["classes"] = class_counts(dataset.table[dataset.target]) if dataset.classes else {}
    return replace(facts, rows=len(dataset.table), inputs=len(dataset.inputs), warnings=warnings, **roles)


def collect(study_file: Path, job_files: Iterable[str], tables: Mapping[str, str], folder: Path) -> None:
    """Write `runs.csv` and `details/`. Rows and columns have one order, whatever the config's order or the blocks."""
    study = StudyDescription.read(study_file)
    rows, costs, side_tables = [], [], defaultdict(list)
    # Under conda the jobs and the analysis have other packages than the planner.
    versions = study.versions | {name: metadata.version(name) for name in ("pandas", "matplotlib")}
    for file in map(JobFile.read, job_files):
        label = file.label
        versions |= file.versions
        if label.has_result_rows:
            varied = {f"param_{name}": value for name, value in study.methods[str(label.keys["method"])].varied.items()}
            rows += [_with_repetition(row.columns(), label) | varied for row in file.rows]
        job = {"kind": label.kind, "start": label.start, "blas": "; ".join(file.blas)}
        costs.append(label.keys | job | {"startup_seconds": file.startup_seconds, "cpu_seconds": file.cpu_seconds})
        for name, columns in file.side_tables().items():
            side_tables[name].append(pd.DataFrame(_with_repetition(columns, label)))
    write_csv(folder / "runs.csv", _runs(rows, list(dict.fromkeys([study.task.own_metric, *study.metrics]))))

    datasets = {name: _as_read(facts, Dataset.load(tables[name])) for name, facts in study.datasets.items()}
    study = replace(study, datasets=datasets, versions=versions, runs_sha256=file_sha256(folder / "runs.csv"))
    with atomic(folder / "details") as details:
        details.mkdir()
        (details / "study.json").write_text(study.to_json(), encoding="utf-8")
        write_csv(details / "jobs.csv", pd.DataFrame(costs))
        for name, parts in side_tables.items():
            write_csv(details / f"{name}.csv", _sorted(_with_whole_folds(pd.concat(parts))))
