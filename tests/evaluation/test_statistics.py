from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
from equal_methods import CASES, rates
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests

from elmlab.common.files import PROJECT, read_yaml
from elmlab.evaluation.forecast_statistics import Uncertainty, combined_p, corrected_forecast_p, diebold_mariano
from elmlab.evaluation.ranking import Ranking, wilcoxon_p
from elmlab.evaluation.rounding import tied
from elmlab.evaluation.statistics import (
    Correction,
    corrected_p,
    holm,
    mean_interval,
    nested_correction,
    paired_test,
    pairwise_tests,
)

DIFFERENCES = np.random.default_rng(0).normal(-0.3, 1, 50)


def test_the_corrected_test():
    t, p = paired_test(DIFFERENCES, overlap=1 / 2)
    assert t == pytest.approx(DIFFERENCES.mean() / np.sqrt((1 / 50 + 1 / 2) * DIFFERENCES.var(ddof=1)))
    assert p == pytest.approx(2 * stats.t.sf(abs(t), 49))
    low, high = mean_interval(DIFFERENCES, 1 / 2)
    assert paired_test(DIFFERENCES - low, 1 / 2)[1] == pytest.approx(0.05) and high > 0


@pytest.mark.parametrize("alternative", ["less", "two-sided"])
def test_the_uncorrected_test_is_scipys(alternative):
    expected = stats.ttest_rel(DIFFERENCES, np.zeros(50), alternative=alternative)
    assert paired_test(DIFFERENCES, one_tailed=alternative == "less") == pytest.approx(tuple(expected))


def test_differences_without_spread():
    assert paired_test(np.zeros(50), 0.5) == (0, 1)
    assert paired_test(-np.ones(50), 0.5) == (-np.inf, 0)
    tests = pairwise_tests(pd.DataFrame({"a": DIFFERENCES, "b": DIFFERENCES}), 0.5)
    assert tests[["p_holm", "corrected_p_holm"]].to_numpy().tolist() == [[1, 1]]


def test_holm():
    assert holm([0.01, 0.04, np.nan, 0.03, 0.005]) == pytest.approx([0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True)
    p_values = np.random.default_rng(0).random(30).round(2) ** 3
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def friedman_of_three_methods(table):
    """Convolve the distribution of the first two rank sums, for a table without ties."""
    n = len(table)
    counts = np.zeros((3 * n + 1, 3 * n + 1))
    counts[0, 0] = 1
    for _ in range(n):
        counts = sum(np.roll(counts, order[:2], axis=(0, 1)) for order in permutations([1, 2, 3]))
    first, second = np.indices(counts.shape)
    squares = first**2 + second**2 + (6 * n - first - second) ** 2
    return counts[squares >= np.square(table.rank(axis=1).sum()).sum()].sum() / 6**n


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 2, 0]])
def test_ranks_of_the_papers_table(order):
    paper = read_yaml(PROJECT / "data" / "published.yaml")["committee"]
    table = pd.DataFrame([row["rmse"] for row in paper["datasets"].values()], columns=paper["methods"])
    ranking = Ranking(table.iloc[:, order])
    assert list(ranking.ranks.index) == ["regularized_committee", "linear_committee", "elm"]
    assert ranking.ranks.tolist() == pytest.approx([1.077, 2.077, 2.846], abs=5e-4)
    assert ranking.friedman_p == pytest.approx(friedman_of_three_methods(table), rel=1e-9)
    assert ranking.nemenyi_cd == pytest.approx(0.919, abs=5e-4)


@pytest.mark.parametrize(("n_datasets", "n_methods"), [(1, 2), (2, 5), (4, 3), (5, 2)])
def test_tests_that_could_not_reach_significance_are_left_out(n_datasets, n_methods):
    ranking = Ranking(pd.DataFrame(np.tile(np.arange(1.0, n_methods + 1), (n_datasets, 1))))
    assert ranking.friedman_p is None and not ranking.pair_p
    assert "Friedman" in ranking.omitted[0] and "Wilcoxon" in ranking.omitted[1]


def test_six_data_sets_are_enough_for_two_methods():
    ranking = Ranking(pd.DataFrame({"a": np.ones(6), "b": np.arange(2, 8)}))
    assert ranking.pair_p == {("a", "b"): 2 / 2**6}


