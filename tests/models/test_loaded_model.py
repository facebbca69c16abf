"""A loaded model is the estimator: it does all that its method does, and what is set on it holds."""

import copy
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import SGDRegressor
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline

import elmlab
from elmlab import ELMClassifier, ELMRegressor, ParetoELMRegressor, TableEncoder, load, save
from elmlab.cli import main
from elmlab.tables.untyped import UntypedTable

from reference import homes

pytestmark = [pytest.mark.usefixtures("in_tmp_path"), pytest.mark.filterwarnings("ignore::UserWarning")]

HOMES = homes(200)
NUMBERS = HOMES[["area", "street"]]
PRICES = HOMES["price"]
BANDS = pd.Series(np.where(PRICES + 60_000 * np.sin(np.arange(200)) > 420_000, "dear", "cheap"), name="band")
QUICK = {"effort": 0.005, "max_evaluations": 40, "n_particles": 10, "n_generations": 2, "max_epochs": 5, "n_hidden": 9}
OURS = [item() for name in elmlab.__all__ if hasattr(item := getattr(elmlab, name), "predict")]
CONFIG = """
methods:
  online: {estimator: elm, arguments: {n_hidden: 20, ridge: 0.01, forgetting: 0.98}}
  unscaled: {estimator: elm, arguments: {n_hidden: 9, standardize: false}}
  sgd: {estimator: sklearn.linear_model.SGDRegressor, arguments: {shuffle: false}}
  mixed: {estimator: mean_committee, arguments: {n_members: 3, combiner: sklearn.linear_model.Ridge}}
"""


def again(model):
    save(model, "m.elm")
    return load("m.elm")


def by_the_command(table, target, *options):
    Path("config.yaml").write_text(CONFIG)
    table.to_csv("table.csv", index=False)
    assert main(["fit", "table.csv", "--target", target, "--model", "fit.elm", *options]) == 0
    return load("fit.elm")


def public_methods(model):
    names = [name for name in dir(type(model)) if not name.startswith(("_", "set_")) and not name.endswith("_")]
    return {name for name in names if callable(getattr(model, name, None))}


@pytest.mark.parametrize("estimator", OURS, ids=repr)
def test_it_has_the_methods_of_its_estimator_with_the_same_results(estimator):
    estimator = clone(estimator).set_params(**{k: v for k, v in QUICK.items() if k in estimator.get_params()})
    y = BANDS if is_classifier(estimator) else PRICES
    loaded = again(estimator.fit(NUMBERS, y))
    assert (is_classifier(loaded), is_regressor(loaded)) == (is_classifier(estimator), is_regressor(estimator))
    assert public_methods(loaded) - {"of", "prepared", "decide", "classify"} == public_methods(estimator)

    for method in public_methods(estimator):
        if method.startswith(("predict", "decision", "hidden")):
            assert_array_equal(getattr(loaded, method)(HOMES.iloc[:, ::-1]), getattr(estimator, method)(NUMBERS))
    assert loaded.score(HOMES, y) == estimator.score(NUMBERS, y)


def test_a_stream_goes_on_after_loading():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["speed", "load"])
    y = np.where(np.arange(600) < 300, X["speed"], -X["speed"])
    stream = ELMRegressor(20, ridge=0.01, forgetting=0.98, random_state=0).fit(X[:300], y[:300])
    loaded = again(stream)
    for rows in np.array_split(np.arange(300, 600), 3):
        stream.partial_fit(X.iloc[rows], y[rows])
        loaded = again(loaded.partial_fit(X.iloc[rows, ::-1], y[rows]))
    assert_allclose(loaded.predict(X), stream.predict(X))
    assert loaded.score(X[300:], y[300:]) > 0.95


def test_a_stream_of_classes_goes_on_after_loading():
    stream = ELMClassifier(9, random_state=0).fit(NUMBERS[:100], BANDS[:100])
    loaded = again(stream).partial_fit(HOMES[100:], BANDS[100:], sample_weight=np.full(100, 2))
    stream.partial_fit(NUMBERS[100:], BANDS[100:], sample_weight=np.full(100, 2))
    assert_allclose(loaded.predict_proba(HOMES), stream.predict_proba(NUMBERS))


