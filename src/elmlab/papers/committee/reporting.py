"""What the committee paper adds to a report."""

from collections.abc import Iterator
from pathlib import Path

from elmlab.analysis.extension import ReportExtension, Reproduction
from elmlab.papers.committee.claims import claims
from elmlab.papers.committee.figures import sweep_figures
from elmlab.papers.committee.sweep_tables import sweep_tables
from elmlab.papers.committee.tables import tables
from elmlab.papers.published import PaperResults, PublishedRun
from elmlab.papers.verdicts import reproduction


class CommitteeResults(PaperResults):
    def _published_runs(self) -> Iterator[tuple[str, str, str, PublishedRun]]:
        for dataset, row in self.published["datasets"].items():
            for method, error in zip(self.published["methods"], row["rmse"], strict=True):
                yield "resampled", dataset, method, PublishedRun(row["n_hidden"], error)


def _reproduce(folder: Path) -> Reproduction:
    results = CommitteeResults(folder)
    return reproduction(results, claims(results.published), tables(results))


EXTENSION = ReportExtension(_reproduce, sweep_tables, sweep_figures)
