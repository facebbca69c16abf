"""Carry out `elmlab inspect` for a table: show how it is read."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from elmlab.cli.display import printable, show_table, warn
from elmlab.common.errors import InputError
from elmlab.common.waiting import waiting
from elmlab.data.sources import Source
from elmlab.data.standardize import read_dataset
from elmlab.data.targets import CLASSIFICATION, REGRESSION, class_counts
from elmlab.io.reading import open_table
from elmlab.tables.table import Column, spelled_categories


def _values(column: Column) -> str:
    if column.kind == "text":
        return spelled_categories(column.categories)
    return " to ".join(map(column.spelled, (np.nanmin(column.values), np.nanmax(column.values))))


def _mean(target: Column) -> float:
    return float(np.nanmean(target.values))


def _about(target: Column) -> str:
    has = f"{len(target.categories)} classes" if target.categories else f"mean {_mean(target):.7g}"
    return f"the target {target.name!r} has {has}"


def ask_for_a_target(source: Source) -> str:
    request = f"{source.path} is no model file. To read it as a table, name its --target"
    try:
        names = open_table(Path(source.path), source.reading).names
    except InputError:  # With a target, the user is told why.
        return f"{request}."
    return printable(f"{request}: one of {', '.join(map(repr, names))}.")


def inspect(source: Source, as_json: bool) -> None:
    with waiting("Reading"):
        dataset, file = read_dataset(Path(source.path), source)
    table, targets = dataset.table, [dataset.table[target] for target in dataset.targets]
    order = "order, input" if dataset.order_by in dataset.inputs else "order"
    roles = {dataset.group: "group", dataset.order_by: order, dataset.weight: "weight"}
    roles |= dict.fromkeys(dataset.targets, "target")
    roles |= dict.fromkeys(dataset.lagging.series if dataset.lagging else (), "group")
    columns = [
        {"name": c.name, "role": roles.get(c.name, "input"), "kind": c.kind, "values": _values(c)}
        | {"missing": int(np.isnan(c.values).sum())}
        for c in table.columns
    ]
    if as_json:
        facts: dict[str, Any] = {
            "rows": len(table),
            "inputs": dataset.inputs,
            "task": CLASSIFICATION if dataset.classes else REGRESSION,
        }
        summaries: dict[str, Any] = {"classes": class_counts} if dataset.classes else {"target_mean": _mean}
        for key, summary in ({"target": lambda column: column.name} | summaries).items():
            facts[key] = list(map(summary, targets)) if dataset.other_targets else summary(targets[0])
        print(
            json.dumps(facts | {"warnings": [str(warning) for warning in table.warnings], "columns": columns}, indent=1)
        )
        return
    print(printable(f"{source.path}: {file.description}"))
    print(printable(f"{len(table)} rows, {len(dataset.inputs)} inputs; {'; '.join(map(_about, targets))}."))
    for target in targets if dataset.classes else ():
        rows = ([label, str(n), f"{n / len(table):.1%}"] for label, n in class_counts(target).items())
        show_table([printable(f"Class of {target.name}"), "Rows", "Share"], rows, n_text_columns=1)
    show_table([key.title() for key in columns[0]], (list(map(str, column.values())) for column in columns), 4)
    warn(table.warnings)
