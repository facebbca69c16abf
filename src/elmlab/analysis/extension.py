"""How a paper adds to the analysis, which knows of none."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from elmlab.analysis.results import StudyResults
from elmlab.analysis.style import Colours, Plot
from elmlab.analysis.summary import Verdict
from elmlab.analysis.tables import ReportTable

PublishedError = Callable[[str, str, str], float | None]  # of a data set, a kind of split and an entry


@dataclass(frozen=True)
class Reproduction:
    """A study judged against the paper that it names. The default is that of a study that names none."""

    citation: str | None = None
    verdicts: tuple[Verdict, ...] = ()
    tables: tuple[ReportTable, ...] = ()
    published_error: PublishedError = lambda dataset, split, entry: None


@dataclass(frozen=True)
class ReportExtension:
    reproduce: Callable[[Path], Reproduction]  # for the folder of a study that names the paper
    # For any study, from the side tables that the paper's jobs and recorders left:
    tables: Callable[[StudyResults], Iterable[ReportTable]]
    figures: Callable[[StudyResults, Colours], Iterable[Plot]]
