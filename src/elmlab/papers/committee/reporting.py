"""Add the committee paper's verdicts, tables and figures to a report."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from elmlab.analysis.extension import ReportExtension, Reproduction
from elmlab.papers.committee.claims import claims
from elmlab.papers.committee.figures import sweep_figures
from elmlab.papers.committee.sweep_tables import sweep_tables
from elmlab.papers.committee.tables import tables
from elmlab.papers.published import PaperResults, PublishedRun
from elmlab.papers.variants import keep_reference
from elmlab.papers.verdicts import reproduction


class CommitteeResults(PaperResults):
    paper_splits = ("resampled",)

    def reference_details(self) -> dict[str, pd.DataFrame]:
        """Return the sweep over alpha, averaged over the repetitions."""
        if (sweep := self.detail("l1_ratio_sweep")) is None:
            return {}
        cells = sweep.groupby(["dataset", "split", "method", "architecture", "l1_ratio", "early_stop"], as_index=False)
        return {"l1_ratio_sweep": cells[["rmse_test", "members_dropped"]].mean()}

    def _published_runs(self) -> Iterator[tuple[str, str, str, PublishedRun]]:
        for dataset, row in self.published["datasets"].items():
            for method, error in zip(self.published["methods"], row["rmse"], strict=True):
                yield "resampled", dataset, method, PublishedRun(row["n_hidden"], error)


def _reproduce(folder: Path) -> Reproduction:
    results = CommitteeResults(folder)
    return reproduction(results, claims(results.published), tables)


EXTENSION = ReportExtension(
    _reproduce, lambda folder: keep_reference(CommitteeResults(folder)), sweep_tables, sweep_figures
)