def test_the_commands_model_learns_further_rows_in_its_own_encoding():
    early, late = (part for _, part in HOMES.groupby(HOMES["area"] > 120))
    model = by_the_command(early, "price", "--method", "online")
    encoder = TableEncoder().fit(early.drop(columns="price"))
    expected = copy.deepcopy(model.estimator_).partial_fit(encoder.transform(late), late["price"])
    assert model.card_.estimates

    model = again(model.partial_fit(late, late["price"]))
    with warnings.catch_warnings(action="error"):  # The later rows are within its ranges.
        assert_allclose(model.predict(late), expected.predict(encoder.transform(late)))
    assert not model.card_.estimates  # They were those of another model.


def test_another_librarys_model_learns_further_rows_in_the_units_of_its_first():
    model = by_the_command(HOMES[["area", "price"]][:100], "price", "--method", "sgd", "--no-estimate")
    first = HOMES[["area", "price"]][:100].to_numpy()
    area, price = ((HOMES[["area", "price"]][100:].to_numpy() - first.mean(axis=0)) / first.std(axis=0)).T
    expected = copy.deepcopy(model.estimator_).partial_fit(area[:, None], price).predict(area[:, None])
    assert isinstance(model.estimator_, SGDRegressor)
    found = model.partial_fit(HOMES[100:], PRICES[100:]).predict(HOMES[100:])
    assert_allclose(found, first[:, 1].mean() + first[:, 1].std() * expected)


def test_a_copy_starts_a_stream_of_its_own():
    fresh = clone(by_the_command(HOMES, "price", "--method", "online", "--no-estimate"))
    with pytest.raises(NotFittedError):
        fresh.predict(HOMES)
    fresh.partial_fit(HOMES[:120], PRICES[:120]).partial_fit(HOMES[120:], PRICES[120:])
    assert fresh.n_samples_seen_ == 200
    assert fresh.score(HOMES, PRICES) > 0.9


def test_a_setting_reaches_the_stream_and_is_saved():
    stream = ELMRegressor(9, ridge=0.1, random_state=0).fit(NUMBERS[:100], PRICES[:100])
    loaded = again(again(stream).set_params(estimator__forgetting=0.9)).partial_fit(HOMES[100:], PRICES[100:])
    stream.set_params(forgetting=0.9).partial_fit(NUMBERS[100:], PRICES[100:])
    assert_allclose(loaded.predict(HOMES), stream.predict(NUMBERS))


def test_a_setting_changes_no_prediction_before_the_model_learns():
    loaded = again(MLPRegressor(max_iter=5).fit(NUMBERS, PRICES))
    expected = loaded.predict(HOMES)
    assert_array_equal(loaded.set_params(estimator__activation="tanh").predict(HOMES), expected)
    loaded.set_params(estimator=SGDRegressor()).set_params(estimator__penalty="l1")
    assert_array_equal(loaded.predict(HOMES), expected)
    with pytest.raises(ValueError, match="estimator has changed since the earlier rows"):
        loaded.partial_fit(HOMES, PRICES)


def test_further_rows_must_have_all_the_targets():
    model = by_the_command(HOMES, "price", "--target", "area", "--method", "unscaled", "--no-estimate")
    assert model.target_scaling_
    with pytest.raises(ValueError, match="y has 1 outputs, but the earlier rows had 2"):
        model.partial_fit(HOMES, HOMES[["price"]])


def test_members_of_a_scaled_committee_are_in_the_targets_units():
    model = by_the_command(HOMES, "price", "--method", "mixed", "--no-estimate")
    assert model.target_scaling_
    assert_allclose(model.predict_members(HOMES).mean(axis=1), model.predict(HOMES), rtol=0.1)


def test_another_model_of_the_front_can_be_selected():
    swarm = ParetoELMRegressor(9, max_evaluations=60, n_particles=10, random_state=0).fit(NUMBERS, PRICES)
    loaded = again(swarm)
    for row in (0, -1):
        assert_array_equal(again(loaded.select(row)).predict(HOMES), swarm.select(row).predict(NUMBERS))
    assert_array_equal(loaded.predict(HOMES), swarm.predict(NUMBERS))


