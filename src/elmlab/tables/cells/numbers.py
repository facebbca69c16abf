"""Read numbers as people write them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from elmlab.tables.cells.text import RawValue, tidy

FLAGS = {"true": "1", "false": "0"}
_CURRENCY = r"(?:[$€£¥₹]|R\$|US\$|USD|EUR|GBP|CHF)"
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])?(?:{_CURRENCY} ?)?(?P<inner_sign>[-+])? ?(?P<digits>[.,]?[0-9][0-9.,' ]*?)"
    rf"(?:(?:[eE]|[dD](?=[-+]))(?P<exponent>[-+]?[0-9]+))?"
    rf"(?P<late_minus>-)? ?(?:(?P<percent>%)|{_CURRENCY})?(?(open)\))"
)
# There is a pattern for each decimal mark. Thousands come in threes, or in India's twos before the last three.
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}' ][0-9]{{3}})+|[1-9][0-9]?(?:{other}[0-9]{{2}})+{other}[0-9]{{3}})"
        rf"(?:[{mark}][0-9]*)?"
    )
    for mark, other in ((".", ","), (",", r"\."))
}


def are_flags(labels: Iterable[str]) -> bool:
    """Return whether the labels are both true and false, in any letter case, and nothing else."""
    return {label.casefold() for label in labels} == FLAGS.keys()


@lru_cache(maxsize=4096, typed=True)
def readings(cell: RawValue) -> dict[str, float]:
    """Return the cell's value under each decimal mark that can explain it."""
    if isinstance(cell, float):
        return {".": cell, ",": cell}
    match = _DRESSED.fullmatch(tidy(cell).removeprefix("'")) if len(cell) < 400 else None
    if not match:
        return {}
    is_negative = match["open"] or "-" in (match["sign"], match["inner_sign"], match["late_minus"])
    exponent = int(match["exponent"] or 0) - (2 if match["percent"] else 0)
    return {
        mark: float(
            f"{'-' if is_negative else ''}{re.sub(f'[^0-9{mark}]', '', match['digits']).replace(',', '.')}e{exponent}"
        )
        for mark, pattern in _DIGITS.items()
        if pattern.fullmatch(match["digits"].rstrip())
    }


def looks_numeric(cell: RawValue) -> bool:
    return bool(readings(cell))
