"""Write a `TableModel` or a `Forecaster` to a file, and read it back."""

import textwrap
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

from elmlab.common.archive import read_archive, starts_like_archive, write_archive
from elmlab.common.errors import InputError, naming
from elmlab.core.scaling import Scaling
from elmlab.data.encoding import ColumnEncoding
from elmlab.data.series.lagging import Lagging
from elmlab.models.card import Card
from elmlab.models.forecaster import Forecaster
from elmlab.models.format.packing import Arrays, pack, unpack
from elmlab.models.format.soundness import check_sound, digest
from elmlab.models.inputs import Inputs
from elmlab.models.table_model import TableModel
from elmlab.study.preparation import InputForm

_LONGEST_CAUSE = 200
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
    write_archive(path, "model", header | {"digest": digest(header, arrays)}, arrays, _check_that_it_loads)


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


def _model(header: dict[str, Any], arrays: Arrays, path: Path) -> TableModel:
    with naming(path):
        estimator = unpack(header, arrays)
    scalings: dict[str, Any] = {name: Scaling(*unpack(header[name], arrays)) for name in _SCALINGS if header.get(name)}
    form = InputForm(header.get("form") or ("table" if header.get("takes_table") else "matrix"))
    card = Card.of(header.get("card", {}))
    settings = scalings | {key: header.get(key) for key in _DECISION}
    return TableModel(estimator, _inputs(header), form, header.get("class_names", []), card=card, **settings)


def read_model(path: Path) -> TableModel | Forecaster:
    header, arrays = read_archive(path, "model")
    try:
        horizons = header["horizons"] if "lagging" in header else {0: {}}
        models = {int(h): _model(header | own, arrays, path) for h, own in horizons.items()}
        check_sound(header, arrays, models.values())
        if "lagging" not in header:
            return models[0]
        return Forecaster(Lagging.of(header["lagging"]), _inputs(header), dict(sorted(models.items())))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Parts that do not fit each other can raise any error.
        cause = textwrap.shorten(f"{type(error).__name__}: {getattr(error, 'message', error)}", _LONGEST_CAUSE)
        raise InputError(f"{path} is damaged ({cause}). Restore it from a copy, or fit the model again.") from error
