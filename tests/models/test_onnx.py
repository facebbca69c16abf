"""The ONNX export, run by ONNX Runtime on inputs that are built as docs/deployment.md says."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import elmlab
from elmlab import (
    AutoELMClassifier,
    AutoELMRegressor,
    DeepRVFLClassifier,
    DeepRVFLRegressor,
    ELMClassifier,
    ELMCommitteeClassifier,
    ELMCommitteeRegressor,
    ELMRegressor,
    ErrorMinimizedELMClassifier,
    ErrorMinimizedELMRegressor,
    EvolutionaryELMClassifier,
    EvolutionaryELMRegressor,
    KernelELMClassifier,
    KernelELMRegressor,
    LevenbergMarquardtRegressor,
    ParetoELMRegressor,
    PrunedELMClassifier,
    PrunedELMRegressor,
    TableEncoder,
)
from elmlab.auto.recipe import Recipe
from elmlab.cli import main
from elmlab.models.export import agreement, symbols

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FIXTURES = Path(__file__).parents[1] / "fixtures"
ESTIMATORS = [
    *(ELMRegressor(20, activation=activation) for activation in ("sigmoid", "tanh", "relu", "rbf")),
    ELMRegressor(20, direct_links=True, standardize=False),
    *(KernelELMRegressor(kernel) for kernel in ("rbf", "laplacian", "linear")),
    *(ELMCommitteeRegressor(4, 10, combiner=combiner) for combiner in ("elastic_net", "median", ELMRegressor(5))),
    ELMCommitteeRegressor(3, 10, combiner="median"),
    DeepRVFLRegressor(10, 3),
    PrunedELMRegressor(30),
    ErrorMinimizedELMRegressor(20),
    EvolutionaryELMRegressor(5),
    ParetoELMRegressor(5, max_evaluations=100),
    LevenbergMarquardtRegressor(3),
    AutoELMRegressor(0.05),
    AutoELMRegressor(0.05, loss="quantile", quantile=0.9),
    ELMClassifier(20),
    ELMCommitteeClassifier(3, 10),
    KernelELMClassifier(),
    DeepRVFLClassifier(10, 3),
    PrunedELMClassifier(30),
    EvolutionaryELMClassifier(5, population_size=10),
    ErrorMinimizedELMClassifier(20),
    AutoELMClassifier(0.05),
]


def homes(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "area m²": np.where(rng.random(n_rows) < 0.1, np.nan, rng.lognormal(4, 0.5, n_rows)),
            "rooms": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(1, 5, n_rows)),
            "v0": rng.choice(["north", "süd", "east", "west", None], n_rows),
            "street": rng.choice([f"road {number}" for number in range(40)], n_rows),
            "lift": rng.choice(["yes", "no"], n_rows),
            "sold": pd.Timestamp("2019", tz="Europe/Berlin") + pd.to_timedelta(rng.integers(2**25, size=n_rows), "s"),
            "opens": pd.to_timedelta(rng.integers(24, size=n_rows), "h"),
        }
    )
    frame.loc[::17, "sold"] = pd.NaT
    of_time = (frame["sold"].dt.day_of_week + np.sin(frame["sold"].dt.day_of_year / 58)).fillna(0)
    y = frame["area m²"].fillna(50) / 20 + of_time + 2 * (frame["v0"] == "süd") + 0.2 * rng.normal(size=n_rows)
    return frame, y.to_numpy()


def inputs_of(X, session):
    if isinstance(X, np.ndarray):
        return {"X": X}
    feeds = {}
    for column in json.loads(session.get_modelmeta().custom_metadata_map["columns"]):
        values = X[column["name"]]
        if column["type"] == "text":
            values = pd.Series(["" if pd.isna(value) else str(value) for value in values])
        elif column["type"] == "date":
            values = (values.dt.tz_localize(None) - pd.Timestamp(0)).dt.total_seconds()
        elif column["type"] in ("time", "duration"):
            values = values.dt.total_seconds()
        feeds[column["name"]] = values.to_numpy(object if column["type"] == "text" else float)[:, None]
    return feeds


def assert_agrees(model, X):
    graph = elmlab.to_onnx(model)
    onnx.checker.check_model(graph, full_check=True)
    assert [opset.domain for opset in graph.opset_import] == [""]
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    found = dict(zip([o.name for o in session.get_outputs()], session.run(None, inputs_of(X, session)), strict=True))
    for_no_rows = session.run(None, {name: values[:0] for name, values in inputs_of(X, session).items()})
    assert [(a.shape, a.dtype) for a in for_no_rows] == [(a[:0].shape, a.dtype) for a in found.values()]
    expected = model.predict(X)
    assert found["prediction"].shape == expected.shape
    if hasattr(model, "classes_"):
        assert_allclose(found["probabilities"], model.predict_proba(X), atol=1e-5)
        assert_array_equal(found["prediction"], expected)
        assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == model.classes_.tolist()
    else:
        assert list(found) == ["prediction"]
        assert_allclose(found["prediction"], expected, rtol=0, atol=1e-5 * expected.std() + 1e-12)
    return graph


def new_homes():
    new = homes(200, seed=1)[0]
    new.loc[:9, ["v0", "street", "lift"]] = "never seen"
    new.loc[10:14, ["street", "lift"]] = None
    new.loc[15:19, "area m²"] = 1e4
    new.loc[20:23, "sold"] = pd.to_datetime(
        ["2019-03-31 01:59:59", "2019-03-31 03:00:00", "2019-10-27 03:00:00", "1968-12-31 23:00:00"]
    ).tz_localize("Europe/Berlin")
    return new


def test_every_estimator_is_tried():
    exported = {name for name in elmlab.__all__ if hasattr(getattr(elmlab, name), "predict")}
    assert exported == {type(estimator).__name__ for estimator in ESTIMATORS}


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_each_estimator_agrees_on_arrays_and_on_tables(estimator):
    frame, y = homes(300)
    X = np.random.default_rng(0).normal(3, 2, size=(300, 4))
    estimator.set_params(random_state=0)
    if hasattr(estimator, "predict_proba"):
        y = np.array(["low", "mid", "high"])[np.digitize(y, [5, 7])]
        targets = [X[:, 0] > 3, np.digitize(X[:, 1], [2, 4])]
    else:
        targets = [np.sin(X[:, 0]) * X[:, 1]]
        if estimator.__sklearn_tags__().target_tags.multi_output:
            targets.append(X[:, :2] ** 2)
    for target in targets:
        assert_agrees(estimator.fit(X[:200], target[:200]), X)
    numbers = pd.DataFrame(X).add_prefix("x")
    assert_agrees(estimator.fit(numbers, targets[0]), numbers)
    assert_agrees(make_pipeline(TableEncoder(), estimator).fit(frame, y), new_homes())


def fitted_part(auto_elm):
    return auto_elm.model_ if isinstance(auto_elm, AutoELMClassifier) else auto_elm.models_[0]


@pytest.mark.parametrize("estimator_class", [AutoELMRegressor, AutoELMClassifier])
def test_auto_elm_agrees_with_many_experts_also_on_its_training_rows(estimator_class):
    frame, y = homes(700)
    model = estimator_class(0.1, random_state=0)
    model._recipe = Recipe(leaf_rows=60)
    model.fit(frame, np.digitize(y, [5, 7]) if estimator_class is AutoELMClassifier else y)
    assert len(fitted_part(model).kernel_members[0].partitions[0].starts) > 8
    assert_agrees(model, pd.concat([new_homes(), frame]))


def test_auto_elm_agrees_in_known_duplicate_groups_on_a_trend_and_without_an_input():
    frame, y = homes(600)
    keys = frame[["rooms", "v0"]]
    fees = pd.factorize(keys.astype(str).fillna("").sum(axis=1))[0] ** 2 % 7
    for model in (AutoELMRegressor(0.05).fit(keys, fees), AutoELMClassifier(0.05).fit(keys, fees)):
        assert fitted_part(model).seen is not None
        assert_agrees(model, new_homes()[["rooms", "v0"]])
    days = np.arange(400.0)[:, None]
    for order in (None, days[:300, 0]):
        assert_agrees(AutoELMRegressor(0.05).fit(days[:300], (days + np.sin(days))[:300, 0], order_by=order), days)
    assert_agrees(AutoELMRegressor(0.05).fit(np.ones((600, 1)), y), days)
    assert_agrees(AutoELMClassifier(0.05).fit(np.ones((600, 1)), y > 6), days)


@pytest.mark.parametrize("n_inputs", [1, 2])
def test_auto_elm_agrees_where_it_ignores_the_time(n_inputs):
    days = np.arange(400.0)
    X = np.c_[days, days % 7][:, :n_inputs]
    y = days % 7 + 20 * (abs(days - 190) < 10)  # The earlier two thirds end in a peak.
    model = AutoELMRegressor(0.05).fit(X[:300], y[:300], order_by=days[:300])
    assert model.predict(X[[189]]) == pytest.approx(model.predict(X[[0]]))
    assert_agrees(model, X)


def test_auto_elm_agrees_on_both_sides_of_the_usual_range():
    X = np.random.default_rng(0).uniform(1, 20, (100, 2))
    X[:4, 0] *= 1000
    model = AutoELMRegressor(0.05).fit(X, 3 * X[:, 0] + np.sin(X[:, 1]))
    assert fitted_part(model).usual.high[0] < 1000
    assert_agrees(model, np.r_[X, [[np.nan, 3]]])


def test_an_encoder_fills_the_missing_values_of_an_array_too():
    X = np.random.default_rng(0).normal(size=(100, 3))
    X[::7, 1] = np.nan
    X[:, 0] = np.nan
    assert_agrees(make_pipeline(TableEncoder(), "passthrough", ELMRegressor(10)).fit(X, X[:, 2]), X)


@pytest.mark.parametrize("method", ["auto_elm", "elm"])
def test_the_users_missing_tokens_are_missing_values(method, tmp_path):
    frame, y = homes(150)
    frame = frame[["rooms", "v0"]].assign(sold=frame["sold"].dt.tz_localize(None).dt.floor("D"))
    frame = frame.fillna({"rooms": -999, "v0": "unknown", "sold": pd.Timestamp("1900-01-01")})
    table = tmp_path / "homes.csv"
    frame.assign(price=y).to_csv(table, index=False)
    command = ["fit", str(table), "--target=price", f"--model={tmp_path}/m.elm", "--method", method, "--no-estimate"]
    main([*command, "--missing=-999", "--missing=unknown", "--missing=1900-01-01"])
    assert_agrees(elmlab.load(tmp_path / "m.elm"), frame)


def test_a_wide_graph_takes_a_row_at_a_time_and_a_narrow_one_does_not():
    X = np.random.default_rng(0).normal(size=(300, 5))
    for model, is_wide in ((KernelELMRegressor("laplacian"), True), (ELMRegressor(), False)):
        graph = assert_agrees(model.fit(X, X[:, 0]), X)
        with_rows = onnx.helper.get_node_attr_value(graph.graph.node[-1], "then_branch")
        assert ("Scan" in [node.op_type for node in with_rows.node]) == is_wide


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (ELMRegressor(5, activation=np.sin), "activation sin"),
        (ELMRegressor(layer=StandardScaler()), "layer StandardScaler"),
        (ELMCommitteeRegressor(2, 5, combiner=Ridge()), "combiner Ridge"),
        (make_pipeline(StandardScaler(), ELMRegressor(5)), "step StandardScaler"),
        (Ridge(), "estimator Ridge"),
        (TableEncoder(), "TableEncoder predicts nothing"),
    ],
)
def test_what_is_not_ours_is_refused_by_name(model, named):
    X = np.random.default_rng(0).normal(size=(50, 2))
    with pytest.raises(ValueError, match=named):
        elmlab.to_onnx(model.fit(X, X[:, 0]))


def test_too_large_a_model_and_a_column_with_an_outputs_name_are_refused(monkeypatch):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["a", "prediction"])
    with pytest.raises(ValueError, match="'prediction' has the name of one of the outputs"):
        elmlab.to_onnx(ELMRegressor(5).fit(X, X["a"]))
    monkeypatch.setattr(symbols, "_MOST_BYTES", 500)
    with pytest.raises(ValueError, match="size limit"):
        elmlab.to_onnx(KernelELMRegressor().fit(X[["a"]], X["a"]))


def released_name(path):
    return path.relative_to(FIXTURES).as_posix()


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("**/models/*.elm")), ids=released_name)
def test_a_released_model_is_exported_or_refused_by_name(path, tmp_path, capsys):
    if path.stem in ("fit_data_frame", "fit_logistic"):
        pytest.importorskip("sklearn", minversion="1.9", reason="an older scikit-learn cannot open this one's models")
    status = main(["export", str(path), "--out", str(tmp_path / "m.onnx")])
    foreign = "skops_pipeline fit_one_hot one_hot again_version_2_one_hot fit_data_frame fit_logistic".split()
    refusals = dict.fromkeys(foreign, "cannot be exported")
    refusals |= dict.fromkeys(["skops_auto_elm", "skops_encoder"], "GridSearchCV")
    refusals |= dict.fromkeys(["forecast_auto_elm", "forecast_elm", "forecast_ridge"], "reads a history")
    refusals |= dict.fromkeys(["auto_elm", "again_version_1_auto_elm"], "0.1.0")
    refusals |= {"fit_ridge": "RidgeCV", "encoder_alone": "predicts nothing"}
    assert refusals.get(path.stem, "300 of 300") in "".join(capsys.readouterr())
    is_refused = path.stem in refusals
    assert status == (1 if is_refused else 0)
    assert (tmp_path / "m.onnx").exists() != is_refused


@pytest.mark.parametrize("name", ["AutoELMRegressor", "AutoELMClassifier", "partitioned"])
def test_a_released_auto_elm_agrees_on_its_new_rows(name):
    model = pickle.loads((FIXTURES / "871dc0c" / "pickles" / f"{name}.pickle").read_bytes())
    rows = pd.read_parquet(FIXTURES / "871dc0c" / "new.parquet")[model.feature_names_in_]
    dates = {label: rows[label].dt.tz_convert("UTC") for label in rows.select_dtypes("datetimetz")}
    assert_agrees(model, rows.assign(**dates))


@pytest.mark.parametrize("method", ["auto_elm", "elm"])
def test_the_command_exports_what_it_fitted(method, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame, y = homes(150)
    frame.assign(price=y).to_parquet("homes.parquet")
    main(["fit", "homes.parquet", "--target", "price", "--model", "m.elm", "--method", method, "--no-estimate"])
    assert main(["export", "m.elm", "--out", "m.onnx"]) == 0
    assert "300 of 300 made-up rows agree" in capsys.readouterr().out
    assert onnx.load("m.onnx") == assert_agrees(elmlab.load("m.elm"), new_homes())

    graph_input = agreement.graph_input
    monkeypatch.setattr(agreement, "graph_input", lambda column, schema: graph_input(column, schema)[::-1])
    assert main(["export", "m.elm", "--out", "other.onnx"]) == 1
    assert "nothing was written" in capsys.readouterr().err and not Path("other.onnx").exists()


def test_a_model_is_served_with_only_onnxruntime_and_numpy(tmp_path):
    frame, y = homes(100)
    packages = tmp_path / "packages"
    model = AutoELMRegressor(0.05).fit(frame[["rooms", "v0"]], y)
    onnx.save(elmlab.to_onnx(model), tmp_path / "m.onnx")
    packages.mkdir()
    for module in (np, onnxruntime):
        for folder in Path(module.__file__).parents[1].glob(f"{module.__name__}*"):
            (packages / folder.name).symlink_to(folder)
    script = f"""
import importlib.util, sys
sys.path.append({str(packages)!r})
assert not any(map(importlib.util.find_spec, ["elmlab", "onnx", "pandas", "scipy"]))
import numpy as np, onnxruntime
row = {{"rooms": np.array([[3.0]]), "v0": np.array([["north"]], object)}}
print(onnxruntime.InferenceSession("m.onnx").run(["prediction"], row)[0][0])
"""
    printed = subprocess.check_output([sys.executable, "-I", "-S", "-c", script], cwd=tmp_path)
    assert float(printed) == pytest.approx(model.predict(pd.DataFrame({"rooms": [3], "v0": ["north"]}))[0], abs=1e-5)
