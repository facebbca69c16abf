"""Read times of day and lengths of time, in days.

12:30 is hours and minutes in a column of the kind "time", and minutes and seconds in one of the kind "duration".
"""

import re
from collections.abc import Collection
from statistics import median

from elmlab.tables.cells import dates
from elmlab.tables.cells.text import Days, RawValue

KINDS = ("time", "duration")
_LONG_RACE = 4 / 24  # Where other times are under an hour, those with hours are seldom this long.
_CLOCK = re.compile(
    r"(?:(?P<days>-?\d{1,6}) days?,? \+?|(?P<minus>-))?"
    r"(?P<first>\d{1,7}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d+))?"
)


def readings(cell: RawValue) -> dict[str, float]:
    """Return the cell's value in each kind of column that can have it."""
    if not isinstance(cell, str):
        return dict.fromkeys(KINDS, float(cell)) if isinstance(cell, Days) else {}
    if not (match := _CLOCK.fullmatch(cell)):
        return dict.fromkeys(KINDS, dates.readings(cell)["dmy"]) if dates.is_time_of_day(cell) else {}
    first, second, fraction = int(match["first"]), int(match["second"]), float(f"0.{match['fraction'] or 0}")
    seconds = dict.fromkeys(KINDS, 3600 * first + 60 * second + int(match["third"] or 0) + fraction)
    if not match["third"]:
        as_minutes = {"duration": 60 * first + second + fraction}
        seconds = as_minutes if match["fraction"] else seconds | as_minutes
    sign, days = -1 if match["minus"] else 1, int(match["days"] or 0)
    return {kind: (sign * value + days * dates.SECONDS_A_DAY) / dates.SECONDS_A_DAY for kind, value in seconds.items()}


def short_and_long(cells: Collection[RawValue]) -> tuple[list[str], list[str]]:
    """Return the cells with two fields, such as 12:30, and those with three, such as 12:30:15."""
    matches = [match for cell in cells if isinstance(cell, str) and (match := _CLOCK.fullmatch(cell))]
    return [m[0] for m in matches if not m["third"]], [m[0] for m in matches if m["third"]]


def likely_kind(cells: Collection[RawValue]) -> str:
    """Guess whether the cells are times or durations. A stopwatch leaves out zero hours, and a clock zero seconds."""
    short, long = short_and_long(cells)
    in_days = {cell: readings(cell)["time"] for cell in cells}
    is_within_a_day = all(0 <= days <= 1 for days in in_days.values())
    if not short or not long:
        return "time" if short or is_within_a_day else "duration"
    if any(in_days[cell] >= 60 / 24 for cell in short):  # A stopwatch would have written the hour.
        return "time"
    return "time" if is_within_a_day and median(in_days[cell] for cell in long) > _LONG_RACE else "duration"
