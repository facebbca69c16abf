from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from elmlab.common.files import PROJECT, read_yaml
from elmlab.evaluation.statistics import Ranking, holm, mean_interval, paired_test, pairwise_tests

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


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 2, 0]])
def test_ranks_of_the_papers_table(order):
    paper = read_yaml(PROJECT / "data" / "published.yaml")["committee"]
    table = pd.DataFrame([row["rmse"] for row in paper["datasets"].values()], columns=paper["methods"])
    ranking = Ranking(table.iloc[:, order])
    assert list(ranking.ranks.index) == ["regularized_committee", "linear_committee", "elm"]
    assert ranking.ranks.tolist() == pytest.approx([1.077, 2.077, 2.846], abs=5e-4)
    assert ranking.friedman_p == pytest.approx(3.6e-5, rel=0.02)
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
