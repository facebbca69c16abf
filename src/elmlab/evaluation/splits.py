"""Define the kinds of split. Each gives a run's rows, and knows what its runs say about new data.

A run is one fit of each method: a repetition, or one fold of a repetition. Runs are numbered from 0.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from elmlab.common.errors import InputError
from elmlab.common.files import digest
from elmlab.data.dataset import Dataset
from elmlab.evaluation.folds import RowRoles, Split, folds_of, known_in_time, later_groups

MIN_ROWS = 6
MIN_TRAINING_ROWS = 2
_GROUP_DRAWS = 10  # Whole groups cannot be stratified exactly; the most even of so many draws is taken.
_ORDERED_CUT = (0.6, 0.75)  # The share of early rows varies, so that repetitions differ in their split too.


def seed_of(*names: object) -> int:
    """Hash the names into a 32-bit seed, so that no result depends on the jobs' order or on what else a config has."""
    return int(digest(*names)[:8], 16)


class SplitSizes(NamedTuple):
    """These settings size a split, and are named as in the config."""

    folds: int = 10
    test_size: float | None = None  # None is a third.
    gap: int = 0  # distinct times that are left out before the test rows
    batch_size: int = 1  # times, or rows, that an online split predicts before it learns them


class Variation(Enum):
    """A variation says what differs between runs, beside the methods' seeds, and so which statistical tests apply."""

    ROWS = "Every run has a split of its own."
    FOLDS = "Every repetition has the same folds."
    NOTHING = "Every run has the same split."


@dataclass(frozen=True)
class SplitKind(ABC):
    name: str  # in the config and in runs.csv
    title: str

    @abstractmethod
    def split(self, dataset: Dataset, sizes: SplitSizes, seed_names: tuple[object, ...], run: int) -> Split:
        """Return a run's split. `seed_names` are the study's seed and data set, so all methods get the same rows."""

    @abstractmethod
    def variation(self, sizes: SplitSizes, is_ordered: bool) -> Variation: ...

    @abstractmethod
    def in_words(self, sizes: SplitSizes, is_ordered: bool) -> str: ...

    def n_folds(self, sizes: SplitSizes) -> int | None:
        """Return the number of runs in a repetition, or None if there is only one."""
        return None

    def overlap(self, n_train: np.ndarray, n_test: np.ndarray) -> float:
        """Return the term c in the variance (1 / n + c) s^2 of a mean of n runs, which had these numbers of rows.

        This is Nadeau and Bengio's correction. Bouckaert and Frank's for repeated k-fold is the same, with n counting
        the folds of all repetitions.
        """
        return float(np.mean(n_test / n_train))


@dataclass(frozen=True)
class HoldOut(SplitKind):
    is_redrawn: bool

    def split(self, dataset: Dataset, sizes: SplitSizes, seed_names: tuple[object, ...], run: int) -> Split:
        return hold_out(dataset, seed_of(*seed_names, run if self.is_redrawn else self.name), sizes.test_size)

    def variation(self, sizes: SplitSizes, is_ordered: bool) -> Variation:
        has_one_cut = is_ordered and sizes.test_size
        return Variation.ROWS if self.is_redrawn and not has_one_cut else Variation.NOTHING

    def in_words(self, sizes: SplitSizes, is_ordered: bool) -> str:
        share = f"{100 * sizes.test_size:g}%" if sizes.test_size else "25% to 40%" if is_ordered else "a third"
        kind = "a new split in each" if self.variation(sizes, is_ordered) is Variation.ROWS else "one split for all"
        return f"{kind}, testing on {'the latest ' if is_ordered else ''}{share} of the rows"


class CrossValidation(SplitKind):
    def n_folds(self, sizes: SplitSizes) -> int:
        return sizes.folds

    def split(self, dataset: Dataset, sizes: SplitSizes, seed_names: tuple[object, ...], run: int) -> Split:
        repetition, fold = divmod(run, sizes.folds)
        return folds_of(RowRoles.of(dataset), sizes.folds, seed_of(*seed_names, repetition))[fold]

    def variation(self, sizes: SplitSizes, is_ordered: bool) -> Variation:
        return Variation.FOLDS if is_ordered else Variation.ROWS

    def in_words(self, sizes: SplitSizes, is_ordered: bool) -> str:
        return f"{sizes.folds}-fold cross-validation{' that rolls forward in time' if is_ordered else ''}"


class GivenTestFile(SplitKind):
    def split(self, dataset: Dataset, sizes: SplitSizes, seed_names: tuple[object, ...], run: int) -> Split:
        """Return the split that tests on the given file. The training rows are shuffled or ordered as in any other."""
        train, order = np.flatnonzero(~dataset.is_test), RowRoles.of(dataset).order
        if order is None:
            train = np.random.default_rng(seed_of(*seed_names, self.name)).permutation(train)
        else:
            train = train[order[train].argsort(kind="stable")]
        return known_in_time(RowRoles.of(dataset), Split(train, np.flatnonzero(dataset.is_test)))

    def variation(self, sizes: SplitSizes, is_ordered: bool) -> Variation:
        return Variation.NOTHING

    def in_words(self, sizes: SplitSizes, is_ordered: bool) -> str:
        return "training on the whole file and testing on the given test file"


