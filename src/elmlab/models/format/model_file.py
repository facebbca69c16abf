"""Write a `TableModel` or a `Forecaster` to a file, and read it back.

Damage must show when the file is loaded, and not in a prediction. The zip's checksums guard each part only by itself,
so a digest ties the parts to each other. The model must then predict a made-up row.
"""

import hashlib
import json
import textwrap
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from elmlab.common.container import FORMAT_VERSIONS, read_container, starts_like_container, write_container
from elmlab.common.errors import InputError, naming
from elmlab.models.forecaster import Forecaster
from elmlab.models.format.packing import Arrays, has_foreign_parts, pack, unpack
from elmlab.models.from_python import is_ours
from elmlab.models.model import TableModel
from elmlab.tables.table import Column, Table

Model = TableModel | Forecaster

_LONGEST_CAUSE = 200  # characters, so that the advice after it is still seen
_NOT_DIGESTED = ("format", "format_version", "digest")


def check_destination(path: Path) -> None:
    """Refuse to overwrite anything but an earlier model, which may be a damaged one."""
    if path.exists() and not (path.is_file() and starts_like_container(path, "model")):
        raise InputError(f"{path} exists and is no model file, so it is not overwritten.")


def write_model(model: Model, path: Path) -> None:
    arrays: Arrays = {}
    header = {"model": pack(model, "", arrays)}
    header["digest"] = _digest(header, arrays)
    write_container(path, "model", header, arrays, check=_check_that_it_loads)


def _check_that_it_loads(path: Path) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            read_model(path)
    except InputError as error:
        cause = repr(error.__cause__) if error.__cause__ else str(error)
        raise InputError(f"The model is not saved, since its file would be refused as damaged: {cause}") from error


def read_model(path: Path) -> Model:
    header, arrays = read_container(path, "model")
    try:
        with naming(path):
            model = _unpacked(header, arrays)
        for table_model in model.models.values() if isinstance(model, Forecaster) else [model]:
            _check_predicts(table_model, arrays)
        return model
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Parts that do not fit each other can raise any error.
        cause = textwrap.shorten(f"{type(error).__name__}: {getattr(error, 'message', error)}", _LONGEST_CAUSE)
        raise InputError(f"{path} is damaged ({cause}). Restore it from a copy, or fit the model again.") from error


def _unpacked(header: dict[str, Any], arrays: Arrays) -> Model:
    if header["format_version"] < FORMAT_VERSIONS["model"]:
        from elmlab.migrations.model_files import upgraded_model

        return upgraded_model(header, arrays)
    check_digest(header, arrays)
    return unpack(header["model"], arrays)


def _digest(header: dict[str, Any], arrays: Arrays) -> str:
    contents = {key: value for key, value in header.items() if key not in _NOT_DIGESTED}
    hashed = hashlib.sha256(json.dumps(contents).encode())
    for name in sorted(arrays):
        array = np.ascontiguousarray(arrays[name])
        hashed.update(f"{name} {array.dtype.str} {array.shape}".encode())
        hashed.update(array.reshape(-1).view(np.uint8).data)
    return hashed.hexdigest()


def check_digest(header: dict[str, Any], arrays: Arrays) -> None:
    if header["digest"] != _digest(header, arrays):
        raise ValueError("its parts are not those that were saved together")


def _check_predicts(model: TableModel, arrays: Arrays) -> None:
    """Raise an error of any kind unless the model gives a number for each of its outputs."""
    schema = model.schema_
    if schema.has_names and not schema.columns:
        raise ValueError("it has no inputs")
    is_from_python = not (model.form and schema.has_names)
    is_wholly_ours = is_ours(model.estimator_) and not has_foreign_parts(arrays)
    # A row that we make up may rightly be refused by another party's estimator.
    if not hasattr(model, "predict") or (is_from_python and not is_wholly_ours):
        return

    columns = [Column(c.name, c.kind, np.array([c.fill]), c.categories[:1]) for c in schema.columns]
    row = Table(columns, np.ones(1))
    numbers = model.classify(row)[1] if model.class_names_ else model.predict(row)
    if numbers is not None:
        n_outputs = len(model.class_names_ or schema.targets) or numbers.size or 1
        if numbers.size != n_outputs or not np.isfinite(numbers).all():
            raise ValueError("it does not predict a number for each output")
    if model.has_intervals and not np.isfinite(model.predict_interval(row, 0.5)).all():
        raise ValueError("its intervals are NaN")
