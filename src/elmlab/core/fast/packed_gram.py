"""Sum A'A over tiles of rows, in less time than BLAS's dsyrk takes on one thread.

The columns of A go into panels of one vector's width, `panels[panel, row, lane]`. A block of the result is one panel
by three: each row adds to it with three loads, LANES broadcasts and 3 LANES fused multiply-adds, all in registers.
BLAS works alike, but packs each of its two factors, and its result lies in memory by columns, not block after block.
"""

import math
from collections.abc import Iterable

import numpy as np

from elmlab.common.compiled import compiled
from elmlab.core import Array
from elmlab.core.blas import has_one_thread
from elmlab.core.fast import lanes
from elmlab.core.fast.lanes import HAS_WIDE_VECTORS, LANES, block_of_products, load, load_columns, store, zero_vectors

BAND = 3  # panels. Their sums with one panel take 12 of AVX2's 16 registers, or 24 of AVX-512's 32.
PANEL_ROWS = 128  # A band then stays in the first cache, and the other panels mostly in the second.
# With fewer, the call costs more than the loop saves. With more columns, the panels outgrow the second cache.
_LEAST_ROWS = 256
_COLUMNS = range(48, 1025)
by_band = block_of_products(LANES, BAND)
_by_two_panels = block_of_products(LANES, 2)
_by_one_panel = block_of_products(LANES, 1)
_compiled = compiled(calls=[lanes])


@compiled(inline=True)
def _pack(tile: Array, start: int, n_rows: int, panels: Array) -> None:
    """Copy rows of A from a tile of A'. The panels begin with any columns that are left over, where they cost least."""
    n_unused = len(panels) * LANES - len(tile)
    for panel in range(n_unused // LANES, len(panels)):
        first = panel * LANES - n_unused
        n_in_squares = n_rows - n_rows % LANES if first >= 0 else 0
        for row in range(0, n_in_squares, LANES):
            vectors = load_columns(tile, first, start + row)
            for r in range(LANES):
                store(panels, panel, row + r, vectors[r])
        for lane in range(max(-first, 0), LANES):
            for row in range(n_in_squares, n_rows):
                panels[panel, row, lane] = tile[first + lane, start + row]


@compiled(inline=True)
def _add_block(sums: tuple, blocks: Array, block: int) -> None:
    """Add the sums to the last panels of a block."""
    n_panels = len(sums[0])
    for r in range(LANES):
        for c in range(n_panels):
            panel = BAND - n_panels + c
            store(blocks, block + r, panel, load(blocks, block + r, panel) + sums[r][c])


@_compiled
def add_panels(panels: Array, n_rows: int, side: int, blocks: Array) -> None:
    """Add the panels' products to `blocks`. They lie band after band, each from the first row down to the diagonal."""
    first_used = len(panels) - math.ceil(side / LANES)
    by_row = panels.transpose(1, 0, 2)
    block = 0
    for band in range(0, len(panels), BAND):
        for panel in range(first_used, band + BAND):
            if panel <= band:
                _add_block(by_band(panels[panel], 0, by_row, band, n_rows), blocks, block)
            elif panel == band + 1:  # From here, a part of the block lies below the diagonal.
                _add_block(_by_two_panels(panels[panel], 0, by_row, panel, n_rows), blocks, block)
            else:
                _add_block(_by_one_panel(panels[panel], 0, by_row, panel, n_rows), blocks, block)
            block += LANES


@_compiled
def _add_tile(tile: Array, panels: Array, blocks: Array) -> None:
    n_parts = math.ceil(tile.shape[1] / PANEL_ROWS)
    step = LANES * math.ceil(tile.shape[1] / (n_parts * LANES))  # Equal parts, since a short one would be slow.
    for start in range(0, tile.shape[1], step):
        n_rows = min(step, tile.shape[1] - start)
        _pack(tile, start, n_rows, panels)
        add_panels(panels, n_rows, len(tile), blocks)


@_compiled
def unpack(blocks: Array, n_panels: int, upper: Array) -> None:
    """Copy the blocks into the upper triangle. Negative indices are those of the unused lanes."""
    width = BAND * LANES
    pieces = blocks.reshape(-1, width)  # of the rows of A'A
    n_unused = n_panels * LANES - len(upper)
    piece = 0
    for first in range(-n_unused, len(upper), width):
        for i in range(-(n_unused % LANES), first + width):
            if i >= 0:
                for j in range(max(i, first), first + width):
                    upper[i, j] = pieces[piece, j - first]
            piece += 1


def packing_pays(n_rows: int, n_columns: int) -> bool:
    """Say whether `packed_gram` is faster than BLAS, which may have several threads where it has one."""
    return HAS_WIDE_VECTORS and n_rows >= _LEAST_ROWS and n_columns in _COLUMNS and has_one_thread()


def zero_panels_and_blocks(side: int) -> tuple[Array, Array]:
    """Return the arrays for an A with this many columns."""
    n_bands = math.ceil(side / (BAND * LANES))
    n_pieces = LANES * BAND * n_bands * (n_bands + 1) // 2
    return zero_vectors(n_bands * BAND, PANEL_ROWS), zero_vectors(n_pieces, BAND)


def packed_gram(tiles: Iterable[Array], side: int) -> Array:
    """Return the upper triangle of A'A from C-ordered tiles of A' (columns x rows)."""
    upper = np.zeros((side, side))
    panels, blocks = zero_panels_and_blocks(side)
    for tile in tiles:
        _add_tile(tile, panels, blocks)
    unpack(blocks, len(panels), upper)
    return upper
