"""Draw cross-validation folds with scikit-learn, respecting groups, order and classes."""

import warnings
from typing import NamedTuple

import numpy as np

from elmlab.common.errors import InputError
from elmlab.data.dataset import Dataset

_FEWEST_KNOWN = 5  # training rows that a horizon or a gap must leave a fold


class Split(NamedTuple):
    """A split holds row indices. With `order_by`, the training rows are in that order; otherwise they are shuffled."""

    train: np.ndarray
    test: np.ndarray


class RowRoles(NamedTuple):
    """A split must respect these properties of the rows: their groups, order and classes."""

    n_rows: int
    groups: np.ndarray | None = None  # numbered from 0; a row that has none is its own
    order: np.ndarray | None = None
    classes: np.ndarray | None = None  # to stratify by
    origins: np.ndarray | None = None  # the latest time whose targets are known when a row is predicted

    @classmethod
    def of(cls, dataset: Dataset) -> "RowRoles":
        table, groups = dataset.table, None
        if dataset.group:
            groups = np.unique(table[dataset.group].values, return_inverse=True, equal_nan=False)[1]
        classes = table[dataset.target].values.astype(int) if dataset.classes else None
        return cls(len(table), groups, dataset.order, classes, dataset.origins)

    @property
    def most_folds(self) -> int:
        if self.order is not None:
            return len(np.unique(self.order)) - 1
        n_units = self.n_rows if self.groups is None else len(np.unique(self.groups))
        return n_units if self.classes is None else min(n_units, int(np.bincount(self.classes).max()))


def later_groups(roles: RowRoles, train: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Return the `later` rows whose groups have no training row, since a group that trains must not be tested on."""
    return later if roles.groups is None else later[~np.isin(roles.groups[later], roles.groups[train])]


def known_in_time(roles: RowRoles, split: Split) -> Split:
    """Return the split without the training rows whose targets come after the origin of its first forecast."""
    if roles.origins is None or roles.order is None or not split.test.size:
        return split
    return split._replace(train=split.train[roles.order[split.train] <= roles.origins[split.test].min()])


def folds_of(roles: RowRoles, n_folds: int, seed: int, may_be_fewer: bool = False) -> list[Split]:
    from sklearn import model_selection  # Late, since most jobs draw no folds.

    if may_be_fewer:
        n_folds = max(2, min(n_folds, roles.most_folds))
    if n_folds > roles.most_folds:
        what = "distinct times" if roles.order is not None else "rows" if roles.groups is None else "groups"
        if roles.order is None and roles.classes is not None and n_folds > np.bincount(roles.classes).max():
            what = "rows of one class"
        extra = roles.order is not None  # The earliest rows only ever train.
        raise InputError(f"{n_folds} folds need {n_folds + extra} {what}; there are {roles.most_folds + extra}.")
    if roles.order is not None:
        folds = _rolling_folds(roles, roles.order, n_folds)
        is_known = [roles.origins is None or len(fold.train) >= _FEWEST_KNOWN for fold in folds]
        usable = [fold for fold, has_rows in zip(folds, is_known, strict=True) if fold.test.size and has_rows]
        if len(usable) < (1 if may_be_fewer else n_folds):
            if not all(is_known):
                raise InputError("The horizon or the gap leaves the first fold too few training rows; use fewer folds.")
            raise InputError(f"In {n_folds - len(usable)} of {n_folds} folds no new group starts; use fewer folds.")
        return usable
    if roles.classes is None:
        kind = model_selection.KFold if roles.groups is None else model_selection.GroupKFold
    else:
        kind = model_selection.StratifiedKFold if roles.groups is None else model_selection.StratifiedGroupKFold
    rng, splitter = np.random.default_rng(seed), kind(n_folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # The report names the classes that are rare.
        drawn = splitter.split(np.arange(roles.n_rows), roles.classes, roles.groups)
        return [Split(rng.permutation(train), test) for train, test in drawn]


def _rolling_folds(roles: RowRoles, order: np.ndarray, n_folds: int) -> list[Split]:
    """Return folds that each test on a stretch of time and train on all before it. Rows of one time stay together."""
    from sklearn.model_selection import TimeSeriesSplit

    times, in_order = np.unique(order), order.argsort(kind="stable")
    folds = []
    for _, tested in TimeSeriesSplit(n_folds).split(times):
        first, last = times[tested[0]], times[tested[-1]]
        train = in_order[: np.count_nonzero(order < first)]
        test = later_groups(roles, train, np.flatnonzero((first <= order) & (order <= last)))
        folds.append(known_in_time(roles, Split(train, test)))
    return folds
