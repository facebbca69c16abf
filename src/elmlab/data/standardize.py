"""From a source to a `Dataset`."""

from dataclasses import replace
from pathlib import Path

from elmlab.common.errors import InputError
from elmlab.common.files import file_sha256
from elmlab.data.generated import generate
from elmlab.data.reading import read_table
from elmlab.data.sources import Source, raw_path
from elmlab.data.table import Dataset


def standardize(source: Source) -> Dataset:
    if "generator" in source:
        table, path = generate(source["generator"], source["rows"]), source["generator"]
    else:
        path = Path(raw_path(source))
        if source.get("sha256") not in (None, file_sha256(path)):
            raise InputError(f"{path} is damaged: its checksum is wrong. Delete it and run again.")
        table = read_table(path)
    names = source.get("column_names") or [source.get("rename", {}).get(name, name) for name in table.names]
    table = replace(table, columns=[replace(c, name=name) for c, name in zip(table.columns, names, strict=True)])
    dataset = Dataset(table, source["target"], [name for name in names if name != source["target"]])
    for what, found in (("rows", len(dataset.table)), ("inputs", len(dataset.inputs))):
        if source.get(what, found) != found:
            raise InputError(f"{path} has {found} {what}, but {source[what]} are declared.")
    return dataset
