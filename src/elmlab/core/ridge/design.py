"""Produce the matrix A = sqrt(w) [1, H, Y] of a least-squares fit, one tile (a block of rows) at a time.

H holds the hidden layer's outputs, Y the targets, and w the rows' weights.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack, qr

from elmlab.core import Array
from elmlab.core.blas import add_gram, aligned, product
from elmlab.core.layers.composite import DirectLinks
from elmlab.core.layers.hidden import MIN_TILE_ROWS, HiddenLayer, Layer, row_tiles, tile_length
from elmlab.core.near_copies import group_averager
from elmlab.core.repeats import Merged, merge_repeats

KEEP_VALUES = 1 << 23  # 64 MB: a larger A is computed again on every pass.
_QR_BLOCK = 32  # columns that LAPACK reflects at once, which is its usual block size


class Workspace:
    """A workspace is memory that one design after another reuses for its tiles. Fresh pages cost as much as H does."""

    _values: Array = np.empty(0)

    def take(self, size: int) -> Array:
        """Return an uninitialised array of at least this size, which is valid until the next call."""
        if self._values.size < size:
            self._values = aligned(size)
        return self._values


class Design:
    """A design is the matrix A of one fit. The column of ones is there only with an intercept.

    With a workspace, tiles are kept for later passes if they fit. Tiles are transposed (columns x rows).
    """

    counts: Array | None = None  # of the observations in each row, of which leave-one-out leaves out one

    def __init__(
        self,
        layer: Layer,
        X: Array,
        Y: Array,
        weights: Array | None = None,
        intercept: bool = False,
        workspace: Workspace | None = None,
        min_tile_rows: int = MIN_TILE_ROWS,
    ) -> None:
        self.layer = layer
        self.X = X
        self.Y = Y
        self.weights = weights
        self.intercept = intercept

        # The columns of A are the ones (if any), the nodes from `first_node`, and the targets from `n_unknowns`.
        self.first_node = int(intercept)
        self.n_unknowns = self.first_node + layer.n_hidden
        self.n_columns = self.n_unknowns + Y.shape[1]
        self.n_rows = len(X)
        self.n_counted_rows = self.n_rows if weights is None else int(np.count_nonzero(weights))
        self.n_free_rows = self.n_counted_rows - self.first_node  # the degrees of freedom that centring leaves
        self.is_small = self.n_rows * self.n_columns <= KEEP_VALUES

        self._tile_length = tile_length(self.n_columns, min_tile_rows)
        self._workspace = workspace or Workspace()
        self._keeps_tiles = self.n_rows <= self._tile_length or (workspace is not None and self.is_small)
        self._is_filled = False

    def with_merged_repeats(self, repeats: Merged | None = None) -> "Design":
        """Return a design of the same fit in which no row repeats. It takes over this one's workspace."""
        weights, counts = repeats or merge_repeats(self.X, self.Y, self.weights)
        if weights is None:
            return self
        self._is_filled = False
        workspace = self._workspace if self._keeps_tiles else None
        merged = Design(self.layer, self.X, self.Y, weights, intercept=self.intercept, workspace=workspace)
        merged.counts = counts
        return merged

    def of_group_means(self, groups: np.ndarray) -> "Design":
        """Return the design with a row for each group: its mean hidden outputs, which are its X, and mean targets."""
        averager, weights = group_averager(groups, np.ones(self.n_rows) if self.weights is None else self.weights)
        hidden = np.zeros((len(weights), self.layer.n_hidden))
        for rows, tile in self.layer.tiles(self.X):
            hidden += averager[:, rows] @ tile.T
        identity = DirectLinks(np.arange(self.layer.n_hidden))
        return Design(identity, hidden, averager @ self.Y, weights, self.intercept, Workspace())

    def tiles(self) -> Iterator[tuple[slice, Array]]:
        """Yield each slice of rows with its tile of A'. Unless tiles are kept, each is overwritten by the next."""
        held_rows = self.n_rows if self._keeps_tiles else self._tile_length
        buffer = self._workspace.take(held_rows * self.n_columns)
        for rows in row_tiles(self.n_rows, self.n_columns, self._tile_length):
            start = rows.start * self.n_columns if self._keeps_tiles else 0
            size = (rows.stop - rows.start) * self.n_columns
            tile = buffer[start : start + size].reshape(self.n_columns, -1)
            if not self._is_filled:
                self._fill(rows, tile)
            yield rows, tile
        self._is_filled = self._keeps_tiles

    def scratch_tiles(self) -> Iterator[tuple[slice, Array]]:
        """Yield the tiles as `tiles` does, but let the caller overwrite them."""
        yield from self.tiles()
        self._is_filled = False

    def _fill(self, rows: slice, tile: Array) -> None:
        if self.intercept:
            tile[0] = 1
        self.layer.fill(self.X[rows], tile[self.first_node : self.n_unknowns])
        tile[self.n_unknowns :] = self.Y[rows].T
        if self.weights is not None:
            tile *= np.sqrt(self.weights[rows])

    def dense(self) -> Array:
        """Return A in one piece (rows x columns)."""
        whole = np.empty((self.n_columns, self.n_rows))
        self._fill(slice(None), whole)
        return whole.T

    def gram(self) -> Array:
        """Return the upper triangle of A'A."""
        gram = self._gram_by_shortcut()
        if gram is None:
            gram = np.zeros((self.n_columns, self.n_columns))
            for _, tile in self.tiles():
                add_gram(tile, gram)
        if not np.isfinite(gram.diagonal()).all():
            raise ValueError("The inputs or the target are too large to square; rescale them.")
        return gram

    def _gram_by_shortcut(self) -> Array | None:
        from elmlab.core import shortcuts  # Late, since some of them import this module.

        if not shortcuts.packed_gram or not shortcuts.packing_pays(self.n_rows, self.n_columns):
            return None
        if isinstance(self.layer, HiddenLayer) and self.layer.activation == "sigmoid" and not self._keeps_tiles:
            return shortcuts.logistic_gram(self, self.layer)
        return shortcuts.packed_gram((tile for _, tile in self.tiles()), self.n_columns)

    def factor(self) -> Array:
        """Return R of A = QR."""
        if self.n_rows <= self.n_columns:
            return triangular(self.dense())
        R = np.zeros((self.n_columns, self.n_columns), order="F")
        block = min(_QR_BLOCK, self.n_columns)
        for _, tile in self.scratch_tiles():
            R = lapack.dtpqrt(0, block, R, tile.T, overwrite_a=True, overwrite_b=True)[0]
        return R

    @property
    def total_weight(self) -> float:
        return self.n_rows if self.weights is None else float(self.weights.sum())

    def fitted(self, coef: Array, intercept: Array) -> Array:
        """Return the predictions for the design's own rows, from the kept tiles where there are any."""
        if not self._is_filled or self.weights is not None:
            return self.layer.predict(self.X, coef) + intercept
        fitted = np.empty(self.Y.shape)
        for rows, tile in self.tiles():
            fitted[rows] = product(coef.T, tile[self.first_node : self.n_unknowns]).T
        return fitted + intercept


def triangular(matrix: Array) -> Array:
    """Return R of matrix = QR, with at most as many rows as columns."""
    [R] = qr(matrix, mode="r", check_finite=False)
    return R[: matrix.shape[1]]
