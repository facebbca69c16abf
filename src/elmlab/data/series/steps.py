"""Find the step by which a series' time advances, and count its times in such steps."""

from dataclasses import dataclass, replace

import numpy as np

from elmlab.common.errors import InputError
from elmlab.common.records import stored
from elmlab.tables.clocks import clock_days, in_zone
from elmlab.tables.table import MILLISECONDS_A_DAY, Column, format_value

# The units of a step, by the names that models store
ELAPSED = "elapsed"  # time as it passes, or plain numbers
CLOCK = "clock"  # time on a zone's clock, where a day may have 23 or 25 hours
WORKING_DAYS = "working days"
MONTHS = "months"

_TOLERANCE = 0.1  # of a step. A logger's clock may be that late.
_DAYS_A_MONTH = 365.25 / 12
_SHORTEST_MONTH = 25  # days between two dates that each stand for a month, such as its first working day
_WEEKEND_SHIFT = 4  # days by which weekends and holidays may move such a date
_DAYS_TO_SEE_A_WEEKEND = 21  # A weekday that is absent three times is no working day.
_ROUND_STEP = 0.03  # A step this near to whole days, hours, minutes or seconds is that, but for a clock's errors.
_UNITS = {"day": 1, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86_400}  # in days
_WEEKDAY_OF_1970 = 3  # It began on a Thursday, and Monday is 0.


def as_clock(times: Column) -> np.ndarray:
    """Return dates as their own clock shows them, to the millisecond."""
    return (clock_days(times) * MILLISECONDS_A_DAY).round().astype("datetime64[ms]")


def weekdays(times: Column) -> np.ndarray:
    return (as_clock(times).astype("datetime64[D]").astype(int) + _WEEKDAY_OF_1970) % 7


def format_time(times: Column, row: int) -> str:
    """Return a row's time as people write it. A date has its time of day, unless that is midnight."""
    if times.kind != "date":
        return format_value(times.kind, times.values[row])
    moment = str(as_clock(times)[row]).replace("T", " ")
    return moment.removesuffix(".000").removesuffix(" 00:00:00")


def _days_of_month(days: np.ndarray) -> np.ndarray:
    """Return each date's day of the month, with 31 for the last of any month."""
    months = days.astype("datetime64[M]")
    is_last = (days + 1).astype(months.dtype) > months
    return np.where(is_last, 31, (days - months).astype(int) + 1)


def _largest_unit_within(days: float) -> str:
    for unit, length in _UNITS.items():
        if days > (1 - _TOLERANCE) * length:
            return unit
    return "second"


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
        if self.unit in (ELAPSED, CLOCK):
            unit = _largest_unit_within(self.size)
            size = float(f"{self.size / _UNITS[unit]:.3g}")
        else:
            unit = self.unit.removesuffix("s")
            size = self.size
        return f"1 {unit}" if size == 1 else f"{size:g} {unit}s"

    @property
    def length(self) -> float:
        """Return about how long a step is, in the unit of the times' values."""
        return self.size * (_DAYS_A_MONTH if self.unit == MONTHS else 1)

    def check_fits(self, times: Column, series: np.ndarray) -> None:
        """Refuse a history that advances by another step. A few long gaps may only be missing times."""
        gaps = _gaps(times.values, series) / self.length
        if not gaps.size:
            return
        is_finer = np.median(gaps) < 1 / 2
        is_coarser = gaps.min() > 3 / 2 and len(gaps) > 2
        if is_finer or is_coarser:
            found = find_step(times, series).in_words(times.kind)
            raise InputError(f"its times advance by {found}, but the model's by {self.in_words(times.kind)}.")

    def positions(self, times: Column) -> np.ndarray:
        """Return the times in the step's unit, counted from an arbitrary start."""
        if self.unit == ELAPSED:
            return times.values
        if self.unit == CLOCK:
            return clock_days(times)

        days = as_clock(times).astype("datetime64[D]")
        if self.unit == MONTHS:
            return days.astype("datetime64[M]").astype(float)
        is_day_off = ~np.is_busday(days, self.weekmask)
        if is_day_off.any():
            raise InputError(f"the series steps by working days, and {days[is_day_off.argmax()]} is none.")
        return np.busday_count(days.min(), days, self.weekmask).astype(float)

    def counted(self, times: Column) -> np.ndarray:
        """Return each time as a number of steps after the earliest. Each gap is rounded, so errors do not add up."""
        distinct, first_rows, index_of_row = np.unique(self.positions(times), return_index=True, return_inverse=True)
        gaps = np.diff(distinct) / self.size
        is_irregular = np.abs(gaps - gaps.round()) > _TOLERANCE
        if is_irregular.any():
            index = is_irregular.argmax()
            earlier = format_time(times, first_rows[index])
            later = format_time(times, first_rows[index + 1])
            raise InputError(
                f"the times in {times.name!r} are not regular: from {earlier} to {later} is {gaps[index]:.3g} of "
                "its usual steps. Lags need regular steps, so resample the series."
            )
        n_steps = np.r_[0, gaps.round().astype(np.int64).cumsum()]
        return n_steps[index_of_row]

    def after(self, times: Column, n_steps: int) -> Column:
        """Return the times that lie so many steps later."""
        distance = n_steps * self.size
        if self.unit == ELAPSED:
            return replace(times, values=times.values + distance)

        days = as_clock(times).astype("datetime64[D]")
        if self.unit == WORKING_DAYS:
            later_days = np.busday_offset(days, round(distance), weekmask=self.weekmask)
            distance = (later_days - days).astype(float)
        elif self.unit == MONTHS:
            later_days = self._months_later(days, round(distance))
            distance = (later_days - days).astype(float)
        on_the_clock = replace(times, values=clock_days(times) + distance, zone="")
        return in_zone(on_the_clock, times.zone)

    def _months_later(self, days: np.ndarray, n_months: int) -> np.ndarray:
        # A series may be dated otherwise than most of those that were fitted.
        dated_on = _days_of_month(days)
        day_of_month = np.where(np.abs(dated_on - self.day_of_month) > _WEEKEND_SHIFT, dated_on, self.day_of_month)

        months = days.astype("datetime64[M]") + n_months
        first_days = months.astype(days.dtype)
        last_days = (months + 1).astype(days.dtype) - 1
        return np.minimum(first_days + day_of_month - 1, last_days)


