"""Merge the mappings of a config or a stored file, and build dataclasses from them."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

Record = TypeVar("Record")


def from_keys(record_type: Callable[..., Record], mapping: Mapping[str, Any]) -> Record:
    """Build a dataclass from those keys of the mapping that are its fields."""
    fields = inspect.signature(record_type).parameters
    return record_type(**{key: value for key, value in mapping.items() if key in fields})


def merged(base: Any, update: Any) -> Any:
    """Return `base` with `update` applied. Mappings merge at every depth; anything else is replaced."""
    if isinstance(base, Mapping) and isinstance(update, Mapping):
        return {**base, **{key: merged(base.get(key), value) for key, value in update.items()}}
    return update
