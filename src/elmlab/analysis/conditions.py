"""Compare the methods within each level of a condition, in one table and one figure of score against level."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.curves import SPREAD_NOTE, curve_figure, tick_label
from elmlab.analysis.findings import findings
from elmlab.analysis.main_table import baseline_heading, caption_sentences, dataset_row, outcomes_on
from elmlab.analysis.report_table import Cell, ReportTable
from elmlab.analysis.results import StudyResults
from elmlab.analysis.style import Colours, Plot
from elmlab.study.conditions import TRAIN_SHARE, level_title
from elmlab.study.description import file_name


@dataclass(frozen=True)
class Levels:
    """This class holds a comparison for each level of one condition, on one kind of split. The mildest comes first."""

    name: str
    comparisons: dict[float, Comparison]

    @property
    def _first(self) -> Comparison:
        return next(iter(self.comparisons.values()))

    @property
    def _title(self) -> str:
        against = f"Test {self._first.metric.title} against {self.name}"
        return f"{'Learning curve' if self.name == TRAIN_SHARE else against}, {self._first.split.title}"

    def _caption(self, has_bold: bool) -> str:
        sentences = [f"Level: {level_title(self.name).lower()}."]
        for comparison in self.comparisons.values():
            sentences += caption_sentences(comparison, has_bold)
        return " ".join(dict.fromkeys(sentences))

    def table(self) -> ReportTable:
        first, rows = self._first, []
        for dataset in first.runs:
            for level, comparison in self.comparisons.items():
                title, *scores = dataset_row(comparison, dataset, outcomes_on(comparison, dataset))
                rows.append([title, Cell(tick_label(level), level), *scores])
        baseline = baseline_heading(first)
        return ReportTable(
            name=file_name("condition", self.name, first.split.name),
            title=self._title,
            caption=self._caption(has_bold=True),
            plain_caption=self._caption(has_bold=False),
            header=["Data set", "Level", *map(first.results.name, first.entries), baseline],
            rows=rows,
            csv_header=["Data set", "Level", *first.entries, baseline],
            n_key_columns=2,
            is_main=True,
        )

    def plot(self, colours: Colours) -> Plot:
        first, results = self._first, self._first.results
        curves: dict[str, dict[str, dict[float, pd.Series]]] = {dataset: {} for dataset in first.runs}
        for level, comparison in self.comparisons.items():
            for dataset, scores in comparison.scores.items():
                for entry in scores:
                    curves[dataset].setdefault(results.name(str(entry)), {})[level] = scores[entry]
        methods = {results.name(entry): results.method_of[entry] for entry in first.entries}
        figure = curve_figure(results, curves, level_title(self.name), colours, methods)
        return Plot(file_name("condition", self.name, first.split.name), self._title, SPREAD_NOTE, figure)

    def findings(self) -> Iterator[str]:
        """Yield the headline at the mildest level and at the harshest."""
        levels = list(self.comparisons)
        for level in dict.fromkeys([levels[0], levels[-1]]):
            if finding := next(findings(self.comparisons[level]), None):
                yield f"With {self.name} at {tick_label(level)}. {finding}"


def levels_of(results: StudyResults, split: str) -> list[Levels]:
    by_name: dict[str, dict[float, Comparison]] = {}
    for condition in results.description.settings.condition_levels:
        by_name.setdefault(condition.name, {})[condition.level] = Comparison(results.under(condition), split)
    return [Levels(name, comparisons) for name, comparisons in by_name.items()]
