"""Gather a study's job files into `runs.csv` and `details/`."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from elmlab.common.archive import read_archive
from elmlab.common.csv_files import write_csv
from elmlab.common.files import atomic, file_sha256
from elmlab.data.table import Dataset
from elmlab.pipeline.job import Job

_FIRST = ["dataset", "split", "method", "n_hidden", "repetition", "status", "rmse_train", "rmse_test", "fit_seconds"]
_ORDER = ["dataset", "split", "method", "architecture", "repetition"]
_WHOLE_NUMBERS = ["n_hidden", "members_kept", "members", "n_train", "n_test"]
_WHOLE_NUMBERS += ["front_size", "n_hidden_knee", "n_hidden_lowest_loo"]


def _sorted(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sort_values([key for key in _ORDER if key in frame], kind="stable")


def collect(study_file: Path, job_files: list[str], folder: Path) -> None:
    """The order of rows and columns depends neither on the config's order nor on the blocks."""
    rows: list[dict[str, Any]] = []
    costs, side_tables = [], defaultdict(list)
    for path in job_files:
        header, arrays = read_archive(path, "result")
        job = Job(**header["job"])
        if job.kind in ("fit", "combine"):
            rows += [job.keys() | row for row in header["rows"]]
        seconds = {name: header[name] for name in ("startup_seconds", "cpu_seconds")}
        costs.append(job.keys() | {"kind": job.kind, "start": job.start, "blas": "; ".join(header["blas"])} | seconds)
        columns: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for key, values in arrays.items():
            if key.startswith("tables/"):
                _, table, column = key.split("/")
                columns[table][column] = values
        for table, content in columns.items():
            side_tables[table].append(pd.DataFrame(job.keys() | content))

    runs = pd.DataFrame(rows)
    leading = [*_FIRST, "members_kept", "architecture", "n_train", "n_test"]
    runs = runs.reindex(columns=leading + sorted(set(runs.columns) - set(leading)))
    runs = runs.astype({name: "Int64" for name in _WHOLE_NUMBERS if name in runs})
    write_csv(folder / "runs.csv", _sorted(runs))

    study = json.loads(study_file.read_text(encoding="utf-8"))
    for description in study["datasets"].values():
        dataset = Dataset.load(description.pop("table"))
        description |= {"rows": len(dataset.table), "inputs": len(dataset.inputs), "target": dataset.target}
        description["warnings"] += dataset.table.warnings
    study["runs_sha256"] = file_sha256(folder / "runs.csv")
    with atomic(folder / "details") as details:
        details.mkdir()
        (details / "study.json").write_text(json.dumps(study, indent=1), encoding="utf-8")
        write_csv(details / "jobs.csv", pd.DataFrame(costs))
        for table, parts in side_tables.items():
            write_csv(details / f"{table}.csv", _sorted(pd.concat(parts)))
