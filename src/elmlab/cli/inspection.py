"""elmlab inspect"""

import json
from pathlib import Path

import numpy as np

from elmlab.cli.display import printable, show_table, warn
from elmlab.data.sources import Source
from elmlab.data.standardize import read_dataset
from elmlab.data.table import Column


def _values(column: Column) -> str:
    if column.kind == "text":
        shown = ", ".join(category[:20] for category in column.categories[:4])
        return f"{len(column.categories)} categories: {shown}{', ...' if len(column.categories) > 4 else ''}"
    return " to ".join(map(column.spelled, (np.nanmin(column.values), np.nanmax(column.values))))


def inspect(source: Source, as_json: bool) -> None:
    dataset, file = read_dataset(Path(source.path), source)
    table, means = (
        dataset.table,
        {target: float(np.nanmean(dataset.table[target].values)) for target in dataset.targets},
    )
    roles = {dataset.group: "group", dataset.order_by: "order"} | dict.fromkeys(means, "target")
    columns = [
        {"name": c.name, "role": roles.get(c.name, "input"), "kind": c.kind, "values": _values(c)}
        | {"missing": int(np.isnan(c.values).sum())}
        for c in table.columns
    ]
    if as_json:
        target, mean = (list(means), list(means.values())) if dataset.other_targets else means.popitem()
        facts = {"rows": len(table), "inputs": dataset.inputs, "target": target, "target_mean": mean}
        print(json.dumps(facts | {"warnings": table.warnings, "columns": columns}, indent=1))
        return
    print(printable(f"{source.path}: {file.description}"))
    targets = "; ".join(f"the target {target!r} has mean {mean:.7g}" for target, mean in means.items())
    print(printable(f"{len(table)} rows, {len(dataset.inputs)} inputs; {targets}."))
    show_table([key.title() for key in columns[0]], (list(map(str, column.values())) for column in columns), 4)
    warn(table.warnings)
