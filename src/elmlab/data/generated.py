"""Provide the data sets that need no download."""

import numpy as np

from elmlab.tables.table import Column, Table


def generate(name: str, n_rows: int) -> Table:
    rng = np.random.default_rng(0)
    if name == "diabetes":
        from sklearn.datasets import load_diabetes

        bundled = load_diabetes(scaled=False)
        columns = dict(zip(bundled.feature_names, bundled.data.T, strict=True), progression=bundled.target)
    elif name == "friedman1":
        x = rng.uniform(size=(10, n_rows))
        y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
        columns = {f"x{i + 1}": values for i, values in enumerate(x)} | {"y": y + rng.normal(size=n_rows)}
    else:
        x = rng.uniform(-10, 10, n_rows)
        columns = {"x": x, "y": np.sinc(x / np.pi) + rng.uniform(-0.2, 0.2, n_rows)}
    return Table([Column(name, "number", values) for name, values in columns.items()], np.arange(1, n_rows + 1))
