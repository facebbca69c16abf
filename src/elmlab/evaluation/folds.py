"""Draw cross-validation folds with scikit-learn, respecting groups, order and classes."""

import warnings
from typing import NamedTuple

import numpy as np

from elmlab.common.errors import InputError
from elmlab.data.dataset import Dataset

_FEWEST_KNOWN = 5  # training rows that a horizon or a gap must leave a fold


class Split(NamedTuple):
    """Row indices. With `order_by`, the training rows are in that order; otherwise they are shuffled."""

    train: np.ndarray
    test: np.ndarray


class RowRoles(NamedTuple):
    """What a split must respect of the rows: their groups, order and classes."""

    n_rows: int
    groups: np.ndarray | None = None  # numbered from 0; a row that has none is its own
    order: np.ndarray | None = None
    classes: np.ndarray | None = None  # to stratify by
    origins: np.ndarray | None = None  # the latest time whose targets are known when a row is predicted

    @classmethod
    def of(cls, dataset: Dataset) -> "RowRoles":
        table = dataset.table
        groups = None
        if dataset.group:
            _, groups = np.unique(table[dataset.group].values, return_inverse=True, equal_nan=False)
        classes = table[dataset.target].values.astype(int) if dataset.classes else None
        return cls(n_rows=len(table), groups=groups, order=dataset.order, classes=classes, origins=dataset.origins)

    @property
    def most_folds(self) -> int:
        if self.order is not None:
            return len(np.unique(self.order)) - 1
        n_groups = self.n_rows if self.groups is None else len(np.unique(self.groups))
        if self.classes is None:
            return n_groups
        return min(n_groups, int(np.bincount(self.classes).max()))


def later_groups(roles: RowRoles, train: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Return the `later` rows whose groups have no training row, since a group that trains must not be tested on."""
    if roles.groups is None:
        return later
    has_trained = np.isin(roles.groups[later], roles.groups[train])
    return later[~has_trained]


def known_in_time(roles: RowRoles, split: Split) -> Split:
    """Return the split without the training rows whose targets come after the origin of its first forecast."""
    if roles.origins is None or roles.order is None or not split.test.size:
        return split
    first_origin = roles.origins[split.test].min()
    is_known = roles.order[split.train] <= first_origin
    return Split(split.train[is_known], split.test)


def folds_of(roles: RowRoles, n_folds: int, seed: int, may_be_fewer: bool = False) -> list[Split]:
    """Return folds that roll forward in time if the rows are ordered, and shuffled ones otherwise.

    Rows that cannot give `n_folds` are an error, unless `may_be_fewer`.
    """
    if may_be_fewer:
        n_folds = max(2, min(n_folds, roles.most_folds))
    _check_n_folds(roles, n_folds)
    if roles.order is None:
        return _shuffled_folds(roles, n_folds, seed)

    folds = _rolling_folds(roles, roles.order, n_folds)
    trainable = [fold for fold in folds if roles.origins is None or len(fold.train) >= _FEWEST_KNOWN]
    usable = [fold for fold in trainable if fold.test.size]
    n_needed = 1 if may_be_fewer else n_folds
    if len(usable) >= n_needed:
        return usable
    if len(trainable) < len(folds):
        raise InputError("The horizon or the gap leaves the first fold too few training rows; use fewer folds.")
    raise InputError(f"In {n_folds - len(usable)} of {n_folds} folds no new group starts; use fewer folds.")


def _check_n_folds(roles: RowRoles, n_folds: int) -> None:
    most_folds = roles.most_folds
    if n_folds <= most_folds:
        return
    if roles.order is not None:  # The earliest rows only ever train, which takes one more time.
        raise InputError(f"{n_folds} folds need {n_folds + 1} distinct times; there are {most_folds + 1}.")

    if roles.classes is not None and n_folds > np.bincount(roles.classes).max():
        lacking = "rows of one class"
    elif roles.groups is not None:
        lacking = "groups"
    else:
        lacking = "rows"
    raise InputError(f"{n_folds} folds need {n_folds} {lacking}; there are {most_folds}.")


def _shuffled_folds(roles: RowRoles, n_folds: int, seed: int) -> list[Split]:
    from sklearn import model_selection  # Late, since most jobs draw no folds.

    if roles.classes is None:
        kind = model_selection.KFold if roles.groups is None else model_selection.GroupKFold
    else:
        kind = model_selection.StratifiedKFold if roles.groups is None else model_selection.StratifiedGroupKFold
    splitter = kind(n_folds, shuffle=True, random_state=seed)

    rng = np.random.default_rng(seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # The report names the classes that are rare.
        drawn = splitter.split(np.arange(roles.n_rows), roles.classes, roles.groups)
        return [Split(rng.permutation(train), test) for train, test in drawn]


def _rolling_folds(roles: RowRoles, order: np.ndarray, n_folds: int) -> list[Split]:
    """Return folds that each test on a stretch of time and train on all before it. Rows of one time stay together."""
    from sklearn.model_selection import TimeSeriesSplit

    times = np.unique(order)
    by_time = order.argsort(kind="stable")
    folds = []
    for _, tested in TimeSeriesSplit(n_folds).split(times):
        first_time = times[tested[0]]
        last_time = times[tested[-1]]
        train = by_time[: np.count_nonzero(order < first_time)]
        in_stretch = np.flatnonzero((first_time <= order) & (order <= last_time))
        test = later_groups(roles, train, in_stretch)
        folds.append(known_in_time(roles, Split(train, test)))
    return folds
