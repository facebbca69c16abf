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
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from elmlab.common.container import read_container, write_container
from elmlab.common.mappings import from_keys
from elmlab.evaluation.metrics import Metric, Undefined
from elmlab.evaluation.parts import Part
from elmlab.evaluation.tasks import Task
from elmlab.evaluation.units import Units
from elmlab.study.samples import Sample

OK = "ok"  # the status of a run that has scores
_FULL_DISK = (errno.ENOSPC, errno.EDQUOT)
_PACKAGES = {"numpy": "numpy", "scipy": "scipy", "sklearn": "scikit-learn", "numba": "numba"}  # by module
_SIDE_TABLES = "tables/"  # the prefix that tells their columns from a job file's other arrays
_TEXTS = "texts/"  # the prefix of a text column's distinct values, which the column itself only numbers

# An error's message may quote a whole array, so it is cut to so many characters.
_STATUS_LENGTH = 300
_CAUSE_LENGTH = 200


def one_line(message: object) -> str:
    """Return the message with each run of white space as one space, for a field of a CSV file."""
    return " ".join(str(message).split())


@dataclass
class Row:
    """The results of one fit, filled in as the fit goes on. None is a missing value in runs.csv."""

    run: int
    status: str = OK
    n_hidden: int | None = None
    n_train: int | None = None
    n_test: int | None = None
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    members: int | None = None
    members_kept: int | None = None
    coverage_90: float | None = None
    width_at_cap: bool | None = None  # of an automatic width; it goes into a side table
    scores: dict[str, float] = field(default_factory=dict)  # by column; a failed fit has none
    undefined: dict[str, str] = field(default_factory=dict)  # why a column of scores is empty
    extras: dict[str, float] = field(default_factory=dict)  # further columns, from recorders

    def note_sample(self, sample: Sample) -> None:
        self.n_train = len(sample.train)
        self.n_test = len(sample.test)

    def score(self, metric: Metric, part: str, units: Units, rows: Part, predictions: np.ndarray) -> None:
        try:
            self.scores |= units.columns(metric, part, rows, predictions)
        except Undefined as cause:
            self.undefined[metric.column(part)] = one_line(cause)[:_CAUSE_LENGTH]

    def score_baseline(self, task: Task, metrics: list[Metric], units: Units, train: Part, test: Part) -> None:
        baseline = task.baseline.predict(train, test, units)
        for metric in metrics:
            try:
                self.scores[task.baseline_column(metric)] = units.score(metric, test, baseline)
            except Undefined:
                self.scores[task.baseline_column(metric)] = np.nan

    def columns(self) -> dict[str, Any]:
        """Return the row's values by their column in runs.csv, without the missing ones."""
        columns = {name: value for name, value in vars(self).items() if value is not None}
        for name in ("width_at_cap", "scores", "extras", "undefined"):
            columns.pop(name, None)
        return columns | self.scores | self.extras


