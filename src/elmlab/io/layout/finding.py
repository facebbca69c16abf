"""Find the table in a grid: past its title, and without blank rows and columns, remarks and totals."""

from collections.abc import Collection

import numpy as np

from elmlab.common.errors import InputError
from elmlab.common.messages import DataWarning, Option, WarningKind
from elmlab.io.layout.footers import footer_rows
from elmlab.io.layout.grid import Grid, cells_at
from elmlab.io.layout.header import SAMPLE_ROWS, Body, find_header
from elmlab.tables.cells.text import RawValue, as_text, folded, is_mark
from elmlab.tables.raw import RawColumn, RawTable

_LINES_SHOWN = 8


def find_table(grid: Grid, header_line: int | None, wanted: Collection[str], every_row: bool) -> RawTable:
    """Return the table in the grid, with a warning about what is skipped.

    `wanted` are names that the header is expected to have. With `every_row`, as for predictions, any line below the
    header that has the table's fields stays a row.
    """
    everything = np.arange(len(grid.n_fields))
    filled = np.delete(everything, grid.rows_equal_to([""] * len(grid.columns), everything))
    if not len(filled):
        raise InputError("it is empty.")
    keys, head = set(map(folded, wanted)), grid.rows(filled[:SAMPLE_ROWS])
    body, lines = Body(head), grid.columns[0].index[filled]
    if header_line is None:
        header_index, start = find_header(head, lines, body, keys)
    elif header_line == 0:
        header_index, start = None, 0
    elif header_line in lines:
        header_index, start = lines.get_loc(header_line), lines.get_loc(header_line) + 1
    else:
        raise InputError(Option("header_line", header_line), " is blank, or past the end.")
    header = [] if header_index is None else grid.rows(filled[[header_index]])[0]
    where = "none" if header_index is None else f"line {lines[header_index]}"

    if every_row:
        first = filled[start - 1] + 1 if header else filled[start]
        rows, warnings = _every_row(grid, everything[first:], filled, max(len(header), body.width))
    else:
        rows, warnings = _without_remarks(grid, filled[start:], header, body)
    if not len(rows):
        raise InputError("it has no rows of data.")
    header = _without_comment_sign(header, keys, grid.delimiter, body)
    if header and _has_row_names(grid, rows, len(header)):
        header.insert(0, "")
        message = (
            "The header has one name fewer than the rows have fields, so the first field is read as R's row names. "
            "If a name is missing elsewhere, the columns are shifted: mend the header."
        )
        warnings.append(DataWarning(WarningKind.LAYOUT, message))
    _check_lengths(grid, np.intersect1d(rows, filled, assume_unique=True) if every_row else rows, header, where)

    names = [*map(as_text, header), *[""] * (len(grid.columns) - len(header))]
    columns = [RawColumn(name, cells_at(cells, rows)) for name, cells in zip(names, grid.columns, strict=True)]
    columns = [column for column in columns if column.name or (column.cells != "").any()]
    return RawTable(columns, grid.description, where, bool(header), grid.delimiter, (*grid.warnings, *warnings))


def _listed(grid: Grid, rows: np.ndarray) -> str:
    return ", ".join(str(grid.line(row)) for row in rows[:_LINES_SHOWN])


def _every_row(grid: Grid, rows: np.ndarray, filled: np.ndarray, width: int) -> tuple[np.ndarray, list[DataWarning]]:
    warnings = []
    is_blank = ~np.isin(rows, filled)
    is_lone = (grid.n_fields[rows] == 1) & (width > 1)
    if len(lone := rows[is_lone & ~is_blank]):
        message = f"{len(lone)} lines have a single field, and get no row: {_listed(grid, lone)}."
        warnings.append(DataWarning(WarningKind.LAYOUT, message))
    if len(blank := rows[is_blank & ~is_lone]):
        message = f"{len(blank)} rows are empty, and count as all missing: lines {_listed(grid, blank)}."
        warnings.append(DataWarning(WarningKind.LAYOUT, message))
    return rows[~is_lone], warnings


def _without_remarks(
    grid: Grid, rows: np.ndarray, header: list[RawValue], body: Body
) -> tuple[np.ndarray, list[DataWarning]]:
    warnings: list[DataWarning] = []
    lone = rows[grid.n_fields[rows] == 1]
    texts = map(str, cells_at(grid.columns[0], lone).tolist())
    skipped = {row for row, text in zip(lone, texts, strict=True) if text.startswith("#") and not is_mark(text)}
    skipped.update(grid.rows_equal_to(header, rows) if header else ())
    width = max(len(header), body.width)
    if width > 1 and len(rows):
        [first] = grid.rows(rows[:1])
        if header and body.count(first)[1] and body.is_remark(first, width):  # a line of units
            skipped.add(rows[0])
        footer, warnings = footer_rows(grid, rows[~np.isin(rows, list(skipped))], body, width)
        skipped.update(footer)
    if skipped:
        shown = _listed(grid, np.array(sorted(skipped)))
        message = f"{len(skipped)} lines of comments, units, totals or repeated names were skipped: {shown}."
        warnings.append(DataWarning(WarningKind.LAYOUT, message))
    return rows[~np.isin(rows, list(skipped))], warnings


def _without_comment_sign(header: list[RawValue], wanted: set[str], delimiter: str, body: Body) -> list[RawValue]:
    """Return the header without the # that NumPy's savetxt writes before the names."""
    if header and str(header[0]).startswith("# ") and folded(header[0]) not in wanted:
        return [str(header[0])[2:], *header[1:]]
    is_own_field = header[:1] == ["#"] and delimiter == " " and len(header) == body.width + 1
    return header[1:] if is_own_field else list(header)


def _has_row_names(grid: Grid, rows: np.ndarray, n_names: int) -> bool:
    """Return whether the first field has R's row names, which the header omits. They differ and are no measurements."""
    if (grid.n_fields[rows] != n_names + 1).any() or not (cells_at(grid.columns[n_names], rows) != "").any():
        return False
    names = cells_at(grid.columns[0], rows)
    return names.is_unique and not names.str.fullmatch(r"-?\d*[.,]\d+").all()


def _check_lengths(grid: Grid, rows: np.ndarray, header: list[RawValue], where: str) -> None:
    """Refuse a row with a field too many or too few, which would shift the later values into the wrong columns."""
    if not len(rows):
        return
    model = header or grid.rows(rows[:1])[0]
    needed = max(position for position, cell in enumerate(model, 1) if cell != "" or not header)
    odd = rows[grid.n_fields[rows] != len(model)]
    for position, row in zip(odd, grid.rows(odd), strict=True):
        if len(row) < needed or any(cell != "" for cell in row[needed:]):
            other = f"the header ({where})" if header else f"line {grid.line(rows[0])}"
            raise InputError(
                f"line {grid.line(position)} has {len(row)} fields, but {other} has {len(model)}. ",
                "Mend the line, or set ",
                Option("delimiter"),
                " or ",
                Option("header_line"),
                ".",
            )
