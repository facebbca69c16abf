"""Read an ARFF file or a workbook into a typed table."""

import re
from pathlib import Path

import numpy as np

from elmlab.data.table import Column, Table


def read_table(path: Path) -> Table:
    rows: list
    if path.suffix == ".xls":
        from python_calamine import CalamineWorkbook

        names, *rows = CalamineWorkbook.from_path(str(path)).get_sheet_by_index(0).to_python()
    else:
        head, body = re.split(r"(?im)^@data\s*$", path.read_text("latin-1"))
        names = [a or b for a, b in re.findall(r"(?im)^@attribute\s+(?:'([^']*)'|(\S+))", head)]
        rows = [line.replace(",", " ").split() for line in body.splitlines() if line.strip() and line[0] != "%"]
    columns = [_typed(str(name), cells) for name, cells in zip(names, zip(*rows, strict=True), strict=True)]
    return Table(columns, np.arange(1, len(rows) + 1))


def _typed(name: str, cells: tuple) -> Column:
    try:
        return Column(name, "number", np.array([np.nan if cell == "?" else float(cell) for cell in cells]))
    except ValueError:
        categories, codes = np.unique(cells, return_inverse=True)
        return Column(name, "text", codes.astype(float), categories.tolist())
