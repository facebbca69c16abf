"""The statistics that any study gets, for one kind of split."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from elmlab.analysis.results import SPLIT_TITLES, StudyResults
from elmlab.analysis.statistics import LEVEL, Ranking, mean_interval, pairwise_tests
from elmlab.analysis.tables import Cell, ReportTable, count, number, p_value


class Comparison:
    def __init__(self, results: StudyResults, split: str) -> None:
        self.results, self.split = results, split
        self.runs = dict(results.groups(split))
        self.errors = {dataset: results.paired(dataset, split) for dataset in self.runs}
        # One fixed split says nothing about other splits, so it has nothing to correct for.
        self.shares = {d: results.test_share(d, split) if split == "resampled" else None for d in self.runs}
        self.tests = {dataset: pairwise_tests(errors, self.shares[dataset]) for dataset, errors in self.errors.items()}

        means = pd.DataFrame({dataset: errors.mean() for dataset, errors in self.errors.items()}).T
        everywhere = [entry for entry in means if all(entry in set(runs["entry"]) for runs in self.runs.values())]
        self.means = means[everywhere].dropna(axis=1, how="all").dropna()
        self.ranking = Ranking(self.means) if min(self.means.shape) > 1 else None
        entries = dict.fromkeys(entry for runs in self.runs.values() for entry in runs["entry"])
        self._unranked = [e for e in entries if e not in self.means]
        self._unranked += [results.title(d) for d in self.runs if d not in self.means.index]

    def _table(self, name: str, title: str, caption: str, header: list[str], rows: list, folded: bool) -> ReportTable:
        return ReportTable(
            f"{name}_{self.split}", f"{title}, {SPLIT_TITLES[self.split]}", caption, header, rows, folded
        )

    @property
    def relative_errors(self) -> pd.Series:
        """Each method's error over the best one's; the geometric mean over data sets."""
        ratios = self.means.div(self.means.min(axis=1), axis=0)
        return np.exp(np.log(ratios[np.isfinite(ratios).all(axis=1)]).mean())

    @property
    def fit_seconds(self) -> pd.Series:
        """For one fit on each ranked data set."""
        return sum(
            self.results.paired(d, self.split, "fit_seconds").mean()[self.means.columns] for d in self.means.index
        )

    def error_table(self) -> ReportTable:
        rows = []
        for dataset, runs in self.runs.items():
            errors = self.errors[dataset]
            for entry, own in runs.groupby("entry", sort=False):
                used = own[own["repetition"].isin(errors.index) & (own["status"] == "ok")]
                mean = used["rmse_test"].mean()
                interval = mean_interval(used["rmse_test"], self.shares[dataset] or 0.0)
                row: list[Cell | str] = [self.results.title(dataset), entry]
                row += [number(mean, bold=np.isclose(mean, errors.mean().min(), rtol=1e-12, atol=0))]
                row += [*map(number, interval), number(used["rmse_test"].median())]
                row += [number(used["rmse_train"].mean()), count(used["n_hidden"].mean())]
                row += [number(used["fit_seconds"].mean(), ".2g"), count(len(used))]
                rows.append([*row, count((own["status"] != "ok").sum())])
        spread = (
            "The 95% intervals use Nadeau and Bengio's variance, which allows for the overlap of resampled splits."
            if self.split == "resampled"
            else "The 95% intervals cover the randomness of the methods only, not that of the split."
        )
        caption = f"RMSE in {self.results.units}, over the repetitions that every method completed. {spread}"
        header = ["Data set", "Method", "Test RMSE", "Low", "High", "Median", "Training RMSE", "Nodes", "CPU seconds"]
        folded = bool(self.results.published) or len(rows) > 40
        return self._table("errors", "Mean errors", caption, [*header, "Repetitions", "Failed"], rows, folded)

    def test_table(self) -> ReportTable:
        columns = {"p": "Paired t", "p_holm": "Paired t, Holm"}
        caption = "Two-sided p-values; Holm's adjustment is within each data set."
        if self.split == "resampled":
            columns |= {"corrected_p": "Corrected t", "corrected_p_holm": "Corrected t, Holm"}
            caption += " The paired t-test takes overlapping splits as independent, and overstates the evidence."
        else:
            caption += " They hold for this split only, and there is no corrected test."
        rows = [
            [self.results.title(d), test["better"], test["worse"], number(test["difference"], ".3g")]
            + [p_value(test[column]) for column in columns]
            for d, tests in self.tests.items()
            for test in tests.to_dict("records")
        ]
        header = ["Data set", "Lower error", "Higher error", "Difference", *columns.values()]
        return self._table("tests", "Paired tests", caption, header, rows, True)

    def rank_tables(self, ranking: Ranking) -> Iterator[ReportTable]:
        caption = [f"Over {len(self.means)} data sets. The relative error is the geometric mean of RMSE / best RMSE."]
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

    def ratio_table(self) -> ReportTable:
        """The study's first method against each of the others."""
        first, *others = self.means.columns
        ratios = self.means[others].rdiv(self.means[first], axis=0)
        rows = [[self.results.title(d), *(number(r, ".3f") for r in row)] for d, row in ratios.iterrows()]
        rows.append(["Geometric mean", *(number(r, ".3f", bold=True) for r in np.exp(np.log(ratios).mean()))])
        rows.append(["Lower on", *map(count, (ratios < 1).sum())])
        rows.append(["CPU time", *(number(r, ".2f") for r in self.fit_seconds[first] / self.fit_seconds[others])])
        caption = (
            f"The mean test RMSE of {first} over that of each other method, and the same for the time of all fits."
        )
        return self._table("ratios", f"{first} against the others", caption, ["Data set", *others], rows, False)

    def tables(self) -> Iterator[ReportTable]:
        yield self.error_table()
        if self.ranking:
            yield from self.rank_tables(self.ranking)
            if not self.results.published and self.means.all(axis=None):
                yield self.ratio_table()
        if any(len(tests) for tests in self.tests.values()):
            yield self.test_table()

    def findings(self) -> Iterator[str]:
        """A sentence on the ranks, and one a data set if there are few."""
        if self.ranking:
            best = self.ranking.ranks[self.ranking.ranks == self.ranking.ranks.min()]
            names, rank = " and ".join(best.index), best.iloc[0]
            yield f"Best mean rank on {len(self.means)} data sets, {SPLIT_TITLES[self.split]}: {names} ({rank:.2f})."
        for dataset, errors in self.errors.items() if len(self.errors) <= 4 else ():
            if errors.empty:
                yield f"{self.results.title(dataset)}: no repetition was completed by all methods."
                continue
            best, tests = errors.mean().idxmin(), self.tests[dataset]
            text = (
                f"{self.results.title(dataset)}: {best} has the lowest test RMSE, {number(errors[best].mean()).text}."
            )
            rivals = tests[(tests["better"] == best) & tests["corrected_p_holm"].notna()]
            if alike := ", ".join(rivals.loc[rivals["corrected_p_holm"] >= LEVEL, "worse"]):
                text += f" The corrected t-test with Holm's adjustment cannot tell it from {alike}."
            elif len(rivals):
                text += f" It beats every other method (corrected t-test with Holm's adjustment, p < {LEVEL})."
            yield text


