"""What users stored with a release must open, and give the same numbers."""

import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from elmlab.analysis.analysing import analyse
from elmlab.common.csv_files import read_csv

from jobs import planned, run_study, without_times
from reference import friedman

FIXTURES = Path(__file__).parent / "fixtures"
EXPECTED = pd.read_csv(FIXTURES / "pickles" / "expected.csv")
NEW_ROWS = EXPECTED.filter(regex=r"^x\d").to_numpy()
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def unpickled(name):
    return pickle.loads((FIXTURES / "pickles" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("pickles/*.pickle")))
def test_a_pickle_predicts_the_same_and_can_be_refitted(name):
    model = unpickled(name)
    assert_allclose(model.predict(NEW_ROWS), EXPECTED[name], rtol=1e-7)
    assert repr(model).startswith(name)
    assert model.fit(*friedman(200, 3)).score(*friedman(200, 4)) > 0.3


def test_pickles_keep_their_intervals_fronts_and_earlier_rows():
    assert_allclose(unpickled("AutoELMRegressor").predict_interval(NEW_ROWS, 0.8), EXPECTED[["lower", "upper"]])
    assert_allclose(unpickled("ParetoELMRegressor").select("lowest_loo").predict(NEW_ROWS), EXPECTED["lowest_loo"])
    continued = unpickled("ELMRegressor").partial_fit(*friedman(30, 2))
    assert_allclose(continued.predict(NEW_ROWS), EXPECTED["after_partial_fit"])


@pytest.fixture
def comparison(in_tmp_path):
    shutil.copytree(FIXTURES / "comparison", in_tmp_path, dirs_exist_ok=True)
    return Path("results/compare")


def test_a_config_gives_the_same_rows(comparison):
    stored = read_csv(comparison / "runs.csv")
    rebuilt = run_study(yaml.safe_load(Path("config.yaml").read_text()), "compare")
    assert list(rebuilt.columns) == list(stored.columns)
    assert_frame_equal(without_times(rebuilt), without_times(stored), rtol=1e-6)


def test_stored_rows_are_analysed(comparison):
    analyse(comparison, {})
    errors = pd.read_csv(comparison / "tables" / "errors_resampled.csv", index_col="Method")["Test RMSE"]
    means = pd.read_csv(comparison / "runs.csv").groupby("method")["rmse_test"].mean()
    assert_allclose(errors[means.index], means)


def test_a_stored_study_stays_in_the_report(comparison):
    study = "studies: {compare: {datasets: [sinc], methods: [elm]}, mine: {datasets: [sinc], methods: [ridge]}}"
    run_study(f"{study}\nrepetitions: 2", analyse=True)
    page = Path("results/report.html").read_text()
    assert "Comparison on homes.csv" in page and "15409" in page and page.count("results are outdated") == 2


def test_a_configs_own_use_of_a_newer_packaged_name_inherits_nothing(in_tmp_path):
    line = {"estimator": "sklearn.linear_model.Ridge"}
    study = {"datasets": ["sinc"], "methods": ["rvfl", "svr"]}
    described = (
        planned({"methods": {"rvfl": line, "svr": line}, "studies": {"family": study}}, "family")
        .plans["family"]
        .description
    )
    assert [(m.title, m.arguments) for m in described.methods.values()] == [("rvfl", {}), ("svr", {})]
    assert (described.repetitions, described.settings["error_units"]) == (50, "target")
