"""Wrap a `TableModel` as the scikit-learn estimator that `elmlab.load` returns. Pickles name this module."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from elmlab.common.errors import InputError, nearest
from elmlab.common.in_python import warn_in_python
from elmlab.core import Array
from elmlab.models.encoder import TableEncoder
from elmlab.models.format.packing import is_ours
from elmlab.models.from_python import table_model_of
from elmlab.models.inputs import Inputs
from elmlab.models.table_model import TableModel
from elmlab.models.users_tables import first_step, with_known_spellings
from elmlab.study.preparation import InputForm, Preparation
from elmlab.study.traits import takes_typed_table
from elmlab.tables.cells.text import as_text
from elmlab.tables.frames import has_names
from elmlab.tables.new_row_warnings import new_row_warnings, outside_range
from elmlab.tables.table import Table


def _if_estimator_has(method: str) -> Callable[..., Any]:
    return available_if(lambda self: hasattr(self.estimator_ if hasattr(self, "model_") else self.estimator, method))


def _users_columns(frame: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
    """Select the inputs with their dtypes unchanged, as an estimator fitted in Python got them before it was saved."""
    if not has_names(frame):
        frame = frame.set_axis(inputs.file_columns, axis=1)
    labels = {as_text(str(label)): label for label in frame.columns}
    for name in inputs.names:
        if name not in labels:
            raise ValueError(f"X has no column {name!r}; {nearest(name, labels)}")
    return frame[[labels[name] for name in inputs.names]]


class _TableEstimator(BaseEstimator):
    """A loaded model predicts from a DataFrame, matching columns by name. A copy can be refitted with its settings.

    Parameters
    ----------
    estimator : estimator
    inputs : Inputs
        The columns' names and kinds, and how the training file was read.
    form : InputForm
        What the estimator gets.

    Attributes
    ----------
    estimator_ : estimator
        The fitted one. The attributes of one of elmlab's, such as `n_hidden_`, can also be read here.
    feature_names_in_ : ndarray
        The columns that it needs.
    """

    def __init__(self, estimator: Any, inputs: Inputs, form: InputForm) -> None:
        self.estimator = estimator
        self.inputs = inputs
        self.form = form

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"{type(self).__name__}({self.estimator!r}, inputs={self.inputs.names})"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def __getattr__(self, name: str) -> Any:
        """Forward fitted attributes, except another library's, whose `coef_` is for encoded, standardized inputs."""
        is_attribute = "model_" in vars(self) and name.endswith("_") and not name.startswith("_")
        if is_attribute and (
            self.form is not InputForm.SCALED_MATRIX or is_ours(self.estimator_) or name == "classes_"
        ):
            return getattr(self.estimator_, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    @property
    def _model(self) -> TableModel:
        return self.model_

    def _keep(self, model: TableModel) -> Self:
        self.model_, self.estimator_, self.n_features_in_ = model, model.estimator, len(model.inputs.names)
        self.feature_names_in_ = np.array(model.feature_names, dtype=object)
        return self

    def fit(self, X: Any, y: ArrayLike, **arguments: Any) -> Self:
        """Fit on the same columns, ignoring others. Further arguments, such as `sample_weight`, go to the estimator."""
        frame, estimator = self.inputs.schema.as_frame(X), clone(self.estimator)
        if self.form is InputForm.USERS_TABLE:
            return self._keep(table_model_of(estimator.fit(_users_columns(frame, self.inputs), y, **arguments)))
        targets = column_or_1d(y) if is_classifier(self) else check_array(y, ensure_2d=False, input_name="y")
        check_consistent_length(frame, targets)
        table = self.inputs.schema.table_of_frame(frame)
        warn_in_python(table.warnings)
        form = self.form
        if form is InputForm.TABLE:
            form = InputForm.TYPED_TABLE if takes_typed_table(type(estimator)) else InputForm.DATA_FRAME
        preparation = Preparation.learn(form, table, self.inputs.names, None if is_classifier(self) else targets)
        estimator.fit(preparation.inputs(table), preparation.scaled_target(targets), **arguments)
        return self._keep(TableModel.of(estimator, self.inputs, preparation))

    def _apply(self, method: str, compute: Callable[[Table], Any], X: Any, *arguments: Any, **keywords: Any) -> Any:
        """Call `compute` on the typed table, or the estimator's `method` if it takes the user's own DataFrame."""
        inputs = self.model_.inputs
        frame = inputs.schema.as_frame(X)
        if self.model_.form is InputForm.USERS_TABLE:
            columns = _users_columns(frame, inputs).set_axis(self.feature_names_in_, axis=1)
            if isinstance(first_step(self.estimator_), TableEncoder):  # It sees to the categories itself.
                warn_in_python(outside_range(inputs.schema.table_of_frame(frame), inputs.encodings))
            else:
                columns = with_known_spellings(columns, inputs.encodings, self.estimator_)
            return getattr(self.estimator_, method)(columns, *arguments, **keywords)
        table = inputs.schema.table_of_frame(frame)
        warn_in_python([*table.warnings, *new_row_warnings(table, inputs.encodings)])
        return compute(table)

    def predict(self, X: Any) -> np.ndarray:
        """Return predictions in the target's units, or labels from `classes_`."""
        check_is_fitted(self)
        return self._apply("predict", self.model_.predict, X)


class TableRegressor(RegressorMixin, _TableEstimator):
    __doc__ = _TableEstimator.__doc__

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Return predictions in the target's units. `return_std` is for a method that takes it, as AutoELM does."""
        if not return_std:
            return super().predict(X)
        check_is_fitted(self)
        return self._apply("predict", self.model_.predict_with_std, X, return_std=True)

    @_if_estimator_has("predict_interval")
    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """Return the lower and upper bounds, as an array of rows x 2, or rows x targets x 2."""
        check_is_fitted(self)
        return self._apply("predict_interval", lambda table: self.model_.predict_interval(table, coverage), X, coverage)


class TableClassifier(ClassifierMixin, _TableEstimator):
    __doc__ = f"""{_TableEstimator.__doc__}
    Of two classes, `predict` gives `classes_[positive]` from the probability `threshold` on, if that is set.
    """
    positive: int | None = None  # These are for a model that was pickled without them.
    threshold: float | None = None

    def __init__(
        self,
        estimator: Any,
        inputs: Inputs,
        form: InputForm,
        positive: int | None = None,
        threshold: float | None = None,
    ) -> None:
        super().__init__(estimator, inputs, form)
        self.positive = positive
        self.threshold = threshold

    @property
    def _model(self) -> TableModel:
        if self.threshold is not None and (self.positive is None or not 0 < self.threshold < 1):
            raise ValueError("A threshold must lie between 0 and 1, and needs the positive one of two classes.")
        return replace(self.model_, positive=self.positive, threshold=self.threshold)

    def predict(self, X: Any) -> np.ndarray:
        """Return labels from `classes_`."""
        if self.threshold is None:
            return super().predict(X)
        probabilities = self.predict_proba(X)
        return self.classes_[self._model.decide(probabilities)]

    def _call(self, method: str, X: Any) -> Array:
        check_is_fitted(self)
        return self._apply(method, lambda table: self.model_.call(method, table), X)

    @_if_estimator_has("predict_proba")
    def predict_proba(self, X: Any) -> Array:
        """Return the probabilities as an array of rows x classes, in the order of `classes_`."""
        return self._call("predict_proba", X)

    @_if_estimator_has("predict_log_proba")
    def predict_log_proba(self, X: Any) -> Array:
        return self._call("predict_log_proba", X)

    @_if_estimator_has("decision_function")
    def decision_function(self, X: Any) -> Array:
        return self._call("decision_function", X)


def as_estimator(model: TableModel) -> Any:
    """Wrap the model as an estimator. One fitted to an array has no names to match, and is returned as it was saved."""
    if not model.inputs.has_names:
        return model.estimator
    settings = clone(model.estimator), model.inputs, model.form
    wrapper = (
        TableClassifier(*settings, model.positive, model.threshold) if model.classes else TableRegressor(*settings)
    )
    return wrapper._keep(model)


def as_table_model(estimator: Any) -> TableModel:
    check_is_fitted(estimator)
    if isinstance(getattr(estimator, "best_estimator_", None), _TableEstimator):
        raise InputError("A model file cannot hold a search over a loaded model; save its best_estimator_.")
    return estimator._model if isinstance(estimator, _TableEstimator) else table_model_of(estimator)