@given(st.lists(st.booleans(), min_size=15, max_size=15))
def test_bars_join_exactly_the_pairs_that_do_not_differ(alike):
    ranking = Ranking(pd.DataFrame([np.arange(6.0)], columns=list("abcdef")))
    ranking.pair_p = {pair: 0.5 if same else 0.01 for pair, same in zip(combinations("abcdef", 2), alike, strict=True)}
    joined = {pair for group in ranking.groups() for pair in combinations(group, 2)}
    assert joined == {pair for pair, p in ranking.pair_p.items() if p == 0.5}


@pytest.mark.parametrize("title", CASES)
def test_equal_methods_are_seldom_called_different(title):
    measured = rates(CASES[title], trials=400)
    assert measured.mean() < 0.075
    assert measured.max() < 0.11  # Some cases have 100 trials, and a standard error of 2%.


def test_the_test_of_many_pairs_is_that_of_one():
    differences = np.column_stack([DIFFERENCES, DIFFERENCES[::-1] + 1, np.zeros(50)])
    expected = [paired_test(column, 0.5)[1] for column in differences.T]
    assert corrected_p(differences, Correction(0.5)) == pytest.approx(expected)


@pytest.mark.parametrize("n_runs", [2, 3, 8])
def test_one_more_hit_in_every_run_is_judged_by_the_signs(n_runs):
    hits = np.arange(20.0, 20 + n_runs)[:, None]
    p = corrected_p((hits + 1) / 30 - hits / 30, Correction(0.5))
    assert p == pytest.approx(stats.binomtest(n_runs, n_runs).pvalue)


def test_the_correction_for_the_latest_rows_gives_the_variance_of_the_mean():
    n_test = np.array([25, 25, 28, 31, 33, 33, 38, 40])
    rows = np.random.default_rng(0).normal(size=(40, 50_000))
    means = rows.cumsum(axis=0)[n_test - 1] / n_test[:, None]
    variances = means.var(axis=0, ddof=1)
    overlap, degrees = nested_correction(n_test)
    assert (1 / 8 + overlap) * variances.mean() == pytest.approx(means.mean(axis=0).var(), rel=0.03)
    assert degrees == pytest.approx(2 * variances.mean() ** 2 / variances.var(), rel=0.05)
    assert nested_correction([30, 30]) is None


@pytest.mark.parametrize(("n", "horizon", "n_cosines"), [(200, 1, 11), (200, 12, 5), (40, 12, 1)])
def test_the_test_of_forecasts_is_the_t_test_of_a_regression_on_the_fast_cosines(n, horizon, n_cosines):
    differences = np.random.default_rng(0).normal(0.2, 1, n)
    cosines = np.cos(np.pi * np.outer(np.arange(n) + 0.5, [0, *range(n_cosines + 1, n)]) / n)
    p = corrected_forecast_p(differences[:, None], horizon, 0.0, np.zeros((3, 1)))
    assert p == pytest.approx(OLS(differences, cosines).fit().pvalues[0])


def test_forecasts_that_are_too_few_or_the_same_do_not_differ():
    assert np.isnan(diebold_mariano(DIFFERENCES[:30] + 10, 12)).all()
    assert np.isnan(corrected_forecast_p(DIFFERENCES[:30, None] + 10, 12, 0.5, np.zeros((1, 1))))
    assert diebold_mariano(np.zeros(50), 2) == (0, 1)
    assert corrected_forecast_p(np.zeros((50, 1)), 2, 0.5, np.zeros((2, 1))) == 1


@pytest.mark.parametrize("horizon", [1, 12])
def test_a_forecast_with_half_the_error_is_mostly_found_better(horizon):
    walks = np.random.default_rng(0).normal(size=(300 + horizon, 2, 200)).cumsum(axis=0)
    good, poor = (walks[horizon:] - walks[:-horizon]).swapaxes(0, 1)
    p_values = corrected_forecast_p(np.abs(good) - np.abs(2 * poor), horizon, 1 / 2, np.zeros((1, 200)))
    assert np.mean(p_values < 0.05) > 0.7


def test_the_combined_p_is_the_level_at_which_the_mean_is_just_significant():
    mean = np.sqrt(2 * stats.t.isf(0.01, 1) ** 2 + 3 * stats.t.isf(0.01, 9) ** 2)
    parts = [Uncertainty(np.array([2.0]), 1), Uncertainty(np.array([3.0]), 9)]
    assert combined_p(np.array([-mean]), parts) == pytest.approx(0.02)


