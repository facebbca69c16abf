"""AutoELM's time and memory as the rows, the levels and the threads grow. It takes about five minutes.

Each size is fitted in a fresh process, whose peak memory is then that of the fit.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from harness import synthetic
from marked_blocks import refill

from elmlab import AutoELMRegressor
from elmlab.analysis.report_table import ReportTable, number

N_INPUTS = 20
TURNS = 4  # of each pair of cases, so that a noisy spell hits both
LARGE = 100_000  # A case of more rows runs once.


class Case(NamedTuple):
    rows: int
    n_jobs: int = 1
    levels: int = 0  # of one more column, of text


COMPARISONS = {
    "500,000 rows against 50,000": (Case(500_000), Case(50_000)),
    "Two threads against one, 50,000 rows": (Case(50_000, n_jobs=2), Case(50_000)),
    "Text of 5,000 levels against 10, 20,000 rows": (Case(20_000, levels=5000), Case(20_000, levels=10)),
}


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(case: Case) -> tuple[float, float]:
    """Wall-clock seconds, and megabytes beyond the data."""
    X, y = synthetic(case.rows, N_INPUTS)
    if case.levels:
        rng = np.random.default_rng(1)
        level = rng.integers(case.levels, size=case.rows)
        X = pd.DataFrame(X).add_prefix("x").assign(level=pd.Categorical(level))
        y = y + rng.normal(size=case.levels)[level]

    model = AutoELMRegressor(random_state=0, n_jobs=case.n_jobs)
    model._warm_up()
    before = peak_mb()
    started = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - started, peak_mb() - before


def in_fresh_process(case: Case) -> tuple[float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, case).result()


def main() -> None:
    rows = []
    for title, (case, other) in COMPARISONS.items():
        n_turns = 1 if case.rows > LARGE else TURNS
        of_case = []
        of_other = []
        for _ in range(n_turns):
            of_case.append(in_fresh_process(case))
            of_other.append(in_fresh_process(other))
        seconds, megabytes = min(of_case)
        base, _ = min(of_other)
        rows.append([title, number(seconds, ".1f"), number(seconds / base, ".2f"), number(megabytes, ".0f")])
    caption = f"Synthetic rows of {N_INPUTS} inputs. The two cases take turns, and the best time counts."
    header = ["Fit", "Seconds", "Time ratio", "MB beyond the data"]
    text = ReportTable("auto_scale", "Scaling", caption, header, rows).markdown()
    print(text)
    if "--write-docs" in sys.argv:
        refill(Path(__file__).parents[1] / "docs" / "auto-elm.md", {"bench/auto_scale": text})


if __name__ == "__main__":
    main()
