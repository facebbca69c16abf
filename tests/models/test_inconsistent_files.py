"""What is saved loads, and a file whose arrays do not fit together is refused."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, StackingClassifier
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

from elmlab import AutoELMRegressor, ELMClassifier, ELMRegressor, TableEncoder, load, save

from reference import homes

pytestmark = [pytest.mark.usefixtures("in_tmp_path"), pytest.mark.filterwarnings("ignore::UserWarning")]
FIXTURES = Path(__file__).parents[1] / "fixtures"
HOMES = homes().astype({"town": "category"})
NUMBERS, MIXED = HOMES[["area", "street"]], HOMES[["area", "town"]]
SHOPS = pd.DataFrame({"shop": [f"s{n % 400}" for n in range(1500)], "x": np.arange(1500) % 7})
TOWNS = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_exclude=np.number)))


@pytest.mark.parametrize(
    ("model", "X", "y"),
    [
        (make_pipeline(SimpleImputer(), ELMRegressor(5)), NUMBERS, HOMES["price"]),
        (make_pipeline(SelectKBest(f_regression, k=1), SplineTransformer(), Ridge()), NUMBERS, HOMES["price"]),
        (make_pipeline(TOWNS, Ridge()), MIXED, HOMES["price"]),
        (HistGradientBoostingRegressor(max_iter=3), MIXED, HOMES["price"]),
        (KNeighborsRegressor(p=3), NUMBERS, HOMES["price"]),
        (GridSearchCV(ELMClassifier(), {"n_hidden": [3]}, scoring="roc_auc"), NUMBERS, HOMES["price"] > 300_000),
        (StackingClassifier([("a", ELMClassifier(9)), ("b", SVC())], DecisionTreeClassifier()), NUMBERS, HOMES["town"]),
        (make_pipeline(TableEncoder(), KNeighborsRegressor()), SHOPS, np.arange(1500.0)),
    ],
)
def test_common_parts_of_scikit_learn_are_saved_and_loaded(model, X, y):
    save(model.fit(X, y), "m")
    assert_array_equal(load("m").predict(X), model.predict(X))


def test_what_would_not_load_is_not_saved_and_the_earlier_file_stays():
    machine, elm = (model.fit(NUMBERS.to_numpy(), HOMES["price"]) for model in (SVR(), ELMRegressor(9)))
    save(machine, "m")
    earlier = Path("m").read_bytes()
    machine.support_, elm.coef_ = np.tile(machine.support_, 100), elm.coef_[:4]
    for model in (machine, elm):
        with pytest.raises(ValueError, match="not saved"):
            save(model, "m")
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"m": earlier}


def edits(path):
    """Yield the file's entries, with one array after another halved along an axis, or its integers made huge."""
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    for name in [name for name in entries if name.endswith(".npy")]:
        array = np.load(io.BytesIO(entries[name]))
        halves = [array.take(range(n // 2), axis) for axis, n in enumerate(array.shape)]
        huge = [np.full(array.shape, 10**9).astype(array.dtype)] if array.dtype.kind == "i" else []
        for edited in [*halves, *huge] if array.size else []:
            np.save(stream := io.BytesIO(), edited)
            yield entries | {name: stream.getvalue()}


def write(entries):
    with zipfile.ZipFile("edited", "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


def test_any_changed_array_is_refused():
    save(AutoELMRegressor(0.01).fit(MIXED, HOMES["price"]), "m")
    all_edits = list(edits("m"))
    assert len(all_edits) > 50
    for entries in all_edits:
        write(entries)
        with pytest.raises(ValueError, match="damaged"):
            load("edited")


def with_header(path, edit):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(entries["header.json"])
    edit(header)
    write(entries | {"header.json": json.dumps(header)})


def test_a_changed_header_is_refused():
    save(ELMRegressor(9).fit(NUMBERS, HOMES["price"]), "m")
    with_header("m", lambda header: None)
    assert_array_equal(load("edited").predict(NUMBERS), load("m").predict(NUMBERS))
    with_header("m", lambda header: header["model"]["state"]["schema_"]["columns"].reverse())
    with pytest.raises(ValueError, match="damaged"):
        load("edited")


@pytest.mark.parametrize("release", ["871dc0c", "3a48a81"])
@pytest.mark.parametrize(
    "edit",
    [
        {"encodings": []},
        {"file_columns": [1]},
        {"target": ["a", "b"]},
        {"card": {"warnings": 1}},
        {"reading": {"missing": True}},
    ],
    ids=str,
)
def test_an_older_header_that_does_not_fit_is_refused(release, edit):
    name = "fit_ridge.elm" if "encodings" in edit else "ELMRegressor.elm"
    with_header(FIXTURES / release / "models" / name, lambda header: header.update(edit))
    with pytest.raises(ValueError, match="damaged"):
        load("edited")


def test_a_file_without_a_digest_is_refused_or_predicts_but_never_crashes():
    rows = pd.read_parquet(FIXTURES / "871dc0c" / "new.parquet")
    n_refused = 0
    for entries in edits(FIXTURES / "871dc0c" / "models" / "AutoELMRegressor.elm"):
        write(entries)
        try:
            model = load("edited")
        except ValueError as error:
            assert "damaged" in str(error)
            n_refused += 1
        else:
            assert np.isfinite(model.predict(rows)).all()
    assert n_refused > 30
