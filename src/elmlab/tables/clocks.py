"""Convert dates between time zones, and find the zone that written offsets belong to.

A column with a zone holds days in UTC, so that its values order the rows also when the clocks go back. Its weekday and
its time of day are those of the zone's clock. A column without a zone holds the clock's own reading.
"""

import datetime
import zoneinfo
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from elmlab.tables.table import MILLISECONDS_A_DAY, Column

UTC = "UTC"
_DAY = np.timedelta64(1, "D")
_KNOWN_DAYS = (-25_000, 80_000)  # from 1901 to 2189. A date beyond, such as 9999-12-31, gets the end's offset.
# Many zones keep the same clock. These are tried first, so that a column gets a name that people know.
_WELL_KNOWN = (
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "Europe/London",
    "Europe/Berlin",
    "Europe/Athens",
    "Australia/Sydney",
    "Pacific/Auckland",
)
_STEPS_A_DAY = 96  # Clocks change on a quarter of an hour.
_OFFSET_DIGITS = 8  # Offsets in days that agree in so many decimals differ by rounding only.
_SCREENED_ROWS = 50  # They rule out nearly every zone, at little cost.


def _moments(days: np.ndarray) -> pd.DatetimeIndex:
    milliseconds = (days.clip(*_KNOWN_DAYS) * MILLISECONDS_A_DAY).round()
    return pd.DatetimeIndex(milliseconds.astype("datetime64[ms]"))


def _offsets(utc_days: np.ndarray, zone: str) -> np.ndarray:
    """Return how far the zone's clock is ahead of UTC at each moment, in days."""
    if zone == UTC:
        return 0 * utc_days  # NaN stays NaN.
    moments = _moments(utc_days)
    readings = moments.tz_localize(UTC).tz_convert(zone).tz_localize(None)
    return (readings.to_numpy() - moments.to_numpy()) / _DAY


def _to_utc(clock_days: np.ndarray, zone: str) -> np.ndarray:
    """Convert the readings of a zone's clock to UTC.

    A time that the clock shows twice is the first of the two, and one that it skips moves to the end of the skip.
    """
    readings = _moments(clock_days)
    moments = readings.tz_localize(zone, ambiguous=np.ones(len(readings), bool), nonexistent="shift_forward")
    return clock_days + ((moments.tz_convert(None) - readings) / _DAY).to_numpy()


def changes_of_offset(zone: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the clock's readings from which its offset from UTC changes, and by how much, both in days.

    The first change is from no offset, at minus infinity.
    """
    days = np.arange(*_KNOWN_DAYS, dtype=float)
    daily_offsets = days - _to_utc(days, zone)
    days_with_a_change = days[:-1][np.diff(daily_offsets).round(_OFFSET_DIGITS) != 0]

    # Only those days are searched for the time of the change.
    quarter_hours = days_with_a_change[:, None] + np.linspace(0, 1, _STEPS_A_DAY + 1)
    readings = np.unique([days[0], *quarter_hours.ravel()])
    steps = np.diff(readings - _to_utc(readings, zone), prepend=0)
    is_change = steps.round(_OFFSET_DIGITS) != 0

    starts = np.r_[-np.inf, readings[1:] - 0.5 / MILLISECONDS_A_DAY]  # Dates are rounded to milliseconds.
    return starts[is_change], steps[is_change]


def is_fixed(zone: str) -> bool:
    """Return whether the zone is a mere offset, which knows no summer time."""
    return zone.startswith((UTC, "+", "-"))


def clock_days(column: Column) -> np.ndarray:
    """Return the dates as the column's own clock shows them."""
    if not column.zone:
        return column.values
    return column.values + _offsets(column.values, column.zone)


def in_zone(column: Column, zone: str) -> Column:
    """Return the dates on the clock of `zone`. If either side has no zone, the clock's reading stays as it is."""
    if bool(column.zone) == bool(zone):
        return replace(column, zone=zone)
    values = _to_utc(column.values, zone) if zone else clock_days(column)
    return replace(column, values=values, zone=zone)


def _has_offsets(zone: str, utc_days: np.ndarray, offsets: np.ndarray) -> bool:
    step = 1 + len(offsets) // _SCREENED_ROWS
    try:
        if not np.allclose(_offsets(utc_days[::step], zone), offsets[::step]):
            return False
        return np.allclose(_offsets(utc_days, zone), offsets)
    except KeyError:  # pandas 2 has a list of zones of its own.
        return False


def _candidate_zones() -> Iterator[str]:
    yield from _WELL_KNOWN
    yield from sorted(zoneinfo.available_timezones())  # Listing them opens hundreds of files.


def _zone_with(utc_days: np.ndarray, offsets: np.ndarray) -> str | None:
    """Return a zone that has these offsets at these moments, if there is one."""
    if not np.ptp(offsets):
        fixed = datetime.timezone(datetime.timedelta(minutes=round(offsets[0] * 24 * 60)))
        return str(fixed).removeprefix(UTC) or UTC

    for zone in _candidate_zones():
        if _has_offsets(zone, utc_days, offsets):
            return zone
    return None


def with_written_offsets(column: Column, offsets: np.ndarray) -> Column | None:
    """Give dates from text the zone that their UTC offsets show, or return None if no zone has them all.

    An offset is NaN where a cell has none. Such a cell is read on the clock of the others.
    """
    has_offset = ~np.isnan(offsets + column.values)
    if not has_offset.any():
        return column
    zone = _zone_with(column.values[has_offset], offsets[has_offset])
    if not zone:
        return None
    utc_days = np.where(has_offset, column.values, _to_utc(column.values, zone))
    return replace(column, values=utc_days, zone=zone)