@pytest.mark.parametrize("seed", range(8))
def test_wilcoxons_p_counts_all_signs_despite_zeros_and_ties(seed):
    steps = np.random.default_rng(seed).integers(-2, 4, 15)
    ranks = stats.rankdata(np.abs(steps[steps != 0]))
    sums = np.array(list(product([-1, 1], repeat=len(ranks)))) @ ranks
    expected = np.mean(np.abs(sums) >= abs(np.sign(steps[steps != 0]) @ ranks))
    units = np.geomspace(1e-3, 1e3, 15)  # They round each relative difference in another way.
    assert wilcoxon_p(units * (10 + steps), units * (10 - steps)) == pytest.approx(expected)


@pytest.mark.parametrize(("n", "method"), [(7, "exact"), (60, "exact"), (150, "asymptotic")])
def test_wilcoxons_p_without_ties_is_scipys(n, method):
    steps = np.random.default_rng(0).normal(0.2, 1, n)
    assert wilcoxon_p(10 + steps, 10 - steps) == pytest.approx(stats.wilcoxon(steps, method=method).pvalue)


def test_five_wins_and_nine_ties():
    assert wilcoxon_p(np.r_[np.arange(1, 6), np.zeros(9)], np.r_[np.full(5, 9), np.zeros(9)]) == 2 / 2**5
    assert wilcoxon_p(np.ones(5), np.full(5, np.inf)) == 2 / 2**5


@pytest.mark.parametrize(("n_datasets", "n_methods"), [(13, 9), (10, 9), (4, 4), (6, 3), (5, 2)])
@pytest.mark.parametrize("n_tied", [1, 20])
def test_data_sets_on_which_all_tie_change_no_test(n_datasets, n_methods, n_tied):
    rng = np.random.default_rng(0)
    means = np.arange(1.0, n_methods + 1) + rng.uniform(0, 0.5, (n_datasets, n_methods))
    alone = Ranking(pd.DataFrame(means))
    with_ties = Ranking(pd.DataFrame(np.r_[means, 1 + 1e-15 * rng.normal(size=(n_tied, n_methods))]))
    assert with_ties.pair_p == alone.pair_p
    assert with_ties.groups() == alone.groups()
    assert alone.friedman_p in (None, with_ties.friedman_p)
    if n_datasets == 13:
        assert sum(p < 0.05 for p in with_ties.pair_p.values()) == 36


@pytest.mark.parametrize(("n_datasets", "n_methods", "tolerance"), [(5, 3, 1e-9), (6, 3, 1e-9), (6, 7, 0.02)])
@pytest.mark.parametrize("decimals", [0, 6])
def test_friedmans_p_is_that_of_scipys_permutation_test(n_datasets, n_methods, tolerance, decimals):
    means = np.random.default_rng(1).normal(np.linspace(0, 1, n_methods), 1, (n_datasets, n_methods)).round(decimals)
    expected = stats.permutation_test(
        stats.rankdata(means, axis=1).T,
        lambda *ranks, axis: sum(np.square(of_method.sum(axis)) for of_method in ranks),
        permutation_type="samples",
        alternative="greater",
        n_resamples=50_000 if n_methods == 3 else 10_000,
        rng=0,
    )
    p = Ranking(pd.DataFrame(means)).friedman_p
    assert p == pytest.approx(expected.pvalue, abs=tolerance)
    assert p == pytest.approx(Ranking(pd.DataFrame(means[::-1, ::-1])).friedman_p)


def test_on_a_large_table_friedmans_p_is_scipys():
    means = np.random.default_rng(0).normal(size=(12, 8)).round()
    assert Ranking(pd.DataFrame(means)).friedman_p == pytest.approx(stats.friedmanchisquare(*means.T).pvalue)


def test_repeating_a_tables_data_set_is_no_further_evidence():
    means = pd.DataFrame(np.random.default_rng(0).normal([5, 6, 7], 1, (9, 3)))
    origins = [*range(9), 0, 0, 0, 4]
    once = Ranking(means)
    repeated = Ranking(means.iloc[origins], origins)
    assert repeated.ranks.equals(once.ranks)
    assert (repeated.pair_p, repeated.nemenyi_cd) == (once.pair_p, once.nemenyi_cd)
    assert repeated.friedman_p == once.friedman_p


def test_only_rounding_ties():
    values = [0.1 + 0.2, np.nan, 0.3, np.inf, 0.3000001, -np.inf, 1e-20, 2e-20, np.inf]
    np.testing.assert_array_equal(tied(values), [0.3, *values[1:]])
    assert tied([2e-20, 1e-20, 1], floor=1e-15).tolist() == [1e-20, 1e-20, 1]
