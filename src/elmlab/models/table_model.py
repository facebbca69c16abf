"""A model for a table: the encoding of its columns and a fitted estimator, and the file that keeps them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from elmlab.common.archive import read_archive, write_archive
from elmlab.common.errors import InputError
from elmlab.common.mappings import from_keys
from elmlab.core.scaling import standard_scaling
from elmlab.data.cells import is_mark
from elmlab.data.columns import Conventions
from elmlab.data.encoding import BLANK, ColumnEncoding, as_frame, encode, learn_encoding
from elmlab.data.matching import Template
from elmlab.data.options import ReadOptions
from elmlab.data.reading import TableFile
from elmlab.data.table import Column, Dataset, Table
from elmlab.models.packing import not_storable, packed_estimator, storable_classes, unpacked_estimator
from elmlab.study import traits
from elmlab.study.blueprint import AUTOMATIC, Blueprint, Width
from elmlab.study.methods import Method
from elmlab.study.samples import Part
from elmlab.study.tasks import Classification, Regression
from elmlab.study.tuning import Choice, Tuning, with_named_classes
from elmlab.study.units import ClassUnits, Units

_BLOCK_VALUES = 1 << 22


def _surprises(encoding: ColumnEncoding, column: Column) -> Iterator[str]:
    if np.isnan(column.values).all() and (len(column.values) > 1 or BLANK not in encoding.categories):
        yield f"The input {column.name!r} is empty in every row."
    places = zip(column.categories, encoding.places(column.categories), strict=True)
    if unseen := [code for code, (category, place) in enumerate(places) if place < 0 and not is_mark(category)]:
        shown = ", ".join(repr(column.categories[code]) for code in unseen[:5])
        yield (
            f"Column {column.name!r} has categories unseen in training, in {np.isin(column.values, unseen).sum()} "
            f"rows, which get the average of the known ones: {shown}{', ...' if len(unseen) > 5 else '.'}"
        )


def _tuned(tuning: Tuning, blueprint: Blueprint, rows: Part, seed: int, width: Width) -> Choice:
    if rows.y.ndim > 1:  # Several targets count alike, whatever their units.
        rows = replace(rows, y=standard_scaling(rows.y).apply(rows.y))
    task, units = (Classification(), ClassUnits(classes=rows.classes)) if rows.classes else (Regression(), Units())
    return tuning.choose(blueprint, rows, units, task, task.own_metric, seed, width)


@contextmanager
def _showing_progress(estimator: Any, wanted: bool) -> Iterator[None]:
    """For the fit alone: the model file keeps the arguments as they were given."""
    given = {name: value for name, value in estimator.get_params().items() if name == "verbose" and wanted}
    estimator.set_params(**dict.fromkeys(given, True))
    yield
    estimator.set_params(**given)


@dataclass(frozen=True)
class TableModel:
    estimator: Any
    targets: list[str]
    encodings: list[ColumnEncoding]
    file_columns: list[str]  # of the training file, to place the columns of a file without a header
    reading: dict[str, Any]  # its decimal mark, order of dates and marks for missing
    takes_table: bool = False  # The estimator gets a DataFrame, not a matrix.

    @property
    def classes(self) -> list[str]:
        """In the order of the probabilities. None in a regression."""
        return list(map(str, getattr(self.estimator, "classes_", ())))

    @classmethod
    def fit(
        cls, dataset: Dataset, file: TableFile, method: Method, seed: int, options: ReadOptions, verbose: bool = False
    ) -> "TableModel":
        blueprint = method.blueprint
        method.check_import()
        if dataset.classes:
            method.check_classifies()
        if blueprint.factory not in storable_classes().values():
            raise not_storable(blueprint.estimator)
        if others := method.import_paths[1:]:
            raise InputError(
                f"A model file holds no code, so it cannot hold {others[0]}; pickle such a model in Python."
            )
        width = AUTOMATIC if traits.takes_width(blueprint) and traits.has_automatic_width(blueprint) else None
        method.check(width)
        if dataset.other_targets and not get_tags(blueprint.example(width)).target_tags.multi_output:
            raise InputError(f"The method {method.label!r} predicts one target only; fit a model for each.")
        encodings = learn_encoding(dataset.table, dataset.inputs)
        takes_table = method.takes_table(width)
        X = as_frame(dataset.table, encodings) if takes_table else encode(dataset.table, encodings)
        Y = np.column_stack([dataset.table[target].values for target in dataset.targets])
        rows = Part.of(dataset, X, Y if dataset.other_targets else Y[:, 0])
        if method.tuning:
            choice = _tuned(method.tuning, blueprint, rows, seed, width)
            blueprint = blueprint.with_arguments(choice.arguments)
        y = np.array(rows.classes)[rows.y] if rows.classes else rows.y
        estimator = with_named_classes(blueprint, rows, as_labels=True).for_rows(X, y, seed, width)
        with _showing_progress(estimator, verbose):
            estimator.fit(X, y, **traits.fit_arguments(estimator, rows))
        marks = {"missing": list(options.missing), "not_missing": list(options.not_missing)}
        return cls(estimator, dataset.targets, encodings, file.names, asdict(file.conventions) | marks, takes_table)

    def save(self, path: Path) -> None:
        arrays: dict[str, np.ndarray] = {}
        header = packed_estimator(self.estimator, "", arrays) | {
            "target": self.targets if len(self.targets) > 1 else self.targets[0],
            "encodings": [asdict(encoding) for encoding in self.encodings],
            "file_columns": self.file_columns,
            "reading": self.reading,
            "takes_table": self.takes_table,
        }
        write_archive(path, "model", header, arrays)

    @classmethod
    def load(cls, path: Path) -> "TableModel":
        header, arrays = read_archive(path, "model")
        try:
            estimator = unpacked_estimator(header, arrays)
            encodings = [ColumnEncoding(**encoding) for encoding in header["encodings"]]
            reading = dict(header["reading"])
            if header["format_version"] == 1:  # It may have learned -999.0 as a value, beside the mark -999.
                reading |= {"missing": [], "missing_as_spelled": reading["missing"]}
            takes_table = bool(header.get("takes_table"))
            targets = header["target"] if isinstance(header["target"], list) else [header["target"]]
            model = cls(estimator, targets, encodings, list(header["file_columns"]), reading, takes_table)
            model._try_one_row()
            return model
        except (KeyError, ValueError, TypeError, AttributeError, IndexError) as error:
            raise InputError(
                f"{path} is damaged ({error!r}). Restore it from a copy, or fit the model again."
            ) from error

    def _try_one_row(self) -> None:
        columns = [Column(e.name, e.kind, np.zeros(1), e.categories[:1]) for e in self.encodings]
        predict = self.estimator.predict_proba if self.classes else self.estimator.predict
        if not np.isfinite(predict(next(self.encoded_blocks(Table(columns, np.ones(1)))))).all():
            raise ValueError("it predicts NaN")

    def read_inputs(self, path: Path, options: ReadOptions) -> Table:
        """A row for each of the file's rows."""
        names = [encoding.name for encoding in self.encodings]
        options = replace(
            options,
            missing=[*self.reading["missing"], *options.missing],
            missing_as_spelled=self.reading.get("missing_as_spelled", []),
            not_missing=[*self.reading.get("not_missing", []), *options.not_missing],
        )
        without_targets = [name for name in self.file_columns if name not in self.targets]
        kinds = {encoding.name: encoding.kind for encoding in self.encodings}
        template = Template(kinds, [self.file_columns, without_targets, names], from_keys(Conventions, self.reading))
        table = template.read(path, options, every_row=True)
        table.warnings.extend(w for encoding in self.encodings for w in _surprises(encoding, table[encoding.name]))
        return table

    def encoded_blocks(self, table: Table) -> Iterator[Any]:
        """In blocks of rows, since a column of many categories makes a small file a large matrix."""
        if self.takes_table:
            yield as_frame(table, self.encodings)
            return
        step = max(1, _BLOCK_VALUES // sum(encoding.width for encoding in self.encodings))
        for start in range(0, len(table), step):
            yield encode(table.take(slice(start, start + step)), self.encodings)
