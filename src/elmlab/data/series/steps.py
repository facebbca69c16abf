"""Find the step by which a series' time advances, and count its times in such steps."""

from dataclasses import dataclass, replace

import numpy as np

from elmlab.common.errors import InputError
from elmlab.common.records import stored
from elmlab.tables.clocks import clock_days, in_zone
from elmlab.tables.table import MILLISECONDS_A_DAY, Column, spelled_value

ELAPSED, CLOCK, WORKING_DAYS, MONTHS = "elapsed", "clock", "working days", "months"
_TOLERANCE = 0.1  # of a step. A logger's clock may be that late.
_DAYS_A_MONTH = 365.25 / 12
_SHORTEST_MONTH = 25  # days between two dates that each stand for a month, such as its first working day
_WEEKEND_SHIFT = 4  # days by which weekends and holidays may move such a date
_DAYS_TO_SEE_A_WEEKEND = 21
_ROUND_STEP = 0.03  # A step this near to whole days, hours, minutes or seconds is that, but for a clock's errors.
_UNITS = {"day": 1, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86_400}
_WEEKDAY_OF_1970 = 3  # It began on a Thursday, and Monday is 0.


def as_clock(times: Column) -> np.ndarray:
    """Return dates as their own clock shows them, to the millisecond."""
    return (clock_days(times) * MILLISECONDS_A_DAY).round().astype("datetime64[ms]")


def weekdays(times: Column) -> np.ndarray:
    return (as_clock(times).astype("datetime64[D]").astype(int) + _WEEKDAY_OF_1970) % 7


def spelled_time(times: Column, row: int) -> str:
    if times.kind != "date":
        return spelled_value(times.kind, times.values[row])
    return str(as_clock(times)[row]).replace("T", " ").removesuffix(".000").removesuffix(" 00:00:00")


def _dated(days: np.ndarray) -> np.ndarray:
    """Return each date's day of the month, with 31 for the last of any month."""
    months = days.astype("datetime64[M]")
    return np.where((days + 1).astype(months.dtype) > months, 31, (days - months).astype(int) + 1)


@stored
@dataclass(frozen=True)
class Step:
    """A step is `size` of a unit: of elapsed time or plain numbers, of a zone's clock, of working days or of months."""

    unit: str
    size: float = 1.0
    weekmask: str = "1111111"  # the working days, from Monday
    day_of_month: int = 1  # on which months are dated; 31 is each month's last

    def in_words(self, kind: str) -> str:
        """Return the step as text, such as "30 minutes", for times of that kind."""
        if kind == "number":
            return f"{self.size:g}"
        size, unit = self.size, self.unit.removesuffix("s")
        if self.unit in (ELAPSED, CLOCK):
            unit = next((name for name, days in _UNITS.items() if size > (1 - _TOLERANCE) * days), "second")
            size = float(f"{size / _UNITS[unit]:.3g}")
        return f"{size:g} {unit}{'' if size == 1 else 's'}"

    @property
    def length(self) -> float:
        """Return about how long a step is, in the unit of the times' values."""
        return self.size * (_DAYS_A_MONTH if self.unit == MONTHS else 1)

    def check_fits(self, times: Column, series: np.ndarray) -> None:
        """Refuse a history that advances by another step. A few long gaps may only be missing times."""
        gaps = _gaps(times.values, series) / self.length
        if gaps.size and (np.median(gaps) < 1 / 2 or (gaps.min() > 3 / 2 and len(gaps) > 2)):
            own, ours = (step.in_words(times.kind) for step in (find_step(times, series), self))
            raise InputError(f"its times advance by {own}, but the model's by {ours}.")

    def positions(self, times: Column) -> np.ndarray:
        if self.unit in (ELAPSED, CLOCK):
            return clock_days(times) if self.unit == CLOCK else times.values
        days = as_clock(times).astype("datetime64[D]")
        if self.unit == MONTHS:
            return days.astype("datetime64[M]").astype(float)
        if (is_off := ~np.is_busday(days, self.weekmask)).any():
            raise InputError(f"the series steps by working days, and {days[is_off.argmax()]} is none.")
        return np.busday_count(days.min(), days, self.weekmask).astype(float)

    def counted(self, times: Column) -> np.ndarray:
        """Return each time as a number of steps after the earliest. Each gap is rounded, so errors do not add up."""
        distinct, firsts, of_row = np.unique(self.positions(times), return_index=True, return_inverse=True)
        gaps = np.diff(distinct) / self.size
        if (is_off := np.abs(gaps - gaps.round()) > _TOLERANCE).any():
            earlier, later = (spelled_time(times, row) for row in firsts[is_off.argmax() :][:2])
            raise InputError(
                f"the times in {times.name!r} are not regular: from {earlier} to {later} is {gaps[is_off][0]:.3g} of "
                "its usual steps. Lags need regular steps, so resample the series."
            )
        return np.r_[0, gaps.round().astype(np.int64).cumsum()][of_row]

    def after(self, times: Column, n_steps: int) -> Column:
        """Return the times that lie so many steps later."""
        distance = n_steps * self.size
        if self.unit == ELAPSED:
            return replace(times, values=times.values + distance)
        days = as_clock(times).astype("datetime64[D]")
        if self.unit == WORKING_DAYS:
            distance = (np.busday_offset(days, round(distance), weekmask=self.weekmask) - days).astype(float)
        elif self.unit == MONTHS:
            months = days.astype("datetime64[M]") + round(distance)
            own = _dated(days)  # A series may be dated otherwise than most of those that were fitted.
            day = np.where(np.abs(own - self.day_of_month) > _WEEKEND_SHIFT, own, self.day_of_month)
            later = np.minimum(months.astype(days.dtype) + day, (months + 1).astype(days.dtype)) - 1
            distance = (later - days).astype(float)
        return in_zone(replace(times, values=clock_days(times) + distance, zone=""), times.zone)


