"""Read dates and times as people write them, as days since 1970. Those with an offset become days in UTC."""

import math
import re
from datetime import MAXYEAR, UTC, datetime

from dateutil import parser

from elmlab.tables.cells.text import RawValue

SECONDS_A_DAY = 86_400
_EPOCH = datetime(1970, 1, 1)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?(?:\d\d)?)?"
_DAY_AND_MONTH = r"(?P<first>\d{1,2})(?P<mark>[-/.])(?P<second>\d{1,2})(?P=mark)(?:\d{4}|\d\d)"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_DATE = re.compile(
    rf"(?i)(?:{_DAY_AND_MONTH}|\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}|\d{{4}}-(?:0\d|1[012])"
    rf"|(?:[a-z]{{3,9}},? )?(?:{_DAY}[- /]?{_MONTH}|{_MONTH} {_DAY}),?[- /]?\d{{2,4}}"
    rf"|{_MONTH}[- ]\d{{4}})(?:(?:T|,? ){_TIME})?|{_TIME}"
)
_OFFSET = re.compile(r"(?i):\d\d(?:[.,]\d+)? ?(?:[ap]m)? ?(?:z|utc|(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)$")


class _FixedCentury(parser.parserinfo):
    """This calendar reads a two-digit year as 1969 to 2068. By default its century would depend on today's date."""

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if year > 99 or century_specified else year + (2000 if year < 69 else 1900)


def has_short_year(cell: RawValue) -> bool:
    return isinstance(cell, str) and bool(re.match(r"\s*\d\d?([-/.])\w+\1\d\d\b", cell))


def looks_like_date(cell: RawValue) -> bool:
    return isinstance(cell, str) and bool(_DATE.fullmatch(cell.strip()))


_CALENDAR = _FixedCentury()


def _days(text: str, day_first: bool) -> float:
    if at_midnight := re.fullmatch(r"(.+[T ])24:00(?::00)?(.*)", text):  # the end of that day
        return _days(f"{at_midnight[1]}00:00{at_midnight[2]}", day_first) + 1
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = parser.parse(text, _CALENDAR, default=_EPOCH, dayfirst=day_first)
    return _since_1970(moment)


def _since_1970(moment: datetime) -> float:
    if moment.year == MAXYEAR:  # A float would round its last microsecond up to a year that has no spelling.
        moment = moment.replace(microsecond=0)
    return (moment - (_EPOCH.replace(tzinfo=UTC) if moment.tzinfo else _EPOCH)).total_seconds() / SECONDS_A_DAY


def in_format(text: str, date_format: str) -> float:
    """Return the days since 1970 of a date that is written in the given strptime format."""
    return _since_1970(datetime.strptime(text, date_format))


def utc_offset(cell: RawValue) -> float:
    """Return the offset that follows the time of a date, in days, or NaN if there is none."""
    if not (isinstance(cell, str) and (match := _OFFSET.search(cell))):
        return math.nan
    minutes = 60 * int(match["hours"] or 0) + int(match["minutes"] or 0)
    return (-60 if match["sign"] == "-" else 60) * minutes / SECONDS_A_DAY


def is_time_of_day(cell: str) -> bool:
    return bool(re.fullmatch(_TIME, cell, re.IGNORECASE) and readings(cell))


def readings(cell: RawValue) -> dict[str, float]:
    """Return the cell's value under each order of day and month that can explain it."""
    match = _DATE.fullmatch(cell.strip()) if isinstance(cell, str) else None
    try:
        if not match:
            return {}
        if not match["first"]:
            return dict.fromkeys(("dmy", "mdy"), _days(match[0], day_first=False))
        months = {"dmy": int(match["second"])} | ({} if match["mark"] == "." else {"mdy": int(match["first"])})
        return {order: _days(match[0], order == "dmy") for order, month in months.items() if month <= 12}
    except (ValueError, OverflowError):
        return {}
