"""Decide how a table of series is lagged, once for all horizons and for later forecasts."""

from dataclasses import dataclass

from elmlab.common.records import stored
from elmlab.data.series.steps import Step


@stored
@dataclass(frozen=True)
class Lagging:
    """A lagging names the columns of a table of series, and says which of their values a forecast gets."""

    target: str
    time: str
    spelling: str  # of the times, if they are written as periods
    series: list[str]  # the columns that tell the series apart
    past: list[str]  # the other columns, as far as they are known when the forecast is made
    known: list[str]  # those among them that are known for the time that is forecast
    lags: int
    season: int | None  # in steps
    step: Step
    cycles: list[str]  # of the calendar, in which the time that is forecast is placed

    @property
    def columns(self) -> list[str]:
        return [self.time, *self.series, self.target, *self.past]
