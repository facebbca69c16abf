"""Gather a study's job files into `runs.csv` and `details/`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from elmlab.common.csv_files import write_csv
from elmlab.common.errors import InputError
from elmlab.common.files import atomic, file_sha256
from elmlab.data.copies import count_copies
from elmlab.data.dataset import Dataset
from elmlab.data.targets import class_counts
from elmlab.evaluation.metrics import Metric
from elmlab.evaluation.overlap import overlap_of
from elmlab.evaluation.splits import GIVEN
from elmlab.pipeline.jobs.score import ScoreJob
from elmlab.pipeline.output import JobFile, JobLabel
from elmlab.study.description import DatasetFacts, StudyDescription

# Rows are sorted by these columns, as far as a table has them.
_ORDER = ["dataset", "split", "method", "architecture", "condition", "level", "repetition", "fold"]


def _sorted(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sort_values([key for key in _ORDER if key in frame], kind="stable")


def _with_repetition(columns: dict[str, Any], label: JobLabel) -> dict[str, Any]:
    """Return the columns with the job's keys added, and the repetition and any fold instead of the run's number."""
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
    runs = pd.DataFrame(rows)
    task_metric, *other_metrics = metrics
    leading = ["dataset", "split", "method", "n_hidden", "repetition", "status"]
    leading += [task_metric.column("train"), task_metric.column("test")]
    leading += ["fit_seconds", "members_kept", "architecture", "n_train", "n_test"]
    leading += [key for key in ("fold", "condition", "level") if key in runs]
    for metric in other_metrics:
        leading += [metric.column("train"), metric.column("test")]
    trailing = sorted(set(runs.columns) - set(leading))
    runs = runs.reindex(columns=leading + trailing)

    # A missing value would turn a column of whole numbers into floats.
    dtypes = {name: "Int64" for name in runs if all(type(row.get(name, 0)) is int for row in rows)}
    return _sorted(runs.astype(dtypes))


def _side_table(parts: list[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(parts)
    if "fold" in table:  # It is missing for a split without folds.
        table = table.astype({"fold": "Int64"})
    return _sorted(table)


def _result_rows(file: JobFile, study: StudyDescription) -> list[dict[str, Any]]:
    method = study.methods[file.label.method]
    varied = {f"param_{name}": value for name, value in method.varied.items()}
    return [_with_repetition(row.columns(), file.label) | varied for row in file.rows]


def _cost_row(file: JobFile) -> dict[str, Any]:
    """Return the job's row of details/jobs.csv."""
    return {
        **file.label.keys,
        "kind": file.label.kind,
        "start": file.label.start,
        "blas": "; ".join(file.blas),
        "startup_seconds": file.startup_seconds,
        "cpu_seconds": file.cpu_seconds,
    }


def _as_read(facts: DatasetFacts, dataset: Dataset, splits: list[str]) -> DatasetFacts:
    """Return the facts with those added that only the table itself can tell."""
    # The targets and horizons of one file share its warnings, so only the first gives them.
    is_first = facts.target_position == 0 and facts.horizon <= min(facts.source.horizons or [1])
    warnings = list(facts.warnings)
    if is_first:
        warnings += [str(warning) for warning in dataset.table.warnings]

    dataset = dataset.for_target(facts.target_position).without_test_file()
    time_kind = dataset.table[dataset.order_by].kind if dataset.order_by else ""
    partitions = dataset.partitions if GIVEN.name in splits else None
    return replace(
        facts,
        overlap=overlap_of(partitions, dataset.table.row_numbers) if partitions else None,
        rows=len(dataset.table),
        copies=count_copies(dataset),
        inputs=len(dataset.inputs),
        warnings=warnings,
        target=dataset.target,
        group=dataset.group,
        groups=len(np.unique(dataset.table[dataset.group].values, equal_nan=False)) if dataset.group else 0,
        order_by=dataset.order_by,
        dropped=dataset.dropped,
        time_kind=time_kind,
        step=dataset.lagging.step.in_words(time_kind) if dataset.lagging else "",
        classes=class_counts(dataset.table[dataset.target]) if dataset.classes else {},
    )


def _check_same_data(file: JobFile, checksums: Mapping[str, str], study: StudyDescription) -> None:
    dataset = str(file.label.keys["dataset"])
    if dataset in checksums and file.table_sha256 not in ("", checksums[dataset]):
        raise InputError(
            f"The download of {dataset} has changed since it was fitted. Give the data set the `sha256` of the file "
            f"that you want, or delete results/{study.name}/jobs."
        )


def collect(study_file: Path, job_files: Iterable[str], tables: Mapping[str, str], folder: Path) -> None:
    """Write `runs.csv` and `details/`. Rows and columns have one order, whatever the config's order or the blocks."""
    study = StudyDescription.read(study_file)
    # Under conda the jobs and the analysis have other packages than the planner.
    versions = study.versions | {name: metadata.version(name) for name in ("pandas", "matplotlib")}

    # A download without a checksum is the only table whose content is not in the names of its jobs.
    unpinned = [name for name, facts in study.datasets.items() if facts.source.url and not facts.source.sha256]
    checksums = {name: file_sha256(tables[name]) for name in unpinned}

    rows = []
    costs = []
    side_tables = defaultdict(list)
    for path in job_files:
        file = JobFile.read(path, with_arrays=False)
        _check_same_data(file, checksums, study)
        versions |= file.versions
        if file.label.kind == ScoreJob.kind:
            rows += _result_rows(file, study)
        costs.append(_cost_row(file))
        for name, columns in file.side_tables().items():
            side_tables[name].append(pd.DataFrame(_with_repetition(columns, file.label)))

    metrics = list(dict.fromkeys([study.task.own_metric, *study.metrics]))
    write_csv(folder / "runs.csv", _runs(rows, metrics))

    splits = study.settings.splits
    datasets = {name: _as_read(facts, Dataset.load(tables[name]), splits) for name, facts in study.datasets.items()}
    study = replace(study, datasets=datasets, versions=versions, runs_sha256=file_sha256(folder / "runs.csv"))
    with atomic(folder / "details") as details:
        details.mkdir()
        (details / "study.json").write_text(study.to_json(), encoding="utf-8")
        write_csv(details / "jobs.csv", pd.DataFrame(costs))
        for name, parts in side_tables.items():
            write_csv(details / f"{name}.csv", _side_table(parts))
