"""Compute classification metrics as scikit-learn defines them. The true classes are numbers from 0."""

import numpy as np

from elmlab.study.metrics import Undefined, Weights

_BINS = 10  # of the reliability diagram


def accuracy(y: np.ndarray, labels: np.ndarray, sample_weight: Weights = None) -> float:
    return float(np.average(y == labels, weights=sample_weight))


def error_rate(y: np.ndarray, labels: np.ndarray, sample_weight: Weights = None) -> float:
    return float(np.average(y != labels, weights=sample_weight))


def balanced_accuracy(y: np.ndarray, labels: np.ndarray, sample_weight: Weights = None) -> float:
    """Return the mean recall over the classes that occur in `y`."""
    weights, present = np.ones(len(y)) if sample_weight is None else sample_weight, np.unique(y)
    return float(np.mean(np.bincount(y, weights * (y == labels))[present] / np.bincount(y, weights)[present]))


def f1_macro(y: np.ndarray, labels: np.ndarray, sample_weight: Weights = None) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(y, labels, average="macro", sample_weight=sample_weight))


def log_loss(y: np.ndarray, probabilities: np.ndarray, sample_weight: Weights = None) -> float:
    logs = np.log(probabilities[np.arange(len(y)), y].clip(np.finfo(float).eps, None))
    return float(-np.average(logs, weights=sample_weight))


def roc_auc(y: np.ndarray, probabilities: np.ndarray, sample_weight: Weights = None) -> float:
    """Return the ROC AUC. With more than two classes, average one-vs-rest over the classes that occur in `y`."""
    from sklearn.metrics import roc_auc_score

    if len(present := np.unique(y)) < 2:
        raise Undefined("the rows have one class")
    classes = [1] if probabilities.shape[1] == 2 else present
    return float(np.mean([roc_auc_score(y == c, probabilities[:, c], sample_weight=sample_weight) for c in classes]))


def reliability_bins(y: np.ndarray, probabilities: np.ndarray, weights: Weights = None) -> dict[str, np.ndarray]:
    """Return each probability bin's totals for a reliability diagram.

    With two classes the second one's probability is binned, and with more the likeliest one's. Weights act
    within a bin, whose totals stay in rows.
    """
    judged = np.ones(len(y), int) if probabilities.shape[1] == 2 else probabilities.argmax(axis=1)
    stated = probabilities[np.arange(len(y)), judged]
    bins = np.clip(stated * _BINS, 0, _BINS - 1).astype(int)
    shares = 1 if weights is None else weights * np.bincount(bins)[bins] / np.bincount(bins, weights)[bins]
    sums = {"rows": None, "probability_sum": shares * stated, "hits": shares * (judged == y)}
    return {"bin": np.arange(_BINS)} | {name: np.bincount(bins, values, _BINS) for name, values in sums.items()}
