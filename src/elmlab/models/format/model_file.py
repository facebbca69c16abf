"""Write a `TableModel` or a `Forecaster` to a file, and read it back."""

import hashlib
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from elmlab.common.archive import DAMAGE, read_archive, starts_like_archive, write_archive
from elmlab.common.errors import InputError, naming
from elmlab.core.scaling import Scaling
from elmlab.data.encoding import ColumnEncoding
from elmlab.data.series.lagging import Lagging
from elmlab.models.card import Card
from elmlab.models.forecaster import Forecaster
from elmlab.models.format.packing import Arrays, is_ours, pack, unpack
from elmlab.models.inputs import Inputs
from elmlab.models.table_model import TableModel
from elmlab.study.preparation import InputForm
from elmlab.tables.table import Column, Table

_FIRST_WITH_DIGEST = 3  # format version
_DECISION = ("positive", "threshold")
_SCALINGS = ("input_scaling", "target_scaling")


def check_destination(path: Path) -> None:
    """Refuse to overwrite anything but an earlier model, which may be a damaged one."""
    if path.exists() and not (path.is_file() and starts_like_archive(path, "model")):
        raise InputError(f"{path} exists and is no model file, so it is not overwritten.")


def _inputs_header(inputs: Inputs) -> dict[str, Any]:
    return {
        "target": inputs.targets[0] if len(inputs.targets) == 1 else list(inputs.targets),
        "encodings": list(map(asdict, inputs.encodings)),
        "file_columns": inputs.file_columns,
        "reading": inputs.reading,
        "has_names": inputs.has_names,
    }


def _model_header(model: TableModel, name: str, arrays: Arrays) -> dict[str, Any]:
    header = pack(model.estimator, name, arrays) | _inputs_header(model.inputs)
    header |= {"form": model.form.value, "class_names": model.class_names, "card": asdict(model.card)}
    header |= {key: getattr(model, key) for key in _DECISION}
    return header | {key: pack(getattr(model, key), name + key, arrays) for key in _SCALINGS}


def write_model(model: TableModel | Forecaster, path: Path) -> None:
    arrays: Arrays = {}
    if isinstance(model, Forecaster):
        horizons = {str(h): _model_header(own, f"h={h}", arrays) for h, own in model.models.items()}
        header = _inputs_header(model.inputs) | {"lagging": asdict(model.lagging), "horizons": horizons}
    else:
        header = _model_header(model, "", arrays)
    write_archive(path, "model", header | {"digest": _digest(arrays)}, arrays, _check_that_it_loads)


def _digest(arrays: Arrays) -> str:
    """Return a hash that ties the arrays to each other. The zip's checksums guard each one only by itself."""
    digest = hashlib.sha256()
    for name in sorted(arrays):
        array = np.ascontiguousarray(arrays[name])
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _check_that_it_loads(path: Path) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            read_model(path)
    except InputError as error:
        cause = repr(error.__cause__) if error.__cause__ else str(error)
        raise InputError(f"The model is not saved, since its file would be refused as damaged: {cause}") from error


def _inputs(header: dict[str, Any]) -> Inputs:
    reading = dict(header["reading"])
    if header["format_version"] == 1:  # It may have learned -999.0 as a value, beside the mark -999.
        reading |= {"missing": [], "missing_as_spelled": reading["missing"]}
    encodings = [ColumnEncoding(**encoding) for encoding in header["encodings"]]
    targets = header["target"] if isinstance(header["target"], list) else [header["target"]]
    return Inputs(encodings, list(header["file_columns"]), reading, header.get("has_names", True), targets)


def _try_one_row(model: TableModel) -> None:
    """Predict a made-up row, so that parts that do not fit each other fail now, and not in a later prediction."""
    encodings = model.inputs.encodings
    is_from_python = model.form is InputForm.USERS_TABLE or not model.inputs.has_names
    if is_from_python and not (is_ours(model.estimator) and model.has("predict")):
        return  # A row that we make up may rightly be refused by another party's estimator.
    table = Table([Column(e.name, e.kind, np.array([e.fill]), e.categories[:1]) for e in encodings], np.ones(1))
    numbers = model.classify(table)[1] if model.classes else model.predict(table)
    if numbers is not None and not np.isfinite(numbers).all():
        raise ValueError("it predicts NaN")
    if model.has("predict_interval") and not np.isfinite(model.predict_interval(table, 0.5)).all():
        raise ValueError("its intervals are NaN")


def _model(header: dict[str, Any], arrays: Arrays, path: Path) -> TableModel:
    with naming(path):
        estimator = unpack(header, arrays)
    scalings: dict[str, Any] = {name: Scaling(*unpack(header[name], arrays)) for name in _SCALINGS if header.get(name)}
    form = InputForm(header.get("form") or ("table" if header.get("takes_table") else "matrix"))
    card = Card.of(header.get("card", {}))
    settings = scalings | {key: header.get(key) for key in _DECISION}
    model = TableModel(estimator, _inputs(header), form, header.get("class_names", []), card=card, **settings)
    _try_one_row(model)
    return model


def read_model(path: Path) -> TableModel | Forecaster:
    header, arrays = read_archive(path, "model")
    try:
        if header["format_version"] >= _FIRST_WITH_DIGEST and header["digest"] != _digest(arrays):
            raise ValueError("its arrays are not those that were saved together")
        if "lagging" not in header:
            return _model(header, arrays, path)
        models = {int(h): _model(header | own, arrays, path) for h, own in header["horizons"].items()}
        return Forecaster(Lagging.of(header["lagging"]), _inputs(header), dict(sorted(models.items())))
    except InputError:
        raise
    except (*DAMAGE, AttributeError, IndexError) as error:
        raise InputError(f"{path} is damaged ({error!r}). Restore it from a copy, or fit the model again.") from error
