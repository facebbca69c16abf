"""What a fit keeps, as pickles and the documented attributes show it."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import elmlab
from elmlab import AutoELMClassifier, AutoELMRegressor

from reference import friedman

FIXTURES = Path(__file__).parents[1] / "fixtures"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_members_are_dicts_that_name_their_kind():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 8))
    y = X.sum(axis=1) + np.sin(3 * X[:, 0]) + 4 * (X[:, 1] > 0) * (X[:, 2] > 0) + rng.normal(size=300)
    model = AutoELMRegressor(0.05, random_state=0).fit(X, y)

    assert {member["unit"] for member in model.members_} == {"kernel", "step", "linear"}
    assert len(model.members_) == len(model.weights_)
    assert model.members_[-1]["coef"].shape == (8,)


@pytest.mark.parametrize("estimator_class", [AutoELMRegressor, AutoELMClassifier])
def test_a_pickle_names_no_module_of_the_parts(estimator_class):
    X, y = friedman(60)
    model = estimator_class(0.01, random_state=0).fit(X, y > y.mean())
    predictions = model.predict(X)

    pickled = pickle.dumps(model)
    assert b"elmlab.auto" not in pickled
    assert_array_equal(pickle.loads(pickled).predict(X), predictions)


def test_a_model_of_the_first_release_keeps_its_attributes_when_it_is_stored_again(tmp_path):
    model = pickle.loads((FIXTURES / "pickles" / "AutoELMRegressor.pickle").read_bytes())
    X = friedman(20, n_inputs=model.n_features_in_)[0]
    pickled = pickle.dumps(model)
    assert b"elmlab.migrations" not in pickled

    elmlab.save(model, tmp_path / "again.elm")
    for again in (pickle.loads(pickled), elmlab.load(tmp_path / "again.elm")):
        assert len(again.members_) == len(model.weights_)
        assert again.cross_fitted_ == model.cross_fitted_
        assert_array_equal(again.errors_, model.errors_)
        assert_array_equal(again.predict(X, return_std=True), model.predict(X, return_std=True))
        assert_array_equal(again.predict_interval(X), model.predict_interval(X))
