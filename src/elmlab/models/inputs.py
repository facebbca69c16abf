"""What a model knows of its training table's columns, by which it reads new rows from a file or a DataFrame."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from elmlab.common.errors import InputError
from elmlab.common.mappings import from_keys
from elmlab.data.encoding import ColumnEncoding
from elmlab.data.matching import Template
from elmlab.tables.frames import errors_in_python, raw_table
from elmlab.tables.inference.across_columns import Conventions
from elmlab.tables.options import ReadOptions
from elmlab.tables.raw import RawTable
from elmlab.tables.table import Table
from elmlab.tables.untyped import UntypedTable

ANY_KIND = ""  # of an input whose estimator, fitted in Python, does not say what it takes


def _check_not_empty(frame: pd.DataFrame) -> None:
    if not frame.size:
        what = "feature" if len(frame) else "sample"
        raise ValueError(f"Found 0 {what}(s) (shape={frame.shape}) while a minimum of 1 is required.")


def typed_frame(frame: pd.DataFrame) -> tuple[Table, UntypedTable]:
    """All its columns, to learn from."""
    _check_not_empty(frame)
    file = UntypedTable(raw_table(frame), ReadOptions())
    return file.table({name: file.as_written(name).kind for name in file.names}), file


@dataclass(frozen=True)
class Inputs:
    encodings: list[ColumnEncoding]
    file_columns: list[str]  # of the training file, to place the columns of a file without a header
    reading: dict[str, Any] = field(default_factory=dict)  # its decimal mark, order of dates and marks for missing
    has_names: bool = True  # Those of an array have none, and are matched by position.
    targets: Sequence[str] = ()  # A file without a header may lack them.

    @property
    def names(self) -> list[str]:
        return [encoding.name for encoding in self.encodings]

    @property
    def _template(self) -> Template:
        without_targets = [name for name in self.file_columns if name not in self.targets]
        kinds = {encoding.name: encoding.kind or None for encoding in self.encodings}
        return Template(kinds, [self.file_columns, without_targets, self.names], from_keys(Conventions, self.reading))

    def open(self, source: Path | RawTable, options: ReadOptions) -> UntypedTable:
        """It keeps every row."""
        options = replace(
            options,
            missing=[*self.reading.get("missing", []), *options.missing],
            missing_as_spelled=self.reading.get("missing_as_spelled", []),
            not_missing=[*self.reading.get("not_missing", []), *options.not_missing],
        )
        file = self._template.open(source, options, every_row=True)
        if file.has_names and not self.has_names:
            if len(file.names) != len(self.file_columns):
                raise InputError(
                    f"it has {len(file.names)} columns, but the model was fitted to an array of "
                    f"{len(self.file_columns)}, which has no names to match."
                )
            file.names = self.file_columns
        return file

    def table(self, file: UntypedTable) -> Table:
        return self._template.table(file)

    def from_frame(self, frame: pd.DataFrame) -> Table:
        _check_not_empty(frame)
        if in_index := [name for name in frame.index.names if name in self.names and name not in frame]:
            frame = frame.reset_index(in_index)
        with errors_in_python(is_frame=True):
            return self.table(self.open(raw_table(frame), ReadOptions()))
