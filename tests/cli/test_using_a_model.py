"""A model of `elmlab fit`, in Python and in `elmlab predict`."""

import io
import pickle
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.svm import SVR

from elmlab import load, read_table

from reference import homes, rmse

QUICK = "methods: {auto_elm: {arguments: {effort: 0.01}}}\n"
FIT = "fit homes.csv --no-estimate --model m --target"


def printed(output):
    return pd.read_csv(io.StringIO(output.out))


@pytest.mark.parametrize("method", ["auto_elm", "elm", "ridge"])
@pytest.mark.filterwarnings("error::UserWarning")
def test_python_gives_the_commands_numbers_whatever_the_order_and_the_dtypes(elmlab, method):
    Path("config.yaml").write_text(QUICK)
    frame = homes().assign(
        zip=lambda f: "0" + (f["street"] % 4).astype(str),
        new=lambda f: f["area"] > 99,
        opens=lambda f: (8 + f["street"] % 3).astype(str) + ":30",
        rooms=lambda f: (f["area"] // 40).where(f["street"] > 2, -999),
    )
    frame.to_csv("homes.csv", index=False)
    elmlab(f"{FIT} price --categorical zip --missing=-999 --method {method}")
    expected, model = printed(elmlab("predict m homes.csv"))["prediction"], load("m")
    for same in [
        frame.iloc[:, ::-1].rename(columns=str.upper),
        read_table("homes.csv", categorical="zip"),
        pd.read_csv("homes.csv"),
        pd.read_csv("homes.csv", dtype=str),
        pd.read_csv("homes.csv", dtype="category"),
        pd.read_csv("homes.csv", dtype_backend="pyarrow", engine="pyarrow"),
        frame.convert_dtypes().set_index("town"),
        frame.astype(object).assign(area=[Decimal(str(area)) for area in frame["area"]], sold=frame["sold"].dt.date),
        frame.assign(sold=frame["sold"].dt.tz_localize("UTC"), new=frame["new"].astype(int)),
        frame.drop(columns="price").to_numpy(),
        frame.to_dict("records"),
        pa.Table.from_pandas(frame),
    ]:
        assert_allclose(model.predict(same), expected, rtol=1e-12)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(frame), expected)
    assert hasattr(model, "predict_interval") == (method == "auto_elm") and not hasattr(model, "predict_proba")
    if method == "auto_elm":
        bounds = printed(elmlab("predict m homes.csv --interval 0.8"))[["lower", "upper"]]
        assert_array_equal(model.predict_interval(frame, coverage=0.8), bounds)
    refitted = clone(model).fit(pd.read_csv("homes.csv"), frame["price"])
    assert_allclose(refitted.predict(frame), expected, rtol=0.02 if method == "auto_elm" else 1e-6)


@pytest.mark.parametrize("labels", [[10, 2, 1], ["b", "c", "a"], [True, False, False]], ids=str)
@pytest.mark.parametrize("method", ["elm", "ridge"])
def test_a_classifier_has_the_files_labels(elmlab, labels, method):
    frame = homes().assign(kind=lambda f: f["town"].map(dict(zip(["Bern", "Genf", "Zug"], labels, strict=True))))
    frame.to_csv("homes.csv", index=False)
    elmlab(f"{FIT} kind --task classification --method {method}")
    table, model = printed(elmlab("predict m homes.csv")), load("m")
    assert is_classifier(model) and model.classes_.tolist() == sorted(set(labels))
    assert list(table) == ["prediction", *(f"probability_{label}" for label in model.classes_)]
    assert_array_equal(model.predict_proba(frame), table.iloc[:, 1:])
    assert model.predict(frame).tolist() == table["prediction"].tolist() == frame["kind"].tolist()
    assert model.score(frame, read_table("homes.csv")["kind"]) == 1


@pytest.mark.parametrize(
    ("method", "kept"), [("gradient_boosting", HistGradientBoostingRegressor), ("sklearn.svm.SVR", SVR)]
)
def test_scikit_learns_estimators_get_standardized_rows_as_in_a_comparison(elmlab, method, kept):
    elmlab(f"{FIT} price --method {method}")
    (new := homes(200, seed=1)).to_csv("new.csv", index=False)
    assert rmse(printed(elmlab("predict m new.csv"))["prediction"], new["price"]) < 0.25 * new["price"].std()
    assert type(load("m").estimator_) is kept and not hasattr(load("m"), "intercept_")


def test_rows_outside_the_training_range_are_named(elmlab):
    elmlab(f"{FIT} price --method elm")
    assert not elmlab("predict m homes.csv").err
    new = homes().astype({"area": "float32"})
    new.loc[4, "area"], new.loc[[4, 9], "sold"] = 1500, pd.Timestamp("2024-06-01")
    new.to_parquet("new.parquet")
    [warning] = elmlab("predict m new.parquet").err.splitlines()
    low, high = homes()["area"].min(), homes()["area"].max()
    assert "2 of 120 rows are outside" in warning and "'street'" not in warning
    assert f"'area' is 1500 in row 5 (training: {low:g} to {high:g}); 'sold' is 2024-06-01 in row 5" in warning
    with pytest.warns(UserWarning, match="'area' is 1500"):
        load("m").predict(new)


