"""Compute classification metrics as scikit-learn defines them. The true classes are numbers from 0."""

import numpy as np

from elmlab.study.metrics import Undefined

_BINS = 10  # of the reliability diagram


def accuracy(y: np.ndarray, labels: np.ndarray) -> float:
    return float(np.mean(y == labels))


def error_rate(y: np.ndarray, labels: np.ndarray) -> float:
    return float(np.mean(y != labels))


def balanced_accuracy(y: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean recall over the classes that occur in `y`."""
    return float(np.mean([np.mean(labels[y == own] == own) for own in np.unique(y)]))


def f1_macro(y: np.ndarray, labels: np.ndarray) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(y, labels, average="macro"))


def log_loss(y: np.ndarray, probabilities: np.ndarray) -> float:
    return float(-np.mean(np.log(probabilities[np.arange(len(y)), y].clip(np.finfo(float).eps, None))))


def roc_auc(y: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the ROC AUC. With more than two classes, average one-vs-rest over the classes that occur in `y`."""
    from sklearn.metrics import roc_auc_score

    if len(present := np.unique(y)) < 2:
        raise Undefined("the rows have one class")
    classes = [1] if probabilities.shape[1] == 2 else present
    return float(np.mean([roc_auc_score(y == own, probabilities[:, own]) for own in classes]))


def reliability_bins(y: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """Return each probability bin's totals for a reliability diagram.

    With two classes the second one's probability is binned, and with more the likeliest one's.
    """
    judged = np.ones(len(y), int) if probabilities.shape[1] == 2 else probabilities.argmax(axis=1)
    stated = probabilities[np.arange(len(y)), judged]
    bins = np.clip(stated * _BINS, 0, _BINS - 1).astype(int)
    sums = {"rows": None, "probability_sum": stated, "hits": judged == y}
    return {"bin": np.arange(_BINS)} | {name: np.bincount(bins, values, _BINS) for name, values in sums.items()}
