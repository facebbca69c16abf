"""What the multi-objective paper adds to a report."""

from collections.abc import Iterator
from pathlib import Path

from elmlab.analysis.extension import ReportExtension, Reproduction
from elmlab.papers.multiobjective.claims import claims
from elmlab.papers.multiobjective.figures import search_figures
from elmlab.papers.multiobjective.tables import search_tables, tables
from elmlab.papers.published import PaperResults, PublishedRun
from elmlab.papers.verdicts import reproduction


class MultiobjectiveResults(PaperResults):
    def _published_runs(self) -> Iterator[tuple[str, str, str, PublishedRun]]:
        for split in ("resampled", "fixed"):
            for dataset, methods in self.published["tables"][split].items():
                for method, numbers in methods.items():
                    yield split, dataset, method, PublishedRun(**numbers)


def _reproduce(folder: Path) -> Reproduction:
    results = MultiobjectiveResults(folder)
    return reproduction(results, claims(results.published), tables(results))


EXTENSION = ReportExtension(_reproduce, search_tables, search_figures)
