"""elmlab.save and elmlab.load, for models that were fitted in Python."""

import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import elmlab
from elmlab import AutoELMRegressor, ELMClassifier, ELMCommitteeRegressor, ELMRegressor, TableEncoder, load, save
from elmlab.cli import main

from reference import friedman, homes

X, y = friedman(80)
QUICK = {"effort": 0.005, "max_evaluations": 40, "n_particles": 10, "n_generations": 2, "max_epochs": 5, "n_hidden": 9}
OURS = [item() for name in elmlab.__all__ if hasattr(item := getattr(elmlab, name), "predict")]
pytestmark = [pytest.mark.usefixtures("in_tmp_path"), pytest.mark.filterwarnings("ignore::UserWarning")]


def again(model):
    save(model, "m.elm")
    return load("m.elm")


def by_the_command(frame):
    frame.to_csv("new.csv", index=False)
    assert main(["predict", "m.elm", "new.csv", "--out", "out.csv"]) == 0
    return pd.read_csv("out.csv")["prediction"]


@pytest.mark.parametrize("estimator", OURS, ids=repr)
def test_ours_need_no_skops_and_come_back_as_they_were(estimator, monkeypatch):
    monkeypatch.setitem(sys.modules, "skops", None)
    model = clone(estimator).set_params(**{k: v for k, v in QUICK.items() if k in estimator.get_params()})
    model.fit(X, np.array(["low", "high"])[(y > 14).astype(int)] if is_classifier(model) else y)
    loaded = again(model)
    assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
    for method in ("predict", "predict_proba", "predict_interval"):
        if hasattr(model, method):
            assert_array_equal(getattr(loaded, method)(X), getattr(model, method)(X))


@pytest.mark.parametrize(
    "model",
    [
        HistGradientBoostingRegressor(max_iter=5),
        ExtraTreesRegressor(3),
        KNeighborsRegressor(),
        GaussianProcessRegressor(),
        GridSearchCV(ELMRegressor(), {"n_hidden": [5, 9]}, cv=KFold(2), scoring="neg_mean_squared_error"),
        ELMRegressor(layer=RBFSampler(n_components=9)),
        ELMRegressor(activation=np.sin, random_state=np.random.default_rng(0)),
        ELMCommitteeRegressor(9, 5, combiner=DecisionTreeRegressor()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_scikit_learns_estimators_alone_or_inside_ours(model):
    assert_array_equal(again(model.fit(X, y)).predict(X), model.predict(X))
    assert_allclose(by_the_command(pd.DataFrame(X).add_prefix("x")), model.predict(X))


@pytest.mark.parametrize(
    "model",
    [
        AutoELMRegressor(effort=0.01),
        make_pipeline(TableEncoder(), ELMRegressor()),
        make_pipeline(TableEncoder().set_output(transform="pandas"), Ridge()),
        make_pipeline(make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["area "])), Ridge()),
    ],
    ids=["auto", "ours", "mixed", "theirs"],
)
def test_a_model_of_a_data_frame_matches_columns_by_name(model):
    frame = homes().rename(columns={"area": "area "})
    if not hasattr(model, "steps"):
        frame["town"] = " " + frame["town"]  # as pandas reads a file with a space after each comma
    expected = model.fit(frame.drop(columns="price"), frame["price"]).predict(frame.drop(columns="price"))
    loaded = again(model)
    assert_array_equal(loaded.predict(frame.iloc[:, ::-1]), expected)
    assert_allclose(by_the_command(frame.iloc[:, ::-1]), expected)
    assert clone(loaded).fit(frame.drop(columns="price"), frame["price"]).score(frame, frame["price"]) > 0.9
    with pytest.raises(ValueError, match="no column 'town'"):
        loaded.predict(frame.drop(columns="town"))


def test_labels_and_their_weights_keep_their_types():
    for labels in (np.array([2, 10]), np.array([False, True]), np.array(["array", "estimator"], dtype=object)):
        model = ELMClassifier(9, class_weight=dict(zip(labels.tolist(), [1, 3], strict=True)))
        loaded = again(model.fit(X, labels[(y > 14).astype(int)]))
        assert loaded.class_weight == model.class_weight and loaded.classes_.dtype == labels.dtype


def test_a_loaded_elm_goes_on_learning():
    model = ELMRegressor(9, ridge=1.0).fit(X[:40], y[:40])
    assert_allclose(again(model).partial_fit(X[40:], y[40:]).predict(X), model.partial_fit(X[40:], y[40:]).predict(X))


class MyELM(ELMRegressor):
    pass


def halve(values):
    return values / 2


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (MyELM(), "MyELM"),
        (ELMRegressor(activation=halve), "halve"),
        (make_pipeline(FunctionTransformer(halve), Ridge()), "halve"),
    ],
)
def test_a_users_code_is_refused_by_name_and_the_earlier_file_stays(model, name):
    save(ELMRegressor().fit(X, y), "m.elm")
    earlier = Path("m.elm").read_bytes()
    with pytest.raises(ValueError, match=f"{name} is not trusted"):
        save(model.fit(X, y), "m.elm")
    assert Path("m.elm").read_bytes() == earlier