def _gaps(positions: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Return the distances between successive distinct times of the same series."""
    order = np.lexsort([positions, series])
    is_same_series = np.diff(series[order]) == 0
    gaps = np.diff(positions[order])[is_same_series]
    return gaps[gaps > 0]


def _usual(gaps: np.ndarray) -> float:
    """Return the typical gap among the short ones. The longer ones have missing times in them."""
    is_short = gaps <= 1.5 * np.quantile(gaps, 0.1)
    return float(np.median(gaps[is_short]))


def _rounded_to_a_unit(days: float) -> float:
    """Return whole days, hours, minutes or seconds if that is nearly the same."""
    for length in _UNITS.values():
        rounded = round(days / length) * length
        if abs(rounded - days) < _ROUND_STEP * days:
            return rounded
    return days


def _monthly_step(times: Column, series: np.ndarray, gaps: np.ndarray) -> Step | None:
    if gaps.min() < _SHORTEST_MONTH:
        return None
    dated_on = _days_of_month(as_clock(times).astype("datetime64[D]"))
    gaps_in_months = _gaps(Step(MONTHS).positions(times), series)
    is_by_days = np.ptp(dated_on) > 0 and not (gaps.round() % gaps.min().round()).any()  # such as every four weeks
    has_two_in_a_month = len(gaps_in_months) < len(gaps)
    if is_by_days or has_two_in_a_month:
        return None
    return Step(MONTHS, round(_usual(gaps_in_months)), day_of_month=int(np.bincount(dated_on).argmax()))


def _working_day_step(times: Column, size: float) -> Step | None:
    is_worked = np.isin(range(7), weekdays(times))
    is_daily = abs(size - 1) < _TOLERANCE
    if not is_daily or np.ptp(times.values) < _DAYS_TO_SEE_A_WEEKEND or is_worked.all():
        return None
    return Step(WORKING_DAYS, weekmask="".join("1" if worked else "0" for worked in is_worked))


def _n_uneven(gaps: np.ndarray, size: float) -> int:
    """Return how many of the gaps are no whole number of steps."""
    n_steps = gaps / size
    return int(np.count_nonzero(np.abs(n_steps - n_steps.round()) > 1e-3))


def find_step(times: Column, series: np.ndarray) -> Step:
    """Return the step of the times, given the series that each belongs to."""
    gaps = _gaps(times.values, series)
    if not gaps.size:
        raise InputError(f"no series has two different times in {times.name!r}, so it has no lags.")
    if times.kind == "time" and gaps.max() > 1 / 2:
        raise InputError(f"the times of day in {times.name!r} seem to cross midnight; write them with their dates.")
    if times.kind == "number":
        return Step(ELAPSED, _usual(gaps))

    size = _rounded_to_a_unit(_usual(gaps))
    if times.kind != "date":
        return Step(ELAPSED, size)
    by_the_calendar = _monthly_step(times, series, gaps) or _working_day_step(times, size)
    if by_the_calendar:
        return by_the_calendar

    # Across a change to summer time, hours pass evenly, but days and shifts follow the clock.
    gaps_on_the_clock = _gaps(clock_days(times), series)
    follows_the_clock = _n_uneven(gaps_on_the_clock, size) < _n_uneven(gaps, size)
    return Step(CLOCK if follows_the_clock else ELAPSED, size)
