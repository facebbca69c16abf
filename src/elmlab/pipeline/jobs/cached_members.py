"""A committee's members between its two stages."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, field

import numpy as np

from elmlab.core import Array
from elmlab.core.member_factor import MemberFactor
from elmlab.pipeline.output import JobFile
from elmlab.pipeline.rows import OK, Row
from elmlab.study.metrics import RMSE
from elmlab.study.protocol import Protocol
from elmlab.study.samples import Part
from elmlab.study.units import Units

_ROW_ARRAYS = ("y", "target", "predictions", "row_numbers")


def needs_predictions(protocol: Protocol) -> bool:
    """The RMSE of any combination follows from a small factor. Other metrics need every row."""
    return any(name != RMSE.name for name in protocol.metrics)


def _nothing() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True)
class CachedPart:
    """Of the training or the test rows. The rows themselves are kept only where they are needed."""

    factor: MemberFactor
    y: Array = field(default_factory=_nothing)
    target: Array = field(default_factory=_nothing)
    predictions: Array = field(default_factory=_nothing)  # rows x members
    row_numbers: np.ndarray = field(default_factory=_nothing)

    @classmethod
    def with_rows(cls, factor: MemberFactor, part: Part, predictions: Array) -> "CachedPart":
        return cls(factor, part.y, part.target, predictions, part.row_numbers)

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        rows = {name: getattr(self, name) for name in _ROW_ARRAYS}
        return {f"{prefix}/factor": self.factor.R} | {f"{prefix}/{k}": v for k, v in rows.items() if v.size}

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray], prefix: str, n_rows: int | None) -> "CachedPart":
        rows = {name: arrays.get(f"{prefix}/{name}", _nothing()) for name in _ROW_ARRAYS}
        return cls(MemberFactor(arrays[f"{prefix}/factor"], n_rows or 0), **rows)


@dataclass(frozen=True)
class CachedMembers:
    units: Units
    train: CachedPart
    test: CachedPart

    def arrays(self, run: int) -> dict[str, np.ndarray]:
        parts = self.train.arrays(f"{run}/train") | self.test.arrays(f"{run}/test")
        return parts | {f"{run}/units": np.array(astuple(self.units))}


def read_members(paths: Iterable[str]) -> Iterator[tuple[Row, CachedMembers | None]]:
    """Each run's row, and its members unless their fit failed."""
    for file in map(JobFile.read, paths):
        for row in file.rows:
            if row.status != OK:
                yield row, None
                continue
            train = CachedPart.of(file.arrays, f"{row.run}/train", row.n_train)
            test = CachedPart.of(file.arrays, f"{row.run}/test", row.n_test)
            yield row, CachedMembers(Units(*file.arrays[f"{row.run}/units"].tolist()), train, test)
