"""Check that a model file's parts belong together, so that damage shows when it is loaded and not in a prediction.

The zip's checksums guard each part only by itself. Since format 3, a digest ties them to each other. An older file has
its header checked for types instead. Every model must then predict a made-up row.
"""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from elmlab.models.format.packing import Arrays, is_ours
from elmlab.models.table_model import TableModel
from elmlab.study.metrics import CLASS_METRICS, REGRESSION_METRICS
from elmlab.study.preparation import InputForm
from elmlab.tables.schema import ANY_KIND
from elmlab.tables.table import Column, Table

_FIRST_WITH_DIGEST = 3  # format version
_NOT_DIGESTED = ("format", "format_version", "digest")


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


def _array(items: Any) -> dict[str, Any]:
    return {"type": "array", "items": items}


_TEXT, _NUMBER, _NUMBER_IF_ANY = {"type": "string"}, {"type": "number"}, {"type": ["number", "null"]}
_METRIC = {"enum": [*REGRESSION_METRICS, *CLASS_METRICS]}
_KIND = {"enum": [ANY_KIND, "number", "text", "date", "time", "duration"]}
_ENCODING = _object(name=_TEXT, kind=_KIND, categories=_array(_TEXT), low=_NUMBER_IF_ANY, high=_NUMBER_IF_ANY)
_SCORE = _object(metric=_METRIC, value=_NUMBER, baseline=_NUMBER, standard_error=_NUMBER_IF_ANY)
_ESTIMATE = _object(
    scores=_array(_SCORE) | {"minItems": 1},
    importance_metric=_METRIC,
    importances={"type": "object", "additionalProperties": _NUMBER},
    coverage=_NUMBER_IF_ANY,
)
_OLDER_HEADER = _object(
    target={"type": ["string", "array"], "items": _TEXT},
    encodings=_array(_ENCODING),
    file_columns=_array(_TEXT),
    class_names=_array(_TEXT),
    reading=_object(missing=_array(_TEXT), missing_as_spelled=_array(_TEXT), not_missing=_array(_TEXT)),
    card=_object(tuned=_object(), how_estimated=_TEXT, estimates=_array(_ESTIMATE), warnings=_array(_TEXT)),
)


def digest(header: dict[str, Any], arrays: Arrays) -> str:
    hashed = hashlib.sha256(json.dumps({key: own for key, own in header.items() if key not in _NOT_DIGESTED}).encode())
    for name in sorted(arrays):
        array = np.ascontiguousarray(arrays[name])
        hashed.update(f"{name} {array.dtype.str} {array.shape}".encode())
        hashed.update(array.reshape(-1).view(np.uint8).data)
    return hashed.hexdigest()


def _try_one_row(model: TableModel) -> None:
    encodings = model.inputs.encodings
    table = Table([Column(e.name, e.kind, np.array([e.fill]), e.categories[:1]) for e in encodings], np.ones(1))
    numbers = model.classify(table)[1] if model.classes else model.predict(table)
    n_outputs = len(model.classes or model.targets)
    if numbers is not None and not (np.isfinite(numbers).all() and numbers.size == (n_outputs or numbers.size or 1)):
        raise ValueError("it does not predict a number for each output")
    if model.has("predict_interval") and not np.isfinite(model.predict_interval(table, 0.5)).all():
        raise ValueError("its intervals are NaN")


def check_sound(header: dict[str, Any], arrays: Arrays, models: Iterable[TableModel]) -> None:
    """Raise an error of any kind if the file is damaged."""
    if header["format_version"] < _FIRST_WITH_DIGEST:
        from jsonschema import Draft7Validator

        Draft7Validator(_OLDER_HEADER).validate(header)
    elif header["digest"] != digest(header, arrays):
        raise ValueError("its parts are not those that were saved together")
    has_foreign_parts = any(name.endswith("skops") for name in arrays)
    for model in models:
        if model.inputs.has_names and not model.inputs.encodings:
            raise ValueError("it has no inputs")
        is_from_python = model.form is InputForm.USERS_TABLE or not model.inputs.has_names
        # A row that we make up may rightly be refused by another party's estimator.
        if not is_from_python or (is_ours(model.estimator) and model.has("predict") and not has_foreign_parts):
            _try_one_row(model)
