"""The models of the release 3a48a81 must open whole, and give the same numbers."""

import copy
import io
import json
import pickle
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_classifier

import elmlab
from elmlab.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASE = FIXTURES / "3a48a81"
EXPECTED = json.loads((RELEASE / "expected.json").read_text())
WITH_COMMAND = [name for name, outputs in EXPECTED.items() if "command" in outputs]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def opened(name):
    if name.endswith(".elm"):
        return elmlab.load(RELEASE / "models" / name)
    return pickle.loads((RELEASE / "pickles" / name).read_bytes())


def new_rows(name):
    path = FIXTURES / EXPECTED[name]["rows"]
    return pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)


def assert_same(found, expected):
    """AutoELM computes in single precision, which another processor rounds differently."""
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        for column, values in expected.items():
            assert_same(found[column], values)
    elif isinstance(expected[0], str):
        assert pd.Series(found).astype(str).tolist() == expected
    else:
        assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def assert_predicts_as_released(model, name):
    rows, expected = new_rows(name), EXPECTED[name]
    if "forecast" in expected:
        coverage = 0.8 if "lower" in expected["forecast"] else None
        assert_same(model.predict(rows, coverage=coverage), expected["forecast"])
        return

    X = rows[["area", "age", "floor"]].to_numpy() if "array" in name else rows[model.feature_names_in_]
    for method in ("predict", "predict_proba", "decision_function", "predict_interval", "transform"):
        assert hasattr(model, method) == (method in expected)
        if method in expected:
            assert_same(getattr(model, method)(X), expected[method])
    if "std" in expected:
        assert_same(model.predict(X, return_std=True)[1], expected["std"])
    if "after_partial_fit" in expected:
        stream = copy.deepcopy(getattr(model, "estimator_", model))
        stream.partial_fit(X, rows["status" if is_classifier(stream) else "price"])
        assert_same(stream.predict(X), expected["after_partial_fit"])


def test_every_stored_file_has_its_predictions():
    assert {path.name for path in [*RELEASE.glob("models/*"), *RELEASE.glob("pickles/*")]} == EXPECTED.keys()


@pytest.mark.parametrize("name", EXPECTED)
def test_it_predicts_the_same_also_when_stored_again(name, tmp_path):
    model = opened(name)
    assert_predicts_as_released(model, name)
    assert_predicts_as_released(pickle.loads(pickle.dumps(model)), name)
    elmlab.save(model, tmp_path / "again.elm")
    # Unlike the pickled Pipeline, a loaded one takes "ZUG" for "Zug".
    as_loaded = "one_hot.elm" if name == "one_hot.pickle" else name
    assert_predicts_as_released(elmlab.load(tmp_path / "again.elm"), as_loaded)


@pytest.mark.parametrize("name", WITH_COMMAND)
def test_the_command_predicts_the_same(name, capsys):
    expected = EXPECTED[name]
    intervals = ["--interval", "0.8"] if any(column.startswith("lower") for column in expected["command"]) else []
    assert main(["predict", str(RELEASE / "models" / name), str(FIXTURES / expected["rows"]), *intervals]) == 0
    assert_same(pd.read_csv(io.StringIO(capsys.readouterr().out)), expected["command"])


def assert_holds(facts, released):
    """Later releases may add keys."""
    for key, value in released.items():
        if isinstance(value, dict) and value:
            assert_holds(facts[key], value)
        else:
            assert facts[key] == value


@pytest.mark.parametrize("name", WITH_COMMAND)
def test_inspect_shows_the_same_also_when_stored_again(name, tmp_path, capsys):
    elmlab.save(opened(name), tmp_path / name)
    for path in map(str, [RELEASE / "models" / name, tmp_path / name]):
        assert main(["inspect", path, "--json"]) == 0
        assert_holds(json.loads(capsys.readouterr().out), EXPECTED[name]["inspect"])
        assert main(["inspect", path]) == 0
        assert capsys.readouterr().out.replace(path, "") == EXPECTED[name]["inspect_text"]


def test_an_unfitted_copy_of_a_loaded_model_keeps_its_columns_and_threshold():
    table = elmlab.read_table(RELEASE / "study" / "homes.csv")
    model = pickle.loads((RELEASE / "unfitted.pickle").read_bytes()).fit(table, table["status"])
    assert list(model.feature_names_in_) == EXPECTED["fit_elm_threshold.elm"]["inspect"]["inputs"]
    is_late = model.predict_proba(table)[:, 0] >= 0.15
    assert (is_late == (model.predict(table) == "late")).all()
