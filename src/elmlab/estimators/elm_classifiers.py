"""Define the classifiers that are built on the ELM, the committee and the kernel ELM."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from elmlab.core import Array
from elmlab.core.layers.hidden import Activation
from elmlab.core.layers.inits import Init
from elmlab.core.ridge.least_squares import Ridge
from elmlab.estimators import checks, labels
from elmlab.estimators.base import all_or_nothing
from elmlab.estimators.classifier import ScoringClassifier, all_scores, one_hot
from elmlab.estimators.committee import ELMCommitteeRegressor
from elmlab.estimators.elm import ELMRegressor
from elmlab.estimators.kernel import KernelELMRegressor

_RECENT_ROWS = 2000  # on which `partial_fit` calibrates


class _RandomLayerClassifier(ScoringClassifier):
    """A classifier with a random layer tells a study about its layer and width just as its regressor does."""

    _has_random_layer = True
    _function_arguments = ELMRegressor._function_arguments
    _width_is_set_by = ELMRegressor._width_is_set_by

    def _automatic_width(self, X: Array, y: np.ndarray, seed: int | None, weights: Array | None = None) -> int:
        classes, codes = np.unique(y, return_inverse=True)
        return self._new_regressor()._automatic_width(X, one_hot(codes, len(classes)), seed, weights)


class ELMClassifier(_RandomLayerClassifier):
    """This classifier fits an ELM to one-hot targets. One factorisation serves all classes.

    Parameters
    ----------
    n_hidden, activation, init, direct_links, layer, ridge, fit_intercept, standardize, forgetting, random_state
        See `ELMRegressor`.
    class_weight : "balanced", dict or None, default=None
        Weights of the classes' rows, by label. The probabilities are then those of the weighted rows.
    calibrate : bool, default=True
        Calibrate the probabilities on the leave-one-out scores. With False they are a softmax of the raw scores, and a
        fit with a numeric ridge is several times as fast. The labels are the same.

    Attributes
    ----------
    classes_ : ndarray
    regressor_ : ELMRegressor
        It has an output for each class; or, for two classes, for the second.
    """

    _regressor_class = ELMRegressor
    _estimator_arguments = ELMRegressor._estimator_arguments

    def __init__(
        self,
        n_hidden: int = 100,
        *,
        activation: Activation = "sigmoid",
        init: str | Init = "uniform",
        direct_links: bool = False,
        layer: Any = None,
        ridge: Ridge = "loo",
        fit_intercept: bool = True,
        standardize: bool = True,
        class_weight: Any = None,
        calibrate: bool = True,
        forgetting: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.init = init
        self.direct_links = direct_links
        self.layer = layer
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.class_weight = class_weight
        self.calibrate = calibrate
        self.forgetting = forgetting
        self.random_state = random_state

    def _check_arguments(self) -> None:
        super()._check_arguments()
        checks.check_flags(self, "calibrate")

    def _fit_regressor(self, X: Array, Y: Array, weights: Array | None) -> Array | None:
        self.regressor_.set_params(compute_loo=self.calibrate)._fit(X, Y, weights, loo_as_given=False)
        return vars(self.regressor_).pop("loo_residuals_", None)

    def hidden_outputs(self, X: ArrayLike) -> Array:
        """Return H (rows x nodes), as `ELMRegressor` does."""
        check_is_fitted(self, "calibration_")
        return self.regressor_.hidden_outputs(checks.prediction_data(self, X))

    def _calibrate(self, scores: Array, codes: np.ndarray, weights: Array) -> None:
        super()._calibrate(scores, codes, weights)
        spread = np.linspace(0, len(codes) - 1, min(len(codes), _RECENT_ROWS)).astype(int)  # A table may be sorted.
        self.recent_rows_: list[Any] = [scores[spread], codes[spread], weights[spread]]

    @all_or_nothing
    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add rows to those of earlier calls, or of `fit`: the online sequential ELM. The first call needs `classes`.

        Earlier rows cannot be left out again, so each batch is scored before it is learned, and the latest 2,000 such
        scores calibrate the probabilities.
        """
        is_first = not hasattr(self, "calibration_")
        X, y, weights = self._checked(X, y, sample_weight, reset=is_first)
        if self.class_weight == "balanced":
            raise ValueError("class_weight='balanced' needs all rows at once; give partial_fit a dict of weights.")
        if is_first:
            if classes is None or len(np.unique(classes)) < 2:
                raise ValueError("The first call of partial_fit needs `classes`, with two classes or more.")
            self.classes_ = np.unique(classes)
            self._fit_codes(X, labels.codes_among(self.classes_, y), weights)
            return self
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes={classes!r} is not the same as on the first call, {self.classes_!r}.")
        codes = labels.codes_among(self.classes_, y)
        weights = labels.with_class_weights(self.class_weight, self.classes_, codes, weights)
        if self.calibrate:
            batch = [all_scores(self.regressor_.predict(X)), codes, np.ones(len(y)) if weights is None else weights]
            earlier = getattr(self, "recent_rows_", [part[:0] for part in batch])
            self._calibrate(*(np.concatenate(parts)[-_RECENT_ROWS:] for parts in zip(earlier, batch, strict=True)))
        self.regressor_.set_params(forgetting=self.forgetting).partial_fit(
            X, one_hot(codes, len(self.classes_)), weights
        )
        return self


