"""Store a committee's members between its two stages: fitting them, and combining them."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass

import numpy as np

from elmlab.core import Array
from elmlab.core.ensemble.member_factor import MemberFactor
from elmlab.evaluation.units import Units
from elmlab.pipeline.output import JobFile
from elmlab.pipeline.rows import OK, Row


@dataclass(frozen=True)
class CachedMembers:
    """One run's members are cached as two factors, which give any linear combination's RMSE without the rows."""

    units: Units
    train: MemberFactor
    test: MemberFactor
    output_weights: Array
    shown: Array  # for a few test rows, each member's prediction and then the target

    def arrays(self, run: int) -> dict[str, np.ndarray]:
        parts = {"units": np.array(astuple(self.units)), "train": self.train.R, "test": self.test.R}
        parts |= {"output_weights": self.output_weights, "shown": self.shown}
        return {f"{run}/{name}": values for name, values in parts.items()}


def read_members(paths: Iterable[str]) -> Iterator[tuple[Row, CachedMembers | None]]:
    """Yield each run's result row and its members, or None in their place if the fit failed."""
    for file in map(JobFile.read, paths):
        for row in file.rows:
            if row.status != OK:
                yield row, None
                continue
            units, train, test, weights, shown = (
                file.arrays[f"{row.run}/{name}"] for name in ("units", "train", "test", "output_weights", "shown")
            )
            factors = MemberFactor(train, row.n_train or 0), MemberFactor(test, row.n_test or 0)
            yield row, CachedMembers(Units(*units.tolist()), *factors, weights, shown)
