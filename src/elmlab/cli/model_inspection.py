"""Carry out `elmlab inspect MODEL`: show what a model is, what it needs and how good it was."""

import json
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

from elmlab.cli.display import say, show_table, warn
from elmlab.common.errors import first_few
from elmlab.common.waiting import waiting
from elmlab.data.targets import CLASSIFICATION, REGRESSION
from elmlab.explain.sentences import headlines, inputs_table, origin, settings_in_words, what_matters
from elmlab.models.forecaster import Forecaster
from elmlab.models.format.model_file import read_model
from elmlab.models.model import TableModel


def _what_it_gives(model: TableModel) -> str:
    targets = " and ".join(map(repr, model.schema_.targets)) or "its target"
    if model.class_names_:
        extra = ", with probabilities" if hasattr(model, "predict_proba") else ""
        return (
            f"It predicts {targets} as one of {len(model.class_names_)} classes{extra}: {first_few(model.class_names_)}"
        )
    return f"It predicts {targets}, {'with' if model.has_intervals else 'without'} prediction intervals."


def _facts(model: TableModel) -> dict[str, Any]:
    facts = {
        "estimator": type(model.estimator_).__name__,
        "task": CLASSIFICATION if model.class_names_ else REGRESSION,
        "target": model.schema_.targets[0] if len(model.schema_.targets) == 1 else model.schema_.targets,
        "classes": model.class_names_,
        "positive": model.positive_class,
        "threshold": model.threshold,
        "has_intervals": model.has_intervals,
        "inputs": model.schema_.names,
        "columns": [
            {key: getattr(encoding, key) for key in ("name", "kind", "low", "high", "categories")}
            for encoding in model.schema_.columns
        ],
    }
    return facts | asdict(model.card_)


def _inspect_forecaster(path: Path, forecaster: Forecaster, as_json: bool) -> None:
    lagging = forecaster.lagging
    if as_json:
        horizons = {horizon: _facts(model) for horizon, model in forecaster.models.items()}
        print(json.dumps(asdict(lagging) | {"inputs": lagging.columns, "horizons": horizons}, indent=1))
        return
    needed = ", ".join(map(repr, lagging.columns))
    say(f"{path} forecasts {lagging.target!r} from {lagging.lags} lags. A history needs the columns {needed}.")
    for horizon, model in forecaster.models.items():
        lines = (line for own in model.card_.estimates for line in headlines(own))
        say(f"Horizon {horizon}: {origin(model)}", *lines, *what_matters(model.card_))


def inspect_model(path: Path, as_json: bool) -> None:
    with warnings.catch_warnings(record=True) as caught, waiting("Reading the model"):
        model = read_model(path)
    warn(warning.message for warning in caught)
    if isinstance(model, Forecaster):
        _inspect_forecaster(path, model, as_json)
        return
    if as_json:
        print(json.dumps(_facts(model), indent=1))
        return
    say(f"{path}: {origin(model)}", _what_it_gives(model), *settings_in_words(model))
    for estimate in model.card_.estimates:
        say(*headlines(estimate))
    say(
        model.card_.how_estimated or "It has no estimate of its error; elmlab fit makes one.",
        *what_matters(model.card_),
    )
    inputs = inputs_table(model)
    say(f"It needs these {len(inputs.rows)} columns, {'by name' if model.schema_.has_names else 'in this order'}:")
    show_table(inputs.header, ([cell.text for cell in row] for row in inputs.cells), len(inputs.header))
    warn(model.card_.warnings)
