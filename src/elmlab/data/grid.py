"""What every file format is first read into, and the options that settle what a file leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

RawValue = str | float  # A float is a number that the format itself had typed.


@dataclass(frozen=True)
class ReadOptions:
    """Named as in the config; on the command line they have dashes."""

    sheet: str | int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_line: int | None = None  # 0 if there is none
    date_order: str | None = None
    missing: Sequence[Any] = ()
    categorical: Sequence[Any] = ()


@dataclass
class Grid:
    rows: list[list[RawValue]]
    lines: Sequence[int]  # each row's place in the file, for messages
    description: str
    names: list[str] | None = None  # if the format declares them
    delimiter: str | None = None
    text_columns: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
