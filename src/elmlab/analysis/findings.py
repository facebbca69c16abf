"""Write the headlines of a study. None calls a method best without saying what the tests can tell."""

from collections.abc import Iterator

from elmlab.analysis.comparison import Comparison
from elmlab.evaluation.ranking import Ranking
from elmlab.evaluation.statistics import LEVEL

_MOST_DATASETS_NAMED = 4  # With more, a finding for each would bury the one on the ranks.
_MOST_RIVALS_NAMED = 4  # More are counted, so that a finding stays a short sentence.


def _some_of(names: list[str], n_others: int) -> str:
    """Return the names, or if they are many, how many of the `n_others` they are."""
    if len(names) <= _MOST_RIVALS_NAMED:
        return ", ".join(names)
    how_many = "any" if len(names) == n_others else len(names)
    return f"{how_many} of the {n_others} others"


def _told_apart(comparison: Comparison, test: str, p_values: dict[str, float], picking: float = 1.0) -> str:
    """Say which rivals the test cannot tell from the best entry. Unless it beats all, each p counts `picking` times."""
    # A p-value of NaN tells nothing apart.
    if p_values and all(p < LEVEL for p in p_values.values()):
        return f"It beats every other method ({test} with Holm's adjustment, p < {LEVEL})."
    alike = [comparison.results.name(entry) for entry, p in p_values.items() if not p * picking < LEVEL]
    return f"The {test} with Holm's adjustment cannot tell it from {_some_of(alike, len(p_values)) or 'the others'}."


def _tests_of_the_lead(comparison: Comparison, ranking: Ranking) -> str:
    """Return what the tests across data sets say of the one entry with the best mean rank."""
    ranks = ranking.ranks
    if ranking.pair_p:
        rivals = {}
        for rival in ranks.index[1:]:
            pair = (ranks.index[0], rival)
            if pair in ranking.reversed_pairs and ranking.pair_p[pair] < LEVEL:
                return f"Yet {comparison.results.name(rival)} beats it by the Wilcoxon test with Holm's adjustment."
            rivals[rival] = ranking.pair_p[pair]
        return _told_apart(comparison, "Wilcoxon test", rivals)
    if not ranking.nemenyi_cd:
        if ranking.n_independent < len(comparison.means):
            return "Those of one table count as one, which leaves too few for a test to tell it from the others."
        return "These are too few data sets for a test to tell it from the others."

    behind = ranks.iloc[1:] - ranks.iloc[0]
    alike = [comparison.results.name(entry) for entry in behind.index[behind < ranking.nemenyi_cd]]
    if alike:
        return f"Nemenyi's test cannot tell it from {_some_of(alike, len(behind))}."
    return f"It beats every other method (Nemenyi's test, p < {LEVEL})."


def _leaders(comparison: Comparison, leaders: list[str], n_entries: int) -> str:
    if len(leaders) > _MOST_RIVALS_NAMED:
        return f"{len(leaders)} of the {n_entries} methods"
    return " and ".join(comparison.results.name(entry) for entry in leaders)


def _on_ranks(comparison: Comparison, ranking: Ranking) -> str:
    best_rank = ranking.ranks.min()
    leaders = list(ranking.ranks.index[ranking.ranks == best_rank])
    names = _leaders(comparison, leaders, len(ranking.ranks))
    text = f"Best mean rank on {len(comparison.means)} data sets, {comparison.split.title}: {names} ({best_rank:.2f})."
    if len(leaders) > 1:
        return f"{text} They tie."
    return f"{text} {_tests_of_the_lead(comparison, ranking)}"


def _on_dataset(comparison: Comparison, dataset: str) -> str:
    results = comparison.results
    metric = comparison.metric
    title = results.title(dataset)
    if len(results.splits) > 1:
        title += f", {comparison.split.title}"

    if comparison.scores[dataset].empty:
        return f"{title}: no repetition was completed by all methods."
    best = comparison.best(dataset)
    if not best:
        return f"{title}: the test {metric.title} is undefined, so it ranks no method."

    means = comparison.all_means.loc[dataset].dropna()
    name = results.name(best)
    shown_as = comparison.score_format
    mean = shown_as.cell(means[best]).text + ("%" if shown_as.in_percent else "")
    if len(means) == 1:
        return f"{title}: {name} has a test {metric.title} of {mean}."

    leaders = list(means.index[means == means[best]])
    if len(leaders) > 1:
        names = _leaders(comparison, leaders, len(means))
        return f"{title}: {names} tie for the {metric.best} test {metric.title}, {mean}."

    text = f"{title}: {name} has the {metric.best} test {metric.title}, {mean}."
    reason = comparison.why_untested(dataset)
    if reason:
        return f"{text} The corrected t-test cannot tell whether it is the best: {reason}."
    # The best of k was picked by these same scores, so its k - 1 tests stand for those of all k (k - 1) / 2 pairs.
    p_values = comparison.p_against(dataset, best)
    return f"{text} {_told_apart(comparison, comparison.test_name(dataset), p_values, picking=len(means) / 2)}"


def findings(comparison: Comparison) -> Iterator[str]:
    """Yield a finding on the ranks, and one for each data set if there are few."""
    if comparison.ranking:
        yield _on_ranks(comparison, comparison.ranking)
    if len(comparison.runs) <= _MOST_DATASETS_NAMED:
        for dataset in comparison.runs:
            yield _on_dataset(comparison, dataset)