def test_a_line_of_units_keeps_its_row_and_gets_a_warning(elmlab):
    elmlab(f"{FIT} price --method elm")
    Path("new.csv").write_text("area,town,sold,street,price\n-,,,-,$\n90,Zug,2023-01-01,3,1\n")
    output = elmlab("predict m new.csv")
    assert len(printed(output)) == 2 and output.err.endswith("their prediction means little: 1\n")


TEXTS = ["007", "=1+1", "{=A1}", "12345678901234567890", "1.10", "http://a.example/b", "Zürich, CH", "4E2", ""]


@pytest.mark.parametrize("source", ["new.csv", "new.xlsx", "new.parquet"])
def test_kept_columns_and_classes_stay_as_they_were_written(elmlab, source):
    homes().assign(kind=lambda f: np.where(f["area"] > 99, "=big", "+small")).to_csv("homes.csv", index=False)
    elmlab(f"{FIT} kind --method elm --drop price")
    new = homes(len(TEXTS)).assign(**{"=id": TEXTS, "n": range(len(TEXTS))})
    if source.endswith("xlsx"):
        with pd.ExcelWriter(source, engine="openpyxl") as writer:
            new.to_excel(writer, index=False)
            for cell in writer.book.active["F"]:
                cell.data_type = "s"
    else:
        new.to_csv(source, index=False) if source.endswith("csv") else new.to_parquet(source)
    labels = load("m").predict(new).tolist()
    for out in ("out.csv", "out.xlsx", "out.parquet"):
        assert out in elmlab(f"predict m {source} --keep =ID n area sold --out {out}").out

    header, *rows = openpyxl.load_workbook("out.xlsx").active.rows
    assert not any(cell.data_type == "f" or cell.hyperlink for row in [header, *rows] for cell in row)
    workbook = pd.DataFrame([[cell.value for cell in row] for row in rows], columns=[cell.value for cell in header])
    for table in (workbook, pd.read_parquet("out.parquet")):
        assert list(table) == ["=id", "n", "area", "sold", "prediction", "probability_+small", "probability_=big"]
        assert table["=id"].fillna("").tolist() == TEXTS and table["prediction"].tolist() == labels
        assert all(table[name].tolist() == new[name].tolist() for name in ("n", "area", "sold"))
    text = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    assert text["'=id"].tolist() == [f"'{cell}" if cell.startswith("=") else cell for cell in TEXTS]
    assert text["prediction"].tolist() == [f"'{label}" for label in labels]


def test_a_kept_column_must_exist_and_be_free(elmlab):
    elmlab(f"{FIT} price --method elm")
    homes().assign(prediction=1).to_csv("new.csv", index=False)
    assert "did you mean 'town'" in elmlab("predict m new.csv --keep twon", 1).err
    assert "cannot be kept" in elmlab("predict m new.csv --keep prediction --out out.csv", 1).err
    assert not Path("out.csv").exists()


def test_kept_columns_of_parquet_keep_their_types(elmlab):
    elmlab(f"{FIT} price --method elm")
    kept = pd.DataFrame({"id": 2**60 + 1, "flag": True, "share": np.float32(0.1), "took": pd.Timedelta("1.5s")}, [0])
    kept["at"] = pd.Timestamp("2024-01-02 03:04", tz="UTC")
    homes(1).join(kept).to_parquet("new.parquet")
    command = f"predict m new.parquet --keep {' '.join(kept)}"
    elmlab(f"{command} --out out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet")[list(kept)], kept)
    assert f"{2**60 + 1},true,0.1,0:00:01.500000,2024-01-02 03:04:00" in elmlab(command).out


def test_uuids_are_kept(elmlab):
    elmlab(f"{FIT} price --method elm")
    ids = [uuid.UUID(int=7**row) for row in range(3)]
    column = pa.array([own.bytes for own in ids], pa.binary(16)).cast(pa.uuid())
    pq.write_table(pa.table(homes(3)).append_column("id", column), "new.parquet")
    assert printed(elmlab("predict m new.parquet --keep id"))["id"].tolist() == list(map(str, ids))
    elmlab("predict m new.parquet --keep id --out out.parquet")
    assert pq.read_table("out.parquet")["id"].to_pylist() == ids


def test_new_rows_may_have_the_training_unit_or_none_but_no_other(elmlab):
    homes().assign(area=lambda frame: frame["area"].map("{} m2".format)).to_csv("homes.csv", index=False)
    elmlab(f"{FIT} price --method elm --drop town sold street")
    Path("new.csv").write_text("area,id\n90 m2,1\n90,2\n")
    assert printed(elmlab("predict m new.csv"))["prediction"].nunique() == 1
    Path("new.csv").write_text("area,id\n90 m2,1\n970 sq ft,2\n")
    assert "line 3 has '970 sq ft' in column 'area'" in elmlab("predict m new.csv", 1).err
