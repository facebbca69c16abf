"""The statistics that any study gets, for one kind of split."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from elmlab.analysis.results import StudyResults
from elmlab.analysis.statistics import LEVEL, Ranking, mean_interval, pairwise_tests
from elmlab.analysis.tables import Cell, ReportTable, count, number, p_value
from elmlab.study.splits import SPLIT_KINDS

_LONGEST_OPEN_TABLE = 40  # rows
_MOST_DATASETS_NAMED = 4  # in the findings


class Comparison:
    def __init__(self, results: StudyResults, split: str) -> None:
        self.results, self.split, self.metric = results, SPLIT_KINDS[split], results.metric
        self.runs = dict(results.groups(split))
        self.scores = {dataset: results.paired(dataset, split, results.score) for dataset in self.runs}
        self.overlaps = {dataset: results.overlap(dataset, split) for dataset in self.runs}
        self.tests = {
            dataset: pairwise_tests(
                self.metric.sign * scores, self.overlaps[dataset] if self.split.varies_rows else None
            )
            for dataset, scores in self.scores.items()
        }

        means = pd.DataFrame({dataset: scores.mean() for dataset, scores in self.scores.items()}).T
        everywhere = [entry for entry in means if all(entry in set(runs["entry"]) for runs in self.runs.values())]
        self.means = means[everywhere].dropna(axis=1, how="all").dropna()
        self.ranking = Ranking(self.metric.sign * self.means) if min(self.means.shape) > 1 else None
        entries = dict.fromkeys(entry for runs in self.runs.values() for entry in runs["entry"])
        self._unranked = [e for e in entries if e not in self.means]
        self._unranked += [results.title(d) for d in self.runs if d not in self.means.index]

    def _table(self, name: str, title: str, caption: str, header: list[str], rows: list, folded: bool) -> ReportTable:
        return ReportTable(f"{name}_{self.split.name}", f"{title}, {self.split.title}", caption, header, rows, folded)

    @property
    def relative_errors(self) -> pd.Series:
        """Each method's error over the best one's; the geometric mean over data sets."""
        if not self.metric.is_an_error:
            return pd.Series(np.nan, self.means.columns)
        ratios = self.means.div(self.means.min(axis=1), axis=0)
        return np.exp(np.log(ratios[np.isfinite(ratios).all(axis=1)]).mean())

    @property
    def fit_seconds(self) -> pd.Series:
        """For one fit on each ranked data set."""
        return sum(
            self.results.paired(d, self.split.name, "fit_seconds").mean()[self.means.columns] for d in self.means.index
        )

    def _best(self, dataset: str) -> str:
        return (self.metric.sign * self.scores[dataset].mean()).idxmin()

    def error_table(self) -> ReportTable:
        rows, title = [], self.metric.title
        for dataset, runs in self.runs.items():
            paired = self.scores[dataset]
            best = np.nan if paired.empty else paired[self._best(dataset)].mean()
            for entry, own in runs.groupby("entry", sort=False):
                used = own[own["repetition"].isin(paired.index) & (own["status"] == "ok")]
                scores = used[self.results.score]
                row: list[Cell | str] = [self.results.title(dataset), entry]
                row += [number(scores.mean(), bold=np.isclose(scores.mean(), best, rtol=1e-12, atol=0))]
                row += [*map(number, mean_interval(scores, self.overlaps[dataset])), number(scores.median())]
                row += [number(used[self.metric.column("train")].mean()), count(used["n_hidden"].mean())]
                row += [number(used["fit_seconds"].mean(), ".2g"), count(len(used))]
                rows.append([*row, count((own["status"] != "ok").sum())])
        caption = (
            f"{title}{self.results.in_units(' in')}, over the repetitions that every method completed. "
            f"{self.split.interval_note}"
        )
        header = ["Data set", "Method", f"Test {title}", "Low", "High", "Median", f"Training {title}", "Nodes"]
        header += ["CPU seconds", "Repetitions", "Failed"]
        folded = bool(self.results.description.paper) or len(rows) > _LONGEST_OPEN_TABLE
        return self._table("errors", "Mean errors", caption, header, rows, folded)

    def test_table(self) -> ReportTable:
        columns = {"p": "Paired t", "p_holm": "Paired t, Holm"}
        caption = "Two-sided p-values; Holm's adjustment is within each data set."
        if self.split.varies_rows:
            columns |= {"corrected_p": "Corrected t", "corrected_p_holm": "Corrected t, Holm"}
            caption += " The paired t-test takes overlapping splits as independent, and overstates the evidence."
        else:
            caption += " They hold for this split only, and there is no corrected test."
        rows = [
            [self.results.title(d), test["better"], test["worse"], number(self.metric.sign * test["difference"], ".3g")]
            + [p_value(test[column]) for column in columns]
            for d, tests in self.tests.items()
            for test in tests.to_dict("records")
        ]
        better, worse = ("Lower error", "Higher error") if self.metric.is_an_error else ("Better", "Worse")
        header = ["Data set", better, worse, "Difference", *columns.values()]
        return self._table("tests", "Paired tests", caption, header, rows, True)

    def rank_tables(self, ranking: Ranking) -> Iterator[ReportTable]:
        title, caption = self.metric.title, [f"Over {len(self.means)} data sets."]
        if self.metric.is_an_error:
            caption.append(f"The relative error is the geometric mean of {title} / best {title}.")
        if ranking.friedman_p is not None:
            caption.append(f"Friedman's test: p = {ranking.friedman_p:.2g}.")
            caption.append(f"Nemenyi's critical difference: {ranking.nemenyi_cd:.3f}.")
        if self._unranked:
            caption.append(f"Left out for lack of results to pair: {', '.join(self._unranked)}.")
        relative, seconds = self.relative_errors, self.fit_seconds
        rows = [
            [e, number(rank, ".2f", rank == ranking.ranks.min()), number(relative[e], ".3f"), number(seconds[e], ".3g")]
            for e, rank in ranking.ranks.items()
        ]
        header = ["Method", "Mean rank", "Relative error", "CPU seconds, all data sets"]
        yield self._table("ranks", "Ranks", " ".join(caption + ranking.omitted), header, rows, False)
        if ranking.pair_p:
            rows = [[a, b, p_value(p)] for (a, b), p in ranking.pair_p.items()]
            note = "Two-sided signed-rank tests of the relative differences of mean errors, with Holm's adjustment."
            header = ["Better rank", "Worse rank", "p"]
            yield self._table("wilcoxon", "Pairs across data sets", note, header, rows, True)

    def ratio_tables(self) -> Iterator[ReportTable]:
        """The study's first method against each of the others: in short, and on each data set."""
        first, *others = self.means.columns
        ratios = self.means[others].rdiv(self.means[first], axis=0)
        summaries = {
            "Median": [number(r, ".3f") for r in ratios.median()],
            "Geometric mean": [number(r, ".3f") for r in np.exp(np.log(ratios).mean())],
            "Lower on": list(map(count, (ratios < 1).sum())),
            "Highest": [number(r, ".3f") for r in ratios.max()],
            "CPU time": [number(r, ".2f") for r in self.fit_seconds[first] / self.fit_seconds[others]],
        }
        caption = (
            f"The mean test {self.metric.title} of {first} over that of each other method, on {len(ratios)} data sets, "
            "and the same ratio for the CPU time of one fit on each."
        )
        rows: list[list[Cell | str]] = [
            [other, *cells] for other, *cells in zip(others, *summaries.values(), strict=True)
        ]
        yield self._table("lead", f"{first} against the others", caption, ["Method", *summaries], rows, False)
        rows = [[self.results.title(d), *(number(r, ".3f") for r in row)] for d, row in ratios.iterrows()]
        rows += [[name, *summaries[name]] for name in ("Geometric mean", "Lower on", "CPU time")]
        yield self._table("ratios", f"{first} on each data set", caption, ["Data set", *others], rows, False)

    def tables(self) -> Iterator[ReportTable]:
        yield self.error_table()
        if self.ranking:
            yield from self.rank_tables(self.ranking)
            if self.metric.is_an_error and not self.results.description.paper and self.means.all(axis=None):
                yield from self.ratio_tables()
        if any(len(tests) for tests in self.tests.values()):
            yield self.test_table()

    def findings(self) -> Iterator[str]:
        """A sentence on the ranks, and one a data set if there are few."""
        if self.ranking:
            best = self.ranking.ranks[self.ranking.ranks == self.ranking.ranks.min()]
            names, rank = " and ".join(best.index), best.iloc[0]
            yield f"Best mean rank on {len(self.means)} data sets, {self.split.title}: {names} ({rank:.2f})."
        if len(self.scores) > _MOST_DATASETS_NAMED:
            return
        for dataset, scores in self.scores.items():
            if scores.empty:
                yield f"{self.results.title(dataset)}: no repetition was completed by all methods."
                continue
            best, tests = self._best(dataset), self.tests[dataset]
            text = (
                f"{self.results.title(dataset)}: {best} has the {self.metric.best} test {self.metric.title}, "
                f"{number(scores[best].mean()).text}."
            )
            rivals = tests[(tests["better"] == best) & tests["corrected_p_holm"].notna()]
            if alike := ", ".join(rivals.loc[rivals["corrected_p_holm"] >= LEVEL, "worse"]):
                text += f" The corrected t-test with Holm's adjustment cannot tell it from {alike}."
            elif len(rivals):
                text += f" It beats every other method (corrected t-test with Holm's adjustment, p < {LEVEL})."
            yield text
