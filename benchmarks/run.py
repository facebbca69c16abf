"""Run the benchmarks, on an idle machine. It takes about ten minutes."""

import argparse
import os
import platform
import re
import warnings
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import estimates
import family
import fits
import harness
import reading
import scale
from threadpoolctl import threadpool_info, threadpool_limits

from elmlab.analysis.docs import refill
from elmlab.analysis.tables import ReportTable

DOCS = Path(__file__).parents[1] / "docs"
PARTS = ["fits", "family", "scale", "reading", "estimates"]


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    blas = {
        f"{p['internal_api']} {p['version']} ({p.get('architecture')})"
        for p in threadpool_info()
        if p["user_api"] == "blas"
    }
    packages = ["numpy", "scipy", "numba", *["hpelm"] * bool(fits.hpelm), *["scikit-elm"] * bool(fits.skelm)]
    versions = [*sorted(blas), *(f"{name} {metadata.version(name)}" for name in packages)]
    text = f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores; {', '.join(versions)}."
    if harness.STAND_INS:
        text += f" Synthetic rows stood in for {', '.join(sorted(harness.STAND_INS))}."
    return text + "\n"


def tables(parts: list[str]) -> Iterator[ReportTable]:
    if "fits" in parts:
        yield from fits.fit_tables()
        yield from (table() for table in (fits.committee_table, fits.swarm_table, fits.pinv_budget_table))
    if "family" in parts:
        yield from family.family_tables()
    if "scale" in parts:
        yield from (table() for table in (scale.memory_table, scale.streaming_table))
    if "reading" in parts:
        yield from reading.reading_tables()
    if "estimates" in parts:
        yield estimates.estimates_table()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--write-docs", action="store_true", help="update docs/benchmarks.md and its plot")
    options = parser.parse_args()
    parts, blocks = [options.only] if options.only else PARTS, {}
    warnings.simplefilter("ignore")  # The peers' deprecations, and ours about 400 nodes on 100 rows.
    with threadpool_limits(1):
        for table in tables(parts):
            blocks[f"bench/{table.name}"] = table.markdown()
            print(table.markdown(), flush=True)
        if options.write_docs and "scale" in parts:
            scale.scaling_plot(DOCS / "scaling.png")
    print(machine())
    if options.write_docs:
        if "fits" in parts:  # Only that part knows the peers' versions.
            blocks["bench/machine"] = machine()
        refill(DOCS / "benchmarks.md", blocks)


if __name__ == "__main__":
    main()
