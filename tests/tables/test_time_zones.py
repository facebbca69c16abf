"""A model keeps the training rows' clock."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from elmlab import AutoELMRegressor, TableEncoder, load, read_table, save
from elmlab.cli import main

from jobs import run_study

HOURS = pd.Timestamp("2023-01-01", tz="UTC") + pd.to_timedelta(np.random.default_rng(0).integers(8760, size=300), "h")
LOCAL = HOURS.tz_convert("America/Chicago")
CALLS = 10.0 * ((LOCAL.hour >= 9) & (LOCAL.hour < 17))
pytestmark = [pytest.mark.usefixtures("in_tmp_path"), pytest.mark.filterwarnings("ignore:.*outside the training")]


def table(times):
    return pd.DataFrame({"when": times})


def fitted(times):
    return AutoELMRegressor(0.05, random_state=0).fit(table(times), CALLS)


@pytest.fixture(scope="module")
def local_model():
    return fitted(LOCAL)


def test_the_time_of_day_is_that_of_the_zone(local_model):
    assert_array_equal(local_model.predict(table(LOCAL)), fitted(LOCAL.tz_localize(None)).predict(table(LOCAL)))
    assert np.abs(local_model.predict(table(LOCAL)) - CALLS).max() < 2


@pytest.mark.parametrize("zone", ["America/Chicago", "UTC", "Asia/Tokyo", "Europe/Berlin"])
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_times_of_another_zone_are_converted(local_model, zone, suffix):
    expected = local_model.predict(table(LOCAL))
    new = table(LOCAL.tz_convert(zone))
    assert_array_equal(local_model.predict(new), expected)
    save(local_model, "m.elm")
    assert_array_equal(load("m.elm").predict(new), expected)
    getattr(new, f"to_{suffix}")(f"new.{suffix}", index=False)
    assert main(["predict", "m.elm", f"new.{suffix}", "--out", "out.parquet"]) == 0
    assert_array_equal(pd.read_parquet("out.parquet")["prediction"], expected)


def test_times_without_a_zone_are_on_the_training_clock(local_model):
    with pytest.warns(UserWarning, match="no time zone, and is read on the training rows' clock, America/Chicago"):
        assert_array_equal(local_model.predict(table(LOCAL.tz_localize(None))), local_model.predict(table(LOCAL)))


def test_a_time_that_the_clock_repeats_or_skips():
    encoder = TableEncoder().fit(table(LOCAL))
    with pytest.warns(UserWarning, match="no time zone"):
        days = encoder.transform(table(["2023-11-05 01:30", "2023-03-12 02:30"]))
    in_utc = pd.to_datetime(["2023-11-05 06:30", "2023-03-12 08:00"])
    assert_allclose(days[:, 0], (in_utc - pd.Timestamp(0)) / pd.Timedelta(days=1), rtol=1e-13)


@pytest.mark.parametrize(
    ("cells", "zone"),
    [
        (["2023-01-10 09:00-06:00", "2023-07-10 09:00-05:00"], "America/Chicago"),
        (["2023-01-10T09:00:00+0100", "2023-07-10T09:00:00+0200"], "Europe/Berlin"),
        (["2023-01-10 09:00+05:30", "2023-07-10 09:00"], "UTC+05:30"),
        (["2023-01-10T09:00:00Z", "2023-07-10 09:00 UTC"], "UTC"),
        (["2023-01-10 09:00", "2023-07-10 09:00"], "None"),
        (["2023-01-10 09:00-03:30", "9999-12-31 09:00-03:30"], "UTC-03:30"),
    ],
)
def test_offsets_in_text_give_the_zone_and_keep_the_clock(cells, zone):
    table(cells).assign(x=1.5).to_csv("t.csv", index=False)
    when = read_table("t.csv")["when"]
    assert (str(when.dt.tz), when.dt.hour.tolist()) == (zone, [9, 9])


def test_offsets_of_no_single_zone_are_read_in_utc():
    table(["2023-01-10 09:00-06:00", "2023-01-10 09:00+09:00"]).assign(x=1.5).to_csv("t.csv", index=False)
    with pytest.warns(UserWarning, match="several zones"):
        assert read_table("t.csv")["when"].dt.hour.tolist() == [15, 0]


def test_a_study_and_its_test_file_keep_the_clock():
    table(LOCAL).assign(calls=CALLS)[:240].to_parquet("train.parquet")
    table(HOURS).assign(calls=CALLS)[240:].to_parquet("test.parquet")
    runs = run_study(
        """
        datasets: {calls: {path: train.parquet, test_path: test.parquet, target: calls}}
        methods: {auto_elm: {arguments: {effort: 0.05}}}
        studies: {mine: {datasets: [calls], methods: [auto_elm], split: given, repetitions: 1}}
        """
    )
    assert runs["rmse_test"].item() < 1


def test_an_older_model_from_python_gives_the_command_its_own_clock():
    released = Path(__file__).parents[1] / "fixtures" / "871dc0c"
    path = released / "models" / "AutoELMRegressor.elm"
    new = pd.read_parquet(released / "new.parquet")
    new = new.assign(month="2022Q1", padded="c", fee="?", zip="20095")
    new.to_parquet("new.parquet")
    with warnings.catch_warnings(record=True, action="always") as caught:
        expected = load(path).predict(new)
    assert any("too old to know" in str(warning.message) for warning in caught)
    assert main(["predict", str(path), "new.parquet", "--out", "out.parquet"]) == 0
    assert_allclose(pd.read_parquet("out.parquet")["prediction"], expected)


def test_a_model_without_a_zone_reads_each_time_on_its_own_clock():
    model = fitted(LOCAL.tz_localize(None))
    cells = ["2023-05-02 10:00+01:00", "2023-05-02 10:00+09:00"]
    assert_array_equal(model.predict(table(cells)), model.predict(table(["2023-05-02 10:00"] * 2)))
    with pytest.warns(UserWarning, match="had no time zone, so it is read on its own clock, UTC"):
        model.predict(table(HOURS))


def test_summer_time_after_a_winter_of_one_offset_gets_a_warning():
    encoder = TableEncoder().fit(table(["2023-01-10 09:00+01:00", "2023-02-10 09:00+01:00"]))
    with pytest.warns(UserWarning, match="moves it by an hour. If that is summer time"):
        encoder.transform(table(["2023-07-10 09:00+02:00"]))
