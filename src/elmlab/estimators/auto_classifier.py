"""Define AutoELM's classifier, which needs no tuning."""

from __future__ import annotations  # Or `help` spells out ArrayLike, over many lines.

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from elmlab.auto.classification import fit_class_model
from elmlab.auto.fitted import ClassModel
from elmlab.auto.recipe import Recipe
from elmlab.core import Array
from elmlab.core.threads import working
from elmlab.estimators import auto_inputs, checks, labels
from elmlab.estimators.auto import AutoELMRegressor
from elmlab.estimators.base import all_or_nothing
from elmlab.estimators.costs import FitCost
from elmlab.estimators.stored import StoredEstimator
from elmlab.tables.table import Column, Table

_LOG_OF_NEVER = -50.0  # for a class whose rows all have a weight of zero


class AutoELMClassifier(auto_inputs.TableInputMixin, labels.LabelScoreMixin, StoredEstimator):
    """AutoELM stacks Gaussian-process experts, gradient-boosted trees and a logistic regression into probabilities.

    An expert is a kernel ridge regression, with a learned metric, on one leaf of a partition of the rows. The stack is
    fitted to the members' out-of-fold predictions. docs/auto-elm.md has the method.

    X is an array or a pandas, polars or pyarrow table, and may hold text, dates and missing values. Its columns are
    typed by the same rules as a file's, with the same warnings as the `elmlab` command gives.

    Parameters
    ----------
    effort : float, default=1.0
        Time grows about in proportion: there are more members, and each learns for longer and has larger experts.
    standardize : bool, default=True
        With False, the metrics start from the inputs' own units, so an input of larger values counts more at first.
    class_weight : "balanced", dict or None, default=None
        Weights of the classes' rows, by label. The probabilities are then those of the weighted rows.
    random_state : int, Generator, RandomState or None, default=None
        Draws the folds, the partitions, the rows that each metric learns from, and the features that the trees try.
    n_jobs : int or None, default=None
        Threads. None is one, and -1 is all cores. The result does not depend on it.
    verbose : bool, default=False
        Show a progress bar for each stage of a fit.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the probabilities' columns.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (inputs,)
        Only if X has names for its columns.

    Examples
    --------
    >>> import pandas as pd
    >>> from elmlab import AutoELMClassifier
    >>> parcels = pd.DataFrame({"kg": [n * 7 % 40 for n in range(120)], "to": ["Bern", "Chur", "Zug"] * 40})
    >>> carrier = ["van" if kg > 20 else "bike" for kg in parcels["kg"]]
    >>> model = AutoELMClassifier(effort=0.1, random_state=0).fit(parcels, carrier)
    >>> model.predict(pd.DataFrame({"kg": [3, 35], "to": ["Zug", "Bern"]})).tolist()
    ['bike', 'van']
    """

    _recipe = Recipe()
    _takes_typed_table = True

    def __init__(
        self,
        effort: float = 1.0,
        *,
        standardize: bool = True,
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.effort = effort
        self.standardize = standardize
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def _regressor(self) -> AutoELMRegressor:
        """Return a regressor with the arguments that the two share, which checks them and estimates the cost."""
        return AutoELMRegressor(self.effort, standardize=self.standardize, n_jobs=self.n_jobs, verbose=self.verbose)

    def _check_arguments(self) -> None:
        self._regressor._check_arguments()
        labels.check_class_weight(self.class_weight)

    def _warm_up(self) -> None:
        self._regressor._warm_up()

    def _estimated_cost(self, n_rows: int, n_inputs: int) -> FitCost:
        seconds, values = self._regressor._estimated_cost(n_rows, n_inputs)
        return FitCost(2 * seconds, 2 * values)

    @all_or_nothing
    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Fit the members, and stack them into probabilities.

        Parameters
        ----------
        X : array or table of shape (rows, inputs)
        y : array of shape (rows,)
            Labels that are text, integers or true/false.
        sample_weight : array of shape (rows,), optional
            A weight of 2 is the row given twice.
        groups : array of shape (rows,), optional
            Labels, such as a patient's. The probabilities are then made for new groups.
        """
        self._check_arguments()
        name = auto_inputs.target_name(y)
        table, untyped = self._training_table(X)
        y = labels.checked_labels(self, y)
        if len(y) != len(table):
            raise ValueError(f"X and y have inconsistent numbers of samples: {len(table)} and {len(y)}.")

        weights = checks.row_weights(sample_weight, len(y))
        self.classes_, codes = labels.find_classes(y, weights)
        weights = labels.with_class_weights(self.class_weight, self.classes_, codes, weights)

        target = Column(name, "text", codes.astype(np.float64), [str(label) for label in self.classes_])
        audited = [] if isinstance(X, Table) else [target]
        sample, counted = self._learn_inputs(table, untyped, weights, groups, audited)
        self.learned_classes_, learned = np.unique(codes[counted], return_inverse=True)
        if len(self.learned_classes_) < 2:
            raise ValueError("class_weight leaves one class only; a classifier needs two.")
        sample = sample._replace(y=learned.astype(np.float64))

        recipe = self._recipe.with_effort(self.effort, self.standardize)
        rng = checks.make_generator(self.random_state)
        with working(self.n_jobs, bool(self.verbose)) as workers:
            self.model_ = fit_class_model(sample, recipe, rng, workers)
        return self

    def predict_log_proba(self, X: Any) -> Array:
        """Return the logarithms of the probabilities (rows x classes), in the order of `classes_`."""
        check_is_fitted(self, "model_")
        [learned] = self._for_each_model([self.model_], X, ClassModel.predict_log_proba)
        return self._of_all_classes(learned)

    def _of_all_classes(self, learned: Array) -> Array:
        """Return the logarithms for all classes, given those for the classes that had rows to learn from."""
        columns = np.zeros(len(self.classes_), int)
        columns[self.learned_classes_] = np.arange(len(self.learned_classes_))
        is_learned = self.learned_classes_[columns] == np.arange(len(columns))
        return np.where(is_learned, learned[:, columns], _LOG_OF_NEVER)

    def predict_proba(self, X: Any) -> Array:
        """Return the probabilities (rows x classes), in the order of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: Any) -> Array:
        """Return the logarithms of the probabilities or, for two classes, the second's log odds."""
        logs = self.predict_log_proba(X)
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's most probable class."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]
