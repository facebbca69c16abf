"""Wrap the rival methods that need a few lines around them. They join a study as any user's method would."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import SVR
from sklearn.utils import Tags

from elmlab.data.series.history import SEASONAL_CHANGE


class TunedSVR(RegressorMixin, BaseEstimator):
    """This estimator tunes and fits an RBF support vector regressor, for standardized data.

    C and gamma are chosen by three-fold cross-validation on at most `tuning_rows` of the training rows, because a
    fit's cost grows faster than the square of the rows. The final fit uses all of them.
    """

    def __init__(self, tuning_rows: int = 1200, random_state: Any = None) -> None:
        self.tuning_rows = tuning_rows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        X, y = np.asarray(X), np.asarray(y)
        # A weight multiplies C, whose grid is for weights of about 1.
        weights = None if sample_weight is None else np.asarray(sample_weight) / np.mean(np.asarray(sample_weight))
        rows = np.random.default_rng(self.random_state).permutation(len(y))[: self.tuning_rows]
        grid = {"C": [0.5, 2, 8, 32], "gamma": np.array([0.03, 0.1, 0.3, 1, 3]) / X.shape[1]}
        search = GridSearchCV(SVR(), grid, cv=KFold(3), scoring="neg_mean_squared_error", refit=False)
        search.fit(X[rows], y[rows], **({} if weights is None else {"sample_weight": weights[rows]}))
        self.svr_ = SVR(**search.best_params_).fit(X, y, weights)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.svr_.predict(X)


class NaiveForecast(RegressorMixin, BaseEstimator):
    """This forecast is the last value that is known. With `lags`, a method's y is the change from it."""

    _needed_key = "lags"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True  # So it gets y unscaled, where no change is 0.
        tags.requires_fit = False
        return tags

    def fit(self, X: Any, y: ArrayLike) -> Self:
        return self

    partial_fit = fit

    def predict(self, X: Any) -> np.ndarray:
        return np.zeros(len(X))


class SeasonalNaiveForecast(NaiveForecast):
    """This forecast is the latest known value at the same time of the season, or the last value if that is missing."""

    _needed_key = "season"

    def predict(self, X: Any) -> np.ndarray:
        return np.nan_to_num(X[SEASONAL_CHANGE].to_numpy())


class _Booster(BaseEstimator):
    """A subclass runs another package's gradient boosting with its defaults, on one thread.

    X is a DataFrame whose text columns are categorical.
    """

    _package: str  # also the name of the extra that installs it
    _class_name: str
    booster_: Any

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _check_arguments(self) -> None:
        if not find_spec(self._package):
            raise ImportError(f"{self._package} is not installed; it is an extra: pip install {self._package}")

    @property
    def _booster_class(self) -> Any:
        return getattr(import_module(self._package), self._class_name)

    def _warm_up(self) -> None:
        import_module(self._package)

    def _table(self, X: Any) -> Any:
        """Turn dates into numbers, as neither package takes them, and replace the names, which LightGBM may refuse."""
        table = X.set_axis([f"x{position}" for position in range(X.shape[1])], axis=1)
        times = table.select_dtypes(["datetime", "datetimetz", "timedelta"])
        return table.assign(**{name: values.astype("int64").where(values.notna()) for name, values in times.items()})

    def predict(self, X: Any) -> np.ndarray:
        return self.booster_.predict(self._table(X)).ravel()


class _CatBoost(_Booster):
    _package = "catboost"

    def _table(self, X: Any) -> Any:
        """Also fill the gaps in categorical columns, which CatBoost refuses."""
        table = super()._table(X)
        text = table.select_dtypes("category")
        return table.assign(**{name: values.astype(object).fillna("") for name, values in text.items()})

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        table = self._table(X)
        text = [name for name, values in table.items() if values.dtype == object]
        settings = {"random_seed": self.random_state, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
        self.booster_ = self._booster_class(cat_features=text, **settings).fit(table, y, sample_weight=sample_weight)
        return self


class _LightGBM(_Booster):
    _package = "lightgbm"

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        booster = self._booster_class(random_state=self.random_state, n_jobs=1, verbose=-1)
        self.booster_ = booster.fit(self._table(X), y, sample_weight=sample_weight)
        return self


class _Classifies(ClassifierMixin, _Booster):
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.booster_.predict_proba(self._table(X))

    @property
    def classes_(self) -> np.ndarray:
        return self.booster_.classes_


class NativeCatBoost(RegressorMixin, _CatBoost):
    _class_name = "CatBoostRegressor"
    _classifier = "elmlab.baselines.NativeCatBoostClassifier"


class NativeCatBoostClassifier(_Classifies, _CatBoost):
    _class_name = "CatBoostClassifier"


class NativeLightGBM(RegressorMixin, _LightGBM):
    _class_name = "LGBMRegressor"
    _classifier = "elmlab.baselines.NativeLightGBMClassifier"


class NativeLightGBMClassifier(_Classifies, _LightGBM):
    _class_name = "LGBMClassifier"
