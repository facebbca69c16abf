"""Define the reader's options, which settle what a file leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

ColumnName = str | int  # a name, or a position from 1


@dataclass(frozen=True)
class ReadOptions:
    """These options say how to read a file. They are named as in the config; on the command line they have dashes."""

    sheet: str | int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_line: int | None = None  # 0 if there is none
    date_order: str | None = None
    missing: Sequence[str | float] = ()
    missing_as_spelled: Sequence[str] = ()  # only for version 1 model files, which never matched by value
    not_missing: Sequence[str] = ()
    categorical: Sequence[ColumnName] = ()
    numeric: Sequence[ColumnName] | Literal["all"] = ()