def _gaps(positions: np.ndarray, series: np.ndarray) -> np.ndarray:
    order = np.lexsort([positions, series])
    gaps = np.diff(positions[order])[np.diff(series[order]) == 0]
    return gaps[gaps > 0]


def _usual(gaps: np.ndarray) -> float:
    """Return the typical gap among the short ones. The longer ones have missing times in them."""
    return float(np.median(gaps[gaps <= 1.5 * np.quantile(gaps, 0.1)]))


def _monthly_step(times: Column, series: np.ndarray, gaps: np.ndarray) -> Step | None:
    days = as_clock(times).astype("datetime64[D]")
    dated = _dated(days)
    in_months = _gaps(Step(MONTHS).positions(times), series)
    is_by_days = np.ptp(dated) > 0 and not (gaps.round() % gaps.min().round()).any()  # such as every four weeks
    if is_by_days or len(in_months) < len(gaps):
        return None
    return Step(MONTHS, round(_usual(in_months)), day_of_month=int(np.bincount(dated).argmax()))


def find_step(times: Column, series: np.ndarray) -> Step:
    """Return the step of the times, given the series that each belongs to."""
    if not (gaps := _gaps(times.values, series)).size:
        raise InputError(f"no series has two different times in {times.name!r}, so it has no lags.")
    if times.kind == "time" and gaps.max() > 1 / 2:
        raise InputError(f"the times of day in {times.name!r} seem to cross midnight; write them with their dates.")
    usual = _usual(gaps)
    round_sizes = [] if times.kind == "number" else [round(usual / days) * days for days in _UNITS.values()]
    step = Step(ELAPSED, next((size for size in round_sizes if abs(size - usual) < _ROUND_STEP * usual), usual))
    if times.kind != "date":
        return step
    if gaps.min() >= _SHORTEST_MONTH and (monthly := _monthly_step(times, series, gaps)):
        return monthly
    is_worked = np.isin(range(7), weekdays(times))
    if abs(step.size - 1) < _TOLERANCE and np.ptp(times.values) >= _DAYS_TO_SEE_A_WEEKEND and not is_worked.all():
        return Step(WORKING_DAYS, weekmask="".join(map(str, is_worked.astype(int))))
    # Across a change to summer time, hours pass evenly, but days and shifts follow the clock.
    on_clock = _gaps(clock_days(times), series)
    n_uneven = [
        np.count_nonzero(np.abs(own / step.size - (own / step.size).round()) > 1e-3) for own in (on_clock, gaps)
    ]
    return replace(step, unit=CLOCK) if n_uneven[0] < n_uneven[1] else step
