"""ARFF, with the liberties that files in the wild take: trailing commas, and spaces in place of commas.

SciPy's and scikit-learn's readers refuse those, and several of the papers' data sets have them.
"""

import re
from typing import Any

from elmlab.common.errors import InputError
from elmlab.data import limits
from elmlab.data.grid import Grid
from elmlab.data.numbers import looks_numeric

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_FIELD = re.compile(rf"(?:^|,)\s*((?:{_QUOTED}|[^,])*)")


def _unquote(value: str) -> str:
    value = value.strip()
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if len(value) > 1 and value[0] == value[-1] in "'\"" else value


def _fields(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return line.split(",") if "," in line else line.split()
    fields = _FIELD.findall(line)
    return [_unquote(field) for field in (fields if len(fields) > 1 else re.findall(rf"{_QUOTED}|\S+", line))]


def _sparse_fields(line: str, defaults: list[str], number: int) -> list[str]:
    row = list(defaults)
    for field in filter(str.strip, _FIELD.findall(line.strip("{}"))):
        index, _, value = field.strip().partition(" ")
        if not index.isdecimal() or int(index) >= len(row):
            raise InputError(f"line {number} has {field!r}, which is no sparse ARFF value.")
        row[int(index)] = _unquote(value)
    return row


def read_arff(text: str) -> Grid:
    start = re.search(r"(?im)^[ \t]*@data\b.*$", text)
    if not start:
        raise InputError("it is ARFF, but has no @data line.")
    names, defaults, lines = [], [], []
    grid = Grid([], [], "ARFF", delimiter=",")
    for line in text[: start.start()].split("\n"):
        if attribute := _ATTRIBUTE.match(line.strip()):
            name, kind = _unquote(attribute[1]), attribute[2]
            labels = _fields(kind[1 : kind.rfind("}")]) if kind.startswith("{") else []
            names.append(name)
            defaults.append(labels[0] if labels else "0")
            if kind.lower().startswith("string") or not all(map(looks_numeric, labels)):
                grid.text_columns.add(name)
            elif len(labels) > 2:
                grid.warnings.append(f"The nominal column {name!r} is read as numbers, unless --categorical names it.")
    limits.check_shape(text.count("\n", start.end()), len(names))

    for number, line in enumerate(text[start.end() :].split("\n"), text.count("\n", 0, start.end()) + 1):
        if "%" in line:
            line = re.sub(rf"({_QUOTED})|%.*", r"\1", line)
        if line := line.strip():
            row: list[Any] = _sparse_fields(line, defaults, number) if line[0] == "{" else _fields(line)
            if len(row) == len(names) + 1 and not row[-1]:
                row.pop()
            if len(row) != len(names):
                raise InputError(f"line {number} has {len(row)} values for {len(names)} attributes.")
            grid.rows.append(row)
            lines.append(number)
    grid.names, grid.lines = names, lines
    return grid