class Online(SplitKind):
    """A method is fitted to the first rows. It then predicts each later one, and learns it afterwards."""

    def split(self, dataset: Dataset, sizes: SplitSizes, seed_names: tuple[object, ...], run: int) -> Split:
        if dataset.order_by:
            train, test = hold_out(replace(dataset, group=None), seed_of(*seed_names, FIXED.name), sizes.test_size)
            test = test[dataset.table[dataset.order_by].values[test].argsort(kind="stable")]
        else:  # The file's order is that of the stream.
            rows = np.arange(len(dataset.table))
            train, test = np.split(rows, [_n_training_rows(len(rows), sizes.test_size)])
        y = dataset.target_values
        if dataset.classes and (new := np.setdiff1d(y, y[train])).size:
            raise InputError(
                f"An online split needs every class among the first {len(train)} rows, and "
                f"{dataset.classes[int(new[0])]!r} comes only later. Lower test_size, or shuffle a sorted file."
            )
        return Split(train, test)

    def variation(self, sizes: SplitSizes, is_ordered: bool) -> Variation:
        return Variation.NOTHING

    def in_words(self, sizes: SplitSizes, is_ordered: bool) -> str:
        part = "row" if sizes.batch_size == 1 else f"batch of {sizes.batch_size}"
        return f"a fit to the first rows, after which each {part} is predicted and then learned"


RESAMPLED = HoldOut("resampled", "resampled splits", is_redrawn=True)
KFOLD = CrossValidation("kfold", "cross-validation")
FIXED = HoldOut("fixed", "one fixed split", is_redrawn=False)
GIVEN = GivenTestFile("given", "the given test file")
ONLINE = Online("online", "online learning")
SPLIT_KINDS = {kind.name: kind for kind in [RESAMPLED, KFOLD, FIXED, GIVEN, ONLINE]}  # in the report's order


def _nearest_cut(sizes: np.ndarray, wanted: float) -> int:
    """Return how many leading parts come nearest to `wanted` rows, leaving at least one part."""
    return int(np.abs(sizes.cumsum()[:-1] - wanted).argmin()) + 1


def _n_training_rows(n_rows: int, test_size: float | None) -> int:
    n_train = n_rows - math.ceil(n_rows * (Fraction(str(test_size)) if test_size else Fraction(1, 3)))
    if n_train < MIN_TRAINING_ROWS:
        raise InputError(f"A test share of {test_size} leaves {n_train} of the {n_rows} rows to train on.")
    return n_train


def hold_out(dataset: Dataset, seed: int, test_size: float | None = None) -> Split:
    """Hold out `test_size` of the rows, as nearly as groups and order allow, rounding up as scikit-learn does."""
    rng, roles = np.random.default_rng(seed), RowRoles.of(dataset)
    n_train = _n_training_rows(roles.n_rows, test_size)
    if roles.order is not None:
        _, sizes = np.unique(roles.order, return_counts=True)
        n_early = sizes[: _nearest_cut(sizes, n_train if test_size else rng.uniform(*_ORDERED_CUT) * roles.n_rows)]
        train, later = np.split(roles.order.argsort(kind="stable"), [n_early.sum()])
        test = later_groups(roles, train, np.sort(later))
        if not test.size:
            raise InputError(f"No group of {dataset.group!r} starts late enough in {dataset.order_by!r} to test on.")
        return known_in_time(roles, Split(train, test))
    if roles.groups is None:
        if roles.classes is None:
            return Split(*np.split(rng.permutation(roles.n_rows), [n_train]))
        return Split(*map(rng.permutation, np.split(stratified_order(roles.classes, rng), [n_train])))
    draws = [_training_groups(roles.groups, n_train, rng) for _ in range(1 if roles.classes is None else _GROUP_DRAWS)]
    is_training = draws[0] if roles.classes is None else min(draws, key=partial(_imbalance, roles.classes))
    return Split(rng.permutation(np.flatnonzero(is_training)), np.flatnonzero(~is_training))


def stratified_order(classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a row order in which every prefix has each class's share. A class of one row comes first."""
    shuffled = rng.permutation(len(classes))
    by_class, counts = shuffled[classes[shuffled].argsort(kind="stable")], np.bincount(classes)
    sizes, places = counts[classes[by_class]], np.empty(len(classes))
    ranks = np.arange(len(classes)) - (counts.cumsum() - counts)[classes[by_class]]
    places[by_class] = np.where(sizes > 1, (ranks + 0.5) / sizes, 0)
    return shuffled[places[shuffled].argsort(kind="stable")]


def _training_groups(groups: np.ndarray, n_train: int, rng: np.random.Generator) -> np.ndarray:
    order = rng.permutation(groups.max() + 1)
    return np.isin(groups, order[: _nearest_cut(np.bincount(groups)[order], n_train)])


def _imbalance(classes: np.ndarray, is_training: np.ndarray) -> float:
    """Return how far the share of training rows in each class is from the overall share, summed over the classes."""
    counts = np.bincount(classes)
    return float(np.abs(np.bincount(classes, is_training)[counts > 0] / counts[counts > 0] - is_training.mean()).sum())


def check_splittable(dataset: Dataset) -> None:
    """Check, for each target, that the data set has the rows, groups and times that every kind of split needs."""
    for position in range(len(dataset.targets)):
        table = dataset.for_target(position).without_test_file().table
        if len(table) < MIN_ROWS:
            raise InputError(f"Splitting needs at least {MIN_ROWS} rows with a target; there are {len(table)}.")
        for name in filter(None, (dataset.group, dataset.order_by)):
            if len(np.unique(table[name].values)) < 2:
                raise InputError(f"The column {name!r} has one value only, so it cannot split the rows.")
