"""Methods as users write them. The tests name them by import path."""

from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold

from elmlab import ELMCommitteeRegressor, ELMRegressor, ParetoELMRegressor


class Committee(ELMCommitteeRegressor):
    pass


class ShiftedCommittee(ELMCommitteeRegressor):
    def predict(self, X):
        return super().predict(X) + 100


class Swarm(ParetoELMRegressor):
    pass


class KeywordELM(ELMRegressor):
    def __init__(self, **arguments):
        super().__init__(**arguments)


class Plain:
    """No scikit-learn base, and `weights_` that are no members' weights."""

    def __init__(self, n_hidden=7):
        self.n_hidden = n_hidden

    def fit(self, X, y):
        self.weights_ = np.linalg.lstsq(X, y)[0]

    def predict(self, X):
        return X @ self.weights_

    def predict_interval(self, X, coverage):
        return self.predict(X), np.full(len(X), np.inf)


class NeedsWidth(Plain):
    def __init__(self, n_hidden):
        super().__init__(n_hidden)


class Spy(RegressorMixin, BaseEstimator):
    fits: ClassVar[list] = []

    def fit(self, X, y, groups=None):
        self.fits.append((X, y, groups))
        self.mean_ = np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


class TextSpy(Spy):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


class WarmsItself(Spy):
    def _warm_up(self):
        self.fits.append("warm")


def grouped_search():
    return GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=GroupKFold(3))
