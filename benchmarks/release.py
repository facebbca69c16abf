"""What users wait for, against version 0.1.0. Both run with the same packages; the old code comes from git."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from harness import geometric_mean, problem

from elmlab.analysis.reference import verify
from elmlab.analysis.report_table import Cell, ReportTable, number

ROOT, RELEASE = Path(__file__).parents[1], "7559632"
_HEADER = ["Version 0.1.0", "Now", "Ratio"]
_ROUNDS = 6  # On a shared machine, the best of three still varies by a third.
_ROWS = 1338
_SAMPLING_SECONDS = 5  # Reading the memory of fifty processes takes a tenth of a second.
_PAPERS = ("committee", "multiobjective")
_SWARM = """
import sys, time, numpy as np
from elmlab import ParetoELMRegressor
rows = np.load(sys.argv[1])
ParetoELMRegressor(5, max_evaluations=200).fit(rows[:, :-1], rows[:, -1])
model = ParetoELMRegressor([5, 10, 15, 20, 25, 30], max_evaluations=10_000, standardize=False, random_state=0)
started = time.process_time()
model.fit(rows[:, :-1], rows[:, -1])
print(time.process_time() - started, model.pareto_front_[0, 0])
"""


@contextmanager
def _both_versions() -> Iterator[tuple[Path, list[Path]]]:
    """A scratch folder, and the old and the new project."""
    with tempfile.TemporaryDirectory() as scratch:
        (old := Path(scratch, "release")).mkdir()
        subprocess.run(
            ["tar", "-x", "-C", old], input=subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE]), check=True
        )
        for project in (old, ROOT):
            subprocess.run([sys.executable, "-m", "compileall", "-q", project / "src"], check=True)
        yield Path(scratch), [old, ROOT]


def _start(project: Path, *arguments: object, **options: object) -> subprocess.Popen:
    environment = os.environ | {"PYTHONPATH": str(project / "src"), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, text=True, **options)


def _cpu_seconds(process: subprocess.Popen) -> float:
    """Of the process and all that it started."""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{process.args} failed.")
    return usage.ru_utime + usage.ru_stime


def _row(label: str, old: float, new: float) -> list[Cell | str]:
    return [label, number(old, ".3g"), number(new, ".3g"), number(new / old, ".2f")]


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


def _compare_table(scratch: Path, projects: list[Path]) -> ReportTable:
    _insurance_table(table := scratch / "costs.csv")
    command = [
        "-c",
        "import sys; from elmlab.cli import main; sys.exit(main())",
        "compare",
        table,
        "--target",
        "charges",
    ]
    command += ["--methods", "elm", "ridge", "regularized_committee", "--out", out := scratch / "out"]
    quiet, seconds = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}, np.empty((_ROUNDS, 2, 2))
    for turn, version in np.ndindex(_ROUNDS, 2):
        shutil.rmtree(out, ignore_errors=True)
        seconds[turn, :, version] = [
            _cpu_seconds(_start(projects[version], *command, cwd=scratch, **quiet)) for _ in range(2)
        ]
    first, again = seconds.min(axis=0)
    caption = f"CPU seconds of all its processes, for elm, ridge and regularized_committee on {_ROWS:,} synthetic rows."
    rows = [_row("A new comparison", *first), _row("Again, with nothing to do", *again)]
    return ReportTable("compare", "elmlab compare", caption, ["", *_HEADER], rows)


def _search_table(scratch: Path, projects: list[Path]) -> ReportTable:
    rows, ratios = [], []
    for name in ("boston", "triazines", "pyrim"):
        data, results = problem(name), np.empty((_ROUNDS, 2, 2))
        np.save(path := scratch / "rows.npy", np.column_stack([data.X / np.abs(data.X).max(axis=0).clip(1), data.y]))
        for turn, version in np.ndindex(_ROUNDS, 2):
            printed = _start(projects[version], "-c", _SWARM, path, stdout=subprocess.PIPE).communicate()[0]
            results[turn, version] = printed.split()
        (old, old_error), (new, new_error) = results.min(axis=0)
        rows.append([*_row(name, old, new), "yes" if np.isclose(old_error, new_error, rtol=1e-8, atol=0) else "no"])
        ratios.append(new / old)
    rows.append(["Geometric mean", "", "", number(geometric_mean(ratios), ".2f"), ""])
    caption = "CPU seconds for one fit through the widths 5, 10, ... 30, with 10,000 evaluations each."
    return ReportTable("search", "ELM-FLOO", caption, ["Data set", *_HEADER, "Same lowest LOO error"], rows)


def release_tables() -> Iterator[ReportTable]:
    with _both_versions() as (scratch, projects):
        yield _compare_table(scratch, projects)
        yield _search_table(scratch, projects)


class _Rebuild(NamedTuple):
    cpu_minutes: float
    longest_job_seconds: float
    peak_gigabytes: float


def _memory(process: psutil.Process) -> int:
    """Shared pages count once."""
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total


def _rebuild(project: Path, folder: Path, cores: list[int]) -> _Rebuild:
    folder.mkdir(parents=True)
    os.sched_setaffinity(0, cores)  # of this thread, and so of what it starts
    with (folder / "rebuild.log").open("w") as log:
        command = ["-m", "snakemake", "-s", project / "Snakefile", "--cores", 16]
        process, peak = _start(project, *command, cwd=folder, stdout=log, stderr=log), 0
        while (watched := psutil.Process(process.pid)).status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, _memory(watched))
            time.sleep(_SAMPLING_SECONDS)
        seconds = _cpu_seconds(process)
    jobs = pd.concat(map(pd.read_csv, folder.glob("results/*/details/jobs.csv")))
    return _Rebuild(seconds / 60, jobs["cpu_seconds"].max(), peak / 1e9)


def rebuild_table(folder: Path | None) -> ReportTable:
    """Both at once, each on half of the cores. The new results stay in `folder`, if there is one."""
    cores = sorted(os.sched_getaffinity(0))
    with _both_versions() as (scratch, projects), ThreadPoolExecutor(2) as pool:
        folders, said = [scratch / "old", folder or scratch / "new"], []
        old, new = pool.map(_rebuild, projects, folders, [cores[::2], cores[1::2] or cores])
        verify([folders[1] / "results" / paper for paper in _PAPERS], projects[0] / "data" / "reference", said.append)
    labels = ["CPU minutes", "The longest job, CPU seconds", "Peak memory, GB"]
    caption = f"snakemake --cores 16 in an empty folder. Against the reference rows of version 0.1.0: {' '.join(said)}"
    return ReportTable("rebuild", "The default rebuild", caption, ["", *_HEADER], list(map(_row, labels, old, new)))
