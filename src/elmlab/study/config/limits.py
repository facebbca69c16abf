"""Limit the size of a config. A few lines of YAML aliases can stand for billions of values."""

from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from elmlab.common.errors import config_error

MAX_FILE_BYTES = 1 << 20  # a hundred times the packaged config
MAX_VALUES = 100_000  # with every alias written out
MAX_DEPTH = 30  # Deep enough for nested pipelines, and far from Python's limit of recursion.
MAX_JOBS = 20_000  # of one study. Snakemake takes half a minute to plan so many.


def _children(value: Any) -> Iterable[tuple[object, Any]]:
    """Return what a YAML node or a plain value holds, each with its key or index for a message."""
    if isinstance(value, yaml.MappingNode):
        children: list[tuple[object, Any]] = []
        for key, item in value.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else "?"
            children.append(("?", key))  # A key may be a large alias too.
            children.append((name, item))
        return children
    if isinstance(value, yaml.SequenceNode):
        return enumerate(value.value)
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, list):
        return enumerate(value)
    return ()


def check_size(config: Any) -> None:
    """Refuse a composed YAML document, or plain values, if too large or too deep. A shared part is measured once."""
    sizes: dict[int, int] = {}

    def size(value: Any, key: list[object], ancestors: list[int]) -> int:
        if id(value) in ancestors:
            raise config_error(key, "an alias refers to something that holds it.")
        if len(key) > MAX_DEPTH:
            raise config_error(key[:3], f"it is nested more deeply than the limit of {MAX_DEPTH} levels.")

        if id(value) not in sizes:
            inside = [*ancestors, id(value)]
            sizes[id(value)] = 1 + sum(size(child, [*key, name], inside) for name, child in _children(value))
        if sizes[id(value)] > MAX_VALUES:
            problem = f"with its aliases spelled out it has more than the limit of {MAX_VALUES:,} values."
            raise config_error(key, problem)
        return sizes[id(value)]

    size(config, key=[], ancestors=[])


def check_jobs(study_key: list[str], n_jobs: int) -> None:
    if n_jobs > MAX_JOBS:
        raise config_error(
            study_key,
            f"it needs more than the limit of {MAX_JOBS:,} jobs; use fewer repetitions, widths or methods, or a larger "
            "block_size.",
        )
