"""Methods as users write them. The tests name them by import path."""

import os
import pickle
import signal
import time
from pathlib import Path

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


class FixedELM(ELMRegressor):
    def __init__(self, **arguments):
        super().__init__(n_hidden=7, random_state=3, **arguments)


class NotingELM(ELMRegressor):
    def fit(self, X, y):
        Spy().note((X, y, self.random_state))
        return super().fit(X, y)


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


class ColumnBounds(Plain):
    def predict_interval(self, X, coverage):
        return [bound[:, None] for bound in super().predict_interval(X, coverage)]


class BrokenBounds(Plain):
    def predict_interval(self, X, coverage):
        raise NotImplementedError


class NeedsWidth(Plain):
    def __init__(self, n_hidden):
        super().__init__(n_hidden)


class Spy(RegressorMixin, BaseEstimator):
    """Notes its fits in a file, since they take place in another process."""

    def note(self, event):
        with Path("fits.pickle").open("ab") as file:
            pickle.dump(event, file)

    def fit(self, X, y, groups=None):
        self.note((X, y, groups))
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
        self.note("warm")


class Faulty(Plain):
    """Fails in the way named: on any rows or on so many; only once if the folder has a file `once`."""

    def __init__(self, fault, on_rows=None):
        self.fault = fault
        self.on_rows = on_rows

    def fit(self, X, y):
        if self.on_rows in (None, len(y)) and not Path("spared").exists():
            if Path("once").exists():
                Path("spared").touch()
            FAULTS[self.fault]()
        super().fit(X, y)


FAULTS = {
    "abort": os.abort,
    "exit": lambda: os._exit(3),
    "killed": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "memory": lambda: np.ones(10**15),
    "hang": lambda: Path(f"hanging.{os.getpid()}").touch() or time.sleep(600),
}


def grouped_search():
    return GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=GroupKFold(3))
