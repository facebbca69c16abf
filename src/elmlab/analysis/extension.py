"""Define how a paper adds to the analysis, which itself knows of no paper."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from elmlab.analysis.report_table import Cell, ReportTable
from elmlab.analysis.results import StudyResults
from elmlab.analysis.style import Colours, Plot
from elmlab.analysis.summary import Verdict

PublishedError = Callable[[str, str, str], float | None]  # of a data set, a kind of split and an entry


@dataclass(frozen=True)
class Reproduction:
    """A reproduction judges a study against the paper that it names. The defaults suit a study that names none."""

    citation: str | None = None
    verdicts: tuple[Verdict, ...] = ()
    tables: tuple[ReportTable, ...] = ()
    published_error: PublishedError = lambda dataset, split, entry: None
    differences: tuple[str, ...] = ()  # from the paper's protocol; with any, the study is a variant

    def verdict_tables(self) -> Iterator[ReportTable]:
        if not self.verdicts:
            return
        title, caption, header = "Verdicts", "Computed from the result rows.", ["Claim", "Verdict", "Evidence"]
        rows: list[list[Cell | str]] = [[v.claim, v.outcome, v.evidence] for v in self.verdicts]
        if self.differences:
            title, caption = "Verdicts for a variant", f"This is not the paper's protocol. {' '.join(self.differences)}"
            header += ["Under the paper's protocol", "Its evidence"]
            rows = [
                [v.claim, f"{v.outcome} (variant)", v.evidence, v.reference_outcome, v.reference_evidence]
                for v in self.verdicts
            ]
        yield ReportTable("verdicts", title, caption, header, rows)


@dataclass(frozen=True)
class ReportExtension:
    reproduce: Callable[[Path], Reproduction]  # for the folder of a study that names the paper
    keep_reference: Callable[[Path], None]  # the same: store what its verdicts need beside the reference rows
    # For any study, from the side tables that the paper's jobs and recorders left:
    tables: Callable[[StudyResults], Iterable[ReportTable]]
    figures: Callable[[StudyResults, Colours], Iterable[Plot]]
