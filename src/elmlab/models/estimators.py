"""A `TableModel` as a scikit-learn estimator: what `elmlab.load` returns. Pickles name this module."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from elmlab.common.errors import nearest
from elmlab.core import Array
from elmlab.data.encoding import learn_encoding
from elmlab.data.frames import as_data_frame, errors_in_python, has_names, warn_in_python
from elmlab.data.standardize import usable_inputs
from elmlab.data.table import Table
from elmlab.models.adopting import adopted
from elmlab.models.fitting import fit_in_form
from elmlab.models.inputs import Inputs, typed_frame
from elmlab.models.surprises import surprises
from elmlab.models.table_model import Form, TableModel


def _if_estimator_has(method: str) -> Callable[..., Any]:
    return available_if(lambda self: hasattr(self.estimator_ if hasattr(self, "model_") else self.estimator, method))


class _TableEstimator(BaseEstimator):
    """Predicts from a DataFrame, matching columns by name. A copy can be fitted again, with the same settings.

    Parameters
    ----------
    estimator : estimator
    form : str
        What that gets; see `Form`.
    categorical : list of str
        Columns that a new fit takes for text, whatever their dtype.
    reading : dict or None
        The training file's marks for missing values, decimal mark and order of dates.

    Attributes
    ----------
    estimator_ : estimator
        The fitted one. Its attributes, such as `coef_`, can also be read here.
    feature_names_in_ : ndarray
        The columns that it needs.
    """

    def __init__(
        self,
        estimator: Any,
        form: str = Form.MATRIX.value,
        categorical: Sequence[str] = (),
        reading: dict[str, Any] | None = None,
    ) -> None:
        self.estimator = estimator
        self.form = form
        self.categorical = categorical
        self.reading = reading

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def __getattr__(self, name: str) -> Any:
        if "model_" in vars(self) and name.endswith("_") and not name.startswith("_"):
            return getattr(self.estimator_, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _keep(self, model: TableModel) -> Self:
        self.model_, self.estimator_, self.n_features_in_ = model, model.estimator, len(model.inputs.names)
        self.feature_names_in_ = np.array(model.feature_names, dtype=object)
        return self

    def fit(self, X: Any, y: ArrayLike, **arguments: Any) -> Self:
        """X holds the inputs alone. Further arguments, such as `sample_weight`, go to the estimator."""
        frame, estimator = as_data_frame(X), clone(self.estimator)
        if Form(self.form) is Form.USERS_TABLE:
            return self._keep(adopted(estimator.fit(frame, y, **arguments)))
        targets = column_or_1d(y) if is_classifier(self) else check_array(y, ensure_2d=False, input_name="y")
        check_consistent_length(frame, targets)
        with errors_in_python(is_frame=True):
            table, file = typed_frame(frame, self.categorical, self.reading or {})
            encodings = learn_encoding(table, usable_inputs(table, table.names, file.has_names))
            inputs = Inputs(encodings, file.names, self.reading or {}, targets=_names_of(y, targets))
        warn_in_python(table.warnings)

        def fitted(X: Any, y: np.ndarray) -> Any:
            return estimator.fit(X, y, **arguments)

        return self._keep(fit_in_form(table, inputs, Form(self.form), targets, is_classifier(self), fitted))

    def _users_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        """An estimator that was fitted in Python gets them as they are, and so predicts what it did before saving."""
        needed = self.model_.feature_names
        if not has_names(frame):
            return frame.set_axis(self.estimator_.feature_names_in_, axis=1)
        for name in needed:
            if name not in frame:
                raise ValueError(f"X has no column {name!r}; {nearest(name, frame.columns)}")
        return frame[needed]

    def _apply(self, method: str, compute: Callable[[Table], Any], X: Any, *arguments: Any) -> Any:
        """`compute` does with the typed table what the estimator's `method` does with the user's own."""
        frame = as_data_frame(X)
        if self.model_.form is Form.USERS_TABLE:
            return getattr(self.estimator_, method)(self._users_columns(frame), *arguments)
        table = self.model_.inputs.from_frame(frame)
        warn_in_python([*table.warnings, *surprises(table, self.model_.inputs.encodings)])
        return compute(table)

    def predict(self, X: Any) -> np.ndarray:
        """In the target's units, or among `classes_`."""
        check_is_fitted(self)
        return self._apply("predict", self.model_.predict, X)


def _names_of(y: Any, targets: np.ndarray) -> list[str]:
    if targets.ndim == 1:
        return [str(getattr(y, "name", None) or "")]
    return list(map(str, getattr(y, "columns", range(1, targets.shape[1] + 1))))


class TableRegressor(RegressorMixin, _TableEstimator):
    __doc__ = _TableEstimator.__doc__

    @_if_estimator_has("predict_interval")
    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """Lower and upper bounds: rows x 2, or rows x targets x 2."""
        check_is_fitted(self)
        return self._apply("predict_interval", lambda table: self.model_.predict_interval(table, coverage), X, coverage)


class TableClassifier(ClassifierMixin, _TableEstimator):
    __doc__ = _TableEstimator.__doc__

    def _call(self, method: str, X: Any) -> Array:
        check_is_fitted(self)
        return self._apply(method, lambda table: self.model_.call(method, table), X)

    @_if_estimator_has("predict_proba")
    def predict_proba(self, X: Any) -> Array:
        """Rows x classes, in the order of `classes_`."""
        return self._call("predict_proba", X)

    @_if_estimator_has("predict_log_proba")
    def predict_log_proba(self, X: Any) -> Array:
        return self._call("predict_log_proba", X)

    @_if_estimator_has("decision_function")
    def decision_function(self, X: Any) -> Array:
        return self._call("decision_function", X)


def as_estimator(model: TableModel) -> Any:
    """One that was fitted to an array has no names to match, and is returned as it was saved."""
    if not model.inputs.has_names:
        return model.estimator
    text = [encoding.name for encoding in model.inputs.encodings if encoding.kind == "text"]
    wrapper = TableClassifier if model.classes else TableRegressor
    return wrapper(clone(model.estimator), model.form.value, text, model.inputs.reading)._keep(model)


def as_table_model(estimator: Any) -> TableModel:
    check_is_fitted(estimator)
    return estimator.model_ if isinstance(estimator, _TableEstimator) else adopted(estimator)
