"""Collect, save and read a job's output: result rows, named tidy side tables, and arrays for a later stage."""

import errno
import os
import resource
import sys
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from elmlab.common.archive import read_archive, write_archive
from elmlab.common.mappings import from_keys
from elmlab.evaluation.metrics import Metric
from elmlab.pipeline.rows import OK, Row

_FULL_DISK = (errno.ENOSPC, errno.EDQUOT)
_PACKAGES = {"numpy": "numpy", "scipy": "scipy", "sklearn": "scikit-learn", "numba": "numba"}  # by module
_STATUS_LENGTH = 300
_SIDE_TABLES = "tables/"


@dataclass(frozen=True)
class JobLabel:
    keys: dict[str, str | float]  # the columns that say whose results these are
    kind: str
    start: int
    has_result_rows: bool
    n_folds: int | None = None  # the runs in a repetition


class JobOutput:
    """A job collects its results here. Create it once the job has loaded what it needs, which counts as start-up."""

    def __init__(self, label: JobLabel, counts_start_up: bool = True) -> None:
        self._label = label
        self._rows: list[Row] = []
        self.arrays: dict[str, np.ndarray] = {}
        self._tables: dict[str, dict[str, list[np.ndarray]]] = {}
        self._startup_seconds = time.process_time() if counts_start_up else 0.0
        self._blas: set[str] = set()
        self._versions: dict[str, str] = {}
        self._lacked_memory = False

    @contextmanager
    def attempt(self, row: Row, metric: Metric) -> Iterator[Row]:
        """Keep a row, to be filled. An error becomes its status, unless it is a full disk."""
        self._rows.append(row)
        try:
            yield row
        except (Exception, SystemExit) as error:
            if (code := getattr(error, "errno", 0)) in _FULL_DISK:
                raise OSError(code, os.strerror(code)) from error
            self._lacked_memory |= isinstance(error, MemoryError) or code == errno.ENOMEM
            traceback.print_exc()
            row.status = " ".join(f"failed: {type(error).__name__}: {error}".split())[:_STATUS_LENGTH]
        else:
            if not np.isfinite([row.scores.get(metric.column(part), 0) for part in ("train", "test")]).all():
                row.status = "undefined: the predictions are not finite"
        if row.status != OK:
            row.scores, row.undefined = {}, {}
        for column, cause in row.undefined.items():
            self.add_table("undefined", run=row.run, column=column, note=cause)

    def add_failure(self, row: Row, cause: str, may_be_memory: bool) -> None:
        row.status = f"failed: {cause}"
        print(f"Run {row.run} {row.status}.", file=sys.stderr)
        self._rows.append(row)
        self._lacked_memory |= may_be_memory

    @property
    def n_rows(self) -> int:
        return len(self._rows)

    def with_libraries(self) -> Self:
        """Note the numerical libraries that this process has loaded."""
        self._blas |= _blas_libraries()
        self._versions |= {name: sys.modules[m].__version__ for m, name in _PACKAGES.items() if m in sys.modules}
        return self

    def extend(self, other: "JobOutput") -> None:
        self._rows += other._rows
        self.arrays |= other.arrays
        self._startup_seconds += other._startup_seconds
        self._blas |= other._blas
        self._versions |= other._versions
        self._lacked_memory |= other._lacked_memory
        for name, columns in other._tables.items():
            for column, parts in columns.items():
                self._column(name, column).extend(parts)

    def _column(self, table: str, column: str) -> list[np.ndarray]:
        return self._tables.setdefault(table, {}).setdefault(column, [])

    def add_table(self, name: str, **columns: Any) -> None:
        """Append rows to a side table. Single values are repeated, and `run` becomes the repetition and the fold."""
        for column, values in zip(columns, np.broadcast_arrays(*map(np.atleast_1d, columns.values())), strict=True):
            self._column(name, column).append(values)

    def add_predictions(
        self, row: Row, row_numbers: np.ndarray, target: np.ndarray, prediction: np.ndarray, **more: np.ndarray
    ) -> None:
        self.add_table("predictions", run=row.run, row=row_numbers, target=target, prediction=prediction, **more)

    def add_shown_predictions(self, row: Row, target: np.ndarray, prediction: np.ndarray) -> None:
        if len(target):
            self.add_table("shown_predictions", run=row.run, target=target, prediction=prediction)

    def save(self, path: str | Path, can_get_more_memory: bool = False) -> None:
        if self._lacked_memory and can_get_more_memory:
            raise MemoryError("A run lacked memory, so the job is to be tried again with more.")
        arrays, children = dict(self.arrays), resource.getrusage(resource.RUSAGE_CHILDREN)
        for name, columns in self._tables.items():
            arrays |= {f"{_SIDE_TABLES}{name}/{column}": np.concatenate(parts) for column, parts in columns.items()}
        self.with_libraries()
        header = {
            "label": asdict(self._label),
            "rows": list(map(asdict, self._rows)),
            "blas": sorted(self._blas),
            "startup_seconds": self._startup_seconds,
            "cpu_seconds": time.process_time() + children.ru_utime + children.ru_stime,
            "versions": self._versions,
        }
        write_archive(path, "result", header, arrays)


def _blas_libraries() -> set[str]:
    from threadpoolctl import threadpool_info

    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return {f"{p['internal_api']} {p['version']} {p.get('architecture', '')}".strip() for p in pools}


@dataclass(frozen=True)
class JobFile:
    """A `JobFile` is a saved `JobOutput`, read back."""

    label: JobLabel
    rows: list[Row]
    arrays: dict[str, np.ndarray]
    blas: list[str]
    startup_seconds: float
    cpu_seconds: float
    versions: dict[str, str]  # of the packages that it had loaded

    @classmethod
    def read(cls, path: str | Path) -> "JobFile":
        header, arrays = read_archive(path, "result")
        label, rows = JobLabel(**header["label"]), [Row(**row) for row in header["rows"]]
        return from_keys(cls, header | {"label": label, "rows": rows, "arrays": arrays})

    def side_tables(self) -> dict[str, dict[str, np.ndarray]]:
        """Return the columns of each side table, by the table's name."""
        tables: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for key, values in self.arrays.items():
            if key.startswith(_SIDE_TABLES):
                table, column = key.removeprefix(_SIDE_TABLES).split("/", 1)
                tables[table][column] = values
        return tables
