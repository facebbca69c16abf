"""Write a study's tables and figures, and `summary.json`, from which the report and the docs are made."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from elmlab.analysis import committee_claims, committee_tables, multiobjective_claims, multiobjective_tables
from elmlab.analysis.comparison import Comparison, failure_table, interval_table
from elmlab.analysis.comparison_figures import comparison_figures
from elmlab.analysis.results import StudyResults
from elmlab.analysis.search_figures import search_figures
from elmlab.analysis.study_figures import study_figures
from elmlab.analysis.style import Colours
from elmlab.analysis.sweep_tables import sweep_tables
from elmlab.analysis.tables import ReportTable
from elmlab.analysis.verdicts import published_table
from elmlab.common.files import atomic, write_text

_PAPERS: dict[str, tuple[Any, Any]] = {
    "committee": (committee_claims.claims, committee_tables.tables),
    "multiobjective": (multiobjective_claims.claims, multiobjective_tables.tables),
}


def _verdict_table(verdicts: list[dict[str, Any]]) -> ReportTable:
    rows = [[verdict[key] for key in ("claim", "outcome", "evidence")] for verdict in verdicts]
    return ReportTable("verdicts", "Verdicts", "Computed from the result rows.", ["Claim", "Verdict", "Evidence"], rows)


def analyse(folder: Path) -> None:
    results = StudyResults(folder)
    colours = Colours(results.methods)
    comparisons = [Comparison(results, split) for split in sorted(results.splits, reverse=True)]

    verdicts, failures = [], failure_table(results)
    tables = [failures] if failures else []
    if paper := results.settings.get("paper"):
        claims, paper_tables = _PAPERS[paper]
        verdicts = [claim.verdict(results) for claim in claims(results.published)]
        tables += [*paper_tables(results), published_table(results)]
    tables += [table for comparison in comparisons for table in comparison.tables()]
    if "coverage_90" in results.ok:
        tables.append(interval_table(results))
    if "front_size" in results.ok:
        tables.append(multiobjective_tables.picks_table(results))
    tables.extend(sweep_tables(results))
    plots = [*study_figures(results, colours), *search_figures(results, colours)]
    plots += [plot for comparison in comparisons for plot in comparison_figures(comparison, colours)]

    for name, items in (("tables", tables + [_verdict_table(verdicts)] * bool(verdicts)), ("figures", plots)):
        with atomic(folder / name) as temporary:
            temporary.mkdir()
            for item in items:
                item.write(temporary)
    jobs: Any = results.detail("jobs")
    summary = {
        **results.description,
        "citation": results.published.get("citation"),
        "verdicts": verdicts,
        "findings": [finding for comparison in comparisons for finding in comparison.findings()],
        "n_runs": len(results.runs),
        "n_failed": len(results.runs) - len(results.ok),
        "n_jobs": len(jobs),
        "cpu_seconds": jobs["cpu_seconds"].sum(),
        "startup_seconds": jobs["startup_seconds"].sum(),
        "longest_job_seconds": jobs["cpu_seconds"].max(),
        "blas": sorted({name for names in jobs["blas"] for name in names.split("; ") if name}),
        "tables": [asdict(table) | {"rows": [list(map(asdict, row)) for row in table.cells]} for table in tables],
        "figures": [{"name": plot.name, "title": plot.title, "caption": plot.caption} for plot in plots],
    }
    write_text(folder / "summary.json", json.dumps(summary))
