"""Weigh a committee's members by the elastic net, or by one of its plain rivals: least squares and the mean.

The path is solved exactly, in glmnet's convention. With members Z and target t standardized, and l = lambda / sd(y),
each point minimises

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

LINEAR_COMBINERS = ("elastic_net", "least_squares", "mean")

# These are glmnet's defaults, under the names that it gives them.
_N_LAMBDAS = 100  # nlambda
_MIN_POINTS = 5  # mnlam: the stopping rule leaves at least so many
_MIN_GAIN = 1e-5  # fdev: the least relative gain in explained deviance that goes on
_MAX_DEV_RATIO = 0.999  # devmax

_JITTER = 1e-13  # Lets the lasso step along the null space of dependent members until one drops out.
_KKT_TOLERANCE = 1e-11  # A gradient that exceeds the L1 penalty by less does so by rounding.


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

    Each point of the path is solved exactly, however strongly the members correlate.

    Parameters
    ----------
    members : array-like of shape (n_rows, n_members)
        Each member's predictions, or any other inputs. They are standardized for the penalty.
    y : array-like of shape (n_rows,)
        The target.
    l1_ratio : float in [0, 1], default=0.2
        glmnet's alpha: 0 is ridge regression, 1 the lasso.
    early_stop : bool, default=False
        End the path where glmnet's stopping rule would.

    Returns
    -------
    path : ElasticNetPath
        Its arrays have an entry for each penalty, largest first:

        - `lambdas`: the penalties, on glmnet's scale.
        - `intercepts` and `coefs`: entry k predicts ``intercepts[k] + members @ coefs[k]``.
        - `dev_ratio`: 1 - RSS / TSS.
        - `bic`: N ln(RSS / N) + (members kept) ln N.

    Examples
    --------
    Of four members, BIC keeps the two that make up the target.

    >>> import numpy as np
    >>> from elmlab import elastic_net_path
    >>> rng = np.random.default_rng(0)
    >>> members = rng.normal(size=(200, 4))
    >>> y = 2 * members[:, 0] + members[:, 1] + rng.normal(scale=0.1, size=200)
    >>> path = elastic_net_path(members, y, l1_ratio=1.0)
    >>> path.coefs.shape
    (100, 4)
    >>> path.coefs[path.bic.argmin()].round(1)
    array([2., 1., 0., 0.])
    """
    members = np.asarray(members, dtype=np.float64)
    y = np.asarray(y, dtype=np.float64)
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
    """Warn if the rows cannot say how to weigh the members."""
    members = factor.centred[:, :-1]
    y = factor.centred[:, -1]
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
    """Return what `elastic_net_path` does, for rows that are compressed already."""
    n_rows = factor.n_rows
    means = factor.means
    spreads = np.linalg.norm(factor.centred, axis=0)
    inverse_spreads = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0)
    standardized = factor.centred * inverse_spreads
    Z = standardized[:, :-1]
    t = standardized[:, -1]
    correlations = Z.T @ Z
    with_target = Z.T @ t

    # As in glmnet, the first penalty is the least that keeps every member out, or for ridge regression nearly so.
    first_penalty = np.abs(with_target).max() / max(l1_ratio, 1e-3)
    last_over_first = 0.01 if n_rows < factor.n_members else 1e-4
    penalties = first_penalty * np.geomspace(1, last_over_first, _N_LAMBDAS)

    b = np.zeros((_N_LAMBDAS, factor.n_members))  # The first point is the intercept alone, by definition.
    if with_target.any():
        for k in range(1, _N_LAMBDAS):
            l1 = penalties[k] * l1_ratio
            l2 = penalties[k] * (1 - l1_ratio)
            b[k] = _minimise(correlations, with_target, l1, l2, start=b[k - 1])

    y_spread = spreads[-1]
    lambdas = penalties * y_spread
    coefs = b * inverse_spreads[:-1] * y_spread
    intercepts = means[-1] - coefs @ means[:-1]

    unexplained = np.square(t - b @ Z.T).sum(axis=1)
    dev_ratio = t @ t - unexplained
    log_mse = np.log(np.maximum(unexplained, EPS**2)) + 2 * np.log(y_spread or 1.0)
    bic = n_rows * log_mse + np.count_nonzero(coefs, axis=1) * np.log(n_rows)

    length = glmnet_length(dev_ratio) if early_stop else _N_LAMBDAS
    return ElasticNetPath(
        lambdas=lambdas[:length],
        intercepts=intercepts[:length],
        coefs=coefs[:length],
        bic=bic[:length],
        dev_ratio=dev_ratio[:length],
    )


def glmnet_length(dev_ratio: Array) -> int:
    """Return how many points glmnet keeps. From the fifth on, it stops at the first that gains little or fits all."""
    for k in range(_MIN_POINTS - 1, len(dev_ratio)):
        gain = dev_ratio[k] - dev_ratio[k - 1]
        if gain < _MIN_GAIN * dev_ratio[k] or dev_ratio[k] > _MAX_DEV_RATIO:
            return k + 1
    return len(dev_ratio)


def _minimise(correlations: Array, with_target: Array, l1: float, l2: float, start: Array) -> Array:
    """Return the standardized coefficients at one penalty, by changing the active set of `start` one at a time."""
    system = correlations + (l2 + _JITTER) * np.eye(len(with_target))
    if l1 == 0:
        return np.linalg.solve(system, with_target)

    b = start.copy()
    signs = np.sign(start)
    for _ in range(100 * len(b)):
        active = signs.nonzero()[0]
        current = b[active]
        active_signs = signs[active]
        optimum = np.linalg.solve(system[active][:, active], with_target[active] - l1 * active_signs)

        crossing = (optimum * active_signs < 0).nonzero()[0]
        if crossing.size:  # Go only as far as the first coefficient that reaches zero.
            steps = current[crossing] / (current[crossing] - optimum[crossing])
            b[active] = current + steps.min() * (optimum - current)
            leaving = active[crossing[steps.argmin()]]
            b[leaving] = 0
            signs[leaving] = 0
            continue

        b[active] = optimum
        gradient = with_target - system @ b
        gradient[active] = 0
        entering = np.abs(gradient).argmax()
        if abs(gradient[entering]) <= l1 + _KKT_TOLERANCE:
            return b
        signs[entering] = np.sign(gradient[entering])
    raise ArithmeticError("The elastic net's active set did not settle.")


def combine(
    factor: MemberFactor, combiner: str, l1_ratio: float = 0.2, early_stop: bool = False
) -> tuple[Array, float]:
    """Return the members' weights and the intercept. The elastic net takes the point of its path with the least BIC."""
    if combiner == "mean":
        return np.full(factor.n_members, 1 / factor.n_members), 0.0

    if combiner == "least_squares":
        members = factor.centred[:, :-1]
        y = factor.centred[:, -1]
        # Members that differ by less than sqrt(eps) differ by their solver's rounding.
        weights = np.linalg.lstsq(members, y, rcond=np.sqrt(EPS))[0]
        return weights, float(factor.means[-1] - factor.means[:-1] @ weights)

    path = path_from_factor(factor, l1_ratio, early_stop)
    best = path.bic.argmin()
    return path.coefs[best], float(path.intercepts[best])
