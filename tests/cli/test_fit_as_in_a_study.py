"""`elmlab fit` makes the model that a study has measured."""

import io
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from elmlab import load

from jobs import run_study
from reference import homes

CONFIG = """
datasets: {homes: {path: homes.csv, test_path: new.csv, target: price}}
methods:
  own_scaling: {estimator: elm, arguments: {n_hidden: 9, random_state: 1}}
  no_scaling: {estimator: own_scaling, arguments: {standardize: false}}
  their_combiner:
    estimator: regularized_committee
    arguments: {n_members: 3, n_hidden: 9, random_state: 1, combiner: {estimator: sklearn.linear_model.Ridge}}
  tuned: {estimator: sklearn.neighbors.KNeighborsRegressor, tune: {n_neighbors: [2, 60]}}
  auto_elm: {arguments: {effort: 0.005, random_state: 1}}
  on_a_frame:
    estimator: sklearn.pipeline.Pipeline
    inputs: table
    arguments:
      steps:
        - [encode, {estimator: sklearn.preprocessing.OneHotEncoder, arguments: {handle_unknown: ignore}}]
        - [fit, {estimator: sklearn.linear_model.Ridge, arguments: {tol: 1.0e-12}}]
studies:
  mine: {datasets: [homes], methods: [%s], split: given, repetitions: 1, save_predictions: true}
"""


@pytest.mark.parametrize("method", ["own_scaling", "no_scaling", "their_combiner", "tuned", "auto_elm", "on_a_frame"])
def test_the_predictions_are_those_of_the_study(elmlab, method):
    train, new = (homes(n_rows, seed).drop(columns="sold") for n_rows, seed in ((120, 0), (30, 1)))
    train.loc[::5, "town"], new.loc[:2, "town"] = None, [None, "Chur", "BERN"]
    train.to_csv("homes.csv", index=False)
    new.to_csv("new.csv", index=False)
    Path("config.yaml").write_text(CONFIG % method)
    run_study(CONFIG % method)
    elmlab(f"fit homes.csv --target price --method {method} --model m.elm --no-estimate")
    predicted = pd.read_csv(io.StringIO(elmlab("predict m.elm new.csv").out))["prediction"]
    assert_allclose(predicted, pd.read_csv("results/mine/details/predictions.csv")["prediction"], rtol=1e-6)


def test_an_elm_that_scales_for_itself_keeps_the_targets_units(elmlab):
    elmlab("fit homes.csv --target price --method elm --model m.elm --no-estimate")
    assert load("m.elm").target_offset_ == pytest.approx(homes()["price"].mean())
