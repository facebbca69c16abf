"""The models of the releases 7559632 and 871dc0c must open, and give the same numbers."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import elmlab
from elmlab.cli import main

from reference import friedman

FIXTURES = Path(__file__).parents[1] / "fixtures"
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


SECOND = FIXTURES / "871dc0c"
SECOND_EXPECTED = json.loads((SECOND / "expected.json").read_text())


def opened(name):
    if name.endswith(".elm"):
        return elmlab.load(SECOND / "models" / name)
    return pickle.loads((SECOND / "pickles" / name).read_bytes())


def rows_for(model):
    rows = pd.read_parquet(SECOND / "new.parquet")
    if not hasattr(model, "feature_names_in_"):
        return rows[["age", "rooms", "area"]].to_numpy()
    rows = rows[model.feature_names_in_]
    return rows.fillna(2) if list(rows) == ["age", "rooms", "area"] else rows


def assert_as_released(found, expected):
    """AutoELM computes in single precision, which another processor rounds differently."""
    if isinstance(expected[0], str):
        assert list(found) == expected
    else:
        assert_allclose(found, expected, rtol=1e-4, atol=1e-6)


def assert_predicts_as_released(model, name):
    for method, expected in SECOND_EXPECTED[name].items():
        if method != "command":
            assert_as_released(getattr(model, method)(rows_for(model)), expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
class TestSecondRelease:
    def test_every_stored_file_has_its_predictions(self):
        assert {path.name for path in [*SECOND.glob("models/*"), *SECOND.glob("pickles/*")]} == SECOND_EXPECTED.keys()

    @pytest.mark.parametrize("name", SECOND_EXPECTED)
    def test_it_predicts_the_same_also_when_stored_again(self, name, tmp_path):
        model = opened(name)
        assert_predicts_as_released(model, name)
        assert_predicts_as_released(pickle.loads(pickle.dumps(model)), name)
        if name.endswith(".elm"):
            elmlab.save(model, tmp_path / name)
            assert_predicts_as_released(elmlab.load(tmp_path / name), name)

    @pytest.mark.parametrize("name", [name for name, outputs in SECOND_EXPECTED.items() if "command" in outputs])
    def test_the_command_predicts_the_same(self, name, tmp_path):
        out = tmp_path / "out.csv"
        assert main(["predict", str(SECOND / "models" / name), str(SECOND / "new.parquet"), "--out", str(out)]) == 0
        assert_as_released(pd.read_csv(out)["prediction"], SECOND_EXPECTED[name]["command"])

    @pytest.mark.parametrize("name", ["fit_auto_elm.elm", "fit_elm.elm", "encoder.pickle", "AutoELMRegressor.pickle"])
    def test_what_read_table_now_types_otherwise_keeps_its_meaning(self, name, tmp_path):
        """It used to give times in UTC, and numbers with a unit as text."""
        model = opened(name)
        rows = pd.read_parquet(SECOND / "new.parquet")
        rows[["when", "engine"]].to_csv(tmp_path / "new.csv", index=False)
        today = elmlab.read_table(tmp_path / "new.csv")
        assert today["engine"].dtype == float and str(today["when"].dt.tz) == "America/Chicago"
        today[rows.columns.difference(today.columns)] = rows[rows.columns.difference(today.columns)]
        earlier = rows.assign(when=rows["when"].dt.tz_convert(None))
        assert_allclose(*(model.predict(own[model.feature_names_in_]) for own in (today, earlier)))

    def test_a_pickled_auto_elm_that_is_saved_ignores_letter_case_as_the_command_does(self, tmp_path, capsys):
        elmlab.save(opened("AutoELMRegressor.pickle"), tmp_path / "m.elm")
        loaded = elmlab.load(tmp_path / "m.elm")
        rows = rows_for(loaded)
        recased = rows.assign(town=rows["town"].str.upper())
        assert_allclose(loaded.predict(recased), loaded.predict(rows))

        printed = []
        for table in (rows, recased):
            table.to_parquet(tmp_path / "new.parquet")
            assert main(["predict", str(tmp_path / "m.elm"), str(tmp_path / "new.parquet")]) == 0
            printed.append(capsys.readouterr())
        assert printed[0].out == printed[1].out
        assert "too old to know the training rows' time zone" in printed[0].err

    def test_auto_elm_does_not_depend_on_numpys_random_stream(self, monkeypatch):
        monkeypatch.setattr(np.random, "default_rng", lambda seed=None: np.random.Generator(np.random.MT19937(seed)))
        assert_predicts_as_released(opened("partitioned.elm"), "partitioned.elm")
