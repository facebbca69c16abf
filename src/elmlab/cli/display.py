"""Print to the terminal, never treating a user's text as markup."""

import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_WIDTH_IN_A_FILE = 120


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n", flush=True)


def warn(warnings: Iterable[object]) -> None:
    for warning in dict.fromkeys(map(str, warnings)):
        print(f"Warning: {printable(warning)}", file=sys.stderr)


def console_width() -> int:
    return Console().width if sys.stdout.isatty() else _WIDTH_IN_A_FILE


def show_table(header: list[str], rows: Iterable[list[str]], n_text_columns: int) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for position, name in enumerate(header):
        table.add_column(Text(name), justify="left" if position < n_text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=console_width()).print(table)
