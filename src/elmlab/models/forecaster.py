"""A forecaster joins a model for each horizon with the way to lag a history. Pickles name this module."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from elmlab.common.in_python import errors_in_python, warn_in_python
from elmlab.data.dataset import LAST_VALUE
from elmlab.data.series.history import History, series_numbers
from elmlab.data.series.lagging import Lagging
from elmlab.data.series.reading import with_times
from elmlab.models.inputs import Inputs
from elmlab.models.table_model import TableModel
from elmlab.tables.new_row_warnings import new_row_warnings
from elmlab.tables.table import Column, Table


@dataclass(frozen=True)
class Forecaster:
    """`elmlab.load` returns this for a model that was fitted with lags."""

    lagging: Lagging
    inputs: Inputs  # the columns of a history
    models: dict[int, TableModel]  # by horizon. Each predicts the change from the last value.

    def has(self, method: str) -> bool:
        return all(model.has(method) for model in self.models.values())

    def _at(self, history: History, horizon: int, coverage: float | None, warnings: list[str]) -> Table:
        model, (inputs, last_rows, times) = self.models[horizon], history.next_rows(horizon)
        if horizon == min(self.models):  # The other horizons have much the same inputs.
            warnings += [*inputs.warnings, *new_row_warnings(inputs, model.inputs.encodings)]
        changes = {"prediction": model.predict(inputs)}
        if coverage:
            changes["lower"], changes["upper"] = model.predict_interval(inputs, coverage).T
        series = history.table.take(last_rows).select(self.lagging.series).columns
        numbers = {"horizon": np.full(len(inputs), float(horizon))}
        numbers |= {name: inputs[LAST_VALUE].values + change for name, change in changes.items()}
        if taken := numbers.keys() & {times.name, *self.lagging.series}:
            raise ValueError(f"The column {min(taken)!r} has the name of one of the output's; rename it and fit again.")
        return Table([*series, times, *(Column(name, "number", own) for name, own in numbers.items())], last_rows)

    def forecast(self, table: Table, coverage: float | None = None) -> Table:
        """Return a row for each series and horizon: its names, the time, the horizon, the prediction and any bounds."""
        lagging = self.lagging
        table = with_times(table, lagging.time, lagging.spelling)
        lagging.step.check_fits(table[lagging.time], series_numbers(table, lagging.series))
        history, warnings = History(table, lagging), [*table.warnings]
        whole, *later = (self._at(history, horizon, coverage, warnings) for horizon in self.models)
        for part in later:
            whole = whole.followed_by(part)
        return replace(whole.take(whole.row_numbers.argsort(kind="stable")), warnings=warnings)

    def predict(self, history: Any, coverage: float | None = None) -> pd.DataFrame:
        """Return the next values after a DataFrame's last targets. With `coverage`, they get intervals from AutoELM."""
        if coverage and not self.has("predict_interval"):
            raise ValueError("The model gives no intervals; fit it with auto_elm.")
        schema = self.inputs.schema
        with errors_in_python():
            forecasts = self.forecast(schema.table_of_frame(schema.as_frame(history)), coverage)
        warn_in_python(forecasts.warnings)
        return forecasts.to_frame().astype({"horizon": int})
