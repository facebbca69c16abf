"""Write the headlines of a study. None calls a method best without saying what the tests can tell."""

from collections.abc import Iterator

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.report_table import number
from elmlab.evaluation.statistics import LEVEL, Ranking

_MOST_DATASETS_NAMED = _MOST_RIVALS_NAMED = 4


def _some_of(names: list[str], n_others: int) -> str:
    if len(names) <= _MOST_RIVALS_NAMED:
        return ", ".join(names)
    return f"{'any' if len(names) == n_others else len(names)} of the {n_others} others"


def _told_apart(comparison: Comparison, test: str, p_values: dict[str, float]) -> str:
    if alike := [comparison.results.name(entry) for entry, p in p_values.items() if not p < LEVEL]:
        return f"The {test} with Holm's adjustment cannot tell it from {_some_of(alike, len(p_values))}."
    return f"It beats every other method ({test} with Holm's adjustment, p < {LEVEL})."


def _on_ranks(comparison: Comparison, ranking: Ranking) -> str:
    best = ranking.ranks[ranking.ranks == ranking.ranks.min()]
    names = " and ".join(map(comparison.results.name, best.index))
    if len(best) > _MOST_RIVALS_NAMED:
        names = f"{len(best)} of the {len(ranking.ranks)} methods"
    text = (
        f"Best mean rank on {len(comparison.means)} data sets, {comparison.split.title}: {names} ({best.iloc[0]:.2f})."
    )
    if len(best) > 1:
        return f"{text} They tie."
    if ranking.nemenyi_cd and not ranking.pair_p:
        others = ranking.ranks.iloc[1:]
        if alike := list(map(comparison.results.name, others.index[others - best.iloc[0] < ranking.nemenyi_cd])):
            return f"{text} Nemenyi's test cannot tell it from {_some_of(alike, len(others))}."
        return f"{text} It beats every other method (Nemenyi's test, p < {LEVEL})."
    if not ranking.pair_p:
        return f"{text} These are too few data sets for a test to tell it from the others."
    rivals = {worse: p for (better, worse), p in ranking.pair_p.items() if better == best.index[0]}
    return f"{text} {_told_apart(comparison, 'Wilcoxon test', rivals)}"


def _on_dataset(comparison: Comparison, dataset: str) -> str:
    results, metric, means = comparison.results, comparison.metric, comparison.all_means.loc[dataset].dropna()
    title = results.title(dataset) + (f", {comparison.split.title}" if len(results.splits) > 1 else "")
    if comparison.scores[dataset].empty:
        return f"{title}: no repetition was completed by all methods."
    if not (best := comparison.best(dataset)):
        return f"{title}: the test {metric.title} is undefined, so it ranks no method."
    name, mean = results.name(best), number(means[best]).text
    if len(means) == 1:
        return f"{title}: {name} has a test {metric.title} of {mean}."
    text = f"{title}: {name} has the {metric.best} test {metric.title}, {mean}."
    if reason := comparison.why_untested(dataset):
        return f"{text} The corrected t-test cannot tell whether it is the best: {reason}."
    return f"{text} {_told_apart(comparison, comparison.test_name(dataset), comparison.p_against(dataset, best))}"


def findings(comparison: Comparison) -> Iterator[str]:
    """Yield a finding on the ranks, and one for each data set if there are few."""
    if comparison.ranking:
        yield _on_ranks(comparison, comparison.ranking)
    if len(comparison.runs) <= _MOST_DATASETS_NAMED:
        yield from (_on_dataset(comparison, dataset) for dataset in comparison.runs)
