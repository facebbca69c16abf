"""A category keeps its information from `fit` to `predict`, however it is spelled."""

import io
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

FIXTURES = Path(__file__).parents[1] / "fixtures"


def predictions(output):
    return pd.read_csv(io.StringIO(output.out))["prediction"].to_numpy()


@pytest.mark.parametrize(
    ("training", "options", "new", "expected"),
    [
        ("category-taken-as-missing/data.csv", "", "x,treatment\n5,None\n5,Drug\n5,\n", [15, 35, 15]),
        ("category-taken-as-missing/tick.csv", "", "x,c\n0,\n0,x\n0,NA\n", [0, 100, 0]),
        ("category-taken-as-missing/none_num.csv", "", "x,c\n0,None\n0,1\n", [0, 100]),
        ("category-taken-as-missing/none_num.csv", "--not-missing None", "x,c\n0,None\n0,1\n", [0, 100]),
        ("category-respelled/data.csv", "--categorical zip", "x,zip\n5,1234\n5,2345.0\n5,13456\n", [15, 35, 55]),
    ],
)
def test_categories_survive(elmlab, training, options, new, expected):
    shutil.copy(FIXTURES / "faults" / training, "train.csv")
    Path("new.csv").write_text(new)
    elmlab(f"fit train.csv --target y {options} --no-estimate --model m")
    output = elmlab("predict m new.csv")
    assert_allclose(predictions(output), expected, atol=1.5)
    assert not output.err


@pytest.mark.parametrize(
    ("levels", "respelled"), [([True, False], [1, 0]), ([1, 0], [True, False]), ([1, None], [1, "NA"])]
)
def test_flags_survive(elmlab, levels, respelled):
    pd.DataFrame({"x": np.arange(40) % 7, "c": levels * 20, "y": [100, 0] * 20}).to_csv("train.csv", index=False)
    pd.DataFrame({"x": 3, "c": respelled}).to_csv("new.csv", index=False)
    elmlab("fit train.csv --target y --no-estimate --model m")
    assert_allclose(predictions(elmlab("predict m new.csv")), [100, 0], atol=1)


def test_a_released_model_still_takes_a_mark_for_missing(elmlab):
    shutil.copy(FIXTURES / "models" / "elm.elm", "m")
    expected = pd.read_csv(FIXTURES / "models" / "expected.csv")
    expected.fillna({"town": "None"}).to_csv("new.csv", index=False)
    output = elmlab("predict m new.csv")
    assert_allclose(predictions(output), expected["elm"], rtol=1e-5)
    assert not output.err


def test_predict_holds_only_a_block_of_many_categories_and_warns_of_an_empty_input(elmlab):
    codes = np.arange(30_000) % 1200
    frame = pd.DataFrame({"c": [f"k{code}" for code in codes], "x": codes % 7, "y": codes % 5})
    frame[:2400].to_csv("train.csv", index=False)
    frame.assign(x=None).to_csv("new.csv", index=False)
    elmlab("fit train.csv --target y --method elm --model m")
    tracemalloc.start()
    output = elmlab("predict m new.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30_000 * 1200 * 8 / 2 and "'x' is empty in every row" in output.err
    assert_allclose(predictions(output)[-1200:], predictions(output)[:1200])


def test_one_column_of_phrases_is_not_parted_at_its_spaces(elmlab):
    Path("train.csv").write_text("site,y\n" + "Site 1,10\nSite 2,20\n" * 10)
    Path("new.csv").write_text("site\nSite 2\nSite 1\nSite 2\n")
    elmlab("fit train.csv --target y --no-estimate --model m")
    assert_allclose(predictions(elmlab("predict m new.csv")), [20, 10, 20], atol=0.5)


def test_a_released_model_matches_its_marks_by_spelling(elmlab):
    shutil.copy(FIXTURES / "models" / "marks" / "elm.elm", "m")
    shutil.copy(FIXTURES / "models" / "marks" / "expected.csv", "new.csv")
    assert_allclose(predictions(elmlab("predict m new.csv")), pd.read_csv("new.csv")["expected"], rtol=1e-6)


def test_weak_evidence_in_the_training_file_does_not_rescale_new_rows(elmlab):
    Path("train.csv").write_text("pair,x,y\n" + "".join(f'"{1 + i % 2},1",{i}.125,{i}\n' for i in range(1, 30)))
    elmlab("fit train.csv --target y --no-estimate --model m")
    assert_allclose(predictions(elmlab("predict m train.csv")), range(1, 30), atol=0.5)
