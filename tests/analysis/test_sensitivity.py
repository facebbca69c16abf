"""Varied arguments are columns of runs.csv, and get a grid, a heat map or lines."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.results import StudyResults
from elmlab.analysis.sensitivity import sensitivity_figures
from elmlab.analysis.style import Colours
from elmlab.analysis.summary import Summary
from elmlab.evaluation.ranking import Ranking

from jobs import run_study

pytestmark = pytest.mark.usefixtures("in_tmp_path")
RIDGES = [0.001, 0.1, 1, 10]


def study(vary, analyse=False, **settings):
    mine = {"datasets": ["diabetes"], "methods": ["varied", "ridge"], "repetitions": 3, "n_hidden": 10} | settings
    config = {"methods": {"varied": {"estimator": "elm", "vary": vary}}, "studies": {"mine": mine}}
    return run_study(config, analyse=analyse)


def figures():
    results = StudyResults(Path("results/mine"))
    return list(sensitivity_figures(Comparison(results, "resampled"), Colours(results.methods)))


def test_two_arguments_give_a_grid_a_heat_map_and_a_short_sentence():
    runs = study({"n_hidden": [5, 10, 20, 40], "ridge": RIDGES}, analyse=True)
    assert runs.query("method == 'ridge'")["param_ridge"].isna().all()
    means = runs.pivot_table("rmse_test", "param_n_hidden", "param_ridge")
    assert list(means.columns) == RIDGES
    assert_allclose(pd.read_csv("results/mine/tables/sensitivity_varied_resampled.csv").iloc[:, 2:], means)
    [heat_map] = figures()
    assert_allclose([float(text.get_text()) for text in heat_map.figure.axes[0].texts], np.ravel(means), atol=0.051)
    [finding] = Summary.read(Path("results/mine")).findings
    assert finding.endswith("of the 16 others.")
    assert len(finding) < 200


@pytest.mark.parametrize(
    "vary", [{"ridge": RIDGES}, {"ridge": [0, 0.01, 10]}, {"ridge": ["loo", 1]}, {"direct_links": [False, True]}]
)
def test_one_argument_gives_a_line_through_the_means(vary):
    runs = study(vary).query("method != 'ridge'")
    [(name, values)] = vary.items()
    [plot] = figures()
    axis = plot.figure.axes[0]
    assert [label.get_text() for label in axis.get_xticklabels()] == [str(value) for value in values]
    means = runs.groupby("method")["rmse_test"].mean()
    assert_allclose(axis.lines[0].get_ydata(), means[[f"varied[{name}={value}]" for value in values]])


def test_the_studys_widths_count_as_an_argument_and_further_ones_are_averaged():
    runs = study({"activation": ["tanh", "relu"], "ridge": [1, 10]}, analyse=True, n_hidden=[5, 20])
    means = runs.pivot_table("rmse_test", "n_hidden", "param_activation")[["tanh", "relu"]]
    assert_allclose(pd.read_csv("results/mine/tables/sensitivity_varied_resampled.csv").iloc[:, 2:], means)


def test_on_few_data_sets_nemenyis_difference_joins_the_methods():
    ranking = Ranking(pd.DataFrame(np.tile([1.0, 2, 3, 4], (5, 1)), columns=[*"abcd"]))
    assert ranking.nemenyi_cd == pytest.approx(2.569 * (4 * 5 / 30) ** 0.5, abs=1e-3)  # Demšar (2006), Table 5
    assert not ranking.pair_p
    assert ranking.groups() == [[*"abc"], [*"bcd"]]
