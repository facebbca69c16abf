"""One random table gives the same columns and the same predictions, whichever way it comes in."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

from elmlab import AutoELMClassifier, AutoELMRegressor, ELMRegressor, TableEncoder, load, read_table, save
from elmlab.cli import main

N_TRAIN = 70
N_ROWS = 90
CONFIG = "methods: {auto_elm: {arguments: {effort: 0.005}}, elm: {arguments: {n_hidden: 12}}}"
pytestmark = [pytest.mark.usefixtures("in_tmp_path"), pytest.mark.filterwarnings("ignore::UserWarning")]


def random_table(seed):
    """The table in its own dtypes, the same as people type it, and a target that depends on every column."""
    rng = np.random.default_rng(seed)

    def picked(*choices):
        return choices[rng.integers(len(choices))]

    def whole(high):
        return pd.Series(rng.integers(high, size=N_ROWS))

    hours = pd.Timestamp("2023-01-01", tz="UTC") + pd.to_timedelta(whole(8760), "h")
    zone = picked("America/Chicago", "Europe/Berlin", "Asia/Kolkata", "Australia/Adelaide", "UTC")
    day_format = picked("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y")
    unit = picked(" CC", "kg", " km/h")
    columns = {
        "size": (pd.Series(rng.normal(size=N_ROWS).round(2)), str),
        "count": (whole(9), lambda value: f"{value:.0f}"),
        "price": (whole(10**6) / 4, lambda value: f"${value:,.2f}"),
        "engine": (whole(3000), lambda value: f"{value:.0f}{unit}"),
        "town": (whole(4).map(dict(enumerate(["Bern", "Genf", "St. Gallen", "Zürich"]))), " {} ".format),
        "is new": (whole(2).astype("boolean"), str),
        "sold": (pd.Timestamp("2020-01-01") + pd.to_timedelta(whole(900), "D"), lambda day: day.strftime(day_format)),
        "when": (hours.dt.tz_convert(zone), pd.Timestamp.isoformat),
        "took": (pd.to_timedelta(whole(200_000), "s"), str),
        "note": (pd.Series([f"note {row} of many" for row in range(N_ROWS)]), str),
    }
    typed = {}
    written = {}
    y = 0
    for name in rng.permutation(list(columns))[: rng.integers(6, len(columns) + 1)].tolist():
        values, write = columns[name]
        y = y + values.rank().to_numpy(float) * (name != "note")
        typed[name] = values = values.where(rng.random(N_ROWS) >= picked(0, 0.15))
        token = "" if name in ("town", "is new", "note") else picked("", "?", "NA", "-")
        written[name] = [token if pd.isna(value) else write(value) for value in values]
    return pd.DataFrame(typed), pd.DataFrame(written), y


def in_memory(typed, written):
    """Each way in, with the rows to train on and the new ones."""
    ways = {
        "pandas": lambda rows: typed[rows],
        "nullable dtypes": lambda rows: typed[rows].convert_dtypes(),
        "Arrow dtypes": lambda rows: typed[rows].convert_dtypes(dtype_backend="pyarrow"),
        "objects": lambda rows: typed[rows].astype(object),
        "array of objects": lambda rows: typed[rows].astype(object).to_numpy(),
        "pyarrow": lambda rows: pa.Table.from_pandas(typed[rows], preserve_index=False).replace_schema_metadata(),
        "polars": lambda rows: pl.from_pandas(typed[rows]),
        "strings": lambda rows: written[rows],
        "polars strings": lambda rows: pl.from_pandas(written[rows]),
        "pandas.read_csv": lambda rows: pd.read_csv(io.StringIO(written[rows].to_csv(index=False))),
    }
    return {name: (way(slice(N_TRAIN)), way(slice(N_TRAIN, None))) for name, way in ways.items()}


def in_files(typed, written, y):
    for part, rows in (("train", slice(N_TRAIN)), ("new", slice(N_TRAIN, None))):
        written.assign(y=y)[rows].to_csv(f"{part}.csv", index=False)
        written.assign(y=y)[rows].to_excel(f"{part}.xlsx", index=False)
        typed.assign(y=y)[rows].to_parquet(f"{part}.parquet")
    return [(f"train.{suffix}", f"new.{suffix}") for suffix in ("csv", "xlsx", "parquet")]


def by_the_command(path):
    assert main(["predict", "m.elm", path, "--out", "out.parquet"]) == 0
    return pd.read_parquet("out.parquet")["prediction"]


ESTIMATORS = {
    "auto_elm": lambda: AutoELMRegressor(0.005, random_state=0),
    "elm": lambda: make_pipeline(TableEncoder(), ELMRegressor(12, random_state=0)),
}


@pytest.mark.parametrize("method", ESTIMATORS)
@pytest.mark.parametrize("seed", range(8))
def test_every_way_in_gives_the_same_predictions(seed, method):
    Path("config.yaml").write_text(CONFIG)
    typed, written, y = random_table(seed)
    files = in_files(typed, written, y)
    ways = in_memory(typed, written)
    ways |= {train: tuple(read_table(path, drop="y") for path in (train, new)) for train, new in files}
    model = ESTIMATORS[method]().fit(typed[:N_TRAIN], y[:N_TRAIN])
    expected = model.predict(typed[N_TRAIN:])
    assert np.corrcoef(expected, y[N_TRAIN:])[0, 1] > 0.2

    def check(predictions, way):
        assert_allclose(predictions, expected, rtol=1e-9, err_msg=way)

    save(model, "m.elm")
    loaded = load("m.elm")
    for way, (train, new) in ways.items():
        check(ESTIMATORS[method]().fit(train, y[:N_TRAIN]).predict(new), way)
        check(model.predict(new), f"{way}, to a model of a DataFrame")
        check(loaded.predict(new), f"{way}, to a loaded model")
    for _, new in files:
        check(by_the_command(new), f"{new}, to a saved model")
    for train, new in files:
        assert main(["fit", train, "--target", "y", "--method", method, "--model", "m.elm", "--no-estimate"]) == 0
        check(by_the_command(new), train)
        check(load("m.elm").predict(written[N_TRAIN:]), f"strings, to a model of {train}")


def test_the_classifier_takes_the_same_ways():
    typed, written, y = random_table(0)
    labels = np.where(y > np.median(y), "high", "low")[:N_TRAIN]
    expected, *others = (
        AutoELMClassifier(0.005, random_state=0).fit(train, labels).predict_proba(new)
        for train, new in in_memory(typed, written).values()
    )
    for probabilities in others:
        assert_array_equal(probabilities, expected)
