"""Express a least-squares problem in its singular basis, where every ridge value is cheap to solve for.

With H (centred, if there is an intercept) = U diag(s) V' and z = U'Y, the ridge solution is
V diag(s / (s^2 + ridge)) z. At ridge 0, with the negligible s left out, it has the minimum norm.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from elmlab.core import EPS, Array
from elmlab.core.blas import product
from elmlab.core.ridge.design import Design

_MOST_Q_VALUES = 1 << 21  # 16 MB. A larger Q is not formed, so that memory does not grow with the rows.


@dataclass(frozen=True)
class Spectrum:
    """A least-squares problem in its singular basis, with the negligible singular values left out."""

    values: Array  # s, falling
    right: Array  # V, nodes x rank
    projected: Array  # z, rank x outputs
    means: Array  # of the columns of [H, Y]; zeros without an intercept
    intercept_weight: float  # 1 / (sum of row weights); zero without an intercept
    energy: float  # the squared Frobenius norm of H before centring
    left: Array | None = None  # U, rows x rank, where it was cheap to keep

    def solve(self, ridge: Array) -> tuple[Array, Array]:
        """Return the output weights and the intercepts, given one ridge value for each output."""
        s = self.values[:, None]
        coef = product(self.right, self.projected * s / (s * s + ridge))
        n_hidden = len(coef)
        return coef, self.means[n_hidden:] - self.means[:n_hidden] @ coef


def svd(matrix: Array) -> tuple[Array, Array, Array]:
    """Return U, s and V' of the thin SVD."""
    try:
        return linalg.svd(matrix, full_matrices=False, check_finite=False)
    except linalg.LinAlgError:  # Divide and conquer fails to converge on rare matrices.
        return linalg.svd(matrix, full_matrices=False, lapack_driver="gesvd")


def factor_spectrum(R: Array, n_hidden: int, intercept: bool, n_rows: int, Q: Array | None = None) -> Spectrum:
    """Return the spectrum from R of A = QR. It is accurate down to the rank cut-off eps x max(rows, nodes) x |H|.

    The first reflection of QR removes the column of ones, so the rest of R factors the centred problem.
    """
    first = int(intercept)  # the first row and column of the centred problem
    nodes = slice(first, first + n_hidden)
    U, s, Vt = svd(R[first:, nodes])

    # Centring leaves rounding errors of the size of the uncentred matrix.
    largest = s[0] if s.size else 0.0
    norm = np.hypot(largest, np.linalg.norm(R[:first, nodes]))
    rank = int(np.count_nonzero(s > EPS * max(n_rows, n_hidden) * norm))
    U = U[:, :rank]
    return Spectrum(
        values=s[:rank],
        right=Vt[:rank].T,
        projected=product(U.T, R[first:, nodes.stop :]),
        means=R[0, 1:] / R[0, 0] if intercept else np.zeros(R.shape[1]),
        intercept_weight=float(R[0, 0] ** -2) if intercept else 0.0,
        energy=float(np.square(R[:, nodes]).sum()),
        left=None if Q is None else product(U.T, Q[:, first:].T).T,
    )


def exact_spectrum(design: Design, for_loo: bool) -> tuple[Spectrum, Array]:
    """Return the spectrum, found through QR, and R. Leverages close to 1 are accurate only from an explicit Q."""
    if for_loo and design.n_rows * design.n_columns <= _MOST_Q_VALUES:
        Q, R = linalg.qr(design.dense(), mode="economic", overwrite_a=True, check_finite=False)
    else:
        Q = None
        R = design.factor()
    spectrum = factor_spectrum(R, design.layer.n_hidden, design.intercept, n_rows=design.n_counted_rows, Q=Q)
    return spectrum, R


def _eigen(upper: Array, floor: float) -> tuple[Array, Array]:
    """Return the roots of a symmetric matrix's eigenvalues above the floor, falling, and their eigenvectors."""
    squares, vectors = np.linalg.eigh(upper, "U")  # NumPy's releases the GIL.
    kept = np.flatnonzero(squares > floor)[::-1]
    return np.sqrt(squares[kept]), vectors[:, kept]


def centred_gram(gram: Array, n_hidden: int, intercept: bool) -> tuple[Array, Array, float]:
    """Return the Gram matrix of the centred [H, Y], the columns' means, and the energy |H|^2 before centring.

    `gram` is A'A. Only the upper triangle counts, both there and in the result.
    """
    first = int(intercept)
    energy = float(gram.diagonal()[first : first + n_hidden].sum())
    if not intercept:
        return gram, np.zeros(len(gram)), energy
    means = gram[0, 1:] / gram[0, 0]
    return gram[1:, 1:] - np.outer(gram[0, 1:], means), means, energy


def gram_spectrum(gram: Array, n_hidden: int, intercept: bool) -> Spectrum:
    """Return the spectrum from A'A's upper triangle, several times as fast as QR but blind below sqrt(eps) |H|."""
    intercept_weight = 1 / gram[0, 0] if intercept else 0.0
    gram, means, energy = centred_gram(gram, n_hidden, intercept)
    s, V = _eigen(gram[:n_hidden, :n_hidden], 4 * EPS * energy)
    projected = product(V.T, gram[:n_hidden, n_hidden:]) / s[:, None]
    return Spectrum(
        values=s, right=V, projected=projected, means=means, intercept_weight=intercept_weight, energy=energy
    )


def wide_spectrum(A: Array, n_hidden: int, intercept: bool) -> Spectrum:
    """Return the spectrum as `gram_spectrum` does, but through HH', which suits more nodes than rows."""
    first = int(intercept)
    energy = float(np.square(A[:, first : first + n_hidden]).sum())
    if intercept:
        ones = A[:, 0]
        intercept_weight = 1 / float(ones @ ones)
        means = ones @ A[:, 1:] * intercept_weight
        A = A[:, 1:] - np.outer(ones, means)
    else:
        intercept_weight = 0.0
        means = np.zeros(A.shape[1])

    H = A[:, :n_hidden]
    s, U = _eigen(linalg.blas.dsyrk(1.0, H), 4 * EPS * energy)
    return Spectrum(
        values=s,
        right=product(H.T, U / s),
        projected=product(U.T, A[:, n_hidden:]),
        means=means,
        intercept_weight=intercept_weight,
        energy=energy,
        left=U,
    )