def failure_table(results: StudyResults) -> ReportTable | None:
    failed = results.runs[results.runs["status"] != "ok"]
    rows: list[list[Cell | str]] = [
        [results.title(dataset), split, entry, count(n), status]
        for (dataset, split, entry, status), n in failed.value_counts(["dataset", "split", "entry", "status"]).items()
    ]
    caption = f"{len(failed)} of {len(results.runs)} runs gave no result. Tracebacks are in the jobs' logs."
    return (
        ReportTable("failures", "Failed runs", caption, ["Data set", "Split", "Method", "Runs", "Cause"], rows)
        if rows
        else None
    )


def interval_table(results: StudyResults) -> ReportTable:
    rows: list[list[Cell | str]] = [
        [
            results.title(dataset),
            split,
            entry,
            number(runs["coverage_90"].mean(), ".1%"),
            number((runs["rmse_test"] / runs["rmse_of_mean"]).max(), ".2f"),
        ]
        for (dataset, split, entry), runs in results.ok.dropna(subset="coverage_90").groupby(
            ["dataset", "split", "entry"], sort=False
        )
    ]
    caption = (
        "The share of test rows inside the nominal 90% interval, and the worst split's RMSE over that of the mean."
    )
    return ReportTable(
        "intervals", "Prediction intervals", caption, ["Data set", "Split", "Method", "Covered", "Worst / mean"], rows
    )
