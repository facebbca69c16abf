"""Describe the training table's columns, as a model file or a pickle keeps them. Pickles name this module."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from elmlab.data.encoding import ColumnEncoding
from elmlab.tables.matching import TableSchema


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
    def schema(self) -> TableSchema:
        without_targets = [name for name in self.file_columns if name not in self.targets]
        return TableSchema(
            self.encodings, [self.file_columns, without_targets, self.names], self.reading, self.has_names
        )
