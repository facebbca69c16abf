"""Write and read `summary.json`, which holds all that the report, the docs and the terminal show of a study."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from elmlab.analysis.report_table import Cell, ReportTable
from elmlab.common.errors import InputError
from elmlab.common.files import write_text
from elmlab.common.mappings import from_keys
from elmlab.study.description import StudyDescription


@dataclass(frozen=True)
class Verdict:
    claim: str
    rule: str
    is_the_papers: bool
    outcome: str
    evidence: str
    # For a variant, those of the paper's protocol:
    reference_outcome: str = ""
    reference_evidence: str = ""


@dataclass(frozen=True)
class FigureText:
    name: str
    title: str
    caption: str


@dataclass(frozen=True)
class Summary:
    study: StudyDescription
    citation: str | None
    verdicts: list[Verdict]
    findings: list[str]
    tables: list[ReportTable]
    figures: list[FigureText]
    n_runs: int
    n_failed: int
    n_jobs: int
    cpu_seconds: float
    startup_seconds: float
    longest_job_seconds: float
    blas: list[str]
    protocol: str = ""
    notices: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)  # from the paper's protocol
    rankings: dict[str, list[str]] = field(default_factory=dict)  # each data set's methods, the best first

    def rows_of(self, name: str) -> list[dict[str, Cell]]:
        """Return a table's rows, each as its cells by column header. The list is empty if there is no such table."""
        tables = [table for table in self.tables if table.name == name]
        return [dict(zip(table.header, row, strict=True)) for table in tables for row in table.cells]

    def write(self, folder: Path) -> None:
        """Write `summary.json` into the folder. The study's keys stand at the top level, beside the others."""
        stored = asdict(self)
        for table, fields in zip(self.tables, stored["tables"], strict=True):
            fields["rows"] = [list(map(asdict, row)) for row in table.cells]
        write_text(folder / "summary.json", json.dumps(stored.pop("study") | stored))

    @classmethod
    def read(cls, folder: Path) -> "Summary":
        path = folder / "summary.json"
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
        except ValueError as error:
            raise InputError(f"{path} is damaged ({error}). Delete it and run again.") from error
        for table in stored["tables"]:
            table["rows"] = [[Cell(**cell) for cell in row] for row in table["rows"]]
        parts = {
            "study": StudyDescription.of(stored),
            "verdicts": [Verdict(**verdict) for verdict in stored["verdicts"]],
            "tables": [ReportTable(**table) for table in stored["tables"]],
            "figures": [FigureText(**figure) for figure in stored["figures"]],
        }
        return from_keys(cls, stored | parts)
