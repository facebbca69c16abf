"""Choose the rows that are held out to estimate a model's error."""

from typing import NamedTuple

import numpy as np

from elmlab.data.dataset import Dataset
from elmlab.study.folds import RowRoles, Split, folds_of
from elmlab.study.splits import check_splittable

_FOLDS = 5
_STRETCHES = 2  # later periods to test on, if the rows have an order
# Rows, or groups if there are any. With so many, a further fit would move the estimate by less than its bias.
_ENOUGH_TESTED = 5000


class Folds(NamedTuple):
    splits: list[Split]
    in_words: str
    keeps_the_worst: bool = False  # Errors change with time, so one calm stretch would flatter the model.


def _until_enough(splits: list[Split], roles: RowRoles) -> list[Split]:
    units = np.arange(roles.n_rows) if roles.groups is None else roles.groups
    tested = np.cumsum([len(np.unique(units[split.test])) for split in splits])
    return splits[: np.searchsorted(tested, _ENOUGH_TESTED) + 1]


def _later_rows(dataset: Dataset, n_folds: int | None, seed: int) -> Folds:
    """Return folds that test on later rows than they fit.

    The stretches are long by default, since short ones would look only a short way ahead.
    """
    splits = folds_of(RowRoles.of(dataset), n_folds or _STRETCHES, seed, may_be_fewer=not n_folds)
    if n_folds:
        return Folds(splits, f"{n_folds}-fold cross-validation that rolls forward in {dataset.order_by!r}")
    return Folds(splits, f"testing on later stretches of {dataset.order_by!r} than were fitted", keeps_the_worst=True)


def draw_folds(dataset: Dataset, n_folds: int | None, seed: int) -> Folds:
    """Return the folds and their description. If `n_folds` is given, all are used; otherwise a few may be enough."""
    check_splittable(dataset)
    roles = RowRoles.of(dataset)
    if dataset.order_by:
        folds = _later_rows(dataset, n_folds, seed)
    else:
        drawn = folds_of(roles, n_folds or _FOLDS, seed, may_be_fewer=not n_folds)
        splits = drawn if n_folds else _until_enough(drawn, roles)
        part = f"{len(splits)} of the folds of a " if len(splits) < len(drawn) else ""
        folds = Folds(splits, f"{part}{len(drawn)}-fold cross-validation")
    apart = f", with no value of {dataset.group!r} on both sides" if dataset.group else ""
    return folds._replace(in_words=folds.in_words + apart)
