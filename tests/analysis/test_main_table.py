"""The main table, the headlines and the notices, on invented rows whose right answer is known."""

import numpy as np
import pandas as pd
import pytest
from invented import invented_results
from scipy import stats

from elmlab.analysis.analysing import write_table
from elmlab.analysis.comparison import Comparison
from elmlab.analysis.comparison_tables import error_table
from elmlab.analysis.findings import findings
from elmlab.analysis.main_table import main_table
from elmlab.analysis.notices import notices
from elmlab.analysis.report_table import BETTER, WORSE
from elmlab.analysis.run_tables import failure_tables

NOISE = np.random.default_rng(0).normal(size=(3, 10)) * 0.02
ERRORS = {"good": 0.5 + NOISE[0], "base": 1 + NOISE[1], "alike": 1.001 + NOISE[1][::-1], "poor": 2 + NOISE[2]}


def comparison(folder, errors=ERRORS, datasets=("d", "e"), columns=None, **settings):
    groups = []
    for dataset in datasets:
        for method, rmse in errors.items():
            groups.append({"dataset": dataset, "method": method, "rmse_test": rmse} | (columns or {}))
    return Comparison(invented_results(folder, groups, 10, **settings), "resampled")


def test_marks_counts_and_ranks(tmp_path):
    table = main_table(comparison(tmp_path, reference="base"))
    first, _, counts, ranks = table.cells
    assert table.header == ["Data set", *ERRORS, "Predicting the mean"]
    assert [cell.value for cell in first[1:5]] == pytest.approx([e.mean() for e in ERRORS.values()])
    assert [cell.spread for cell in first[1:5]] == pytest.approx([e.std(ddof=1) for e in ERRORS.values()])
    assert [(cell.bold, cell.mark) for cell in first[1:5]] == [(True, BETTER), (False, ""), (False, ""), (False, WORSE)]
    assert [cell.text for cell in counts[1:5]] == ["2 / 0 / 0", "reference", "0 / 2 / 0", "0 / 0 / 2"]
    assert [cell.value for cell in ranks[1:5]] == [1, 2, 3, 4]
    assert first[5].value == 3

    write_table(table, tmp_path, "mine")
    stored = pd.read_csv(tmp_path / "main_resampled.csv").iloc[0]
    assert stored["good SD"] == pytest.approx(NOISE[0].std(ddof=1))
    assert stored["poor mark"] == "worse"
    assert r"\label{tab:mine:main_resampled}" in (tmp_path / "main_resampled.tex").read_text()


def test_marks_use_the_corrected_test(tmp_path):
    errors = {"base": 1 + NOISE[1], "slightly": 1.02 + NOISE[1] + NOISE[2] - NOISE[2].mean()}
    differences = errors["slightly"] - errors["base"]
    corrected = 2 * stats.t.sf(differences.mean() / np.sqrt((1 / 10 + 1 / 2) * differences.var(ddof=1)), 9)
    assert stats.ttest_rel(*errors.values()).pvalue < 0.05 < corrected
    tied = comparison(tmp_path, errors, ["d"])
    assert tied.p_against("d", "base") == pytest.approx({"slightly": corrected})
    assert not main_table(tied).cells[0][2].mark
    assert "cannot tell it from slightly" in next(findings(tied))


@pytest.mark.parametrize(("n_datasets", "text"), [(2, "too few data sets for a test"), (12, "beats every other")])
def test_the_best_rank_comes_with_what_the_tests_say(tmp_path, n_datasets, text):
    headline = next(findings(comparison(tmp_path, datasets=[f"d{n}" for n in range(n_datasets)])))
    assert ": good (1.00)" in headline
    assert text in headline


def test_no_interval_of_an_error_goes_below_zero(tmp_path):
    [row] = error_table(comparison(tmp_path, {"wild": np.r_[np.ones(9), 500]}, ["d"])).cells
    assert row[3].value == 0
    assert row[4].value > 100


@pytest.mark.parametrize(("coverage", "n_notices"), [(0.54, 1), (0.87, 0)])
def test_intervals_that_cover_too_little_are_flagged(tmp_path, coverage, n_notices):
    results = comparison(tmp_path, {"good": ERRORS["good"]}, ["d"], {"coverage_90": coverage}).results
    assert len(notices(results)) == n_notices
    assert all("cover only 54%" in notice for notice in notices(results))


def test_comparisons_use_the_repetitions_that_all_completed(tmp_path):
    statuses = {"a": "ok", "b": ["failed: x", "ok", "ok", "ok"], "c": "failed: y"}
    groups = [{"dataset": "d", "method": name, "status": status, "rmse_test": 1.0} for name, status in statuses.items()]
    partly = Comparison(invented_results(tmp_path, groups, 4), "resampled")
    assert list(partly.scores["d"].index) == [1, 2, 3]
    assert [[cell.text for cell in row[-2:]] for row in error_table(partly).cells] == [
        ["3", "0"],
        ["3", "1"],
        ["0", "4"],
    ]
    assert "d has only the 3 of 4 repetitions that all methods completed" in main_table(partly).caption
    assert "5 of 12 runs" in next(failure_tables(partly.results)).caption
    assert [cell.text for cell in main_table(partly).cells[0][1:4]] == ["1.000", "1.000", "\N{EN DASH}"]
