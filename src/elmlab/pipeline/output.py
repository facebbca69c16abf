"""What a job leaves: result rows, named tidy side tables, and arrays for a later stage."""

import errno
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from elmlab.common.archive import write_archive
from elmlab.pipeline.job import Job

Row = dict[str, Any]


def rmse(predictions: np.ndarray, y: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(predictions - y))))


class Result:
    """Create it when the job has loaded what it needs: the time until then counts as start-up."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.rows: list[Row] = []
        self.arrays: dict[str, np.ndarray] = {}
        self._tables: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
        self._startup_seconds = time.process_time()

    @contextmanager
    def attempt(self, repetition: int) -> Iterator[Row]:
        """Yield a row to fill. An error becomes its status, unless a retry of the job could mend it."""
        row: Row = {"repetition": repetition, "status": "ok"}
        if isinstance(self.job.n_hidden, int):
            row["n_hidden"] = self.job.n_hidden
        self.rows.append(row)
        try:
            yield row
        except (Exception, SystemExit) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", 0) in (
                errno.ENOSPC,
                errno.ENOMEM,
                errno.EDQUOT,
            ):
                raise
            traceback.print_exc()
            row["status"] = " ".join(f"failed: {type(error).__name__}: {error}".split())[:300]
        else:
            if not np.isfinite([row.get("rmse_train", 0), row.get("rmse_test", 0)]).all():
                row["status"] = "undefined: the predictions are not finite"
        if row["status"] != "ok":
            for name in [name for name in row if name.startswith("rmse")]:
                del row[name]

    def add_table(self, name: str, **columns: Any) -> None:
        """Append rows to a side table. Single values are repeated."""
        for column, values in zip(columns, np.broadcast_arrays(*map(np.atleast_1d, columns.values())), strict=True):
            self._tables[name][column].append(values)

    def save(self, path: Path) -> None:
        from threadpoolctl import threadpool_info

        arrays = dict(self.arrays)
        for name, columns in self._tables.items():
            arrays |= {f"tables/{name}/{column}": np.concatenate(parts) for column, parts in columns.items()}
        libraries = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
        header = {
            "job": asdict(self.job),
            "rows": self.rows,
            "blas": sorted(
                {f"{p['internal_api']} {p['version']} {p.get('architecture', '')}".strip() for p in libraries}
            ),
            "startup_seconds": self._startup_seconds,
            "cpu_seconds": time.process_time(),
        }
        write_archive(path, "result", header, arrays)
