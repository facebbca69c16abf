"""Place a time in the cycles of the calendar: the year, the week, the day and the user's season."""

from collections.abc import Iterator

import numpy as np

from elmlab.data.series.steps import Step, as_clock, weekdays
from elmlab.tables.table import Column

_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_DAYS = {"year": 365.25, "week": 7, "day": 1}
_CYCLES_SEEN = 2  # In a shorter series, the place in a cycle would only stand for the time itself.


def cycles_of(times: Column, step: Step, season: int | None) -> list[str]:
    """Return the cycles that are longer than a step, and that the series goes through again and again."""
    if times.kind != "date":
        return ["season"] if season else []
    return [name for name, length in _DAYS.items() if 2 * step.length <= length <= np.ptp(times.values) / _CYCLES_SEEN]


def _phase(cycle: str, times: Column, step: Step, season: int | None) -> np.ndarray:
    if cycle == "season":
        return times.values / step.size / (season or 1)
    clock = as_clock(times)
    start = clock.astype("datetime64[Y]" if cycle == "year" else "datetime64[D]")
    return (clock - start) / np.timedelta64(1, "D") / _DAYS[cycle]


def calendar_inputs(times: Column, cycles: list[str], step: Step, season: int | None) -> Iterator[Column]:
    for cycle in cycles:
        if cycle == "week":
            yield Column("weekday", "text", weekdays(times).astype(float), _WEEKDAYS)
            continue
        angles = 2 * np.pi * _phase(cycle, times, step, season)
        # Rounded, or a sine of 0 would be noise that standardizing blows up.
        yield Column(f"time of {cycle}, sine", "number", np.sin(angles).round(9))
        yield Column(f"time of {cycle}, cosine", "number", np.cos(angles).round(9))
