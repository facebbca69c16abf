from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from elmlab.common.errors import InputError
from elmlab.data.download import obtain
from elmlab.data.sources import catalogue, raw_path
from elmlab.data.standardize import standardize
from elmlab.data.table import Dataset

REAL = [name for name, source in catalogue().items() if source.url]


def test_every_source_has_its_credit():
    assert len(REAL) == 16
    assert all(source.attribution.credit and source.attribution.licence for source in catalogue().values())


@pytest.mark.parametrize("name", REAL)
def test_real_data_parse_to_the_reference_values(name, mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = catalogue()[name]
    obtain(source, Path(raw_path(source)), str(mirror))
    standardize(source).save("table.npz")
    table = Dataset.load("table.npz").table
    assert (len(table), len(table.names) - 1) == (source.rows, source.inputs)
    if not (reference := mirror.parent / f"{name}.csv.gz").exists():
        pytest.skip("no reference tables beside the mirror")
    expected = pd.read_csv(reference, dtype=str)
    assert table.names == list(expected.columns)
    for column in table.columns:
        values = np.array(column.categories)[column.values.astype(int)] if column.kind == "text" else column.values
        assert_array_equal(values, expected[column.name].map(str if column.kind == "text" else float))


def test_a_damaged_download_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path(raw_path(catalogue()["pyrim"]))
    path.parent.mkdir(parents=True)
    path.write_text("@relation cut")
    with pytest.raises(InputError, match=f"{path} is damaged"):
        standardize(catalogue()["pyrim"])
