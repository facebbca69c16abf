"""Kinds of split. Each gives a repetition's rows, and knows what its repetitions say about new data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from elmlab.common.errors import InputError
from elmlab.data.table import Dataset
from elmlab.study.seeds import seed_of

MIN_ROWS = 6
_ORDERED_CUT = (0.6, 0.75)  # The share of early rows varies, so that repetitions differ in their split too.


class Split(NamedTuple):
    """Row indices. With `order_by`, the training rows are in that order."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class SplitKind(ABC):
    name: str  # in the config and in runs.csv
    title: str
    varies_rows: bool  # If not, its runs say nothing about other splits, and there is no corrected test.
    interval_note: str  # for a caption: what the interval of a mean allows for

    @abstractmethod
    def split(self, dataset: Dataset, seed_names: tuple[object, ...], repetition: int) -> Split:
        """`seed_names` stand for the study's seed and the data set, so that all methods get the same rows."""

    @abstractmethod
    def overlap(self, n_train: np.ndarray, n_test: np.ndarray) -> float:
        """The term c in the variance (1 / n + c) s^2 of a mean of n runs, which had these numbers of rows."""


@dataclass(frozen=True)
class HoldOut(SplitKind):
    """Two thirds of the rows train, and the rest test."""

    def split(self, dataset: Dataset, seed_names: tuple[object, ...], repetition: int) -> Split:
        return hold_out(dataset, seed_of(*seed_names, repetition if self.varies_rows else self.name))

    def overlap(self, n_train: np.ndarray, n_test: np.ndarray) -> float:
        """Nadeau and Bengio's correction."""
        return float(np.mean(n_test / n_train)) if self.varies_rows else 0.0


RESAMPLED = HoldOut(
    "resampled",
    "resampled splits",
    varies_rows=True,
    interval_note=(
        "The 95% intervals use Nadeau and Bengio's variance, which allows for the overlap of resampled splits."
    ),
)
FIXED = HoldOut(
    "fixed",
    "one fixed split",
    varies_rows=False,
    interval_note="The 95% intervals cover the randomness of the methods only, not that of the split.",
)
SPLIT_KINDS: dict[str, SplitKind] = {kind.name: kind for kind in [RESAMPLED, FIXED]}  # in the report's order


def group_numbers(dataset: Dataset) -> np.ndarray:
    """Each row's group, numbered from 0. A row that has none is its own."""
    if not dataset.group:
        return np.arange(len(dataset.table))
    return np.unique(dataset.table[dataset.group].values, return_inverse=True, equal_nan=False)[1]


def _nearest_cut(sizes: np.ndarray, wanted: float) -> int:
    """How many leading parts come nearest to `wanted` rows, leaving at least one part."""
    return int(np.abs(sizes.cumsum()[:-1] - wanted).argmin()) + 1


def hold_out(dataset: Dataset, seed: int) -> Split:
    """Two thirds of the rows for training, as nearly as groups and order allow, and the rest for testing."""
    rng, groups, n_rows = np.random.default_rng(seed), group_numbers(dataset), len(dataset.table)
    if dataset.order_by:
        times = dataset.table[dataset.order_by].values
        _, sizes = np.unique(times, return_counts=True)
        n_early = sizes[: _nearest_cut(sizes, rng.uniform(*_ORDERED_CUT) * n_rows)].sum()
        train = times.argsort(kind="stable")[:n_early]
        # A group that began before the cut must not be tested on, so its later rows sit out.
        test = np.flatnonzero(~np.isin(groups, groups[train]))
        if not test.size:
            raise InputError(f"No group of {dataset.group!r} starts late enough in {dataset.order_by!r} to test on.")
        return Split(train, test)
    order, n_train = rng.permutation(groups.max() + 1), 2 * n_rows // 3
    if not dataset.group:
        return Split(order[:n_train], order[n_train:])
    is_training = np.isin(groups, order[: _nearest_cut(np.bincount(groups)[order], n_train)])
    return Split(rng.permutation(np.flatnonzero(is_training)), np.flatnonzero(~is_training))


def check_splittable(dataset: Dataset) -> None:
    table = dataset.table
    if len(table) < MIN_ROWS:
        raise InputError(f"A comparison needs at least {MIN_ROWS} rows with a target; there are {len(table)}.")
    for name in filter(None, (dataset.group, dataset.order_by)):
        if len(np.unique(table[name].values)) < 2:
            raise InputError(f"The column {name!r} has one value only, so it cannot split the rows.")
    hold_out(dataset, seed=0)