@dataclass(frozen=True)
class JobLabel:
    """What a job's file says of its job, so that collecting it needs no plan."""

    keys: dict[str, str | float]  # the columns that say whose results these are
    kind: str
    start: int
    n_folds: int | None = None  # the runs in a repetition

    @property
    def method(self) -> str:
        """Return the method's label, or "" for what several methods share."""
        return str(self.keys["method"])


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
        self.table_sha256 = ""

    @contextmanager
    def attempt(self, row: Row, metric: Metric) -> Iterator[Row]:
        """Keep a row, to be filled. An error becomes its status, unless it is a full disk."""
        self._rows.append(row)
        try:
            yield row
        except (Exception, SystemExit) as error:
            code = getattr(error, "errno", 0)
            if code in _FULL_DISK:
                raise OSError(code, os.strerror(code)) from error
            self._lacked_memory |= isinstance(error, MemoryError) or code == errno.ENOMEM
            traceback.print_exc()
            row.status = one_line(f"failed: {type(error).__name__}: {error}")[:_STATUS_LENGTH]
        else:
            scores = [row.scores.get(metric.column(part), 0) for part in ("train", "test")]
            if not np.isfinite(scores).all():
                row.status = "undefined: the predictions are not finite"

        if row.status != OK:
            row.scores = {}
            row.undefined = {}
        for column, cause in row.undefined.items():
            self.add_table("undefined", run=row.run, column=column, note=cause)

    def add_failure(self, row: Row, cause: str, may_be_memory: bool) -> None:
        """Keep a row for a run whose process crashed or timed out."""
        row.status = f"failed: {cause}"
        print(f"Run {row.run} {row.status}.", file=sys.stderr)
        self._rows.append(row)
        self._lacked_memory |= may_be_memory

    @property
    def failures(self) -> list[str]:
        """Return the status of each run that failed."""
        return [row.status for row in self._rows if row.status != OK]

    @property
    def n_rows(self) -> int:
        return len(self._rows)

    def with_libraries(self) -> Self:
        """Note the numerical libraries that this process has loaded."""
        self._blas |= _blas_libraries()
        for module, package in _PACKAGES.items():
            if module in sys.modules:
                self._versions[package] = sys.modules[module].__version__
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
        arrays = [np.atleast_1d(values) for values in columns.values()]
        for column, values in zip(columns, np.broadcast_arrays(*arrays), strict=True):
            self._column(name, column).append(values)

    def add_predictions(
        self, row: Row, row_numbers: np.ndarray, target: np.ndarray, prediction: np.ndarray, **more: np.ndarray
    ) -> None:
        self.add_table("predictions", run=row.run, row=row_numbers, target=target, prediction=prediction, **more)

    def add_shown_predictions(
        self, row: Row, target: np.ndarray, prediction: np.ndarray, weights: np.ndarray | None = None
    ) -> None:
        if len(target):
            more = {} if weights is None else {"weight": weights}
            self.add_table("shown_predictions", run=row.run, target=target, prediction=prediction, **more)

    def save(self, path: str | Path, can_get_more_memory: bool = False) -> None:
        """Write the job's file, unless a run lacked memory that a retry of the job would get."""
        if self._lacked_memory and can_get_more_memory:
            raise MemoryError("A run lacked memory, so the job is to be tried again with more.")

        arrays = dict(self.arrays)
        for name, columns in self._tables.items():
            for column, parts in columns.items():
                key = f"{_SIDE_TABLES}{name}/{column}"
                values = np.concatenate(parts)
                if values.dtype.kind == "U":  # NumPy gives every row four bytes for each letter of the longest.
                    arrays[_TEXTS + key], numbers = np.unique(values, return_inverse=True)
                    values = numbers.astype(np.min_scalar_type(len(arrays[_TEXTS + key])))
                arrays[key] = values

        self.with_libraries()
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        header = {
            "label": asdict(self._label),
            "rows": [asdict(row) for row in self._rows],
            "blas": sorted(self._blas),
            "startup_seconds": self._startup_seconds,
            "cpu_seconds": time.process_time() + children.ru_utime + children.ru_stime,
            "versions": self._versions,
            "table_sha256": self.table_sha256,
        }
        write_container(path, "result", header, arrays)


def _blas_libraries() -> set[str]:
    from threadpoolctl import threadpool_info

    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return {f"{pool['internal_api']} {pool['version']} {pool.get('architecture', '')}".strip() for pool in pools}


@dataclass(frozen=True)
class JobFile:
    """A saved `JobOutput`, read back."""

    label: JobLabel
    rows: list[Row]
    arrays: dict[str, np.ndarray]
    blas: list[str]
    startup_seconds: float
    cpu_seconds: float
    versions: dict[str, str]  # of the packages that it had loaded
    table_sha256: str  # of the table that it fitted to, if any

    @classmethod
    def read(cls, path: str | Path, with_arrays: bool = True) -> "JobFile":
        """Read the file. Without the arrays for a later stage, which are most of it, it still has its side tables."""
        header, arrays = read_container(path, "result", prefixes="" if with_arrays else (_SIDE_TABLES, _TEXTS))
        label = JobLabel(**header["label"])
        rows = [Row(**row) for row in header["rows"]]
        return from_keys(cls, header | {"label": label, "rows": rows, "arrays": arrays})

    def side_tables(self) -> dict[str, dict[str, np.ndarray]]:
        """Return the columns of each side table, by the table's name."""
        tables: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for key, values in self.arrays.items():
            if key.startswith(_SIDE_TABLES):
                table, column = key.removeprefix(_SIDE_TABLES).split("/", 1)
                texts = self.arrays.get(_TEXTS + key)
                tables[table][column] = values if texts is None else texts.astype(object)[values]
        return tables
