"""Weigh a committee's members in one of three linear ways: by elastic net, by least squares, or equally."""

import numpy as np

from elmlab.core import EPS, Array
from elmlab.core.ensemble.elastic_net import path_from_factor
from elmlab.core.ensemble.member_factor import MemberFactor

LINEAR_COMBINERS = ("elastic_net", "least_squares", "mean")


def combine(
    factor: MemberFactor, combiner: str, l1_ratio: float = 0.2, early_stop: bool = False
) -> tuple[Array, float]:
    """Return the members' weights and the intercept."""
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
