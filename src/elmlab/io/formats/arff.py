"""Read ARFF, with the liberties that files in the wild take: trailing commas, and spaces in place of commas.

SciPy's and scikit-learn's readers refuse those, and several of the papers' data sets have them.
"""

import re

import pandas as pd
import pyarrow as pa

from elmlab.common.errors import InputError
from elmlab.common.messages import DataWarning, WarningKind
from elmlab.io import limits
from elmlab.tables.raw import RawColumn, RawTable, arrow_series

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_FIELD = re.compile(rf"(?:^|,)\s*((?:{_QUOTED}|[^,])*)")
_COMMENT = re.compile(rf"({_QUOTED})|%.*")
_WEIGHT = re.compile(r",\s*\{\s*[\d.eE+-]+\s*\}$")
_DATE_FIELDS = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%d", "EEEE": "%A"}
_DATE_FIELDS |= {"YY": "%y", "Y": "%Y", "k": "%H"}
_DATE_FIELDS |= {"E": "%a", "H": "%H", "h": "%H", "a": "%p", "m": "%M", "s": "%S", "S": "%f", "Z": "%z", "X": "%z"}


def _unquote(value: str) -> str:
    value = value.strip()
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if len(value) > 1 and value[0] == value[-1] in "'\"" else value


def _value(field: str) -> str | None:
    """Return the field without its quotes, or None if it is missing. Only a bare ? is missing."""
    return None if field.strip() == "?" else _unquote(field)


def _fields(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return line.split(",") if "," in line else line.split()
    fields = _FIELD.findall(line)
    return fields if len(fields) > 1 else re.findall(rf"{_QUOTED}|\S+", line)


def _strptime_format(pattern: str) -> str:
    """Translate Java's date pattern, or return "" if strptime lacks a field or the pattern is wrong (yyyy-mm-dd)."""
    tokens = [match[0] for match in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", pattern)]
    letters = [token[0] for token in tokens if token[0].isalpha()]
    if "M" not in letters or len(set(letters)) < len(letters) or not set(letters) <= _DATE_FIELDS.keys():
        return ""
    fields = _DATE_FIELDS | ({"h": "%I"} if "a" in letters else {})
    return "".join(
        fields.get(token, fields[token[0]]) if token[0].isalpha() else token.strip("'").replace("%", "%%")
        for token in tokens
    )


def _declared(name: str, declaration: str, cells: pd.Series) -> RawColumn:
    word, _, pattern = declaration.replace("\t", " ").partition(" ")
    if declaration.startswith("{") or word.lower() == "string":
        return RawColumn(name, cells, "text")
    if word.lower() != "date":
        return RawColumn(name, cells, "number" if word.lower() in ("numeric", "real", "integer") else None)
    pattern = _unquote(pattern)
    if pattern == "yyyy":
        return RawColumn(name, cells, "date", date_format="%Y")
    if pattern and not re.search("[yYd]", pattern):
        return RawColumn(name, cells, "duration" if pattern.startswith("m") else "time")
    return RawColumn(name, cells, "date", date_format=_strptime_format(pattern))


def _sparse_fields(line: str, defaults: list[str], number: int) -> list[str]:
    row = list(defaults)
    for field in filter(str.strip, _FIELD.findall(line.strip("{}"))):
        index, _, value = field.strip().partition(" ")
        if not index.isdecimal() or int(index) >= len(row):
            raise InputError(f"line {number} has {field!r}, which is no sparse ARFF value.")
        row[int(index)] = value
    return row


def read_arff(text: str) -> RawTable:
    start = re.search(r"(?im)^[ \t]*@data\b.*$", text)
    if not start:
        raise InputError("it is ARFF, but has no @data line.")
    found = (_ATTRIBUTE.match(line.strip()) for line in text[: start.start()].split("\n"))
    attributes = [(_unquote(match[1]), _without_comment(match[2])) for match in found if match]
    # A sparse row leaves out zeros, and first labels.
    defaults = [(_fields(kind.strip("{}")) or ["?"])[0] if kind.startswith("{") else "0" for _, kind in attributes]
    limits.check_shape(text.count("\n", start.end()), len(attributes))

    rows, n_weighted = {}, 0
    for number, line in enumerate(text[start.end() :].split("\n"), text.count("\n", 0, start.end()) + 1):
        if line := _without_comment(line):
            line, has_weight = _WEIGHT.subn("", line) if line.endswith("}") else (line, 0)
            n_weighted += has_weight
            row = _sparse_fields(line, defaults, number) if line.startswith("{") else _fields(line)
            if len(row) == len(attributes) + 1 and not row[-1]:
                row.pop()
            if len(row) != len(attributes):
                raise InputError(f"line {number} has {len(row)} values for {len(attributes)} attributes.")
            rows[number] = row
    lines = pd.Index(list(rows))
    columns = [
        _declared(name, declaration, arrow_series(pa.array(map(_value, fields), pa.string()), lines))
        for (name, declaration), fields in zip(attributes, zip(*rows.values(), strict=True), strict=False)
    ]
    warnings = []
    if n_weighted:
        message = f"{n_weighted} rows have instance weights, which are ignored."
        warnings.append(DataWarning(WarningKind.WEIGHTS, message))
    return RawTable(columns, "ARFF", delimiter=",", warnings=tuple(warnings))


def _without_comment(line: str) -> str:
    return (_COMMENT.sub(r"\1", line) if "%" in line else line).strip()
