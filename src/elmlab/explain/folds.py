"""Which rows are held out to estimate a model's error."""

from typing import NamedTuple

import numpy as np

from elmlab.data.table import Dataset
from elmlab.study.folds import RowRoles, Split, folds_of
from elmlab.study.splits import check_splittable, hold_out

_FOLDS = 5
# Rows, or groups if there are any. With so many, a further fit would move the estimate by less than its bias.
_ENOUGH_TESTED = 5000


class Folds(NamedTuple):
    splits: list[Split]
    in_words: str


def _until_enough(splits: list[Split], roles: RowRoles) -> list[Split]:
    units = np.arange(roles.n_rows) if roles.groups is None else roles.groups
    tested = np.cumsum([len(np.unique(units[split.test])) for split in splits])
    return splits[: np.searchsorted(tested, _ENOUGH_TESTED) + 1]


def _later_rows(dataset: Dataset, n_folds: int | None, seed: int) -> tuple[list[Split], str]:
    """One long stretch by default. The early folds of many would have few rows to learn from, and the late ones
    would look only a short way ahead."""
    if n_folds:
        how = f"{n_folds}-fold cross-validation that rolls forward in {dataset.order_by!r}"
        return folds_of(RowRoles.of(dataset), n_folds, seed), how
    split, order = hold_out(dataset, seed, test_size=1 / 3), dataset.table[dataset.order_by or ""]
    start = order.spelled(order.values[split.test].min())
    return [split], f"fitting to the earlier rows and testing on the latest third ({order.name!r} from {start})"


def draw_folds(dataset: Dataset, n_folds: int | None, seed: int) -> Folds:
    """With `n_folds`, all of them are used."""
    check_splittable(dataset)
    roles = RowRoles.of(dataset)
    if dataset.order_by:
        splits, how = _later_rows(dataset, n_folds, seed)
    else:
        drawn = folds_of(roles, n_folds or _FOLDS, seed, may_be_fewer=not n_folds)
        splits = drawn if n_folds else _until_enough(drawn, roles)
        how = f"{len(drawn)}-fold cross-validation"
        if len(splits) < len(drawn):
            how = f"{len(splits)} of the folds of a {how}"
    if dataset.group:
        how += f", with no value of {dataset.group!r} on both sides"
    n_tested = sum(len(split.test) for split in splits)
    return Folds(splits, f"Estimated by {how}: each of {n_tested} rows was predicted by a fit that had not seen it.")
