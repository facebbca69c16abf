"""Fit a `TableModel`: a config's method to a data set, or a given estimator to a table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from elmlab.common.errors import InputError
from elmlab.core.scaling import Scaling, standard_scaling
from elmlab.data.dataset import Dataset
from elmlab.data.encoding import as_frame, encode, learn_encoding
from elmlab.data.targets import typed_labels
from elmlab.models.card import Card
from elmlab.models.inputs import Inputs
from elmlab.models.packing import check_storable, is_ours
from elmlab.models.table_model import Form, TableModel
from elmlab.study import traits
from elmlab.study.blueprint import AUTOMATIC, Blueprint, Width
from elmlab.study.methods import Method
from elmlab.study.nesting import spelled
from elmlab.study.samples import Part
from elmlab.study.tasks import Classification, Regression
from elmlab.study.tuning import Tuning, variants, with_named_classes
from elmlab.study.units import ClassUnits, Units
from elmlab.tables.table import Table


def fit_in_form(
    table: Table, inputs: Inputs, form: Form, y: np.ndarray, has_classes: bool, fit: Callable[[Any, np.ndarray], Any]
) -> TableModel:
    """`fit` gets X and y in that form, and returns the fitted estimator."""
    X = as_frame(table, inputs.encodings) if form is Form.TABLE else encode(table, inputs.encodings)
    input_scaling: Scaling | None = None
    target_scaling: Scaling | None = None
    if form is Form.SCALED_MATRIX:
        input_scaling = standard_scaling(X)
        X = input_scaling.apply(X)
        if not has_classes:
            target_scaling = standard_scaling(y.reshape(len(y), -1))
            y = target_scaling.apply(y)
    try:
        estimator = fit(X, y)
    except ValueError as error:
        if target_scaling is None:
            raise
        advice = "The method got standardized inputs and target; with `inputs: table` it would get the table's own."
        raise InputError(f"{error} {advice}") from error
    return TableModel(estimator, inputs, form, input_scaling=input_scaling, target_scaling=target_scaling)


def _tuned(tuning: Tuning, blueprint: Blueprint, rows: Part, seed: int, width: Width) -> dict[str, Any]:
    if rows.y.ndim > 1:  # Several targets count alike, whatever their units.
        rows = replace(rows, y=standard_scaling(rows.y).apply(rows.y))
    task, units = (Classification(), ClassUnits(classes=rows.classes)) if rows.classes else (Regression(), Units())
    return tuning.choose(blueprint, rows, units, task, task.own_metric, seed, width).arguments


@contextmanager
def _temporarily(estimator: Any, arguments: dict[str, Any]) -> Iterator[None]:
    """Set those that it has and leaves at their default. The model file keeps the arguments as they were given."""
    given = {name: value for name, value in estimator.get_params().items() if name in arguments and not value}
    estimator.set_params(**{name: arguments[name] for name in given})
    yield
    estimator.set_params(**given)


def automatic_width(blueprint: Blueprint) -> Width:
    return AUTOMATIC if traits.takes_width(blueprint) and traits.has_automatic_width(blueprint) else None


@dataclass(frozen=True)
class MethodFitter:
    """Does the same for all rows as for a fold's: encoding, scaling, tuning and the fit."""

    method: Method
    file_columns: list[str]
    reading: dict[str, Any]
    seed: int
    n_jobs: int = 1
    verbose: bool = False

    @property
    def _width(self) -> Width:
        return automatic_width(self.method.blueprint)

    def check(self, dataset: Dataset) -> None:
        """Before the fit, which may take long."""
        self.method.check_import()
        if dataset.classes:
            self.method.check_classifies()
        self.method.check(self._width)
        for variant in variants(self.method.blueprint, self.method.tuning):
            check_storable(variant.example(self._width))
        tags = get_tags(self.method.blueprint.example(self._width))
        if dataset.other_targets and (dataset.classes or not tags.target_tags.multi_output):
            raise InputError(f"The method {self.method.label!r} predicts one target only; fit a model for each.")

    def _in_a_studys_order(self, dataset: Dataset) -> Dataset:
        """Another party's estimator may validate on its last rows, or on folds that it does not shuffle."""
        if dataset.order_by:
            rows = dataset.table[dataset.order_by].values.argsort(kind="stable")
        else:
            rows = np.random.default_rng(self.seed).permutation(len(dataset.table))
        return replace(dataset, table=dataset.table.take(rows))

    def fit(self, dataset: Dataset) -> TableModel:
        method, width = self.method, self._width
        is_foreign = not is_ours(method.blueprint.example(width))
        form = Form.TABLE if method.takes_table(width) else Form.SCALED_MATRIX if is_foreign else Form.MATRIX
        dataset = self._in_a_studys_order(dataset) if is_foreign else dataset
        labels, chosen = typed_labels(dataset.classes), {}

        def fitted(X: Any, y: np.ndarray) -> Any:
            rows = Part.of(dataset, X, y)
            if method.tuning:
                chosen.update(_tuned(method.tuning, method.blueprint, rows, self.seed, width))
            y = labels[rows.y] if rows.classes else y
            blueprint = with_named_classes(method.blueprint.with_arguments(chosen), rows, as_labels=True)
            estimator = blueprint.for_rows(X, y, self.seed, width)
            with _temporarily(estimator, {} if is_foreign else {"n_jobs": self.n_jobs, "verbose": self.verbose}):
                return estimator.fit(X, y, **traits.fit_arguments(estimator, rows))

        table = dataset.table
        inputs = Inputs(learn_encoding(table, dataset.inputs), self.file_columns, self.reading, targets=dataset.targets)
        Y = np.column_stack([table[target].values for target in dataset.targets])
        model = fit_in_form(table, inputs, form, Y if dataset.other_targets else Y[:, 0], bool(labels.size), fitted)
        spellings = dict(zip(labels.tolist(), dataset.classes, strict=True))
        class_names = [spellings[label] for label in model.estimator.classes_.tolist()] if spellings else []
        card = Card(method.label, n_rows=len(table), tuned={name: spelled(value) for name, value in chosen.items()})
        return replace(model, class_names=class_names, card=card)
