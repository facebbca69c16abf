"""Sum A'A for a logistic layer, whose outputs are computed straight into the panels of `packed_gram.py`.

No tile of A is written, read again or transposed.
"""

import math

import numpy as np

from elmlab.common.compiled import compiled
from elmlab.core import Array
from elmlab.core.fast import lanes, logistic, packed_gram
from elmlab.core.fast.lanes import LANES, load, spread, store, zero_vectors
from elmlab.core.fast.logistic import N_ROWS, logistic_in_place
from elmlab.core.fast.packed_gram import BAND, PANEL_ROWS, add_panels, by_band, unpack, zero_panels_and_blocks
from elmlab.core.layers import activations
from elmlab.core.layers.hidden import HiddenLayer, row_tiles
from elmlab.core.ridge.design import Design

_compiled = compiled(calls=[activations, lanes, logistic, packed_gram])


@_compiled
def _fill_nodes(inputs: Array, nodes: Array, first_used: int, panels: Array) -> None:
    """Write the nodes' outputs for whole blocks of rows. `inputs` end in a column of ones."""
    by_input = inputs.T
    by_row = panels.transpose(1, 0, 2)
    for band in range(0, len(panels), BAND):
        for row in range(0, len(inputs), LANES):
            sums = by_band(by_input, row, nodes[band // BAND], 0, len(by_input))
            for r in range(LANES):
                for c in range(BAND):
                    store(panels, band + c, row + r, sums[r][c])
        for panel in range(max(band, first_used), band + BAND):
            for row in range(0, len(inputs), N_ROWS):
                logistic_in_place(by_row, row, panel)


@_compiled
def _add_rows(
    inputs: Array, nodes: Array, others: Array, places: Array, roots: Array, side: int, panels: Array, blocks: Array
) -> None:
    """Add rows to `blocks`. The columns that are no nodes come from `others`, and go to their `places` in the panels.

    `roots` are those of the rows' weights, or empty.
    """
    first_used = (len(panels) * LANES - side) // LANES
    for start in range(0, len(others), PANEL_ROWS):
        n_rows = min(PANEL_ROWS, len(others) - start)
        _fill_nodes(inputs[start : start + PANEL_ROWS], nodes, first_used, panels)
        for column, place in enumerate(places):
            for row in range(n_rows):
                panels[place // LANES, row, place % LANES] = others[start + row, column]

        if len(roots):
            for panel in range(first_used, len(panels)):
                for row in range(n_rows):
                    store(panels, panel, row, load(panels, panel, row) * spread(roots[start + row]))
        add_panels(panels, n_rows, side, blocks)


def _packed_nodes(layer: HiddenLayer, first_place: int, n_panels: int) -> Array:
    """Return the nodes' weights, with the biases last, as bands x inputs x panels of a band x lanes."""
    n_terms = len(layer.weights) + 1
    affine = np.zeros((n_terms, n_panels * LANES))
    places = slice(first_place, first_place + layer.n_hidden)
    affine[:-1, places] = layer.weights
    affine[-1, places] = layer.bias

    nodes = zero_vectors(n_panels // BAND, n_terms, BAND)
    nodes[:] = affine.reshape(n_terms, -1, BAND, LANES).swapaxes(0, 1)
    return nodes


def _extended_inputs(layer: HiddenLayer, X: Array) -> Array:
    """Return the scaled inputs and a column of ones, with rows of ones up to a whole block."""
    n_rows = LANES * math.ceil(len(X) / LANES)
    extended = np.ones((n_rows, len(layer.weights) + 1))
    extended[: len(X), :-1] = X if layer.scaling is None else layer.scaling.apply(X)
    return extended


def logistic_gram(design: Design, layer: HiddenLayer) -> Array:
    """Return the upper triangle of A'A for a design with this logistic layer."""
    side = design.n_columns
    upper = np.zeros((side, side))
    panels, blocks = zero_panels_and_blocks(side)
    n_unused = len(panels) * LANES - side
    nodes = _packed_nodes(layer, n_unused + design.first_node, len(panels))
    other_columns = np.r_[: design.first_node, design.n_unknowns : side]  # the ones and the targets
    places = n_unused + other_columns

    for rows in row_tiles(design.n_rows, design.X.shape[1] + len(places)):
        inputs = _extended_inputs(layer, design.X[rows])
        others = np.ones((rows.stop - rows.start, len(places)))
        others[:, design.first_node :] = design.Y[rows]
        roots = np.empty(0) if design.weights is None else np.sqrt(design.weights[rows])
        _add_rows(inputs, nodes, others, places, roots, side, panels, blocks)
    unpack(blocks, len(panels), upper)
    return upper
