"""Solve the elastic-net path exactly, in glmnet's convention.

With members Z and target t standardized, and l = lambda / sd(y), each point minimises

    |t - Z b|^2 / (2 N) + l (l1_ratio |b|_1 + (1 - l1_ratio) |b|^2 / 2).

A committee's members correlate at 0.95 and more, where coordinate descent crawls. An active-set method on
their correlation matrix needs a solve or two for each lambda, and ends with the KKT conditions met.
"""

import warnings
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from elmlab.core import EPS, Array
from elmlab.core.ensemble.member_factor import MemberFactor

_N_LAMBDAS = 100
_JITTER = 1e-13  # Lets the lasso step along the null space of dependent members until one drops out.


@dataclass(frozen=True)
class ElasticNetPath:
    """A path has one entry for each penalty, largest first. Entry k predicts intercepts[k] + members @ coefs[k]."""

    lambdas: Array
    intercepts: Array
    coefs: Array
    bic: Array
    dev_ratio: Array  # 1 - RSS / TSS


def elastic_net_path(
    members: ArrayLike, y: ArrayLike, l1_ratio: float = 0.2, early_stop: bool = False
) -> ElasticNetPath:
    """Regress y on the members' predictions at glmnet's 100 penalties.

    Parameters
    ----------
    members : array of shape (rows, members)
    y : array of shape (rows,)
    l1_ratio : float in [0, 1]
        glmnet's alpha: 0 is ridge regression, 1 the lasso.
    early_stop : bool
        End the path where glmnet's stopping rule would.

    Returns
    -------
    ElasticNetPath
        `lambdas`, `intercepts`, `coefs`, `dev_ratio`, and `bic` = N ln(RSS / N) + (members kept) ln N.
    """
    members, y = np.asarray(members, dtype=np.float64), np.asarray(y, dtype=np.float64)
    if members.ndim != 2 or not members.size or y.shape != members.shape[:1]:
        raise ValueError(f"members must be rows x members and y one value a row; got {members.shape}, {y.shape}.")
    for name, values in (("members", members), ("y", y)):
        if not np.isfinite(values).all():
            raise ValueError(f"{name} contains NaN or infinity.")
    if not (isinstance(l1_ratio, Real) and 0 <= l1_ratio <= 1):
        raise ValueError(f"l1_ratio must be a number from 0 to 1, got {l1_ratio!r}.")
    factor = MemberFactor.of(members, y)
    warn_if_degenerate(factor)
    return path_from_factor(factor, l1_ratio, early_stop)


def warn_if_degenerate(factor: MemberFactor) -> None:
    members, y = factor.centred[:, :-1], factor.centred[:, -1]
    if not y.any():
        reason = "The target is constant, so the committee predicts that constant."
    elif factor.n_rows <= factor.n_members + 1:
        reason = f"{factor.n_rows:g} rows cannot determine the weights of {factor.n_members} members."
    elif np.linalg.norm(members - y[:, None], axis=0).min() < 1e-6 * np.linalg.norm(y):
        reason = "Some members interpolate the training rows, so their weights say nothing about new rows."
    else:
        return
    warnings.warn(reason, UserWarning, stacklevel=3)


def path_from_factor(factor: MemberFactor, l1_ratio: float, early_stop: bool) -> ElasticNetPath:
    n_rows, means = factor.n_rows, factor.means
    spreads = np.linalg.norm(factor.centred, axis=0)
    inverse_spreads = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0)
    standardized = factor.centred * inverse_spreads
    Z, t = standardized[:, :-1], standardized[:, -1]
    correlations, targets = Z.T @ Z, Z.T @ t

    last_over_first = 0.01 if n_rows < factor.n_members else 1e-4
    penalties = np.abs(targets).max() / max(l1_ratio, 1e-3) * np.geomspace(1, last_over_first, _N_LAMBDAS)
    b = np.zeros((_N_LAMBDAS, factor.n_members))  # The first point is the intercept alone, by definition.
    for k in range(1, _N_LAMBDAS if targets.any() else 0):
        b[k] = _minimise(correlations, targets, penalties[k] * l1_ratio, penalties[k] * (1 - l1_ratio), b[k - 1])

    unexplained = np.square(t - b @ Z.T).sum(axis=1)
    dev_ratio = t @ t - unexplained
    coefs = b * inverse_spreads[:-1] * spreads[-1]
    log_mse = np.log(np.maximum(unexplained, EPS**2)) + 2 * np.log(spreads[-1] or 1.0)
    bic = n_rows * log_mse + np.count_nonzero(coefs, axis=1) * np.log(n_rows)
    length = glmnet_length(dev_ratio) if early_stop else _N_LAMBDAS
    columns = penalties * spreads[-1], means[-1] - coefs @ means[:-1], coefs, bic, dev_ratio
    return ElasticNetPath(*(column[:length] for column in columns))


def glmnet_length(dev_ratio: Array) -> int:
    """Return how many points glmnet keeps. From the fifth on, it stops at the first that gains little or fits all."""
    for k in range(4, len(dev_ratio)):
        if dev_ratio[k] - dev_ratio[k - 1] < 1e-5 * dev_ratio[k] or dev_ratio[k] > 0.999:
            return k + 1
    return len(dev_ratio)


def _minimise(correlations: Array, targets: Array, l1: float, l2: float, start: Array) -> Array:
    system = correlations + (l2 + _JITTER) * np.eye(len(targets))
    if l1 == 0:
        return np.linalg.solve(system, targets)
    b, signs = start.copy(), np.sign(start)
    for _ in range(100 * len(b)):
        active = signs.nonzero()[0]
        current, active_signs = b[active], signs[active]
        optimum = np.linalg.solve(system[active][:, active], targets[active] - l1 * active_signs)
        crossing = (optimum * active_signs < 0).nonzero()[0]
        if crossing.size:  # Go only as far as the first coefficient that reaches zero.
            steps = current[crossing] / (current[crossing] - optimum[crossing])
            b[active] = current + steps.min() * (optimum - current)
            leaving = active[crossing[steps.argmin()]]
            b[leaving] = signs[leaving] = 0
            continue
        b[active] = optimum
        gradient = targets - system @ b
        gradient[active] = 0
        entering = np.abs(gradient).argmax()
        if abs(gradient[entering]) <= l1 + 1e-11:
            return b
        signs[entering] = np.sign(gradient[entering])
    raise ArithmeticError("The elastic net's active set did not settle.")
