"""A rival that scikit-learn does not offer ready-made. It joins a study as any user's method would."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import SVR


class TunedSVR(RegressorMixin, BaseEstimator):
    """An RBF support vector regressor for standardized data.

    C and gamma are chosen by three-fold cross-validation on at most `tuning_rows` of the training rows, because a
    fit's cost grows faster than the square of the rows. The final fit uses all of them.
    """

    def __init__(self, tuning_rows: int = 1200, random_state: Any = None) -> None:
        self.tuning_rows = tuning_rows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = np.asarray(X), np.asarray(y)
        rows = np.random.default_rng(self.random_state).permutation(len(y))[: self.tuning_rows]
        grid = {"C": [0.5, 2, 8, 32], "gamma": np.array([0.03, 0.1, 0.3, 1, 3]) / X.shape[1]}
        search = GridSearchCV(SVR(), grid, cv=KFold(3), scoring="neg_mean_squared_error", refit=False)
        self.svr_ = SVR(**search.fit(X[rows], y[rows]).best_params_).fit(X, y)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.svr_.predict(X)