class ELMCommitteeClassifier(_RandomLayerClassifier):
    """This classifier fits a committee of ELMs to one-hot targets, with a combiner for each class.

    The probabilities are calibrated on the members' leave-one-out scores, combined by the fitted combiner. That has
    seen every row, which matters little for the linear combiners, and may for a flexible regressor.

    Parameters
    ----------
    class_weight : "balanced", dict or None, default=None
        See `ELMClassifier`. For the others see `ELMCommitteeRegressor`.

    Attributes
    ----------
    classes_ : ndarray
    regressor_ : ELMCommitteeRegressor
        It has an output for each class; or, for two classes, for the second.
    """

    _regressor_class = ELMCommitteeRegressor
    _estimator_arguments = ELMCommitteeRegressor._estimator_arguments

    def __init__(
        self,
        n_members: int = 20,
        n_hidden: int = 100,
        *,
        combiner: Any = "elastic_net",
        l1_ratio: float = 0.2,
        early_stop: bool = False,
        activation: Activation = "sigmoid",
        init: str | Init = "uniform",
        direct_links: bool = False,
        layer: Any = None,
        ridge: Ridge = "loo",
        fit_intercept: bool = True,
        standardize: bool = True,
        class_weight: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_members = n_members
        self.n_hidden = n_hidden
        self.combiner = combiner
        self.l1_ratio = l1_ratio
        self.early_stop = early_stop
        self.activation = activation
        self.init = init
        self.direct_links = direct_links
        self.layer = layer
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit_codes(self, X: Array, codes: np.ndarray, weights: Array | None) -> None:
        if weights is not None or self.class_weight is not None:
            self._new_regressor()._require_weighing()
        super()._fit_codes(X, codes, weights)

    def _fit_regressor(self, X: Array, Y: Array, weights: Array | None) -> Array:
        return self.regressor_._fit_with_loo(X, Y, weights)

    def predict_members(self, X: ArrayLike) -> Array:
        """Return every member's raw scores (rows x members x classes)."""
        check_is_fitted(self, "calibration_")
        scores = self.regressor_.predict_members(checks.prediction_data(self, X))
        return np.concatenate([1 - scores, scores], axis=2) if len(self.classes_) == 2 else scores


class KernelELMClassifier(ScoringClassifier):
    """This classifier fits a kernel ELM to one-hot targets, and calibrates probabilities on leave-one-out scores.

    Parameters
    ----------
    class_weight : "balanced", dict or None, default=None
        See `ELMClassifier`. For the others see `KernelELMRegressor`.

    Attributes
    ----------
    classes_ : ndarray
    regressor_ : KernelELMRegressor
        It has an output for each class; or, for two classes, for the second.
    """

    _regressor_class = KernelELMRegressor

    def __init__(
        self,
        kernel: str = "rbf",
        *,
        gamma: float | Literal["loo"] = "loo",
        ridge: Ridge = "loo",
        max_centres: int = 2000,
        standardize: bool = True,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.ridge = ridge
        self.max_centres = max_centres
        self.standardize = standardize
        self.class_weight = class_weight
        self.random_state = random_state

    def _fit_regressor(self, X: Array, Y: Array, weights: Array | None) -> Array:
        return self.regressor_._fit_with_loo(X, Y, weights)
