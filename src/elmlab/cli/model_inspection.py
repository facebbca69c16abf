"""Carry out `elmlab inspect MODEL`: show what a model is, what it needs and how good it was."""

import json
import warnings
from dataclasses import asdict
from pathlib import Path

from elmlab.cli.display import say, show_table, warn
from elmlab.common.errors import first_few
from elmlab.data.targets import CLASSIFICATION, REGRESSION
from elmlab.explain.sentences import headlines, inputs_table, origin
from elmlab.models.format.model_file import read_model
from elmlab.models.table_model import TableModel


def _what_it_gives(model: TableModel) -> str:
    targets = " and ".join(map(repr, model.targets)) or "its target"
    if model.classes:
        extra = ", with probabilities" if model.has("predict_proba") else ""
        return f"It predicts {targets} as one of {len(model.classes)} classes{extra}: {first_few(model.classes)}"
    return f"It predicts {targets}, {'with' if model.has('predict_interval') else 'without'} prediction intervals."


def _as_json(model: TableModel) -> str:
    facts = {
        "estimator": type(model.estimator).__name__,
        "task": CLASSIFICATION if model.classes else REGRESSION,
        "target": model.targets[0] if len(model.targets) == 1 else model.targets,
        "classes": model.classes,
        "has_intervals": model.has("predict_interval"),
        "inputs": model.inputs.names,
        "columns": [
            {key: getattr(encoding, key) for key in ("name", "kind", "low", "high", "categories")}
            for encoding in model.inputs.encodings
        ],
    }
    return json.dumps(facts | asdict(model.card), indent=1)


def inspect_model(path: Path, as_json: bool) -> None:
    with warnings.catch_warnings(record=True) as caught:
        model = read_model(path)
    warn(warning.message for warning in caught)
    if as_json:
        print(_as_json(model))
        return
    say(f"{path}: {origin(model)}", _what_it_gives(model))
    for estimate in model.card.estimates:
        say(*headlines(estimate))
    say(model.card.how_estimated or "It has no estimate of its error; elmlab fit makes one.")
    inputs = inputs_table(model)
    say(f"It needs these {len(inputs.rows)} columns, {'by name' if model.inputs.has_names else 'in this order'}:")
    show_table(inputs.header, ([cell.text for cell in row] for row in inputs.cells), len(inputs.header))
    warn(model.card.warnings)
