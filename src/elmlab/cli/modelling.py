"""elmlab fit, elmlab predict"""

import csv
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from elmlab.cli.display import printable, warn
from elmlab.common.archive import starts_like_archive
from elmlab.common.csv_files import guard
from elmlab.common.errors import InputError, nearest
from elmlab.common.files import check_writable
from elmlab.data.options import ReadOptions
from elmlab.data.sources import Source
from elmlab.data.standardize import read_dataset
from elmlab.data.table import Table
from elmlab.models.table_model import TableModel
from elmlab.study.config import load_config
from elmlab.study.config_files import local_config_files
from elmlab.study.importing import add_method_paths


def _check_destination(model: Path) -> None:
    """Before the fit, which may take long. An earlier model is replaced even if it is damaged; no other file is."""
    if model.exists() and not (model.is_file() and starts_like_archive(model, "model")):
        raise InputError(f"{model} exists and is no model file, so it is not overwritten.")
    try:
        check_writable(model)
    except OSError as error:
        raise InputError(f"{model} cannot be written ({error.strerror}).") from error


def fit(source: Source, method_name: str, model_path: Path, seed: int) -> None:
    config = load_config(local_config_files())
    add_method_paths(config.method_paths)
    if method_name not in config.methods.names:
        raise InputError(f"Unknown method {method_name!r}; {nearest(method_name, config.methods.names)}")
    if len(config.methods.resolve(method_name)) > 1:
        raise InputError(f"The method {method_name!r} varies its arguments; a model needs one value of each.")
    _check_destination(model_path)
    dataset, file = read_dataset(Path(source.path), source)
    warn(dataset.table.warnings)
    [method] = replace(config.methods, for_classes=bool(dataset.classes)).resolve(method_name)
    n_rows, dataset = len(dataset.table), dataset.complete_in(dataset.targets)
    if n_incomplete := n_rows - len(dataset.table):
        warn([f"One model needs all the targets, so {n_incomplete} rows that lack one are left out."])
    with warnings.catch_warnings(record=True) as caught:
        try:
            model = TableModel.fit(dataset, file, method, seed, source.reading, verbose=sys.stderr.isatty())
        except ValueError as error:
            raise InputError(str(error)) from error
    warn(warning.message for warning in caught)
    model.save(model_path)
    targets = " and ".join(map(repr, dataset.targets))
    print(printable(f"Fitted {method_name} to {len(dataset.table)} rows of {targets}, and saved {model_path}."))
    for name in method.tuning.grid if method.tuning else ():
        print(printable(f"Cross-validation chose {name}={model.estimator.get_params()[name]}."))


def _print_classes(model: TableModel, table: Table) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["prediction", *(f"probability_{label}" for label in model.classes)])
    labels = list(map(guard, model.classes))
    for X in model.encoded_blocks(table):
        probabilities = model.estimator.predict_proba(X)
        writer.writerows([labels[np.argmax(row)], *row] for row in probabilities.tolist())


def predict(model_path: Path, path: Path, options: ReadOptions, coverage: float | None) -> None:
    model = TableModel.load(model_path)
    if coverage and model.classes:
        raise InputError(f"{model_path} predicts classes, which have probabilities but no intervals.")
    if coverage and not hasattr(model.estimator, "predict_interval"):
        raise InputError(f"{model_path} gives no intervals; fit it with --method auto_elm.")
    table = model.read_inputs(path, options)
    warn(table.warnings)
    if model.classes:
        _print_classes(model, table)
        return
    parts = ["prediction", "lower", "upper"] if coverage else ["prediction"]
    suffixes = [f"_{target}" for target in model.targets] if len(model.targets) > 1 else [""]
    csv.writer(sys.stdout, lineterminator="\n").writerow(part + suffix for suffix in suffixes for part in parts)
    with warnings.catch_warnings(record=True) as caught:
        for X in model.encoded_blocks(table):
            bounds = [model.estimator.predict_interval(X, coverage)] if coverage else []
            values = np.concatenate([model.estimator.predict(X)[..., None], *bounds], axis=-1)
            rows = values.reshape(len(values), -1).tolist()
            sys.stdout.writelines(",".join(map(repr, row)) + "\n" for row in rows)
    warn(warning.message for warning in caught)