def test_loading_refuses_an_untrusted_type_by_name(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("elmlab.models.format.through_skops._check_types", lambda *_: None)
        patch.setattr("elmlab.models.format.model_file._check_that_it_loads", None)
        save(make_pipeline(FunctionTransformer(halve), Ridge()).fit(X, y), "m.elm")
    with pytest.raises(ValueError, match="halve is not trusted"):
        load("m.elm")


@pytest.mark.parametrize("fault", [{"left": 10**6}, {"left": 0}, {"feature_idx": 99}])
def test_a_tree_that_points_astray_is_refused(fault):
    boosted, tree = HistGradientBoostingRegressor(max_iter=2).fit(X, y), DecisionTreeRegressor().fit(X, y)
    [(field, value)] = fault.items()
    boosted._predictors[0][0].nodes[field][0] = value
    getattr(tree.tree_, {"left": "children_left", "feature_idx": "feature"}[field])[0] = value
    for model in (boosted, tree):
        with pytest.raises(ValueError, match=r"damaged.*points outside"):
            again(model)


def test_other_mistakes(monkeypatch):
    with pytest.raises(NotFittedError):
        save(ELMRegressor(), "m.elm")
    Path("notes").write_text("mine")
    with pytest.raises(ValueError, match="not overwritten"):
        save(ELMRegressor().fit(X, y), "notes")
    Path("p").write_bytes(pickle.dumps(Ridge()))
    with pytest.raises(ValueError, match="not an elmlab model"):
        load("p")
    save(Ridge().fit(X, y), "m.elm")
    monkeypatch.setitem(sys.modules, "skops", None)
    with pytest.raises(ValueError, match="needs skops"):
        load("m.elm")


@pytest.mark.parametrize(
    "values", [[True, False, True], ["A1", "007", "010"], ["2024-01-02", "2024-03-04", None], [1, 2, 3]]
)
def test_the_command_gives_an_encoder_the_categories_that_it_knows(values):
    frame = pd.DataFrame({"kind": values * 20, "flag": [True, False] * 30})
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["kind"]), remainder="passthrough")
    model = again(make_pipeline(columns, Ridge()).fit(frame, np.arange(60) % 3 + frame["flag"]))
    assert_allclose(by_the_command(frame[1:3]), model.predict(frame[1:3]))


def test_a_searched_pipeline_keeps_its_encoders_names_and_ranges():
    frame = pd.DataFrame(X[:, :2], columns=[400, 410])
    search = GridSearchCV(make_pipeline(TableEncoder(), ELMRegressor()), {"elmregressor__n_hidden": [3, 5]}, cv=2)
    loaded = again(search.fit(frame, y))
    assert_array_equal(loaded.predict(frame[[410, 400]]), search.predict(frame))
    assert_allclose(by_the_command(frame[[410, 400]].assign(id="a")), search.predict(frame))
    with pytest.warns(UserWarning, match="outside the training range"):
        loaded.predict(frame + 9)


def test_a_search_over_a_loaded_model_is_saved_by_its_best():
    frame = pd.DataFrame(X[:, :2], columns=["a", "b"])
    loaded = again(ELMRegressor(random_state=0).fit(frame, y))
    search = GridSearchCV(loaded, {"estimator__n_hidden": [3, 5]}, cv=2).fit(frame, y)
    with pytest.raises(ValueError, match="save its best_estimator_"):
        again(search)
    assert_array_equal(again(search.best_estimator_).predict(frame), search.predict(frame))


def test_fit_warns_once_of_a_class_with_one_row(capsys):
    warnings.simplefilter("always", UserWarning)  # pytest restores the filters.
    pd.DataFrame({"a": X[:, 0], "y": ["rare", *np.where(X[1:, 0] > X[:, 0].mean(), "u", "v")]}).to_csv("t.csv")
    main(["fit", "t.csv", "--target", "y", "--model", "t.elm", "--method", "elm", "--no-estimate"])
    assert capsys.readouterr().err.count("one row only") == 1


@pytest.mark.parametrize(
    "model",
    [
        AutoELMRegressor(effort=0.05, random_state=0),
        make_pipeline(
            make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["town"]), remainder="passthrough"),
            Ridge(),
        ),
    ],
    ids=["auto_elm", "one_hot"],
)
def test_a_model_from_python_reads_respelled_categories_as_the_command_does(model):
    towns = np.resize(["North", "South", "East"], len(X))
    loaded = again(model.fit(pd.DataFrame({"town": towns, "a": X[:, 0]}), X[:, 0] + 9 * (towns == "North")))
    new = pd.DataFrame({"town": ["North", "north", "NORTH ", "Nort", None], "a": 0.5}, index=[7, 7, 3, 2, 1])
    with pytest.warns(UserWarning, match="unseen in training, in 1 row,.*'Nort'") as caught:
        predicted = loaded.predict(new)
    assert caught[0].filename == __file__
    assert_allclose(predicted, by_the_command(new), rtol=1e-6)
    assert_allclose(predicted, model.predict(new.iloc[[0, 0, 0, 3, 4]]), rtol=1e-6)
    assert new["town"].iloc[1] == "north"


def test_a_loaded_model_takes_one_record_and_no_file_name(capsys):
    frame = pd.DataFrame(X[:, :2], columns=["a", "b"])
    loaded = again(ELMRegressor(9, random_state=0).fit(frame, y))
    assert_allclose(loaded.predict(frame.iloc[0].to_dict()), loaded.predict(frame[:1]))
    with pytest.raises(TypeError, match=r"use elmlab.read_table\('new.csv'\)"):
        loaded.predict("new.csv")
    by_the_command(frame)
    assert main(["predict", "new.csv", "m.elm"]) == 1
    assert "Name the model first" in capsys.readouterr().err
