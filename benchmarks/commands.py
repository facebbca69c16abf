"""Measure what the commands cost, beside the least that they could."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from harness import synthetic

from elmlab.analysis.reference import verify
from elmlab.analysis.report_table import Cell, ReportTable, number

ROOT = Path(__file__).parents[1]
_ELMLAB = ["-c", "import sys; from elmlab.cli import main; sys.exit(main())"]
_ROUNDS = 3
_ROWS = 1338
_SAMPLING_SECONDS = 5  # Reading the memory of fifty processes takes a tenth of a second.
_PAPERS = ("committee", "multiobjective")


def _start(*arguments: object, folder: Path) -> subprocess.Popen:
    environment, quiet = os.environ | {"OPENBLAS_NUM_THREADS": "1"}, subprocess.DEVNULL
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)], cwd=folder, env=environment, stdout=quiet, stderr=quiet
    )


def _cpu_seconds(process: subprocess.Popen) -> float:
    """Of the process and all that it started."""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{process.args} failed.")
    return usage.ru_utime + usage.ru_stime


def _insurance_table(path: Path) -> None:
    """Synthetic, with the shape of a well-known table of medical costs."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(18, 65, _ROWS), "bmi": rng.normal(30, 6, _ROWS).round(2)})
    for name, levels in {
        "sex": ["f", "m"],
        "smoker": ["no"] * 4 + ["yes"],
        "region": list("abcd"),
        "children": range(5),
    }.items():
        table[name] = rng.choice(levels, _ROWS)
    smoking = (table["smoker"] == "yes") * (13_000 + 20_000 * (table["bmi"] > 30))
    table.assign(charges=(260 * table["age"] + smoking + rng.exponential(3000, _ROWS)).round(2)).to_csv(
        path, index=False
    )


def _memory(process: psutil.Process) -> int:
    """Shared pages count once."""
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total


def compare_table() -> ReportTable:
    command = [*_ELMLAB, *"compare costs.csv --target charges --methods elm ridge regularized_committee".split()]
    seconds = np.empty((_ROUNDS, 4))
    for own in seconds:
        with tempfile.TemporaryDirectory() as scratch:
            _insurance_table((folder := Path(scratch)) / "costs.csv")
            own[:2] = [_cpu_seconds(_start(*command, folder=folder)) for _ in range(2)]
            own[2] = pd.read_csv(folder / "costs_comparison/results/compare/runs.csv")["fit_seconds"].sum()
            own[3] = _cpu_seconds(_start("-c", "import pandas, sklearn.linear_model, snakemake.cli", folder=folder))
    labels = [
        "A new comparison",
        "Again, with nothing to do",
        "Its fits alone",
        "Importing pandas, scikit-learn and Snakemake",
    ]
    rows: list[list[Cell | str]] = [
        [label, number(own, ".3g")] for label, own in zip(labels, seconds.min(axis=0), strict=True)
    ]
    caption = f"All its processes, for elm, ridge and regularized_committee on {_ROWS:,} synthetic rows."
    return ReportTable("compare", "elmlab compare", caption, ["", "CPU seconds"], rows)


def wide_fit_table() -> ReportTable:
    rows: list[list[Cell | str]] = []
    for n_columns, method in product((200, 2000), ("auto_elm", "elm")):
        X, y = synthetic(100, n_columns)
        command = [*_ELMLAB, *f"fit t.csv --target y --model m --cores 1 --method {method}".split()]
        with tempfile.TemporaryDirectory() as scratch:
            pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(Path(scratch, "t.csv"), index=False)
            bare, whole = (
                _cpu_seconds(_start(*command, *more, folder=Path(scratch))) for more in (["--no-estimate"], [])
            )
        rows.append([f"{n_columns:,}", method, number(bare, ".3g"), number(whole, ".3g"), number(whole / bare, ".1f")])
    header = ["Columns", "Method", "--no-estimate", "With the estimate", "Ratio"]
    return ReportTable("wide_fit", "elmlab fit on wide tables", "CPU seconds for 100 synthetic rows.", header, rows)


def rebuild_table(folder: Path | None) -> ReportTable:
    """The results stay in `folder`, if there is one."""
    with tempfile.TemporaryDirectory() as scratch:
        (folder := folder or Path(scratch, "new")).mkdir(parents=True)
        process, peak, said = _start("-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", 16, folder=folder), 0, []
        while (watched := psutil.Process(process.pid)).status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, _memory(watched))
            time.sleep(_SAMPLING_SECONDS)
        seconds = _cpu_seconds(process)
        jobs = pd.concat(map(pd.read_csv, folder.glob("results/*/details/jobs.csv")))["cpu_seconds"]
        verify([folder / "results" / paper for paper in _PAPERS], ROOT / "data" / "reference", said.append)
    figures = {
        "CPU minutes": seconds / 60,
        "Of those, inside the jobs": jobs.sum() / 60,
        "The longest job, CPU seconds": jobs.max(),
        "Peak memory, GB": peak / 1e9,
    }
    caption = f"snakemake --cores 16 in an empty folder. Against the reference rows: {' '.join(said)}"
    rows: list[list[Cell | str]] = [[label, number(value, ".3g")] for label, value in figures.items()]
    return ReportTable("rebuild", "The default rebuild", caption, ["", "Measured"], rows)
