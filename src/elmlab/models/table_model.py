"""A model for a table joins a fitted estimator with what it knows of the columns. Pickles name this module."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from elmlab.core import Array
from elmlab.core.scaling import Scaling
from elmlab.data.encoding import ColumnEncoding
from elmlab.models.card import Card
from elmlab.models.inputs import Inputs
from elmlab.models.users_tables import as_in_python, known_categories
from elmlab.study.preparation import InputForm, Preparation
from elmlab.study.traits import takes_typed_table
from elmlab.tables.cells.text import as_text
from elmlab.tables.schema import UNSEEN
from elmlab.tables.table import Column, Table

_BLOCK_VALUES = 1 << 20  # Each core holds a few copies of a block.
_LEAST_VALUES_A_COLUMN = 256  # in a block. With fewer, a table of very many columns spends its time on calls.

Form = InputForm  # the name in older pickles


def _frame_of_older_formats(table: Table, encodings: list[ColumnEncoding]) -> pd.DataFrame:
    """Return the DataFrame that an estimator from an older model file expects.

    Such an estimator knows a gap in text as the category "", all new categories as a single one, and dates in UTC.
    """
    columns = []
    for encoding in encodings:
        column = replace(table[encoding.name], zone="")
        if encoding.kind == "text":
            categories = [*encoding.categories, UNSEEN]
            column = Column(column.name, "text", encoding.positions(column) % len(categories), categories)
        columns.append(column)
    return Table(columns, table.row_numbers).to_frame()


@dataclass(frozen=True)
class TableModel:
    estimator: Any
    inputs: Inputs
    form: InputForm = InputForm.MATRIX
    class_names: list[str] = field(default_factory=list)  # as the training file spells the estimator's `classes_`
    input_scaling: Scaling | None = None
    target_scaling: Scaling | None = None
    card: Card = field(default_factory=Card)
    positive: int | None = None  # of two classes: the place of the one of interest
    threshold: float | None = None  # The positive class is predicted from this probability on.

    @classmethod
    def of(cls, estimator: Any, inputs: Inputs, preparation: Preparation) -> "TableModel":
        """Join an estimator with the preparation of its training rows, whose encodings replace those of `inputs`."""
        inputs, scalings = (
            replace(inputs, encodings=preparation.encodings),
            (preparation.input_scaling, preparation.target_scaling),
        )
        return cls(estimator, inputs, preparation.form, [], *scalings)

    @property
    def targets(self) -> list[str]:
        return list(self.inputs.targets)

    @property
    def classes(self) -> list[str]:
        """Return the classes in the order of the probabilities. The list is empty in a regression."""
        return self.class_names or list(map(str, getattr(self.estimator, "classes_", ())))

    @property
    def feature_names(self) -> list[str]:
        """Return the inputs' names as the estimator knows them. One that was fitted in Python keeps stray spaces."""
        known = getattr(self.estimator, "feature_names_in_", ())
        spellings = {as_text(name): name for name in known}
        return [spellings.get(name, name) for name in self.inputs.names]

    def has(self, method: str) -> bool:
        return hasattr(self.estimator, method)

    def encoded_blocks(self, table: Table) -> Iterator[Any]:
        """Yield the estimator's inputs in blocks of rows, since many categories make a small file a large matrix."""
        encodings = self.inputs.encodings
        if self.form is InputForm.USERS_TABLE:
            known = known_categories(self.estimator)
            columns = (as_in_python(table[e.name], e, known.get(e.name)) for e in encodings)
            yield pd.DataFrame(dict(zip(self.feature_names, columns, strict=True)))
        elif self.form is InputForm.TABLE:
            yield table if takes_typed_table(type(self.estimator)) else _frame_of_older_formats(table, encodings)
        else:
            preparation = Preparation(self.form, encodings, self.input_scaling)
            n_values = max(_BLOCK_VALUES, _LEAST_VALUES_A_COLUMN * len(encodings))
            step = max(1, n_values // sum(e.width for e in encodings)) if self.form.is_matrix else len(table)
            for start in range(0, len(table), step):
                yield preparation.inputs(table.take(slice(start, start + step)))

    def _in_blocks(self, compute: Callable[[Any], Any], table: Table) -> np.ndarray:
        return np.concatenate([compute(X) for X in self.encoded_blocks(table)])

    def call(self, method: str, table: Table) -> np.ndarray:
        """Apply one of the estimator's methods to the table, and return its result unchanged."""
        return self._in_blocks(getattr(self.estimator, method), table)

    def predict(self, table: Table) -> np.ndarray:
        """Return predictions in the target's units, or labels from the estimator's `classes_`."""
        if self.threshold is not None:
            return self.estimator.classes_[self.classify(table)[0]]
        predictions = self.call("predict", table)
        if self.target_scaling:
            offset, unit = self.target_scaling.offset, self.target_scaling.unit
            in_units = offset + unit * predictions.reshape(len(table), -1)
            return in_units[:, 0] if len(offset) == 1 else in_units
        return predictions

    def predict_with_std(self, table: Table) -> tuple[Array, Array]:
        """Return the predictions and their standard deviations, from an estimator that takes `return_std`."""
        both = self._in_blocks(lambda X: np.stack(self.estimator.predict(X, return_std=True), axis=-1), table)
        offset, unit = (self.target_scaling.offset, self.target_scaling.unit) if self.target_scaling else (0, 1)
        return offset + unit * both[..., 0], unit * both[..., 1]

    def predict_interval(self, table: Table, coverage: float) -> Array:
        """Return the lower and upper bounds, as an array of rows x 2, or rows x targets x 2."""
        bounds = self._in_blocks(lambda X: self.estimator.predict_interval(X, coverage), table)
        scaling = self.target_scaling
        return scaling.offset[:, None] + scaling.unit[:, None] * bounds if scaling else bounds

    def decide(self, probabilities: Array) -> np.ndarray:
        """Return each row's class as a position in `classes`: by the threshold, or without one the likeliest."""
        if self.threshold is None or self.positive is None:
            return probabilities.argmax(axis=1)
        return np.where(probabilities[:, self.positive] >= self.threshold, self.positive, 1 - self.positive)

    def classify(self, table: Table) -> tuple[np.ndarray, Array | None]:
        """Return each row's predicted class as a position in `classes`, and the probabilities if there are any."""
        probabilities = self.call("predict_proba", table) if self.has("predict_proba") else None
        is_ours = type(self.estimator).__module__.startswith("elmlab.")  # Another party's may have a rule of its own.
        if probabilities is not None and (is_ours or self.threshold is not None):
            return self.decide(probabilities), probabilities
        return pd.Index(self.estimator.classes_).get_indexer(self.predict(table)), probabilities