@pytest.mark.parametrize("threshold", [None, 0.05, 0.7])
def test_a_threshold_can_be_changed_or_cleared_and_is_then_saved(threshold, capsys):
    table = HOMES.drop(columns="price").assign(band=BANDS)
    model = by_the_command(table, "band", "--method", "elm", "--positive", "dear", "--threshold", "0.05")
    probabilities = model.predict_proba(table)[:, 1]
    expected = np.where(probabilities >= (threshold or 0.5), "dear", "cheap")
    assert (expected != model.predict(table)).any() == (threshold != 0.05)

    model.set_params(threshold=threshold)
    for same in (model, again(model), pickle.loads(pickle.dumps(model))):
        assert_array_equal(same.predict(table), expected)
    assert main(["predict", "m.elm", "table.csv", "--out", "out.csv"]) == 0
    assert_array_equal(pd.read_csv("out.csv")["prediction"], expected)

    capsys.readouterr()
    assert main(["inspect", "m.elm"]) == 0
    assert ("estimated with the threshold 0.05" in capsys.readouterr().out) == (threshold != 0.05)


@pytest.mark.parametrize(
    ("estimator", "y", "decision", "cause"),
    [
        (ELMClassifier(9), HOMES["town"], {"positive": 1, "threshold": 0.3}, "for a model of two classes"),
        (ELMRegressor(9), PRICES, {"threshold": 0.3}, "for a model of two classes"),
        (ELMClassifier(9), BANDS, {"threshold": 0.3}, "0 for 'cheap' or 1 for 'dear'; got None"),
        (ELMClassifier(9), BANDS, {"positive": "dear", "threshold": 0.3}, "0 for 'cheap' or 1 for 'dear'; got 'dear'"),
        (ELMClassifier(9), BANDS, {"positive": 1, "threshold": 30}, "between 0 and 1, got 30"),
    ],
)
def test_an_impossible_decision_is_refused(estimator, y, decision, cause):
    model = again(estimator.fit(NUMBERS, y)).set_params(**decision)
    with pytest.raises(ValueError, match=cause):
        model.predict(HOMES)
    with pytest.raises(ValueError, match=cause):
        save(model, "m.elm")


def test_it_is_cross_validated_as_its_task_asks():
    model = by_the_command(HOMES.drop(columns="price"), "town", "--method", "elm", "--no-estimate")
    by_town = HOMES.sort_values("town")
    assert cross_val_score(model, by_town, by_town["town"], cv=3).min() > 0.1  # Unstratified folds would give 0.


def test_a_pipelines_file_is_typed_once(monkeypatch):
    pipeline = make_pipeline(TableEncoder(), ELMRegressor(9)).fit(HOMES.drop(columns="price"), PRICES)
    expected = pipeline.predict(HOMES)
    save(pipeline, "m.elm")
    HOMES.to_csv("new.csv", index=False)

    calls = []
    type_columns = UntypedTable.table
    monkeypatch.setattr(UntypedTable, "table", lambda *a, **k: calls.append(1) or type_columns(*a, **k))
    assert main(["predict", "m.elm", "new.csv", "--out", "out.csv"]) == 0
    assert len(calls) == 1
    assert_allclose(pd.read_csv("out.csv")["prediction"], expected)


def test_a_pickle_of_a_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("elmlab.estimators.stored._VERSION", 99)
        stored = pickle.dumps(ELMRegressor().fit(NUMBERS, PRICES))
    with pytest.raises(ValueError, match=r"format version 99, newer than this elmlab reads .* Upgrade elmlab"):
        pickle.loads(stored)


class OwnState(elmlab.AutoELMRegressor):
    def __getstate__(self):
        return self.__dict__.copy()


def test_a_subclass_is_pickled_with_its_own_state_and_attributes():
    with_own_state = OwnState(0.005).fit(NUMBERS, PRICES)
    assert_array_equal(copy.deepcopy(with_own_state).predict(NUMBERS), with_own_state.predict(NUMBERS))

    elm = ELMRegressor(9).fit(NUMBERS, PRICES)
    elm.tree_ = {"children": []}
    elm.tree_["children"].append({"parent": elm.tree_})
    tree = pickle.loads(pickle.dumps(elm)).tree_
    assert tree["children"][0]["parent"] is tree


def test_a_column_may_bear_the_name_of_a_stored_key():
    table = HOMES.rename(columns={"area": "__record__", "town": "estimator", "street": "array"})
    model = by_the_command(table, "price", "--method", "elm")
    assert set(model.card_.estimates[0].importances) == {"__record__", "estimator", "array", "sold"}
