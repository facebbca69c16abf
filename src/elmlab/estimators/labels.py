"""Check and number a classifier's labels, and weigh its rows by class."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from elmlab.common.errors import first_few, too_many_classes
from elmlab.common.in_python import warn_in_python
from elmlab.common.messages import DataWarning, WarningKind
from elmlab.core import Array
from elmlab.estimators import checks

_CLASSES_SHOWN = 5  # in an error message


def _are_intervals(labels: np.ndarray) -> bool:
    """Say whether the labels are intervals, which pandas.cut makes and scikit-learn does not know."""
    return labels.dtype == object and pd.api.types.infer_dtype(labels) == "interval"


class LabelScoreMixin(ClassifierMixin):
    """This mixin gives a classifier a `score` that also takes intervals as labels."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of the predictions for X."""
        labels = np.asarray(y)
        if not _are_intervals(labels):
            return super().score(X, y, sample_weight)
        return accuracy_score(labels.astype(str), self.predict(X).astype(str), sample_weight=sample_weight)


def checked_labels(estimator: object, y: Any) -> np.ndarray:
    """Return y as an array of one dimension. Missing labels and continuous values are refused."""
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuU":  # These need none of the costly checks.
        return y

    if isinstance(y, pd.Series):
        y = y.astype(object)
    labels = column_or_1d(y, warn=True)
    if labels.dtype == object:  # as from a nullable or categorical column
        n_missing = pd.isna(labels).sum()
        if n_missing:
            raise ValueError(f"y contains NaN: {n_missing} rows have no label.")
        labels = pd.Series(labels, dtype=object).infer_objects().to_numpy()

    if labels.dtype.kind == "f":
        assert_all_finite(labels, input_name="y")
    if _are_intervals(labels):
        return labels
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Too many classes are our error.
        check_classification_targets(labels)
    return labels


def find_classes(labels: np.ndarray, weights: Array | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each row's index among them."""
    classes, codes = np.unique(labels, return_inverse=True)
    counted_codes = codes if weights is None else codes[weights > 0]
    counts = np.bincount(counted_codes, minlength=len(classes))

    if np.count_nonzero(counts) < 2:
        raise ValueError(f"y has one class only, {classes.tolist()[counts.argmax()]!r}; a classifier needs two.")
    if too_many_classes(len(classes), len(labels)):
        raise ValueError(f"y has {len(classes)} classes in {len(labels)} rows. If it is a number, use a regressor.")

    singletons = classes[counts == 1].tolist()
    if singletons:
        message = f"These classes have one row only, and can hardly be learned: {first_few(singletons)}."
        warn_in_python([DataWarning(WarningKind.RARE_CLASS, message)])
    return classes, codes


def codes_among(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each label's index among known classes, and refuse a label that is not one of them."""
    codes = pd.Index(classes).get_indexer(pd.Index(labels))
    if (codes < 0).any():
        raise ValueError(f"y has the label {labels.tolist()[codes.argmin()]!r}, which is not among the classes.")
    return codes


def check_class_weight(class_weight: Any) -> None:
    if isinstance(class_weight, Mapping):
        for label, weight in class_weight.items():
            checks.check_number(f"class_weight[{label!r}]", weight, 0)
    elif class_weight is not None:
        checks.check_choice("class_weight", class_weight, ["balanced"], alternative=", a dict by label, or None")


def with_class_weights(
    class_weight: Any, classes: np.ndarray, codes: np.ndarray, weights: Array | None
) -> Array | None:
    """Return the rows' weights, each multiplied by that of its class."""
    if class_weight is None:
        return weights
    if weights is None:
        weights = np.ones(len(codes))

    if isinstance(class_weight, Mapping):
        class_weights = _given_class_weights(class_weight, classes.tolist())
    else:  # "balanced": every class that has rows gets the same total.
        totals = np.bincount(codes, weights, minlength=len(classes))
        balanced_total = weights.sum() / np.count_nonzero(totals)
        class_weights = np.divide(balanced_total, totals, out=np.zeros(len(totals)), where=totals > 0)
    return checks.row_weights(weights * class_weights[codes], len(codes))


def _given_class_weights(class_weight: Mapping, labels: list[Any]) -> Array:
    """Return the weight of each label, which is 1 if the user gave none."""
    unknown = [label for label in class_weight if label not in labels]
    # A label that this split lacks is harmless if every class has its weight; otherwise it may be misspelt.
    if unknown and any(label not in class_weight for label in labels):
        shown = labels[:_CLASSES_SHOWN]
        raise ValueError(f"class_weight names {unknown[0]!r}, which is not among the classes {shown}.")
    return np.array([class_weight.get(label, 1) for label in labels], float)
