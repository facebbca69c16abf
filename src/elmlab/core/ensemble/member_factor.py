"""Compress a committee's rows to the triangular factor of sqrt(w) [1, members' predictions, y].

Every combiner, and the error of any linear combination, follows from this small matrix.
Only NumPy is imported here, so that the workflow's combiner jobs start quickly.
"""

from dataclasses import dataclass

import numpy as np

from elmlab.core import Array

_BLOCK_ROWS = 2048  # that are factorised at once, so that memory does not grow with the rows


@dataclass(frozen=True)
class MemberFactor:
    """The factor stands for the rows in any least-squares question about the members and y."""

    R: Array  # square, of side members + 2
    n_rows: float

    @classmethod
    def of(cls, members: Array, y: Array, weights: Array | None = None) -> "MemberFactor":
        """Build the factor from the predictions (rows x members) and their target. A weight counts copies of a row."""
        # Measured from a row that counts, a constant column comes out exactly constant.
        anchor = 0 if weights is None else weights.argmax()
        origin = np.concatenate([[0.0], members[anchor], [y[anchor]]])

        R = np.zeros((len(origin), len(origin)))
        for start in range(0, len(y), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            block = np.column_stack([np.ones(len(y[rows])), members[rows], y[rows]]) - origin
            if weights is not None:
                block *= np.sqrt(weights[rows, None])
            R = np.asarray(np.linalg.qr(np.vstack([block, R]), mode="r"))
        R[0] += R[0, 0] * origin

        if weights is None:
            return cls(R, n_rows=len(y))
        return cls(R, n_rows=float(max(weights.sum(), np.count_nonzero(weights))))

    @property
    def n_members(self) -> int:
        return len(self.R) - 2

    @property
    def means(self) -> Array:
        """Return the mean of each member's predictions, and then the mean of y."""
        return self.R[0, 1:] / self.R[0, 0]

    @property
    def centred(self) -> Array:
        """Return a matrix whose columns' inner products are the covariances of [members, y]."""
        return self.R[1:, 1:] / abs(self.R[0, 0])

    def rmse(self, weights: Array, intercept: float) -> float:
        """Return the RMSE of the prediction intercept + members @ weights."""
        return float(np.linalg.norm(self.R @ np.r_[intercept, weights, -1]) / abs(self.R[0, 0]))
