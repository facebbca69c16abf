"""The standardized table of a data set: its file's name, and its shape."""

import re
from dataclasses import dataclass
from pathlib import Path

from elmlab.common.errors import InputError, naming
from elmlab.common.files import digest, file_sha256
from elmlab.data import limits
from elmlab.data.encoding import encoded_width
from elmlab.data.sources import Source, raw_path
from elmlab.data.standardize import standardize
from elmlab.data.table import Dataset
from elmlab.pipeline.costs import Shape
from elmlab.pipeline.fingerprints import code_digest
from elmlab.study.config import config_error
from elmlab.study.splits import check_splittable

DESCRIPTIVE = ("title", "credit", "licence", "note")
_UNKNOWN_SHAPE = Shape(rows=10_000, inputs=20)  # for a download that declares none


def slug(*parts: object) -> str:
    """For people who browse the folder. The digest beside it tells files apart."""
    return ".".join(re.sub(r"[^A-Za-z0-9_-]+", "_", str(part))[:40].lstrip("-") or "_" for part in parts if part)


@dataclass(frozen=True)
class PlannedTable:
    path: str
    source: Source
    shape: Shape

    @property
    def inputs(self) -> list[str]:
        """A user's own file is no input of the rule: its checksum is in the table's name."""
        return [raw_path(self.source)] if "url" in self.source else []


def plan_table(name: str, source: Source) -> PlannedTable:
    """A local file is read now if it is new, so that its faults show before any job starts."""
    source = {key: value for key, value in source.items() if key not in DESCRIPTIVE}
    if "path" in source:
        if not Path(source["path"]).is_file():
            raise config_error(["datasets", name, "path"], f"there is no file {source['path']}.")
        with naming(source["path"]):
            limits.check_size(Path(source["path"]).stat().st_size)
        checksum = file_sha256(source["path"])
        if source.setdefault("sha256", checksum) != checksum:
            raise config_error(["datasets", name, "sha256"], f"{source['path']} has the checksum {checksum}.")
    stamp = digest(
        {key: value for key, value in source.items() if key != "path"}, code_digest("elmlab.data.standardize")
    )
    path = f"data/processed/{slug(name)}.{stamp}.npz"
    if "path" not in source:
        return PlannedTable(
            path, source, _UNKNOWN_SHAPE._replace(**{key: source[key] for key in Shape._fields if key in source})
        )

    dataset = Dataset.load(path) if Path(path).exists() else standardize(source)
    try:
        check_splittable(dataset)
    except InputError as error:
        raise config_error(["datasets", name], str(error)) from error
    n_encoded = sum(encoded_width(dataset.table[column]) for column in dataset.inputs)
    return PlannedTable(path, source, Shape(len(dataset.table), n_encoded))
