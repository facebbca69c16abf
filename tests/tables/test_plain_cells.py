"""A few rows of a DataFrame are typed by a shortcut, which must agree with the general rules."""

import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from elmlab.common.errors import InputError
from elmlab.tables.column_schema import ColumnSchema
from elmlab.tables.plain_cells import plain_columns
from elmlab.tables.schema import Schema

TIMES = pd.to_datetime(["2024-03-31 02:30:00.125", "1969-12-31 23:59:59.000", None])
COLUMNS = [
    pd.Series([1, -2, 0]),
    pd.Series([7, 2**53 + 1, 10**17]),
    pd.Series([0.1, np.nan, -0.0]),
    pd.Series([0.1, 7, np.inf], dtype="float32"),
    pd.Series([1, None, 3], dtype="Int64"),
    pd.Series([1.5, None, 3], dtype="float64[pyarrow]"),
    pd.Series([1, 2.5, None], dtype=object),
    pd.Series([True, False, True]),
    pd.Series([True, None, 1], dtype=object),
    pd.Series([" b ", "a\N{NO-BREAK SPACE}z", "NA", "", None, "e\N{COMBINING ACUTE ACCENT}"]),
    pd.Series(["1,200", "7", "12 kg", "?"], dtype=object),
    pd.Series(["x", "a", None], dtype="category"),
    pd.Series([3, 1, 2], dtype="category"),
    pd.Series(["2024-02-29", "2024-01-02 03:04", "2023-02-29", "2024-13-01", None]),
    pd.Series(["01/02/2024", "31/01/2024", "2024-01-02T03:04:05+01:00"]),
    pd.Series([datetime.date(2024, 1, 2), None]),
    pd.Series(TIMES),
    pd.Series(TIMES.as_unit("ns")),
    pd.Series(TIMES.tz_localize("UTC")),
    pd.Series(TIMES.tz_localize("UTC").tz_convert("Europe/Berlin")),
    pd.Series(pd.to_timedelta([1, 2, None], unit="h")),
]
KINDS = [("number", None), ("text", None), ("date", ""), ("date", None), ("date", "Europe/Berlin"), ("time", None)]


def outcome(read, frame):
    try:
        table = read(frame)
    except InputError as error:
        return str(error), []
    described = [(c.name, c.kind, c.categories, np.isnan(c.values).all() or c.zone) for c in table.columns]
    return (described, sorted(map(str, table.warnings))), [column.values for column in table.columns]


@pytest.mark.parametrize("seed", range(10))
def test_the_shortcut_agrees_with_the_general_rules(seed):
    rng = np.random.default_rng(seed)
    n_plain = 0
    for _ in range(100):
        n_rows = rng.choice([1, 1, 2, 5])
        chosen = rng.integers(len(COLUMNS), size=rng.integers(1, 4))
        columns = [COLUMNS[c].iloc[rng.integers(len(COLUMNS[c]), size=n_rows)].reset_index(drop=True) for c in chosen]
        frame = pd.DataFrame({f"c{place}": column for place, column in enumerate(columns)})
        kinds = [KINDS[k] for k in rng.choice(len(KINDS), frame.shape[1], p=[0.3, 0.4, 0.1, 0.05, 0.1, 0.05])]
        schemas = [ColumnSchema(n, k, zone=zone, skips_words=True) for n, (k, zone) in zip(frame, kinds, strict=True)]
        schema = Schema(schemas[::-1], list(frame))
        found = outcome(schema.table_of, frame)
        expected = outcome(schema._table_by_inference, frame)
        assert found[0] == expected[0], (frame, kinds)
        assert_array_equal(found[1], expected[1])
        n_plain += any(plain_columns(frame, schemas).values())
    assert n_plain > 30


@pytest.mark.parametrize("labels", [["a", "a"], [" a", "a"], ["A", "b"], [0, 1]])
def test_labels_that_need_matching_are_left_to_the_general_rules(labels):
    assert not plain_columns(pd.DataFrame([[1, 2]], columns=labels), [ColumnSchema("a", "number")])
