from pathlib import Path

import pytest

from elmlab.analysis.reference import verify, write_reference
from elmlab.common.csv_files import read_csv, write_csv
from elmlab.common.errors import InputError
from elmlab.common.files import PROJECT

from jobs import run_study

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_the_quickstart_agrees_with_the_reference(capsys):
    run_study({"repetitions": 2}, "quickstart")
    verify([Path("results/quickstart")], PROJECT / "data" / "reference")
    assert "0 differences in 27 of the reference's 27 cells" in capsys.readouterr().out


def test_each_cell_that_differs_is_named(capsys):
    run_study({"studies": {"mine": {"datasets": ["diabetes", "friedman1"], "methods": ["ridge"], "repetitions": 3}}})
    study = Path("results/mine")
    path = Path("reference/mine.csv")
    with pytest.raises(InputError, match="Nothing has a reference"):
        verify([study], path.parent)

    write_reference(study, path.parent)
    reference = read_csv(path)
    reference["rmse_train"] *= 1.0005
    reference.loc[reference["dataset"] == "diabetes", "rmse_test"] *= 1.002
    reference.loc[4, "rmse_train"] = None
    write_csv(path, reference)
    with pytest.raises(InputError, match="2 values differ"):
        verify([study], path.parent)
    output = capsys.readouterr().out
    assert "diabetes resampled ridge rmse_test" in output
    assert "friedman1 resampled ridge rmse_train" in output
