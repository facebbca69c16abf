"""Reading a large clean table, beside pandas. Each reader runs in a process of its own, so that its peak is its own."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from elmlab.analysis.report_table import Cell, ReportTable, number

_ROUNDS = 3  # The quickest counts.
_MEASURE = """
import json, sys, time
from pathlib import Path
import pandas as pd
from elmlab.data.sources import Source
from elmlab.data.standardize import read_dataset
path = Path(sys.argv[1])
started = time.perf_counter()
cpu_before = time.process_time()
{call}
seconds = time.perf_counter() - started
cpu = time.process_time() - cpu_before
[peak] = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")]
print(json.dumps([seconds, cpu, int(peak) / 1024]))
"""
_OURS = "read_dataset(path, Source(target='x0'))"
_PANDAS = "pd.read_csv(path)"


def _measure(call: str, path: Path) -> np.ndarray:
    """The least wall-clock seconds, CPU seconds and peak megabytes."""
    command = [sys.executable, "-c", _MEASURE.format(call=call), str(path)]
    return np.min([json.loads(subprocess.check_output(command)) for _ in range(_ROUNDS)], axis=0)


def reading_tables(n_rows: int = 1_000_000) -> Iterator[ReportTable]:
    normal = pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 20))).add_prefix("x")
    frames = {"17 digits": normal, "4 decimals": normal.round(4), "whole numbers": (1000 * normal).astype(int)}
    rows: list[list[Cell | str]] = []
    with tempfile.TemporaryDirectory() as folder:
        csv = Path(folder, "table.csv")
        parquet = Path(folder, "table.parquet")
        for name, frame in frames.items():
            arrow_csv.write_csv(pa.table(frame), csv, arrow_csv.WriteOptions(quoting_header="none"))
            frame.to_parquet(parquet)
            theirs = _measure(_PANDAS, csv)
            for form, path in (("CSV", csv), ("Parquet", parquet)):
                ours = _measure(_OURS, path)
                ratios = [number(ratio, ".2f") for ratio in ours / theirs]
                rows.append([name, form, number(ours[0], ".2f"), number(ours[2], ".0f"), *ratios])
    caption = (
        f"{n_rows:,} rows x 20 numbers, with all checks and warnings. The ratios are to pandas.read_csv on the CSV. "
        "Memory is the process's peak."
    )
    header = ["Values", "Format", "Seconds", "MB", "Time ratio", "CPU ratio", "Memory ratio"]
    yield ReportTable("reading", "Reading", caption, header, rows)
